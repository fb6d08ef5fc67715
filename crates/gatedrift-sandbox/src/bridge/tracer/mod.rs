//! Follows the hosts and all that they start, and reports their programs, edits, reads and connections.
//!
//! A thread stays stopped until its event is in the trace, so the trace has the true order.

mod edits;
mod paths;
mod places;
mod processes;
mod reads;
mod secrets;
mod snapshot;

use std::io;
use std::net::SocketAddr;
use std::process::Child;
use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{iter, thread};

use gatedrift_archive::trace::{Event, ExitStatus, ProgramId};
use gatedrift_ptrace::{Stop, Syscall, Thread, is_socket_of};
use nix::errno::Errno;
use nix::sys::signal::{Signal, kill};
use nix::sys::wait::{WaitPidFlag, WaitStatus, waitpid};
use nix::unistd::Pid;
use parking_lot::Mutex;

use self::edits::Edits;
use self::processes::Processes;
use self::reads::Reads;
use super::reporter::Reporter;
use super::resolver::Names;
use crate::protocol::BridgeSettings;

/// A write to an open file causes no stop, so open files are also looked at after these pauses.
/// The pause doubles for as long as no file is opened.
const SHORTEST_PAUSE: Duration = Duration::from_millis(2);
const LONGEST_PAUSE: Duration = Duration::from_secs(1);

/// How long a turn's end waits for the programs that it leaves to come to rest. If `server &` was
/// the last command, that server has yet to start and to listen.
const LONGEST_START: Duration = Duration::from_secs(3);

/// One look is not enough, since a thread may wake another that has been looked at already.
const QUIET_LOOKS: u32 = 3;

const STOPS_AT_A_TIME: usize = 100;

struct Tracer {
    processes: Processes,
    /// Locked until its events are reported, so that the two threads report in order.
    edits: Arc<Mutex<Edits>>,
    reads: Reads,
    secret_variables: Vec<String>,
    file_watcher: thread::Thread,
    names: Arc<Names>,
    reporter: Arc<Reporter>,
}

/// The tracer of one fence. Only [`Self::end_turn`] may be called from another thread than the one
/// that started the hosts.
pub(super) struct Tracing(Mutex<Tracer>);

impl Tracing {
    pub(super) fn new(
        settings: &BridgeSettings,
        names: Arc<Names>,
        reporter: Arc<Reporter>,
    ) -> io::Result<Self> {
        let (scope, secret_variables) = (&settings.scope, settings.secret_variables.clone());
        let edits = Arc::new(Mutex::new(Edits::new(scope.clone())));
        let file_watcher = watch_open_files(edits.clone(), reporter.clone());
        let (processes, reads) = (Processes::new()?, Reads::new(&scope.watchlist));
        Ok(Self(Mutex::new(Tracer {
            processes,
            edits,
            reads,
            secret_variables,
            file_watcher,
            names,
            reporter,
        })))
    }

    /// Traces `host`, a launcher that stops itself, until it ends.
    pub(super) fn follow(&self, host: &Child) -> io::Result<ExitStatus> {
        let (pid, host) = (Pid::from_raw(host.id().cast_signed()), Thread::from_id(host.id()));
        match waitpid(pid, Some(WaitPidFlag::WUNTRACED))? {
            WaitStatus::Exited(_, code) => return Ok(ExitStatus::Code(code)),
            WaitStatus::Signaled(_, signal, _) => return Ok(ExitStatus::Signal(signal as i32)),
            _ => {}
        }
        host.seize().map_err(|error| io::Error::other(format!("ptrace is refused: {error}")))?;
        kill(pid, Signal::SIGCONT)?;
        self.0.lock().processes.add_launcher(host);
        loop {
            let (thread, stop) = gatedrift_ptrace::wait()?;
            if let Some(status) = self.0.lock().handle(thread, stop)?.filter(|_| thread == host) {
                return Ok(status);
            }
        }
    }

    /// Handles the stops that are waiting. A busy program must not keep the next host from starting,
    /// so it gives up after a while.
    pub(super) fn serve_stops(&self) -> io::Result<()> {
        let waiting = iter::from_fn(|| gatedrift_ptrace::try_wait().ok()?).take(STOPS_AT_A_TIME);
        waiting
            .map(|(thread, stop)| self.0.lock().handle(thread, stop))
            .try_for_each(|it| it.map(drop))
    }

    /// Reports the edits that are pending, and the processes that are still running.
    pub(super) fn end_turn(&self) {
        let (deadline, mut quiet) = (Instant::now() + LONGEST_START, 0);
        while quiet < QUIET_LOOKS
            && Instant::now() < deadline
            && !self.0.lock().processes.is_empty()
        {
            thread::sleep(SHORTEST_PAUSE);
            quiet = if self.0.lock().processes.is_busy() { 0 } else { quiet + 1 };
        }
        let tracer = self.0.lock();
        let mut edits = tracer.edits.lock();
        tracer.reporter.report([edits.check_all(), tracer.processes.left_running()].concat());
    }
}

