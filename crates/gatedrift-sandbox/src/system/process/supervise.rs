//! Serves a running program, keeping its output as it comes.

use std::future::pending;
use std::time::Duration;

use gatedrift_archive::{Capture, Ending};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::unix::pipe::Receiver;
use tokio::sync::mpsc::UnboundedReceiver;
use tokio::time::{Instant, sleep_until, timeout};
use tokio_util::sync::CancellationToken;

use super::input::{self, Input};
use super::running::{Pipes, Running, Supervisor};
use crate::Error;
use crate::system::monitor::Monitor;

/// The most that is kept of what a host prints in one turn, on each of stdout and stderr.
const OUTPUT_LIMIT: usize = 32 << 20;

/// How long to wait for the pipes to close, since a server that was left running may hold them.
/// All that the program itself printed is in them by then.
const DRAIN: Duration = Duration::from_millis(20);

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

/// Why output is no longer taken.
enum Cut {
    Limit,
    Failed(Error),
}

/// Returns once the program has ended, or with `None` at an [`Input::Pause`].
pub(crate) async fn supervise(
    supervisor: Supervisor<'_>,
    program: &mut impl Running,
    Pipes { stdin, stdout, stderr }: &mut Pipes,
    watch: &mut Watch<'_>,
) -> Result<Option<Ending>, Error> {
    let (cut_sender, mut cuts) = tokio::sync::mpsc::channel(2);
    let (stdout_open, stdout_closed) = tokio::sync::oneshot::channel::<()>();
    let (first, inputs) = (watch.stdin, watch.stdout.inputs());
    let paused = async {
        let feed = async {
            let stdin = stdin.as_mut()?;
            // A host need not read its prompt.
            stdin.write_all(first).await.ok()?;
            tokio::select! {
                is_paused = input::forward(inputs?, stdin) => is_paused.ok(),
                _ = stdout_closed => None,
            }
        };
        if feed.await != Some(true) {
            *stdin = None;
            pending().await
        }
    };
    let output = async {
        let stdout = async {
            pump(stdout, watch.stdout, &cut_sender).await;
            drop(stdout_open);
        };
        tokio::join!(stdout, pump(stderr, watch.stderr, &cut_sender));
    };

    let (mut cut, cancel) = (None, watch.cancel.clone().unwrap_or_default());
    let life = async {
        let ending = tokio::select! {
            biased;
            ending = program.ended() => ending,
            Some(why) = cuts.recv() => { cut = Some(why); Ending::OutputLimit }
            () = supervisor.stop.soon.cancelled() => Ending::Interrupted,
            () = cancel.cancelled() => Ending::Interrupted,
            ending = time_out(supervisor.monitor, watch.deadline) => ending,
            () = paused => return None,
        };
        program.stop(supervisor).await;
        Some(ending)
    };

    let ending = {
        tokio::pin!(output, life);
        tokio::select! {
            ending = &mut life => {
                if ending.is_some() {
                    let _ = timeout(DRAIN, output).await;
                }
                ending
            }
            () = &mut output => life.await,
        }
    };
    match cut.or_else(|| cuts.try_recv().ok()) {
        Some(Cut::Failed(error)) => Err(error),
        Some(Cut::Limit) => Ok(Some(Ending::OutputLimit)),
        None => Ok(ending),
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
    slot: &mut Option<Receiver>,
    sink: &mut dyn Sink,
    cuts: &tokio::sync::mpsc::Sender<Cut>,
) {
    let Some(pipe) = slot else { return };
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
    *slot = None;
    let _ = cuts.try_send(cut);
}
