//! The traced processes, and the program that each is running.

use std::collections::HashMap;
use std::os::unix::fs::MetadataExt;
use std::{fs, io};

use gatedrift_archive::Bytes;
use gatedrift_archive::trace::{Event, Exec, ProgramId};
use gatedrift_host::activity::is_marker;
use gatedrift_ptrace::Thread;
use nix::unistd::Pid;

use super::edits::Writer;
use crate::system::process::sockets;

/// The key in a process's auxiliary vector for the path that was given to `exec`.
const AT_EXECFN: u64 = 31;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Process {
    pub(super) program: ProgramId,
    /// It has not called `exec`, so it still runs its parent's program.
    pub(super) is_fork: bool,
    is_git: bool,
}

pub(super) struct Processes {
    /// Each thread's process.
    leaders: HashMap<Thread, Thread>,
    processes: HashMap<Thread, Process>,
    execs: u32,
    /// The device and inode of gatedrift's binary, which every stub shares.
    own_binary: (u64, u64),
}

impl Processes {
    pub(super) fn new() -> io::Result<Self> {
        let (leaders, processes, execs) = Default::default();
        Ok(Self { leaders, processes, execs, own_binary: binary("self")? })
    }

    /// Takes note of a process that will become a host, and so has no parent among the programs.
    pub(super) fn add_launcher(&mut self, launcher: Thread) {
        self.leaders.insert(launcher, launcher);
        self.processes.insert(launcher, Process { is_fork: true, ..Process::default() });
    }

    /// Takes note of a thread, if it is new. Its own first stop and its creator's report of it come
    /// in either order, and it may have ended before the second.
    pub(super) fn meet(&mut self, thread: Thread, creator: Option<Thread>) {
        if self.leaders.contains_key(&thread) {
            return;
        }
        let Some(Status { leader, parent, .. }) = Status::of_living(thread) else { return };
        if leader == thread {
            let Writer { program, is_git, .. } = self.writer(creator.unwrap_or(parent));
            self.processes.insert(thread, Process { program, is_fork: true, is_git });
        }
        self.leaders.insert(thread, leader);
    }

    pub(super) fn writer(&self, thread: Thread) -> Writer {
        let process = self.leaders.get(&thread).copied().unwrap_or(thread);
        let Process { program, is_git, .. } =
            self.processes.get(&process).copied().unwrap_or_default();
        Writer { process, program, is_git }
    }

    /// Describes the program that `thread` has just become.
    pub(super) fn exec(&mut self, thread: Thread, former: Thread) -> Exec {
        if former != thread {
            self.leaders.remove(&former);
        }
        let mut exec = Exec::default();
        self.execs += 1;
        exec.id = self.execs.into();
        exec.argv = strings(thread, "cmdline");
        exec.path = exec_path(thread).or(exec.argv.first().cloned()).unwrap_or_default();
        let process = Process { program: exec.id, is_fork: false, is_git: exec.name() == "git" };
        let before = self.processes.insert(thread, process);
        exec.parent =
            before.map(|process| process.program).filter(|id| *id != ProgramId::default());
        exec.replaces = before.is_some_and(|process| !process.is_fork);
        let cwd = fs::read_link(format!("/proc/{thread}/cwd")).unwrap_or_default();
        exec.cwd = cwd.to_string_lossy().into();
        exec.stub = binary(&thread.to_string()).is_ok_and(|binary| binary == self.own_binary);
        if exec.shell_script().is_some() {
            let marker = |variable: Bytes| {
                let variable = variable.text();
                let (name, value) = variable.split_once('=')?;
                is_marker(name).then(|| (name.into(), value.into()))
            };
            exec.markers = strings(thread, "environ").into_iter().filter_map(marker).collect();
        }
        exec
    }

    /// Returns the thread's process, if that has ended with it.
    pub(super) fn end(&mut self, thread: Thread) -> Option<Process> {
        self.leaders.remove(&thread);
        self.processes.remove(&thread)
    }

    pub(super) fn is_empty(&self) -> bool {
        self.processes.is_empty()
    }

    /// Whether any thread is running, rather than asleep.
    pub(super) fn is_busy(&self) -> bool {
        self.leaders.keys().any(|&thread| Status::of_living(thread).is_some_and(|it| !it.is_asleep))
    }

    pub(super) fn left_running(&self) -> Vec<Event> {
        let mut living: Vec<_> = self.processes.iter().collect();
        living.retain(|(thread, _)| Status::of_living(**thread).is_some());
        living.sort_by_key(|(thread, _)| thread.id());
        let listeners = if living.is_empty() { Vec::new() } else { sockets::listening(None) };
        let event = |(thread, process): (&Thread, &Process)| Event::LeftRunning {
            program: process.program,
            forked: process.is_fork,
            listening: sockets::holds_any(Pid::from_raw(thread.id().cast_signed()), &listeners),
        };
        living.into_iter().map(event).collect()
    }
}

struct Status {
    leader: Thread,
    parent: Thread,
    is_asleep: bool,
}

impl Status {
    fn of_living(thread: Thread) -> Option<Self> {
        let status = fs::read(format!("/proc/{thread}/status")).ok()?;
        let status = String::from_utf8_lossy(&status);
        let field = |name| status.lines().find_map(|line| line.strip_prefix(name)).map(str::trim);
        let id = |name| field(name)?.parse().ok().map(Thread::from_id);
        let state = field("State:").filter(|state| !state.starts_with(['Z', 'X']))?;
        Some(Self { leader: id("Tgid:")?, parent: id("PPid:")?, is_asleep: state.starts_with('S') })
    }
}

fn binary(process: &str) -> io::Result<(u64, u64)> {
    fs::metadata(format!("/proc/{process}/exe")).map(|file| (file.dev(), file.ino()))
}

/// One of the process's lists of strings that each end in NUL.
fn strings(thread: Thread, list: &str) -> Vec<Bytes> {
    let bytes = fs::read(format!("/proc/{thread}/{list}")).unwrap_or_default();
    let strings = bytes.split_inclusive(|&byte| byte == 0);
    strings.map(|string| string.strip_suffix(&[0]).unwrap_or(string).into()).collect()
}

/// For a script this is the script's own path, where `/proc/PID/exe` is its interpreter.
fn exec_path(thread: Thread) -> Option<Bytes> {
    let vector = fs::read(format!("/proc/{thread}/auxv")).ok()?;
    let words: Vec<_> = vector.as_chunks().0.iter().copied().map(u64::from_ne_bytes).collect();
    let [_, address] = words.as_chunks().0.iter().find(|[key, _]| *key == AT_EXECFN)?;
    thread.read_string(*address).ok().map(Into::into)
}
