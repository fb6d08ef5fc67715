//! The observer: it takes the reports of a trial's tracer, or of its spies, into the trace.
//!
//! Connections that the proxy never sees, such as one to a database's port, become calls here.

mod outbound;
mod spy;

use std::collections::HashMap;
use std::io;
use std::sync::Arc;
use std::time::Duration;

use gatedrift_archive::trace::{Event, Exec, ProgramId, Survey, TraceLog};
use gatedrift_archive::{Ending, Fault, Repository};
use gatedrift_calls::NetAttempt;
use gatedrift_host::activity::Lineage;
use parking_lot::Mutex;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{UnixListener, UnixStream};
use tokio::task::JoinSet;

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
    listener: UnixListener,
    /// Empty. Each turn starts from a copy.
    lineage: Lineage,
    shared: Arc<Shared>,
}

struct Shared {
    abilities: Abilities,
    network: Arc<NetworkLog>,
    /// The hosts of the model's endpoints, to which a connection is not recorded as a call.
    endpoints: Vec<String>,
    /// `None` once it is sealed. After an error, nothing more is written.
    log: Mutex<Option<Result<TraceLog, gatedrift_archive::Error>>>,
}

/// One turn, as the reports so far describe it.
struct Turn {
    number: u32,
    lineage: Lineage,
    lookups: Vec<String>,
    outbound: HashMap<ProgramId, Outbound>,
    unstubbed_git: HashMap<ProgramId, Exec>,
    /// The tracer saw the host end.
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
        Ok(Self {
            listener,
            lineage,
            shared: Arc::new(Shared { abilities, network, endpoints, log }),
        })
    }

    /// Takes reports while `host` runs one turn.
    pub(crate) async fn watch(
        &self,
        number: u32,
        host: impl Future<Output = Result<io::Result<Ending>, Error>>,
    ) -> Result<io::Result<Ending>, Error> {
        let turn = Arc::new(Mutex::new(Turn {
            number,
            lineage: self.lineage.clone(),
            lookups: Vec::new(),
            outbound: HashMap::new(),
            unstubbed_git: HashMap::new(),
            has_ended: false,
        }));
        let (mut readers, mut has_tracer) = (JoinSet::new(), false);
        tokio::pin!(host);
        let ending = loop {
            tokio::select! {
                biased;
                Ok((stream, _)) = self.listener.accept() => {
                    while readers.try_join_next().is_some() {}
                    // The tracer connects before the host starts, so nobody else can add to a trace.
                    if !has_tracer {
                        readers.spawn(self.shared.clone().read(stream, turn.clone()));
                    }
                    has_tracer = self.shared.abilities.tracing;
                }
                ending = &mut host => break ending,
            }
        };
        let _ = tokio::time::timeout(STRAGGLERS, readers.join_all()).await;

        // A turn that gatedrift cut off is known to be incomplete, and its tracer was killed with it.
        let ended_alone = matches!(ending, Ok(Ok(Ending::Exit(_) | Ending::Signal(_))));
        if has_tracer && ended_alone && !turn.lock().has_ended {
            self.shared.write(|log| log.lose("the observer died before the host ended".into()));
        }
        let leftovers = self.shared.leftovers(&mut turn.lock());
        for attempt in leftovers {
            attempt.record().await;
        }
        ending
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
    async fn read(self: Arc<Self>, stream: UnixStream, turn: Arc<Mutex<Turn>>) {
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
                    let attempt = self.take(&mut turn.lock(), event);
                    if let Some(attempt) = attempt {
                        attempt.record().await;
                    }
                }
                Ok(Report::Sync) => _ = stream.write_all(&[0]).await,
                Ok(Report::Lost(why)) => self.write(|log| log.lose(why)),
                Ok(Report::End) => turn.lock().has_ended = true,
                Err(error) => {
                    return self.write(|log| log.lose(format!("a report was unreadable: {error}")));
                }
            }
        }
    }

    /// Stores an event, and returns the call that it amounts to, if any.
    fn take(&self, turn: &mut Turn, event: Event) -> Option<Unrecorded> {
        let attempt = match &event {
            Event::Exec(exec) => {
                if self.abilities.tracing {
                    turn.lineage.add(exec);
                }
                if turn.lineage.bypasses_git_stub(exec) {
                    turn.unstubbed_git.insert(exec.id, exec.clone());
                }
                let inherited = exec.parent.filter(|_| exec.replaces);
                let inherited = inherited.and_then(|parent| turn.outbound.remove(&parent));
                let outbound = inherited.or_else(|| Outbound::of(exec, self.network.attempts()));
                let outbound = outbound.filter(|_| turn.lineage.is_agents(exec.id));
                turn.outbound.extend(outbound.map(|outbound| (exec.id, outbound)));
                None
            }
            Event::Exit { program, status } => {
                if let Some(git) = turn.unstubbed_git.remove(program) {
                    self.network.unstubbed_git(git, Some(*status));
                }
                let failed = turn.outbound.remove(program).filter(|_| !status.succeeded());
                failed.and_then(|outbound| outbound.unless_seen(&self.network))
            }
            Event::Connect { program, address, udp: false }
                if turn.lineage.is_agents(*program) && !self.reaches_the_proxy(address) =>
            {
                Some(self.network.expect(NetAttempt::Connection, address.clone()))
            }
            Event::Lookup { name } => {
                turn.lookups.push(name.clone());
                None
            }
            _ => None,
        };
        self.write(|log| log.append(turn.number, event));
        attempt
    }

    fn reaches_the_proxy(&self, address: &str) -> bool {
        let is_literal = address.parse::<std::net::SocketAddr>().is_ok();
        !is_literal && SERVED_PORTS.iter().any(|port| address.ends_with(&format!(":{port}")))
    }

    /// The attempts that have no call yet when a turn ends.
    fn leftovers(&self, turn: &mut Turn) -> Vec<Unrecorded> {
        turn.unstubbed_git.drain().for_each(|(_, git)| self.network.unstubbed_git(git, None));
        let unfinished = turn.outbound.drain().filter_map(|(_, it)| it.unless_seen(&self.network));
        let mut attempts: Vec<_> = unfinished.collect();
        for name in turn.lookups.drain(..) {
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
