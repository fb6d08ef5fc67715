//! A traced thread: waiting for it to stop, looking at it, and letting it go on.

use std::ffi::{c_int, c_void};
use std::{fmt, io, mem, ptr};

use crate::check;

/// These have different types, or are missing, in the bindings of some C libraries.
const GET_REGSET: c_int = 0x4204;
const SET_REGSET: c_int = 0x4205;
const NT_PRSTATUS: usize = 1;
const SEIZE: c_int = 0x4206;
const LISTEN: c_int = 0x4208;
const GET_SYSCALL_INFO: c_int = 0x420e;
const EVENT_STOP: c_int = 128;

/// `struct ptrace_syscall_info` as 64-bit words: three of header, then the call or its result.
type SyscallInfo = [u64; 11];

/// The general registers of a 64-bit thread: how many there are, and the stack pointer's place.
const REGISTERS: usize = if cfg!(target_arch = "aarch64") { 34 } else { 27 };
const STACK_POINTER: usize = if cfg!(target_arch = "aarch64") { 31 } else { 19 };

/// A thread, by its id. A process's id is that of its first thread.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Thread(libc::pid_t);

/// Why a traced thread stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    /// It exited with this code. Its parent does not learn of that until [`Thread::reap`].
    Exited(i32),
    /// The same, for a death by this signal.
    Killed(i32),
    /// It started this process or thread.
    Spawned(Thread),
    /// It finished an `exec`, before which it had this id.
    Exec(Thread),
    /// It is about to make a call that the filter selects.
    SyscallEntry,
    /// The call returned, after [`Thread::resume_until_return`].
    SyscallReturn,
    /// It is about to get this signal.
    Signal(i32),
    /// Job control stopped it, as by SIGSTOP.
    Suspended,
    /// It is new, or was continued.
    Ready,
}

/// Waits for the next stop of any child or traced thread.
pub fn wait() -> io::Result<(Thread, Stop)> {
    next_stop(0)
}

/// The next stop, if there is one already.
pub fn try_wait() -> io::Result<Option<(Thread, Stop)>> {
    next_stop(libc::WNOHANG).map(|next| Some(next).filter(|(thread, _)| thread.0 != 0))
}

fn next_stop(flags: c_int) -> io::Result<(Thread, Stop)> {
    // A death is only peeked at, so that the tracer can act before the parent does.
    let peek = libc::WEXITED | libc::WSTOPPED | libc::WNOWAIT;
    let (thread, code, status) = waitid(libc::P_ALL, 0, peek | flags)?;
    let stop = match code {
        _ if thread.0 == 0 => Stop::Ready,
        libc::CLD_EXITED => Stop::Exited(status),
        libc::CLD_KILLED | libc::CLD_DUMPED => Stop::Killed(status),
        _ => {
            // This finds nothing if the thread was killed meanwhile, which the next wait reports.
            _ = waitid(libc::P_PID, thread.id(), libc::WSTOPPED | libc::WNOHANG);
            thread.decode(status & 0xff, status >> 8)
        }
    };
    Ok((thread, stop))
}

fn waitid(kind: libc::idtype_t, id: u32, flags: c_int) -> io::Result<(Thread, c_int, c_int)> {
    // SAFETY: `siginfo_t` is plain data, for which zeros are valid.
    let mut info: libc::siginfo_t = unsafe { mem::zeroed() };
    loop {
        // SAFETY: `info` is valid for writing.
        match check(unsafe { libc::waitid(kind, id, &mut info, flags | libc::__WALL) }.into()) {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
            result => result?,
        };
        // SAFETY: `waitid` fills in the fields of SIGCHLD, or leaves them zero.
        return Ok(unsafe { (Thread(info.si_pid()), info.si_code, info.si_status()) });
    }
}

impl Thread {
    pub fn from_id(id: u32) -> Self {
        Self(id.cast_signed())
    }

    pub fn id(self) -> u32 {
        self.0.cast_unsigned()
    }

    /// Traces this thread and all that it starts. They are killed if the tracer dies.
    pub fn seize(self) -> io::Result<()> {
        let options = libc::PTRACE_O_EXITKILL
            | libc::PTRACE_O_TRACECLONE
            | libc::PTRACE_O_TRACEEXEC
            | libc::PTRACE_O_TRACEFORK
            | libc::PTRACE_O_TRACESECCOMP
            | libc::PTRACE_O_TRACESYSGOOD
            | libc::PTRACE_O_TRACEVFORK;
        self.command(SEIZE, options)
    }

    /// Lets it run, and delivers `signal` unless that is 0.
    pub fn resume(self, signal: i32) -> io::Result<()> {
        self.command(libc::PTRACE_CONT as c_int, signal)
    }

    /// Lets it make the call at whose entry it stands, and stops it again afterwards.
    pub fn resume_until_return(self) -> io::Result<()> {
        self.command(libc::PTRACE_SYSCALL as c_int, 0)
    }

    /// Leaves a suspended thread stopped until it gets SIGCONT, as it would be without a tracer.
    pub fn stay_suspended(self) -> io::Result<()> {
        self.command(LISTEN, 0)
    }

    /// Collects a dead thread, which lets its parent see its end.
    pub fn reap(self) -> io::Result<()> {
        waitid(libc::P_PID, self.id(), libc::WEXITED).map(drop)
    }

    /// Whether the call that has just returned succeeded.
    pub fn syscall_succeeded(self) -> io::Result<bool> {
        Ok(self.syscall_info()?[3].cast_signed() >= 0)
    }

