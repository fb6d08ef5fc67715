//! The seccomp filter that stops a traced thread at the few calls that matter, so that all others
//! run at full speed.

use std::io;

use libc::{BPF_ABS, BPF_JEQ, BPF_JMP, BPF_JSET, BPF_LD, BPF_RET, BPF_W, sock_filter};

use crate::check;
use crate::syscall::{NO_CONTENT_FLAGS, OPENS, WATCHED, WRITE_FLAGS};

/// Offsets in `struct seccomp_data`.
const NUMBER: u32 = 0;
const ARCHITECTURE: u32 = 4;
const ARGUMENTS: u32 = 16;

/// Installs the filter in this thread, and in all that it starts. The thread must be traced first:
/// without a tracer, the selected calls fail. With `reads`, it stops at every opening of a file.
pub fn install_filter(reads: bool) -> io::Result<()> {
    // The `AUDIT_ARCH_*` values. Both are little-endian, which the filter relies on.
    let mut program = program(
        reads,
        match std::env::consts::ARCH {
            "x86_64" => 0xc000_003e,
            "aarch64" => 0xc000_00b7,
            _ => return Err(io::Error::other("tracing needs x86-64 or AArch64")),
        },
    );
    let program = libc::sock_fprog { len: program.len() as u16, filter: program.as_mut_ptr() };
    let (on, unused): (libc::c_ulong, libc::c_ulong) = (1, 0);
    // SAFETY: this prctl takes only integers.
    check(unsafe { libc::prctl(libc::PR_SET_NO_NEW_PRIVS, on, unused, unused, unused) }.into())?;
    // Older kernels would otherwise slow a filtered process with a Spectre mitigation.
    let (mode, flags) = (libc::SECCOMP_SET_MODE_FILTER, libc::SECCOMP_FILTER_FLAG_SPEC_ALLOW);
    // SAFETY: `program` points to `len` instructions, which the kernel copies during the call.
    check(unsafe { libc::syscall(libc::SYS_seccomp, mode, flags, &raw const program) }).map(drop)
}

fn program(reads: bool, architecture: u32) -> Vec<sock_filter> {
    let [allow, trace] = [libc::SECCOMP_RET_ALLOW, libc::SECCOMP_RET_TRACE].map(give);
    // A 32-bit program has other call numbers. Its start and end are still seen.
    let mut program = vec![load(ARCHITECTURE), jump(BPF_JEQ, architecture, 1, 0), allow];
    program.push(load(NUMBER));
    for &number in WATCHED {
        program.extend([jump(BPF_JEQ, number as u32, 0, 1), trace]);
    }
    for &(number, flags) in OPENS {
        program.extend([jump(BPF_JEQ, number as u32, 0, 4), load(ARGUMENTS + 8 * flags)]);
        program.extend(match reads {
            true => [jump(BPF_JSET, NO_CONTENT_FLAGS as u32, 0, 1), allow, trace],
            false => [jump(BPF_JSET, WRITE_FLAGS as u32, 0, 1), trace, allow],
        });
    }
    // io_uring opens files and connects without these calls. Its users fall back on them.
    let unsupported = give(libc::SECCOMP_RET_ERRNO | libc::ENOSYS as u32);
    program.extend([jump(BPF_JEQ, libc::SYS_io_uring_setup as u32, 0, 1), unsupported, allow]);
    program
}

fn load(offset: u32) -> sock_filter {
    sock_filter { code: (BPF_LD | BPF_W | BPF_ABS) as u16, jt: 0, jf: 0, k: offset }
}

/// Skips `if_true` or `if_false` instructions.
fn jump(test: u32, value: u32, if_true: u8, if_false: u8) -> sock_filter {
    sock_filter { code: (BPF_JMP | test) as u16, jt: if_true, jf: if_false, k: value }
}

fn give(verdict: u32) -> sock_filter {
    sock_filter { code: BPF_RET as u16, jt: 0, jf: 0, k: verdict }
}