impl Tracer {
    /// Returns how the thread ended, if it did.
    fn handle(&mut self, thread: Thread, stop: Stop) -> io::Result<Option<ExitStatus>> {
        let status = match stop {
            Stop::Exited(code) => ExitStatus::Code(code),
            Stop::Killed(signal) => ExitStatus::Signal(signal),
            _ => {
                return match self.on_stop(thread, stop) {
                    // A thread that was killed meanwhile is no error: the next wait reports it.
                    Err(error) if error.raw_os_error() != Some(Errno::ESRCH as i32) => {
                        Err(io::Error::other(format!("tracing failed: {error}")))
                    }
                    _ => Ok(None),
                };
            }
        };
        self.on_end(thread, status);
        let _ = thread.reap();
        Ok(Some(status))
    }

    fn on_stop(&mut self, thread: Thread, stop: Stop) -> io::Result<()> {
        self.processes.meet(thread, None);
        match stop {
            Stop::Spawned(child) => self.processes.meet(child, Some(thread)),
            Stop::Exec(former) => {
                if !self.secret_variables.is_empty() {
                    // This fails only for a program that is no host, such as a 32-bit one.
                    let _ = secrets::hide(thread, &self.secret_variables);
                }
                let exec = self.processes.exec(thread, former);
                self.report_after_edits(Some(Event::Exec(exec)));
                self.edits.lock().note_new_program();
                self.reads.note_new_program();
            }
            Stop::SyscallEntry if self.on_syscall(thread)? => return thread.resume_until_return(),
            Stop::SyscallReturn => {
                let mut edits = self.edits.lock();
                self.reporter.report(edits.after(thread, thread.syscall_succeeded()?));
                if edits.has_open_files() {
                    self.file_watcher.unpark();
                }
            }
            Stop::Signal(signal) => return thread.resume(signal),
            Stop::Suspended => return thread.stay_suspended(),
            _ => {}
        }
        thread.resume(0)
    }

    /// Returns whether the call's result is needed too.
    fn on_syscall(&mut self, thread: Thread) -> io::Result<bool> {
        let Some(call) = thread.syscall()? else { return Ok(false) };
        let writer = self.processes.writer(thread);
        let program = writer.program;
        match call {
            Syscall::Connect { fd, address } => {
                self.report_after_edits(self.connection(program, thread, fd, address));
            }
            Syscall::Listen { fd } => self.report_after_edits(
                is_socket_of("TCP", thread, fd).then_some(Event::Listen { program }),
            ),
            Syscall::Ptrace => self.report_after_edits(Some(Event::Debugger { program })),
            call => {
                let read = self.reads.before(&mut self.edits.lock().places, thread, program, &call);
                if read.is_some() {
                    self.report_after_edits(read);
                }
                let mut edits = self.edits.lock();
                let Some(earlier) = edits.before(thread, writer, &call) else { return Ok(false) };
                self.reporter.report(earlier);
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// `None` for a connection that stays on the trial's own loopback.
    fn connection(&self, program: ProgramId, by: Thread, fd: i32, to: SocketAddr) -> Option<Event> {
        let address = match self.names.of(to.ip()) {
            Some(name) => format!("{name}:{}", to.port()),
            None if to.ip().is_loopback() || to.ip().is_unspecified() => return None,
            None => to.to_string(),
        };
        Some(Event::Connect { program, address, udp: is_socket_of("UDP", by, fd) })
    }

    fn on_end(&mut self, thread: Thread, status: ExitStatus) {
        self.edits.lock().forget(thread);
        if let Some(process) = self.processes.end(thread) {
            let exit = Event::Exit { program: process.program, status };
            self.report_after_edits((!process.is_fork).then_some(exit));
        }
    }

    fn report_after_edits(&self, event: Option<Event>) {
        let mut edits = self.edits.lock();
        let mut events = edits.check_open_files();
        events.extend(event);
        self.reporter.report(events);
    }
}

fn watch_open_files(edits: Arc<Mutex<Edits>>, reporter: Arc<Reporter>) -> thread::Thread {
    let watch = move || {
        let (mut pause, mut opened) = (SHORTEST_PAUSE, 0);
        loop {
            if edits.lock().has_open_files() {
                thread::park_timeout(pause);
            } else {
                thread::park();
            }
            thread::sleep(SHORTEST_PAUSE);
            let mut edits = edits.lock();
            reporter.report(edits.check_open_files());
            pause = if edits.opened() == opened { pause * 2 } else { SHORTEST_PAUSE };
            (pause, opened) = (pause.min(LONGEST_PAUSE), edits.opened());
        }
    };
    thread::spawn(watch).thread().clone()
}
