//! Runs one process to its end, keeping its output as it comes.

use std::io;
use std::os::unix::process::ExitStatusExt;
use std::process::{ExitStatus, Stdio};
use std::time::Duration;

use camino::Utf8Path;
use gatedrift_archive::{Capture, Ending};
use nix::sys::signal::{Signal, kill, killpg};
use nix::unistd::Pid;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};
use tokio::process::{Child, Command};
use tokio::sync::mpsc::UnboundedReceiver;
use tokio::time::{Instant, sleep, sleep_until, timeout};
use tokio_util::sync::CancellationToken;

use super::children::Children;
use super::input::{self, Input};
use super::table;
use crate::Error;
use crate::system::monitor::Monitor;
use crate::system::stop::StopRequest;

/// The most that is kept of what a host prints in one turn, on each of stdout and stderr.
const OUTPUT_LIMIT: usize = 32 << 20;

/// How long a host has, once it is asked to end, to say what it used.
const GRACE: Duration = Duration::from_secs(2);

/// How long to wait for the pipes to close, since a process that escaped may still hold them.
const DRAIN: Duration = Duration::from_secs(1);

pub trait Sink: Send {
    fn take(&mut self, bytes: &[u8]) -> Result<(), Error>;

    /// What a sink of stdout has for stdin as the output comes. With `None`, stdin is closed as
    /// soon as its first bytes are written.
    fn inputs(&mut self) -> Option<UnboundedReceiver<Input>> {
        None
    }
}

impl Sink for Capture {
    fn take(&mut self, bytes: &[u8]) -> Result<(), Error> {
        Ok(self.append(bytes)?)
    }
}

impl Sink for Vec<u8> {
    fn take(&mut self, bytes: &[u8]) -> Result<(), Error> {
        self.extend_from_slice(bytes);
        Ok(())
    }
}

/// What goes into a process, where its output goes, and how long it has.
pub struct Watch<'a> {
    pub stdin: &'a [u8],
    pub stdout: &'a mut dyn Sink,
    pub stderr: &'a mut dyn Sink,
    pub deadline: Instant,
    /// Ends this process alone, as a signal would end all.
    pub cancel: Option<CancellationToken>,
}

/// What all the processes of one run share.
#[derive(Clone, Copy)]
pub(crate) struct Supervisor<'a> {
    pub(crate) children: &'a Children,
    pub(crate) stop: &'a StopRequest,
    pub(crate) monitor: &'a Monitor,
    pub(crate) is_fenced: bool,
}

/// Why output is no longer taken.
enum Cut {
    Limit,
    Failed(Error),
}

