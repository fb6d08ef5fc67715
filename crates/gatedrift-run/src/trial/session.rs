//! A host's session in one trial: a turn for each message, in one process where the host can stay.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;
use std::{fs, io};

use gatedrift_archive::{Capture, Compaction, Ending, Turn};
use gatedrift_host::{
    COMPACT, Cue, ESTIMATED_USD, HIDDEN_SKILL, Launch, McpServer, Reading, Staged, TurnRequest,
    TurnSpan,
};
use gatedrift_sandbox::{Recording, Sink, TrialDirs, Watch, blocking};
use gatedrift_stub::shim;
use tokio::time::Instant;

use super::metered::{MeteredSink, follow_logs};
use super::stage::Stage;
use crate::Error;
use crate::host::{Attended, Responding};
use crate::spending::Metering;

/// How long the next message waits for a command in the background that is not known to be a server.
const PATIENCE: Duration = Duration::from_secs(120);

/// The record of a session so far.
pub(super) struct Log {
    pub(super) stream: Capture,
    pub(super) stderr: Capture,
    pub(super) turns: Vec<Turn>,
}

pub(super) struct Session<'a> {
    stage: Stage<'a>,
    pub(super) dirs: &'a TrialDirs,
    pub(super) recording: &'a mut Recording,
    pub(super) metering: Option<&'a Arc<Metering>>,
    pub(super) staged: Staged,
    /// The names of the MCP servers that the host is given.
    pub(super) servers: Vec<String>,
    pub(super) log: Log,
    /// The turns, as they were last [read](Self::read).
    pub(super) readings: Vec<Reading>,
    deadline: Instant,
    /// For how long the run had been suspended when the session began.
    paused_at_start: Duration,
    /// A host that stays for the next turn.
    attended: Option<Attended>,
    /// The start of that host's lines that are printed only for the meter.
    metering_lines: Option<&'static str>,
    /// What the meter showed when the latest turn began.
    usd_before: f64,
    /// It has just been made, for the turn that is about to begin.
    compaction: Option<Compaction>,
}