    /// Reads its memory, and returns how many bytes there were before an unmapped page.
    pub fn read(self, address: u64, buffer: &mut [u8]) -> io::Result<usize> {
        let local = libc::iovec { iov_base: buffer.as_mut_ptr().cast(), iov_len: buffer.len() };
        let remote = libc::iovec { iov_base: address as *mut c_void, iov_len: buffer.len() };
        // SAFETY: `local` covers exactly `buffer`, and `remote` is only used in the other process.
        let length = unsafe { libc::process_vm_readv(self.0, &local, 1, &remote, 1, 0) };
        Ok(check(length as libc::c_long)? as usize)
    }

    pub fn write(self, address: u64, bytes: &[u8]) -> io::Result<()> {
        let local =
            libc::iovec { iov_base: bytes.as_ptr().cast_mut().cast(), iov_len: bytes.len() };
        let remote = libc::iovec { iov_base: address as *mut c_void, iov_len: bytes.len() };
        // SAFETY: `local` covers exactly `bytes` and is only read, and `remote` is only used in the
        // other process.
        let length = unsafe { libc::process_vm_writev(self.0, &local, 1, &remote, 1, 0) };
        let is_whole = check(length as libc::c_long)? as usize == bytes.len();
        if is_whole { Ok(()) } else { Err(io::ErrorKind::WriteZero.into()) }
    }

    /// It fails for a 32-bit program.
    pub fn stack_pointer(self) -> io::Result<u64> {
        Ok(self.exchange_registers(GET_REGSET, [0; REGISTERS])?[STACK_POINTER])
    }

    pub fn set_stack_pointer(self, address: u64) -> io::Result<()> {
        let mut registers = self.exchange_registers(GET_REGSET, [0; REGISTERS])?;
        registers[STACK_POINTER] = address;
        self.exchange_registers(SET_REGSET, registers).map(drop)
    }

    fn exchange_registers(
        self,
        request: c_int,
        mut registers: [u64; REGISTERS],
    ) -> io::Result<[u64; REGISTERS]> {
        let size = size_of_val(&registers);
        let mut buffer = libc::iovec { iov_base: registers.as_mut_ptr().cast(), iov_len: size };
        // SAFETY: the kernel reads or writes at most `iov_len` bytes of `registers`, and updates `buffer`.
        check(unsafe { libc::ptrace(request as _, self.0, NT_PRSTATUS, &raw mut buffer) })?;
        if buffer.iov_len == size { Ok(registers) } else { Err(io::ErrorKind::Unsupported.into()) }
    }

    /// Reads a path, or another short string that ends in NUL, from its memory.
    pub fn read_string(self, address: u64) -> io::Result<Vec<u8>> {
        const BLOCK: usize = 512;
        let (mut text, mut block) = (Vec::new(), [0; BLOCK]);
        while text.len() < libc::PATH_MAX as usize {
            // An aligned block never crosses into the next page, which may be unmapped.
            let at = address.wrapping_add(text.len() as u64);
            let length = self.read(at, &mut block[at as usize % BLOCK..])?;
            let piece = &block[at as usize % BLOCK..][..length];
            let end = piece.iter().position(|&byte| byte == 0);
            text.extend(&piece[..end.unwrap_or(length)]);
            if end.is_some() || length == 0 {
                break;
            }
        }
        Ok(text)
    }

    fn decode(self, signal: c_int, event: c_int) -> Stop {
        match event {
            libc::PTRACE_EVENT_FORK | libc::PTRACE_EVENT_VFORK | libc::PTRACE_EVENT_CLONE => {
                self.other_thread().map_or(Stop::Ready, Stop::Spawned)
            }
            libc::PTRACE_EVENT_EXEC => Stop::Exec(self.other_thread().unwrap_or(self)),
            libc::PTRACE_EVENT_SECCOMP => Stop::SyscallEntry,
            EVENT_STOP if signal == libc::SIGTRAP => Stop::Ready,
            EVENT_STOP => Stop::Suspended,
            _ if signal == libc::SIGTRAP | 0x80 => Stop::SyscallReturn,
            _ => Stop::Signal(signal),
        }
    }

    /// The thread that the current event is about.
    fn other_thread(self) -> Option<Self> {
        let mut id: libc::c_ulong = 0;
        // SAFETY: the kernel writes one unsigned long to the last argument.
        let result = unsafe {
            libc::ptrace(libc::PTRACE_GETEVENTMSG, self.0, ptr::null_mut::<c_void>(), &raw mut id)
        };
        check(result).ok().map(|_| Self(id as libc::pid_t))
    }

    pub(crate) fn syscall_info(self) -> io::Result<SyscallInfo> {
        let mut info = SyscallInfo::default();
        let size = size_of::<SyscallInfo>();
        // SAFETY: the kernel writes at most `size` bytes to `info`.
        check(unsafe { libc::ptrace(GET_SYSCALL_INFO as _, self.0, size, info.as_mut_ptr()) })?;
        Ok(info)
    }

    fn command(self, request: c_int, data: c_int) -> io::Result<()> {
        let no_address = ptr::null_mut::<c_void>();
        // SAFETY: every request that comes here takes an integer, and touches none of our memory.
        check(unsafe { libc::ptrace(request as _, self.0, no_address, data as usize) }).map(drop)
    }
}

impl fmt::Display for Thread {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