/// Returns once the process, and all that it started in the trial at `root`, has ended. The inner
/// error means that it never started.
pub(crate) async fn supervise(
    supervisor: Supervisor<'_>,
    root: &Utf8Path,
    mut command: Command,
    watch: Watch<'_>,
) -> Result<io::Result<Ending>, Error> {
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = match command.process_group(0).kill_on_drop(true).spawn() {
        Ok(child) => child,
        Err(error) => return Ok(Err(error)),
    };
    let pid = Pid::from_raw(child.id().expect("it has not been waited for") as i32);
    supervisor.children.own.lock().insert(pid);
    tracing::debug!(%pid, ?root, "started");

    let (stdin, stdout, stderr) = (child.stdin.take(), child.stdout.take(), child.stderr.take());
    let (cut_sender, mut cuts) = tokio::sync::mpsc::channel(2);
    let pipes = async {
        let inputs = watch.stdout.inputs();
        let (stdout_open, stdout_closed) = tokio::sync::oneshot::channel::<()>();
        let feed = async {
            let mut stdin = stdin?;
            // A host need not read its prompt.
            stdin.write_all(watch.stdin).await.ok()?;
            tokio::select! {
                _ = input::forward(inputs?, &mut stdin) => Some(()),
                _ = stdout_closed => None,
            }
        };
        let stdout = async {
            pump(stdout, watch.stdout, &cut_sender).await;
            drop(stdout_open);
        };
        tokio::join!(feed, stdout, pump(stderr, watch.stderr, &cut_sender));
    };
    let (mut cut, cancel) = (None, watch.cancel.unwrap_or_default());
    let life = async {
        let ending = tokio::select! {
            biased;
            status = child.wait() => status.map_or(Ending::Interrupted, ending_of),
            Some(why) = cuts.recv() => { cut = Some(why); Ending::OutputLimit }
            () = supervisor.stop.soon.cancelled() => Ending::Interrupted,
            () = cancel.cancelled() => Ending::Interrupted,
            ending = time_out(supervisor.monitor, watch.deadline) => ending,
        };
        end(supervisor, &mut child, pid).await;
        supervisor.children.own.lock().remove(&pid);
        supervisor.children.end_orphans_of(root);
        ending
    };
    tokio::pin!(pipes);
    let ending = {
        tokio::pin!(life);
        tokio::select! {
            ending = &mut life => { let _ = timeout(DRAIN, &mut pipes).await; ending }
            () = &mut pipes => life.await,
        }
    };
    tracing::debug!(%pid, ?ending, "ended");
    match cut.or_else(|| cuts.try_recv().ok()) {
        Some(Cut::Failed(error)) => Err(error),
        Some(Cut::Limit) => Ok(Ok(Ending::OutputLimit)),
        None => Ok(Ok(ending)),
    }
}

/// Waits for the deadline, which moves on by any time for which gatedrift is suspended. The host may
/// have lost its connections in such a pause, so a timeout after one is not the agent's doing.
async fn time_out(monitor: &Monitor, deadline: Instant) -> Ending {
    let start = monitor.health();
    let mut now = start;
    loop {
        let allowed_for = now.paused_for;
        sleep_until(deadline + (allowed_for - start.paused_for)).await;
        now = monitor.health();
        if now.paused_for == allowed_for {
            return if now.pauses == start.pauses { Ending::Timeout } else { Ending::Interrupted };
        }
    }
}

/// Moves a pipe's bytes to the sink. After a cut the pipe is closed, which stops most writers.
async fn pump(
    pipe: Option<impl AsyncRead + Unpin>,
    sink: &mut dyn Sink,
    cuts: &tokio::sync::mpsc::Sender<Cut>,
) {
    let Some(mut pipe) = pipe else { return };
    let (mut buffer, mut room) = (Vec::with_capacity(16 << 10), OUTPUT_LIMIT);
    let cut = loop {
        buffer.clear();
        let Ok(length @ 1..) = pipe.read_buf(&mut buffer).await else { return };
        if let Err(error) = sink.take(&buffer[..length.min(room)]) {
            break Cut::Failed(error);
        }
        let Some(left) = room.checked_sub(length) else { break Cut::Limit };
        room = left;
    };
    let _ = cuts.try_send(cut);
}

/// Asks the process tree to end if it has not, and then kills what is left of it.
async fn end(supervisor: Supervisor<'_>, child: &mut Child, pid: Pid) {
    if child.id().is_some() {
        // Signalling bubblewrap itself would kill the host at once, with no time to report its usage.
        let spared = usize::from(supervisor.is_fenced);
        for pid in table::tree(pid).into_iter().skip(spared) {
            let _ = kill(pid, Signal::SIGTERM);
        }
        tokio::select! {
            _ = child.wait() => {}
            () = sleep(GRACE) => table::kill_tree(pid),
            () = supervisor.stop.now.cancelled() => table::kill_tree(pid),
        }
        let _ = child.wait().await;
    }
    let _ = killpg(pid, Signal::SIGKILL);
}

fn ending_of(status: ExitStatus) -> Ending {
    status.code().map_or_else(|| Ending::Signal(status.signal().unwrap_or(0)), Ending::Exit)
}
