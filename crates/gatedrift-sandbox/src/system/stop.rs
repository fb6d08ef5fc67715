//! The request to stop: the first signal ends trials in good order, and the second at once.

use std::io;
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock, OnceLock};
use std::thread;

use tokio::signal::unix::{SignalKind, signal};
use tokio_util::sync::CancellationToken;

/// The signal that ended a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Interruption {
    /// SIGINT.
    Interrupted,
    /// SIGTERM, or SIGHUP.
    Terminated,
}

/// Whether SIGHUP was ignored when gatedrift started, as `nohup` arranges. A child inherits that, so
/// one is asked to hang up on itself. This must be read before any handler is set.
static IGNORES_HANGUP: LazyLock<bool> = LazyLock::new(|| {
    let child = Command::new("/bin/sh").args(["-c", "kill -s HUP $$"]).env_clear().status();
    child.is_ok_and(|status| status.success())
});

#[derive(Clone, Debug, Default)]
pub struct StopRequest {
    pub soon: CancellationToken,
    pub(crate) now: CancellationToken,
    signal: Arc<OnceLock<Interruption>>,
    is_listening: Arc<AtomicBool>,
}

impl StopRequest {
    /// Watches for signals from now on. It has a thread of its own, so that one that comes between
    /// two stages of a run is not lost.
    pub(crate) fn listen(&self) -> io::Result<()> {
        if self.is_listening.swap(true, Ordering::Relaxed) {
            return Ok(());
        }
        let heed_hangup = !*IGNORES_HANGUP;
        let runtime = tokio::runtime::Builder::new_current_thread().enable_io().build()?;
        let entered = runtime.enter();
        let mut interrupt = signal(SignalKind::interrupt())?;
        let mut terminate = signal(SignalKind::terminate())?;
        let mut hangup = signal(SignalKind::hangup())?;
        let stop = self.clone();
        let watch = async move {
            for token in [stop.soon, stop.now] {
                let signal = tokio::select! {
                    _ = interrupt.recv() => Interruption::Interrupted,
                    _ = terminate.recv() => Interruption::Terminated,
                    _ = hangup.recv(), if heed_hangup => Interruption::Terminated,
                };
                stop.signal.get_or_init(|| signal);
                token.cancel();
            }
        };
        drop(entered);
        thread::Builder::new().spawn(move || runtime.block_on(watch)).map(drop)
    }

    pub fn interruption(&self) -> Option<Interruption> {
        self.signal.get().copied()
    }
}
