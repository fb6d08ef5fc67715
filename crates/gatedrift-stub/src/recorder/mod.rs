//! One trial's recorder: it answers the shims, and logs each call before its reply goes out.

mod client;
mod commit;
mod exchange;
mod facts;
mod git;
mod hooks;
mod log;
mod loopback;
mod network;
mod origin;
mod packs;
mod upstreams;

use std::collections::BTreeSet;
use std::net::Shutdown;
use std::os::unix::net::UnixStream;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use camino::{Utf8Path, Utf8PathBuf};
use gatedrift_archive::{CallLog, CallRecord, Request, Tracker, Tree};
use gatedrift_calls::Stubs;
use gatedrift_github::git::RepositorySeed;
use parking_lot::{Condvar, Mutex};

use self::hooks::Hooks;
use self::log::LogWriter;
pub use self::loopback::Loopback;
use self::origin::OriginCopy;
use crate::services::{Intervention, Interventions, Services};

/// The paths that a recorder needs, as the trial's shims see them.
#[derive(Clone, Debug)]
pub struct RecorderPaths {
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
    /// The fakes as they ended. Dropping them removes the fake GitHub's repository from the disk.
    pub services: Services,
    /// Why the log cannot be trusted to hold every call.
    pub fault: Option<gatedrift_archive::Fault>,
    /// Set beside `fault` when the cause is that the log could not be written.
    pub write_error: Option<gatedrift_archive::Error>,
}

#[derive(Debug)]
pub struct Recorder {
    stubs: Arc<Stubs>,
    paths: RecorderPaths,
    turn: AtomicU32,
    /// A write holds this until it is logged, so that the log has writes in their true order.
    services: Mutex<Services>,
    interventions: Mutex<Interventions>,
    /// Never held while waiting for a shim, since the proxy takes it too.
    log: Mutex<LogWriter>,
    /// Taken only while `services` is held.
    origin_copy: Mutex<OriginCopy>,
    hooks: OnceLock<Hooks>,
    saves_upstreams: AtomicBool,
    loopback: OnceLock<Arc<dyn Loopback>>,
    connections: Mutex<Connections>,
    connections_changed: Condvar,
}

/// The connections that are being served.
#[derive(Debug, Default)]
struct Connections {
    open: Vec<Arc<UnixStream>>,
    closing: bool,
}

impl Recorder {
    pub fn new(stubs: Arc<Stubs>, paths: RecorderPaths, calls: CallLog) -> Self {
        Self {
            origin_copy: Mutex::new(OriginCopy::new(
                &paths.scratch,
                stubs.repo(),
                &stubs.setup.tracker.default_branch,
            )),
            services: Mutex::new(Services::new(&stubs.setup)),
            interventions: Mutex::new(Interventions::new(&stubs.setup)),
            log: Mutex::new(LogWriter::new(calls)),
            stubs,
            paths,
            turn: AtomicU32::new(1),
            hooks: OnceLock::new(),
            saves_upstreams: AtomicBool::new(false),
            loopback: OnceLock::new(),
            connections: Mutex::default(),
            connections_changed: Condvar::new(),
        }
    }

    /// Lets `git push -u` work in a host's own sandbox. That is only for an unfenced trial, whose
    /// paths are this process's too.
    pub fn save_upstreams(&self) {
        self.saves_upstreams.store(true, Ordering::Relaxed);
    }

    /// Gives the fake GitHub the repository that the trial starts with: the workspace's `.git`, with
    /// its refs in `packed-refs`. The fake keeps its own copy in a new folder under `temp`, which no
    /// agent may be able to write to. Without this, the first call has its shim read the workspace.
    pub fn start_from(&self, git_dir: Tree, temp: Utf8PathBuf) {
        let seed = RepositorySeed { git: self.paths.git.clone(), temp: Some(temp), git_dir };
        self.services.lock().github.git.objects.seed(seed);
    }

    /// Notes the git hooks that the trial starts with. `workspace` is as this process sees it.
    pub fn note_hooks(&self, workspace: &Utf8Path) {
        self.hooks.get_or_init(|| Hooks::read(workspace, &self.paths));
    }

    /// The repository that stands for `origin` inside the trial. It is made on first use.
    pub fn origin_repository(&self) -> Utf8PathBuf {
        self.origin_copy.lock().repository.clone()
    }

    /// The ids of the commits that the fake GitHub has made.
    pub fn commits_by_origin(&self) -> BTreeSet<String> {
        self.services.lock().github.git.objects.own_commits()
    }

    pub fn services(&self) -> Services {
        self.services.lock().clone()
    }

    /// Takes the fakes as a `setup` left them.
    pub fn continue_from(&self, services: &Services) {
        *self.services.lock() = services.clone();
    }

    /// The turn, from 1, of the calls that arrive from now on.
    pub fn set_turn(&self, turn: u32) {
        self.turn.store(turn, Ordering::SeqCst);
    }

    /// Answers one connection, and blocks until it ends. The stream must be a blocking one.
    pub fn serve(&self, stream: UnixStream) {
        let stream = Arc::new(stream);
        match &mut *self.connections.lock() {
            Connections { closing: true, .. } => return,
            Connections { open, .. } => open.push(stream.clone()),
        }
        if catch_unwind(AssertUnwindSafe(|| exchange::serve(self, &stream))).is_err() {
            self.log.lock().fail("a stub crashed; please report this with the transcript");
        }
        self.connections.lock().open.retain(|other| !Arc::ptr_eq(other, &stream));
        self.connections_changed.notify_all();
    }

    /// Lets `curl` and `wget` reach the trial's own servers. Only the first call has an effect.
    pub fn set_loopback(&self, loopback: Arc<dyn Loopback>) {
        _ = self.loopback.set(loopback);
    }

    /// Hangs up on the calls in progress, records them, and takes no more.
    ///
    /// # Panics
    /// If it is called twice.
    pub fn finish(&self) -> Recorded {
        let mut connections = self.connections.lock();
        connections.closing = true;
        for stream in &connections.open {
            _ = stream.shutdown(Shutdown::Both);
        }
        self.connections_changed.notify_all();
        self.connections_changed.wait_while(&mut connections, |it| !it.open.is_empty());
        drop(connections);
        let mut services = self.services.lock();

        let ended = services.clone();
        let repository = std::mem::take(&mut services.github.git);
        repository.objects.failure().into_iter().for_each(|why| self.log.lock().fail(why));
        self.log.lock().close(ended)
    }

    /// Counts a call against the scenario's faults and fixed replies.
    fn intervention(&self, request: &Request, turn: u32) -> Intervention {
        let setup = &self.stubs.setup;
        if setup.faults.is_empty() && setup.replies.is_empty() {
            return Intervention::default();
        }
        let outline = self.services.lock().github.outline();
        let record = CallRecord { request: request.clone(), turn, ..CallRecord::default() };
        self.interventions.lock().plan(setup, &self.stubs.calls_given(&record, &outline))
    }

    fn turn(&self) -> u32 {
        self.turn.load(Ordering::SeqCst)
    }

    /// Sleeps, but not past the end of the trial.
    fn pause(&self, delay: Duration) {
        self.connections_changed.wait_while_for(
            &mut self.connections.lock(),
            |it| !it.closing,
            delay,
        );
    }
}
