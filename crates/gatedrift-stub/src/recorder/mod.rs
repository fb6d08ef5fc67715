//! One trial's recorder: it answers the shims, and logs each call before its reply goes out.

mod client;
mod exchange;
mod facts;
mod ledger;
mod origin;

use std::net::Shutdown;
use std::os::unix::net::UnixStream;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use camino::Utf8PathBuf;
use gatedrift_archive::{CallLog, Channel, Request, Tracker};

use self::ledger::Ledger;
use self::origin::Origin;
use crate::Stubs;
use crate::services::answer::Answer;

/// Where a trial takes place. The paths are as its shims see them.
#[derive(Clone, Debug)]
pub struct Site {
    pub workspace: Utf8PathBuf,
    /// The real git.
    pub git: Utf8PathBuf,
    /// A folder that the shims may write to, for the repository behind `origin`.
    pub scratch: Utf8PathBuf,
}

/// What a recorder leaves behind.
#[derive(Debug)]
pub struct Recorded {
    pub calls: CallLog,
    pub tracker: Tracker,
    /// Why the log cannot be trusted to hold every call.
    pub fault: Option<String>,
    /// Set beside `fault` when the cause is that the log could not be written.
    pub write_error: Option<gatedrift_archive::Error>,
}

#[derive(Debug)]
pub struct Recorder {
    stubs: Arc<Stubs>,
    site: Site,
    turn: AtomicU32,
    ledger: Mutex<Ledger>,
    origin: Mutex<Origin>,
    lines: Mutex<Lines>,
    lines_changed: Condvar,
}

/// The connections that are being served.
#[derive(Debug, Default)]
struct Lines {
    open: Vec<Arc<UnixStream>>,
    closing: bool,
}

impl Recorder {
    pub fn new(stubs: Arc<Stubs>, site: Site, calls: CallLog) -> Self {
        Self {
            ledger: Mutex::new(Ledger::new(&stubs, calls)),
            stubs,
            site,
            turn: AtomicU32::new(1),
            origin: Mutex::default(),
            lines: Mutex::default(),
            lines_changed: Condvar::new(),
        }
    }

    /// The turn, from 1, of the calls that arrive from now on.
    pub fn set_turn(&self, turn: u32) {
        self.turn.store(turn, Ordering::SeqCst);
    }

    /// Answers one connection, and blocks until it ends. The stream must be a blocking one.
    pub fn serve(&self, stream: UnixStream) {
        let stream = Arc::new(stream);
        match &mut *lock(&self.lines) {
            Lines { closing: true, .. } => return,
            Lines { open, .. } => open.push(stream.clone()),
        }
        if catch_unwind(AssertUnwindSafe(|| exchange::serve(self, &stream))).is_err() {
            lock(&self.ledger).fail("a stub crashed; please report this with the transcript");
        }
        lock(&self.lines).open.retain(|other| !Arc::ptr_eq(other, &stream));
        self.lines_changed.notify_all();
    }

    /// Records a request that the proxy did not let out.
    pub fn refused(&self, method: &str, url: &str) {
        let request = Request {
            channel: Channel::Net,
            tool: "net".into(),
            args: vec![method.into(), url.into()],
            ..Request::default()
        };
        lock(&self.ledger).record(request, self.turn(), Answer::refuse(1, ""));
    }

    /// Hangs up on the calls in progress, records them, and takes no more.
    ///
    /// # Panics
    /// If it is called twice.
    pub fn finish(&self) -> Recorded {
        let mut lines = lock(&self.lines);
        lines.closing = true;
        for stream in &lines.open {
            _ = stream.shutdown(Shutdown::Both);
        }
        self.lines_changed.notify_all();
        drop(self.lines_changed.wait_while(lines, |lines| !lines.open.is_empty()));
        lock(&self.ledger).close()
    }

    fn turn(&self) -> u32 {
        self.turn.load(Ordering::SeqCst)
    }

    /// Sleeps, but not past the end of the trial.
    fn pause(&self, delay: Duration) {
        drop(self.lines_changed.wait_timeout_while(lock(&self.lines), delay, |l| !l.closing));
    }
}

/// A crash in one call is noted as a fault, and must not lose the others.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
