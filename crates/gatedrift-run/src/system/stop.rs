//! The request to stop: the first signal ends trials in good order, and the second at once.

use std::io;
use std::sync::{Arc, OnceLock};

use tokio::signal::unix::{SignalKind, signal};
use tokio_util::sync::CancellationToken;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Interruption {
    /// SIGINT.
    Interrupted,
    /// SIGTERM, or SIGHUP.
    Terminated,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct StopRequest {
    pub(crate) soon: CancellationToken,
    pub(crate) now: CancellationToken,
    signal: Arc<OnceLock<Interruption>>,
}

impl StopRequest {
    /// Watches for signals for as long as the runtime lives.
    pub(crate) fn listen(&self) -> io::Result<()> {
        let mut interrupt = signal(SignalKind::interrupt())?;
        let mut terminate = signal(SignalKind::terminate())?;
        let mut hangup = signal(SignalKind::hangup())?;
        let heed_hangup = !is_under_nohup();
        let stop = self.clone();
        tokio::spawn(async move {
            for token in [stop.soon, stop.now] {
                let signal = tokio::select! {
                    _ = interrupt.recv() => Interruption::Interrupted,
                    _ = terminate.recv() => Interruption::Terminated,
                    _ = hangup.recv(), if heed_hangup => Interruption::Terminated,
                };
                stop.signal.get_or_init(|| signal);
                token.cancel();
            }
        });
        Ok(())
    }

    pub(crate) fn interruption(&self) -> Option<Interruption> {
        self.signal.get().copied()
    }
}

/// `nohup` takes the output away from the terminal, and such a run must outlive its login.
fn is_under_nohup() -> bool {
    !io::IsTerminal::is_terminal(&io::stderr())
}
