//! Signals. While processes are being served, the first ends them in good order and the second
//! kills them. At any other time, as while an archive is being checked, a signal ends gatedrift.

use std::process::{self, Command};
use std::sync::{LazyLock, OnceLock};
use std::time::Duration;
use std::{io, thread};

use parking_lot::Mutex;
use tokio::signal::unix::{SignalKind, signal};
use tokio_util::sync::CancellationToken;

use super::process::OutputWithin;

/// How long gatedrift has after a second signal to archive what its trials left.
const LAST_WRITES: Duration = Duration::from_secs(2);

/// The signal that ended a run, as gatedrift's exit code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Interruption {
    /// SIGINT.
    Interrupted = 130,
    /// SIGTERM, or SIGHUP.
    Terminated = 143,
}

#[derive(Debug, Default)]
pub struct StopRequest {
    pub soon: CancellationToken,
    pub(crate) now: CancellationToken,
    signal: OnceLock<Interruption>,
    /// Whether processes are being served; `None` until signals are first listened for.
    is_serving: Mutex<Option<bool>>,
}

/// While this lives, a signal asks for a stop and does not exit.
pub(crate) struct DeferredExit(&'static StopRequest);

impl Drop for DeferredExit {
    fn drop(&mut self) {
        *self.0.is_serving.lock() = Some(false);
    }
}

impl StopRequest {
    pub(crate) fn of_process() -> &'static Self {
        static REQUEST: LazyLock<StopRequest> = LazyLock::new(StopRequest::default);
        &REQUEST
    }

    pub fn interruption(&self) -> Option<Interruption> {
        self.signal.get().copied()
    }

    pub(crate) fn defer_exit(&'static self) -> io::Result<DeferredExit> {
        if self.is_serving.lock().replace(true).is_none() {
            self.listen()?;
        }
        Ok(DeferredExit(self))
    }

    /// It has a thread of its own, so that no work can keep a signal from being heard.
    fn listen(&'static self) -> io::Result<()> {
        // `nohup` has SIGHUP ignored, and a child inherits that until a handler is set here.
        let child =
            Command::new("/bin/sh").args(["-c", "kill -s HUP $$"]).env_clear().quick_output();
        let ignores_hangup = child.is_ok_and(|child| child.status.success());
        let runtime = tokio::runtime::Builder::new_current_thread().enable_io().build()?;
        let entered = runtime.enter();
        let mut interrupt = signal(SignalKind::interrupt())?;
        let mut terminate = signal(SignalKind::terminate())?;
        let mut hangup = signal(SignalKind::hangup())?;
        drop(entered);
        let watch = async move {
            let mut code = 0;
            for token in [&self.soon, &self.now] {
                let signal = tokio::select! {
                    _ = interrupt.recv() => Interruption::Interrupted,
                    _ = terminate.recv() => Interruption::Terminated,
                    _ = hangup.recv(), if !ignores_hangup => Interruption::Terminated,
                };
                code = *self.signal.get_or_init(|| signal) as i32;
                if *self.is_serving.lock() == Some(false) {
                    process::exit(code);
                }
                token.cancel();
            }
            // An archive survives being cut off anywhere, and the janitor clears up the rest.
            thread::sleep(LAST_WRITES);
            process::exit(code)
        };
        thread::Builder::new().spawn(move || runtime.block_on(watch)).map(drop)
    }
}
