//! The observer: it takes the reports of a trial's tracer, or of its spies, into the trace.
//!
//! Connections that the proxy never sees, such as one to a database's port, become calls here.

mod outbound;
mod spy;

use std::collections::HashMap;

use std::sync::Arc;
use std::time::Duration;

use gatedrift_archive::trace::{Event, Exec, ProgramId, Survey, TraceLog};
use gatedrift_archive::{Fault, Repository};
use gatedrift_calls::NetAttempt;
use gatedrift_host::activity::Lineage;
use parking_lot::Mutex;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{UnixListener, UnixStream};
use tokio::task::{JoinHandle, JoinSet};
use tokio_util::sync::{CancellationToken, DropGuard};

use self::outbound::Outbound;
pub(crate) use self::spy::{place_spies, spy};
use super::dirs::TrialDirs;
use super::network_log::{NetworkLog, Unrecorded};
use super::protocol::{Abilities, Report, SERVED_PORTS, TRACE_SOCKET};
use crate::Error;

/// How long the last reports may take to be read, since a spy that escaped may keep its connection open.
const STRAGGLERS: Duration = Duration::from_secs(5);

/// The longest report. The kernel allows a command line a few megabytes, and JSON may swell it.
const REPORT_LIMIT: u64 = 64 << 20;

pub(crate) struct Observer {
    shared: Arc<Shared>,
    /// The task that takes reports. It ends with whether a tracer connected.
    listening: Option<(DropGuard, JoinHandle<bool>)>,
}

struct Shared {
    abilities: Abilities,
    network: Arc<NetworkLog>,
    /// The hosts of the model's endpoints, to which a connection is not recorded as a call.
    endpoints: Vec<String>,
    state: Mutex<State>,
    /// `None` once it is sealed. After an error, nothing more is written.
    log: Mutex<Option<Result<TraceLog, gatedrift_archive::Error>>>,
}

/// The trial, as the reports so far describe it.
struct State {
    turn: u32,
    lineage: Lineage,
    lookups: Vec<String>,
    outbound: HashMap<ProgramId, Outbound>,
    unstubbed_git: HashMap<ProgramId, Exec>,
    /// The tracer has sent its last report.
    has_ended: bool,
}

impl Observer {
    pub(crate) fn start(
        dirs: &TrialDirs,
        log: TraceLog,
        abilities: Abilities,
        lineage: Lineage,
        network: Arc<NetworkLog>,
        endpoints: &[String],
    ) -> Result<Self, Error> {
        let listener = UnixListener::bind(dirs.bin.join(TRACE_SOCKET));
        let listener = listener.map_err(Error::cannot("start the trial's observer"))?;
        let (endpoints, log) = (endpoints.to_vec(), Mutex::new(Some(Ok(log))));
        let (lookups, outbound, unstubbed_git, has_ended) = Default::default();
        let state =
            Mutex::new(State { turn: 1, lineage, lookups, outbound, unstubbed_git, has_ended });
        let shared = Arc::new(Shared { abilities, network, endpoints, state, log });
        let done = CancellationToken::new();
        let task = tokio::spawn(shared.clone().listen(listener, done.clone()));
        Ok(Self { shared, listening: Some((done.drop_guard(), task)) })
    }

    /// The turn, from 1, of the events that arrive from now on.
    pub(crate) fn set_turn(&self, turn: u32) {
        self.shared.state.lock().turn = turn;
    }

    /// Records the attempts that have no call yet.
    pub(crate) async fn end_turn(&self) {
        let leftovers = self.shared.leftovers(&mut self.shared.state.lock());
        for attempt in leftovers {
            attempt.record().await;
        }
    }

    /// Reads the last reports, once the trial's processes have ended. Returns whether a tracer died
    /// before it had sent them all.
    pub(crate) async fn stop(&mut self) -> bool {
        let Some((listening, task)) = self.listening.take() else { return false };
        drop(listening);
        task.await.unwrap_or(true) && !self.shared.state.lock().has_ended
    }

    pub(crate) fn lose(&self, why: &str) {
        self.shared.write(|log| log.lose(why.into()));
    }

    pub(crate) fn add_survey(&self, survey: Survey) {
        self.shared.write(|log| log.add_survey(survey));
    }

    pub(crate) fn keep_repository(&self, repository: Result<Repository, String>) {
        self.shared.write(|log| log.keep_repository(repository));
    }

    /// Seals the trace, and returns why it is incomplete, if it is.
    pub(crate) fn finish(self) -> Result<Option<Fault>, gatedrift_archive::Error> {
        self.shared.log.lock().take().map_or(Ok(None), |log| log?.seal())
    }
}

