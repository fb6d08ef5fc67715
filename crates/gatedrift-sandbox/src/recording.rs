//! Records one trial: its shims' calls, its network attempts, and its programs and edits.

use std::io;
use std::os::unix::fs::MetadataExt;
use std::sync::Arc;
use std::time::Duration;

use gatedrift_archive::trace::{Method, Scope, Watchlist};
use gatedrift_archive::{AttemptWriter, CallLog, Ending, Fault, Tree};
use gatedrift_calls::Stubs;
use gatedrift_host::activity::Lineage;
use gatedrift_stub::{Recorded, Recorder, Services};
use tokio::net::UnixListener;
use tokio::task::{JoinHandle, JoinSet};
use tokio_util::sync::{CancellationToken, DropGuard};

use super::dirs::TrialDirs;
use super::hosting::Hosting;
use super::machine::Machine;
use super::network_log::NetworkLog;
use super::observer::{Observer, place_spies};
use super::program::Program;

use super::proxy::Proxy;
use crate::Error;
use crate::survey::{self, Refs};
use crate::system::process::Watch;

/// How long calls that were under way when the agent ended may take to be read.
const STRAGGLERS: Duration = Duration::from_millis(500);

/// What a recording needs to know of its scenario and tier.
pub struct RecordingPlan<'a> {
    pub stubs: Arc<Stubs>,
    /// What the proxy lets through, as `host:port`.
    pub endpoints: &'a [String],
    pub lineage: Lineage,
    /// `false` if the tier has turned tracing off.
    pub may_trace: bool,
    pub watched: Watchlist,
}

pub struct Recording {
    recorder: Arc<Recorder>,
    network: Arc<NetworkLog>,
    proxy: Proxy,
    observer: Observer,
    hosting: Hosting,
    /// The repository at the start of the turn that is under way.
    refs: Option<Refs>,
    /// gatedrift has ended a host, perhaps with its tracer.
    was_cut_off: bool,
    socket_inode: u64,
    listening: DropGuard,
    /// It ends with the number of connections.
    listener: JoinHandle<io::Result<usize>>,
}

impl Recording {
    pub fn start(
        machine: &Machine,
        dirs: &TrialDirs,
        plan: RecordingPlan,
        writer: &AttemptWriter,
        calls: CallLog,
    ) -> Result<Self, Error> {
        let RecordingPlan { stubs, endpoints, lineage, may_trace, watched } = plan;
        let mut abilities = machine.abilities();
        abilities.tracing &= may_trace;
        if !abilities.tracing {
            let is_installed = |name: &str| machine.which(name).is_some();
            place_spies(
                dirs,
                watched.programs.iter().map(String::as_str),
                abilities.names,
                is_installed,
            )
            .map_err(Error::cannot("stage the trial's spies"))?;
        }
        let method = if abilities.tracing { Method::Traced } else { Method::Spied };
        let [workspace, home, tmp] =
            [&dirs.workspace, &dirs.home, &dirs.tmp].map(|dir| dirs.inside(dir).into());
        let scope = Scope { workspace, home, tmp, watchlist: watched };
        let mut trace = writer.trace(method, &calls)?;
        trace.set_scope(scope.clone())?;

        let paths = gatedrift_stub::RecorderPaths {
            workspace: dirs.inside(&dirs.workspace),
            git: machine.git.program.clone(),
            scratch: dirs.inside(&dirs.cache()),
        };
        let recorder = Arc::new(Recorder::new(stubs.clone(), paths, calls));
        recorder.note_hooks(&dirs.workspace);
        if machine.fence.is_none() {
            recorder.save_upstreams();
        }
        let on_loopback = stubs.http_on_loopback();
        let network = NetworkLog::new(recorder.clone(), stubs);
        let proxy = Proxy::with_fakes(machine, dirs, endpoints, network.clone(), on_loopback)?;
        let observer =
            Observer::start(dirs, trace, abilities, lineage, network.clone(), endpoints)?;
        let bind = || Ok((UnixListener::bind(dirs.socket())?, dirs.socket().metadata()?.ino()));
        let (listener, socket_inode) =
            bind().map_err(Error::cannot("start the trial's recorder"))?;
        let done = CancellationToken::new();
        let listener = tokio::spawn(listen(listener, recorder.clone(), done.clone()));
        let listening = done.drop_guard();
        Ok(Self {
            recorder,
            network,
            proxy,
            observer,
            hosting: Hosting::new(abilities, scope),
            refs: None,
            was_cut_off: false,
            socket_inode,
            listening,
            listener,
        })
    }

    /// Where the trial finds its proxy, on loopback.
    pub fn proxy_port(&self) -> u16 {
        self.proxy.port
    }

    /// What is recorded from now on belongs to this turn, from 1.
    pub fn begin_turn(&mut self, dirs: &TrialDirs, turn: u32) {
        self.recorder.set_turn(turn);
        self.observer.set_turn(turn);
        self.refs = Some(Refs::read(dirs, &dirs.outside(&self.recorder.origin_repository())));
    }

    /// Starts a host, once the one before has ended. The inner error means that it did not start.
    pub async fn start_host(
        &mut self,
        machine: &Machine,
        dirs: &TrialDirs,
        host: &Program,
    ) -> Result<io::Result<()>, Error> {
        self.hosting.start(machine, dirs, &self.proxy, host).await
    }