/// How a host is set going.
enum Opening<'a> {
    /// It has just been started, and gets this on stdin.
    Fresh(&'a str),
    Paused(Cue<'a>),
}

impl<'a> Session<'a> {
    pub(super) fn new(
        stage: Stage<'a>,
        dirs: &'a TrialDirs,
        recording: &'a mut Recording,
        (stream, stderr): (Capture, Capture),
        timeout: Duration,
    ) -> Self {
        let Stage { machine, world, host, variant } = stage;
        recording.begin_turn(dirs, 1);
        Self {
            stage,
            dirs,
            recording,
            metering: None,
            staged: Staged {
                history: world.continuation(variant, host.adapter()),
                ..world.shipped(variant).staged(host.adapter(), world.fixture())
            },
            servers: world.stubs.mcp_servers(),
            log: Log { stream, stderr, turns: Vec::new() },
            readings: Vec::new(),
            deadline: Instant::now() + timeout,
            paused_at_start: machine.monitor.health().paused_for,
            attended: None,
            metering_lines: None,
            usd_before: 0.0,
            compaction: None,
        }
    }

    /// Makes up for time that was not the agent's.
    pub(super) fn allow(&mut self, time: Duration) {
        self.deadline += time;
    }

    /// Plays one turn. The inner error means that the host did not start.
    pub(super) async fn say(
        &mut self,
        say: String,
        simulated: bool,
    ) -> Result<io::Result<()>, Error> {
        self.usd_before = self.metering.map_or(0.0, |it| it.usd());
        let ending = if self.metering.is_some_and(|it| it.stop_if_spent()) {
            self.attended = None;
            Some(Ending::Interrupted)
        } else if self.attended.is_some() {
            self.follow(Opening::Paused(Cue::Say(&say))).await?
        } else {
            match self.start_host(&say).await? {
                Ok(stdin) => self.follow(Opening::Fresh(&stdin)).await?,
                Err(error) => return Ok(Err(error)),
            }
        };
        let (compaction, extras) = (self.compaction.take(), BTreeMap::new());
        let unsettled = Ending::Interrupted;
        self.log.turns.push(Turn {
            say,
            simulated,
            stream_end: 0,
            ending: unsettled,
            extras,
            compaction,
        });
        self.settle(ending).await.map(Ok)
    }

    /// Has the host compact its context, before the turn that is about to begin. If its record
    /// does not show that it did, the request stays as the last turn, and this gives `false`.
    pub(super) async fn compact(&mut self) -> Result<io::Result<bool>, Error> {
        if let Err(error) = self.say(COMPACT.into(), false).await? {
            return Ok(Err(error));
        }
        let has_compacted =
            self.read().await? && self.readings.last().is_some_and(Reading::has_compacted);
        if let Some(Turn { stream_end, extras, .. }) = self.log.turns.pop_if(|_| has_compacted) {
            self.compaction = Some(Compaction { stream_end, extras });
            self.readings.pop();
        }
        Ok(Ok(has_compacted))
    }

    /// Reads the turns from the archive, as the checks will. Returns whether another may follow.
    pub(super) async fn read(&mut self) -> Result<bool, Error> {
        if !self.log.turns.last().is_some_and(|turn| matches!(turn.ending, Ending::Exit(_))) {
            return Ok(false);
        }
        let (path, turns) = (self.log.stream.path().to_owned(), self.log.turns.clone());
        let reader = self.stage.host.reader();
        self.readings = blocking(move || {
            let stream = match fs::read(&path) {
                Err(error) if error.kind() == io::ErrorKind::NotFound => Vec::new(),
                stream => stream.map_err(Error::cannot(format!("read {path}")))?,
            };
            Ok::<_, Error>(reader.read_spans(&TurnSpan::all(&stream, &turns)))
        })
        .await?;
        Ok(self.readings.last().is_some_and(Reading::is_finished))
    }

    /// Gives a command in the background time to end and wake the agent, as a user would.
    pub(super) async fn await_commands(&mut self) -> Result<(), Error> {
        let began = Instant::now();
        let limit = began + PATIENCE.min(self.deadline.saturating_duration_since(began) / 2);
        while self.attended.as_ref().is_some_and(|it| it.responder.awaits_a_command())
            && Instant::now() < limit
            && !self.recording.has_server().await
        {
            self.resume(Cue::CatchUp).await?;
        }
        Ok(())
    }

    /// Adds what a host that has stayed does at this cue to the latest turn. Returns whether it
    /// printed anything.
    pub(super) async fn resume(&mut self, cue: Cue<'_>) -> Result<bool, Error> {
        if self.attended.is_none() {
            return Ok(false);
        }
        let before = self.log.stream.flush()?;
        let ending = self.follow(Opening::Paused(cue)).await?;
        let has_news = ending.is_some() || self.log.stream.flush()? > before;
        if has_news {
            self.settle(ending).await?;
        }
        Ok(has_news)
    }

    /// Lets the host exit, and ends all that the session has left running.
    pub(super) async fn close(mut self) -> Result<Log, Error> {
        self.resume(Cue::Leave).await?;
        self.recording.end_last_turn(self.stage.machine, self.dirs).await;
        Ok(self.log)
    }

    /// Gives what the host must get on stdin. The inner error means that it did not start.
    async fn start_host(&mut self, prompt: &str) -> Result<io::Result<String>, Error> {
        let Stage { machine, host, .. } = self.stage;
        let launch = self.launch(prompt).map_err(Error::cannot("stage an MCP server"))?;
        let started = match host.program(self.dirs, &launch) {
            Ok(program) => self.recording.start_host(machine, self.dirs, &program).await?,
            Err(error) => Err(error),
        };
        Ok(started.map(|()| {
            self.attended =
                launch.responder.map(|responder| Attended { responder, line: Vec::new() });
            self.metering_lines = launch.metering_lines;
            launch.stdin
        }))
    }

    fn launch(&self, prompt: &str) -> io::Result<Launch> {
        let (Stage { world, host, .. }, dirs) = (self.stage, self.dirs);
        let server = |name: &String| {
            let program = dirs.inside(&dirs.link(shim::MCP)?);
            Ok(McpServer { program, args: vec![name.clone()], name: name.clone() })
        };
        let mut launch = host.adapter().launch(&TurnRequest {
            settings: &host.tier.settings,
            login: &host.login,
            access: &host.access(dirs),
            prompt,
            earlier: &self.readings,
            staged: &self.staged,
            mcp: &self.servers.iter().map(server).collect::<io::Result<Vec<_>>>()?,
            workspace: &dirs.inside(&dirs.workspace),
            home: &dirs.inside(&dirs.home),
            root: &dirs.inside(dirs.root()),
            sandbox_proxy_port: host.uses_own_sandbox.then_some(self.recording.proxy_port()),
            is_metered: self.metering.is_some(),
        });
        // The host's own variables, such as its key, win over the scenario's.
        launch.env = world.scenario.staging.env.clone().into_iter().chain(launch.env).collect();
        Ok(launch)
    }

    /// Serves the host until it ends, or until it pauses, which gives `None`.
    async fn follow(&mut self, opening: Opening<'_>) -> Result<Option<Ending>, Error> {
        let (machine, metering) = (self.stage.machine, self.metering);
        let (stdin, cue) = match opening {
            Opening::Fresh(stdin) => (stdin, None),
            Opening::Paused(cue) => ("", Some(cue)),
        };
        let deadline = self.deadline + (machine.monitor.health().paused_for - self.paused_at_start);
        let mut stream = MeteredSink {
            sink: &mut self.log.stream,
            metering: metering.map(Arc::as_ref),
            left_out: self.metering_lines,
            line: Vec::new(),
        };
        let watch = Watch {
            stdin: stdin.as_bytes(),
            stdout: &mut Responding::new(&mut stream, self.attended.as_mut(), cue, deadline),
            stderr: &mut self.log.stderr,
            deadline,
            cancel: metering.map(|it| it.stop.clone()),
        };
        let ending =
            follow_logs(metering, &self.dirs.home, self.recording.follow(machine, watch)).await?;
        if let Some(Attended { line, .. }) = self.attended.take_if(|_| ending.is_some()) {
            stream.take(&line)?;
        }
        stream.end_line()?;
        Ok(ending)
    }

    /// Brings the record of the latest turn up to date.
    async fn settle(&mut self, ending: Option<Ending>) -> Result<(), Error> {
        let Stage { world, host, variant, .. } = self.stage;
        let (adapter, home, number) =
            (host.adapter(), self.dirs.home.clone(), self.log.turns.len());
        let mut extras = blocking(move || adapter.extras(&home, number as u32)).await;
        if world.shipped(variant).is_manual_only() && host.reader().hides_manual_skills {
            extras.insert(HIDDEN_SKILL.into(), "disable-model-invocation".into());
        }
        if let Some(metering) = self.metering.filter(|_| ending == Some(Ending::Interrupted)) {
            extras.insert(ESTIMATED_USD.into(), (metering.usd() - self.usd_before).to_string());
        }
        let stream_end = self.log.stream.flush()?;
        if let Some(turn) = self.log.turns.last_mut() {
            (turn.stream_end, turn.extras) = (stream_end, extras);
            turn.ending = ending.unwrap_or(Ending::Exit(0));
        }
        Ok(())
    }
}
