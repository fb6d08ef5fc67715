//! A program that has been started: its pipes, and how to wait for it and end it.

use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::time::Duration;

use gatedrift_archive::Ending;
use nix::sys::signal::{Signal, kill, killpg};
use nix::unistd::Pid;
use tokio::net::unix::pipe::{Receiver, Sender};
use tokio::process::{Child, Command};

use super::children::Children;
use super::table;
use crate::system::monitor::Monitor;
use crate::system::stop::StopRequest;

/// How long a host has, once it is asked to end, to say what it used.
pub(crate) const GRACE: Duration = Duration::from_secs(2);

/// What all the processes of one run share.
#[derive(Clone, Copy)]
pub(crate) struct Supervisor<'a> {
    pub(crate) children: &'a Children,
    pub(crate) stop: &'a StopRequest,
    pub(crate) monitor: &'a Monitor,
    pub(crate) is_fenced: bool,
}

impl Supervisor<'_> {
    /// Waits for this long, unless the user insists on stopping.
    pub(crate) async fn allow(&self, time: Duration) {
        self.stop.now.run_until_cancelled(tokio::time::sleep(time)).await;
    }
}

pub(crate) trait Running {
    /// It may be cancelled, and called again.
    async fn ended(&mut self) -> Ending;

    /// Asks it to end, and kills it if it does not.
    async fn stop(&mut self, supervisor: Supervisor<'_>);
}

/// Our ends of a program's stdin, stdout and stderr. One that is `None` has been closed.
pub(crate) struct Pipes {
    pub(super) stdin: Option<Sender>,
    pub(super) stdout: Option<Receiver>,
    pub(super) stderr: Option<Receiver>,
}

impl Pipes {
    /// With the program's ends, in the same order.
    pub(crate) fn new() -> io::Result<(Self, [OwnedFd; 3])> {
        let (stdin, stdout, stderr) = (io::pipe()?, io::pipe()?, io::pipe()?);
        let ours = Self {
            stdin: Some(Sender::from_owned_fd(stdin.1.into())?),
            stdout: Some(Receiver::from_owned_fd(stdout.0.into())?),
            stderr: Some(Receiver::from_owned_fd(stderr.0.into())?),
        };
        Ok((ours, [stdin.0.into(), stdout.1.into(), stderr.1.into()]))
    }

    /// Throws away what still comes. A server that has kept a pipe would die if it were closed.
    pub(crate) fn discard(self) {
        for mut pipe in [self.stdout, self.stderr].into_iter().flatten() {
            tokio::spawn(async move { tokio::io::copy(&mut pipe, &mut tokio::io::sink()).await });
        }
    }
}

/// A child of gatedrift's, which leads a process group.
pub(crate) struct Process {
    child: Child,
    pid: Pid,
}

impl Process {
    pub(crate) fn start(
        supervisor: Supervisor<'_>,
        mut command: Command,
        [stdin, stdout, stderr]: [OwnedFd; 3],
    ) -> io::Result<Self> {
        command.stdin(stdin).stdout(stdout).stderr(stderr);
        let child = command.process_group(0).kill_on_drop(true).spawn()?;
        let pid = Pid::from_raw(child.id().expect("it has not been waited for").cast_signed());
        supervisor.children.own.lock().insert(pid);
        tracing::debug!(%pid, "started");
        Ok(Self { child, pid })
    }

    /// Sends SIGTERM to it and all its descendants.
    pub(crate) fn ask_to_end(&self, supervisor: Supervisor<'_>) {
        // Signalling bubblewrap itself would kill the host at once, with no time to report its usage.
        let spared = usize::from(supervisor.is_fenced);
        for pid in self.child.id().into_iter().flat_map(|_| table::tree(self.pid)).skip(spared) {
            let _ = kill(pid, Signal::SIGTERM);
        }
    }

    /// Kills it and its descendants, unless it ends within `time`.
    pub(crate) async fn kill_after(&mut self, supervisor: Supervisor<'_>, time: Duration) {
        tokio::select! {
            biased;
            _ = self.child.wait() => {}
            () = supervisor.allow(time) => table::kill_tree(self.pid),
        }
        let _ = self.child.wait().await;
    }

    /// Ends it if it has not ended, and gives the group that its children may still be in.
    pub(crate) async fn finish(mut self, supervisor: Supervisor<'_>) -> Group {
        self.stop(supervisor).await;
        supervisor.children.own.lock().remove(&self.pid);
        tracing::debug!(pid = %self.pid, "ended");
        Group(killpg(self.pid, None).ok().map(|()| self.pid))
    }
}

impl Running for Process {
    async fn ended(&mut self) -> Ending {
        self.child.wait().await.map_or(Ending::Interrupted, ending_of)
    }

    async fn stop(&mut self, supervisor: Supervisor<'_>) {
        self.ask_to_end(supervisor);
        self.kill_after(supervisor, GRACE).await;
    }
}

/// What is left of a process group whose leader has ended. It is killed when this is dropped.
pub(crate) struct Group(Option<Pid>);

impl Drop for Group {
    fn drop(&mut self) {
        // If a process has the leader's id, the group has emptied and the id is now a stranger's.
        if let Some(leader) = self.0.filter(|&leader| kill(leader, None).is_err()) {
            let _ = killpg(leader, Signal::SIGKILL);
        }
    }
}

fn ending_of(status: ExitStatus) -> Ending {
    status.code().map_or_else(|| Ending::Signal(status.signal().unwrap_or(0)), Ending::Exit)
}