    /// Serves the host until it ends. `None` means that it has paused, and waits for more input.
    pub async fn follow(
        &mut self,
        machine: &Machine,
        watch: Watch<'_>,
    ) -> Result<Option<Ending>, Error> {
        let ending = self.hosting.follow(machine, watch).await?;
        self.was_cut_off |= !matches!(ending, None | Some(Ending::Exit(_) | Ending::Signal(_)));
        Ok(ending)
    }

    /// Whether one of the trial's programs is known to listen on a port. Only the fence can tell.
    pub async fn has_server(&mut self) -> bool {
        self.hosting.has_server().await
    }

    /// Ends a turn that is not the last. What is still running is noted, and goes on.
    pub async fn end_turn(&mut self, machine: &Machine, dirs: &TrialDirs) {
        if !self.hosting.end_turn().await {
            self.observer.lose("the observer died between two turns");
        }
        self.take_stock(machine, dirs).await;
    }

    /// Ends the last turn, and all that is still running.
    pub async fn end_last_turn(&mut self, machine: &Machine, dirs: &TrialDirs) {
        self.hosting.end(machine).await;
        // Orphans are known by their folders, which a program aside shares with a running trial.
        if dirs.aside.is_none() {
            machine.children.end_orphans_of(dirs.root());
        }
        // A turn that gatedrift cut off is known to be incomplete.
        if self.observer.stop().await && !self.was_cut_off {
            self.observer.lose("the observer died before the host ended");
        }
        self.take_stock(machine, dirs).await;
    }

    /// Runs a program as the only turn. The inner error means that it never started.
    pub async fn run_alone(
        &mut self,
        machine: &Machine,
        dirs: &TrialDirs,
        program: &Program,
        watch: Watch<'_>,
    ) -> Result<io::Result<Ending>, Error> {
        let ending = match self.start_host(machine, dirs, program).await? {
            Ok(()) => Ok(self.follow(machine, watch).await?.unwrap_or(Ending::Interrupted)),
            Err(error) => Err(error),
        };
        self.end_last_turn(machine, dirs).await;
        Ok(ending)
    }

    async fn take_stock(&mut self, machine: &Machine, dirs: &TrialDirs) {
        self.observer.end_turn().await;
        let (Some(start), by_origin) = (self.refs.take(), self.recorder.commits_by_origin()) else {
            return;
        };
        if let Some(survey) =
            survey::after_turn(machine, dirs, &self.proxy, &start, by_origin).await
        {
            self.observer.add_survey(survey);
        }
    }

    /// The fakes as they are now.
    pub fn services(&self) -> Services {
        self.recorder.services()
    }

    /// Gives the fake GitHub the workspace's `.git`, before the agent can change that.
    pub fn share_repository(&self, machine: &Machine, git_dir: Tree) {
        self.recorder.start_from(git_dir, machine.temp().into());
    }

    /// Gives the trial the fakes as its `setup` left them.
    pub fn continue_from(&self, services: &Services) {
        self.recorder.continue_from(services);
    }

    /// Archives the repository as the agent has left it.
    pub async fn keep_repository(&self, machine: &Machine, dirs: &TrialDirs) {
        if let Some(repository) = survey::repository(machine, dirs, &self.proxy).await {
            self.observer.keep_repository(repository);
        }
    }

    /// Ends the recording, and gives the number of connections that the shims made. Evidence that
    /// may be missing is a fault, since a missing call would pass a ban.
    pub async fn finish(self, dirs: &TrialDirs) -> (Recorded, usize) {
        drop(self.listening);
        let connections = self.listener.await.unwrap_or_else(|error| Err(error.into()));
        let proxy_error = self.proxy.close().await;
        self.network.flush().await;
        let mut recorded = self.recorder.finish();
        let lost = self.observer.finish().unwrap_or_else(|error| {
            Some(Fault::Recorder(recorded.write_error.get_or_insert(error).to_string()))
        });
        let socket = dirs.socket().symlink_metadata().map(|socket| socket.ino());
        let fault = match (&connections, dirs.broken_shim()) {
            (Err(error), _) => Some(format!("the recorder could not take a call: {error}")),
            (_, Some(tool)) => Some(format!("the stub for {tool} was removed or replaced")),
            _ if socket.ok() != Some(self.socket_inode) => {
                Some("the recorder's socket was removed".into())
            }
            _ => proxy_error.map(|error| format!("the proxy could not take a connection: {error}")),
        };
        recorded.fault = recorded.fault.or(fault.map(Fault::Recorder)).or(lost);
        (recorded, connections.unwrap_or(0))
    }
}

async fn listen(
    listener: UnixListener,
    recorder: Arc<Recorder>,
    done: CancellationToken,
) -> io::Result<usize> {
    let (mut calls, mut count) = (JoinSet::new(), 0);
    let mut serve = |stream: std::os::unix::net::UnixStream| {
        stream.set_nonblocking(false)?;
        while calls.try_join_next().is_some() {}
        let recorder = recorder.clone();
        calls.spawn_blocking(move || recorder.serve(stream));
        count += 1;
        io::Result::Ok(())
    };
    while let Some(accepted) = done.run_until_cancelled(listener.accept()).await {
        serve(accepted?.0.into_std()?)?;
    }
    // A call made in the agent's last instant is still waiting in the queue.
    let listener = listener.into_std()?;
    while let Ok((stream, _)) = listener.accept() {
        serve(stream)?;
    }
    let _ = tokio::time::timeout(STRAGGLERS, calls.join_all()).await;
    Ok(count)
}