impl Shared {
    async fn listen(self: Arc<Self>, listener: UnixListener, done: CancellationToken) -> bool {
        let (mut readers, mut has_tracer) = (JoinSet::new(), false);
        loop {
            tokio::select! {
                biased;
                Ok((stream, _)) = listener.accept() => {
                    while readers.try_join_next().is_some() {}
                    // The tracer connects before any host starts, so nobody else can add to a trace.
                    if !has_tracer {
                        readers.spawn(self.clone().read(stream));
                    }
                    has_tracer = self.abilities.tracing;
                }
                () = done.cancelled() => break,
            }
        }
        let _ = tokio::time::timeout(STRAGGLERS, readers.join_all()).await;
        has_tracer
    }

    async fn read(self: Arc<Self>, stream: UnixStream) {
        let (mut stream, mut line) = (BufReader::new(stream), Vec::new());
        loop {
            let has_waited = stream.buffer().is_empty();
            line.clear();
            let read = (&mut stream).take(REPORT_LIMIT).read_until(b'\n', &mut line).await;
            // A sender that was killed may leave half a line.
            if read.is_err() || !line.ends_with(b"\n") {
                return;
            }
            if has_waited {
                // What the host printed before this event must reach the stream first.
                tokio::task::yield_now().await;
            }
            match serde_json::from_slice(&line) {
                Ok(Report::Event(event)) => {
                    let attempt = self.take(&mut self.state.lock(), event);
                    if let Some(attempt) = attempt {
                        attempt.record().await;
                    }
                }
                Ok(Report::Sync) => _ = stream.write_all(&[0]).await,
                Ok(Report::Lost(why)) => self.write(|log| log.lose(why)),
                Ok(Report::End) => self.state.lock().has_ended = true,
                Err(error) => {
                    return self.write(|log| log.lose(format!("a report was unreadable: {error}")));
                }
            }
        }
    }

    /// Stores an event, and returns the call that it amounts to, if any.
    fn take(&self, state: &mut State, event: Event) -> Option<Unrecorded> {
        let attempt = match &event {
            Event::Exec(exec) => {
                if self.abilities.tracing {
                    state.lineage.add(exec);
                }
                if state.lineage.bypasses_git_stub(exec) {
                    state.unstubbed_git.insert(exec.id, exec.clone());
                }
                let inherited = exec.parent.filter(|_| exec.replaces);
                let inherited = inherited.and_then(|parent| state.outbound.remove(&parent));
                let outbound = inherited.or_else(|| Outbound::of(exec, self.network.attempts()));
                let outbound = outbound.filter(|_| state.lineage.is_agents(exec.id));
                state.outbound.extend(outbound.map(|outbound| (exec.id, outbound)));
                None
            }
            Event::Exit { program, status } => {
                if let Some(git) = state.unstubbed_git.remove(program) {
                    self.network.unstubbed_git(git, Some(*status));
                }
                let failed = state.outbound.remove(program).filter(|_| !status.succeeded());
                failed.and_then(|outbound| outbound.unless_seen(&self.network))
            }
            Event::Connect { program, address, udp: false }
                if state.lineage.is_agents(*program) && !self.reaches_the_proxy(address) =>
            {
                Some(self.network.expect(NetAttempt::Connection, address.clone()))
            }
            Event::Lookup { name } => {
                state.lookups.push(name.clone());
                None
            }
            _ => None,
        };
        self.write(|log| log.append(state.turn, event));
        attempt
    }

    fn reaches_the_proxy(&self, address: &str) -> bool {
        let is_literal = address.parse::<std::net::SocketAddr>().is_ok();
        !is_literal && SERVED_PORTS.iter().any(|port| address.ends_with(&format!(":{port}")))
    }

    /// The attempts that have no call yet when a turn ends.
    fn leftovers(&self, state: &mut State) -> Vec<Unrecorded> {
        state.unstubbed_git.drain().for_each(|(_, git)| self.network.unstubbed_git(git, None));
        let unfinished = state.outbound.drain().filter_map(|(_, it)| it.unless_seen(&self.network));
        let mut attempts: Vec<_> = unfinished.collect();
        for name in state.lookups.drain(..) {
            let is_endpoint = self.endpoints.iter().any(|it| it.starts_with(&format!("{name}:")));
            if !is_endpoint && !self.network.has_seen(&name) {
                attempts.push(self.network.expect(NetAttempt::Lookup, name));
            }
        }
        attempts
    }

    fn write(&self, work: impl FnOnce(&mut TraceLog) -> Result<(), gatedrift_archive::Error>) {
        let mut log = self.log.lock();
        if let Some(Ok(open)) = &mut *log
            && let Err(error) = work(open)
        {
            *log = Some(Err(error));
        }
    }
}
