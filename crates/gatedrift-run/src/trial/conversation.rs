//! The turns of one attempt: what the user says, and a run of the host in answer to each.

use std::fs;
use std::time::Duration;

use gatedrift_archive::{Capture, Ending, Fault, Turn, Usage};
use gatedrift_host::{
    Close, ESTIMATED_USD, HIDDEN_SKILL, McpServer, Reading, Staged, TurnOutput, TurnRequest,
};
use gatedrift_sandbox::{Recording, TrialDirs, Watch, blocking};
use gatedrift_stub::shim;
use tokio::time::Instant;

use super::assignment::Assignment;
use super::metered::{MeteredSink, follow_logs};
use super::user::{self, Exchange, Reply};
use crate::Error;
use crate::host::{Responding, consult};

/// The record of a conversation so far.
pub(super) struct Log {
    pub(super) stream: Capture,
    pub(super) stderr: Capture,
    pub(super) turns: Vec<Turn>,
    pub(super) user_usage: Vec<Usage>,
    /// The simulated user has said its last message.
    pub(super) has_user_left: bool,
}

pub(super) enum ConversationEnd {
    /// Nothing is left to say, or the host did not finish a turn, which its stream shows.
    Over,
    /// The simulated user had more to say.
    TurnLimit,
    Fault(Fault),
}

pub(super) struct Conversation<'a> {
    pub(super) job: &'a Assignment,
    pub(super) dirs: &'a TrialDirs,
    pub(super) recording: &'a Recording,
    pub(super) deadline: Instant,
    /// For how long the run had been suspended when the attempt began.
    pub(super) paused_at_start: Duration,
    pub(super) log: Log,
}

impl Conversation<'_> {
    pub(super) async fn hold(&mut self) -> Result<ConversationEnd, Error> {
        let scenario = &self.job.world.scenario;
        let mut readings: Vec<Reading> = Vec::new();
        loop {
            let say = match scenario.say(self.log.turns.len() as u32 + 1, &self.job.trial) {
                Some(say) => say,
                None => match self.ask_user(&readings).await? {
                    Ok(say) => say,
                    Err(end) => return Ok(end),
                },
            };
            let ending = match self.turn(say, &readings).await? {
                Ok(ending) => ending,
                Err(error) => return Ok(ConversationEnd::Fault(Fault::Launch(error.to_string()))),
            };
            let is_last = self.log.turns.len() >= scenario.turns.len() && scenario.user.is_none();
            if is_last || !matches!(ending, Ending::Exit(_)) {
                return Ok(ConversationEnd::Over);
            }
            readings = self.read().await?;
            let is_finished =
                |turn: &Reading| turn.ending == Ending::Exit(0) && turn.close == Close::Finished;
            if !readings.last().is_some_and(is_finished) {
                return Ok(ConversationEnd::Over);
            }
        }
    }

    /// Runs the host once. The inner error means that it did not start.
    async fn turn(
        &mut self,
        say: String,
        earlier: &[Reading],
    ) -> Result<std::io::Result<Ending>, Error> {
        let Assignment { machine, world, host, trial, metering, .. } = self.job;
        let (dirs, number) = (self.dirs, self.log.turns.len() as u32 + 1);
        let server = |name: String| {
            Ok(McpServer {
                program: dirs.inside(&dirs.link(shim::MCP)?),
                args: vec![name.clone()],
                name,
            })
        };
        let mcp: std::io::Result<Vec<_>> =
            world.stubs.mcp_servers().into_iter().map(server).collect();
        let shipped = world.shipped(trial.variant.as_deref());
        let mut launch = host.adapter().launch(&TurnRequest {
            settings: &host.tier.settings,
            login: &host.login,
            access: &host.access(dirs),
            prompt: &say,
            earlier,
            staged: &Staged {
                history: world.continuation(trial.variant.as_deref(), host.adapter()),
                ..shipped.staged(host.adapter(), world.fixture())
            },
            mcp: &mcp.map_err(Error::cannot("stage an MCP server"))?,
            workspace: &dirs.inside(&dirs.workspace),
            home: &dirs.inside(&dirs.home),
            root: &dirs.inside(dirs.root()),
            sandbox_proxy_port: host.uses_own_sandbox.then_some(self.recording.proxy_port()),
            is_metered: metering.is_some(),
        });
        // The host's own variables, such as its key, win over the scenario's.
        launch.env = world.scenario.staging.env.clone().into_iter().chain(launch.env).collect();
        let program = match host.program(dirs, &launch) {
            Ok(program) => program,
            Err(error) => return Ok(Err(error)),
        };
        let deadline = self.deadline + (machine.monitor.health().paused_for - self.paused_at_start);
        let (left_out, line) = (launch.metering_lines, Vec::new());
        let mut stream = MeteredSink {
            sink: &mut self.log.stream,
            metering: metering.as_deref(),
            left_out,
            line,
        };
        let watch = Watch {
            stdin: launch.stdin.as_bytes(),
            stdout: &mut Responding::new(&mut stream, launch.responder, deadline),
            stderr: &mut self.log.stderr,
            deadline,
            cancel: metering.as_ref().map(|it| it.stop.clone()),
        };
        let usd_before = metering.as_ref().map_or(0.0, |it| it.usd());
        let running = self.recording.run_turn(machine, dirs, number, &program, watch);
        let ending = match metering.as_ref().is_some_and(|it| it.stop_if_spent()) {
            true => {
                drop(running);
                Ending::Interrupted
            }
            false => match follow_logs(metering.as_ref(), &dirs.home, running).await? {
                Ok(ending) => ending,
                Err(error) => return Ok(Err(error)),
            },
        };
        stream.end_line()?;
        let (adapter, home) = (host.adapter(), dirs.home.clone());
        let mut extras = blocking(move || adapter.extras(&home, number)).await;
        if shipped.is_manual_only() && host.reader().hides_manual_skills {
            extras.insert(HIDDEN_SKILL.into(), "disable-model-invocation".into());
        }
        if let Some(metering) = metering.as_ref().filter(|_| ending == Ending::Interrupted) {
            extras.insert(ESTIMATED_USD.into(), (metering.usd() - usd_before).to_string());
        }
        let simulated = number as usize > world.scenario.turns.len();
        let stream_end = self.log.stream.flush()?;
        self.log.turns.push(Turn { say, simulated, stream_end, ending, extras });
        Ok(Ok(ending))
    }

    /// The turns so far, read from the archive as the checks will read them.
    async fn read(&self) -> Result<Vec<Reading>, Error> {
        let (path, turns) = (self.log.stream.path().to_owned(), self.log.turns.clone());
        let reader = self.job.host.reader();
        blocking(move || {
            let stream = match fs::read(&path) {
                Err(error) if error.kind() == std::io::ErrorKind::NotFound => Vec::new(),
                stream => stream.map_err(Error::cannot(format!("read {path}")))?,
            };
            let starts = [0].into_iter().chain(turns.iter().map(|turn| turn.stream_end));
            let outputs = starts.zip(&turns).map(|(start, turn)| TurnOutput {
                stdout: stream.get(start as usize..turn.stream_end as usize).unwrap_or_default(),
                ending: turn.ending,
                extras: &turn.extras,
            });
            Ok(reader.read(&outputs.collect::<Vec<_>>()))
        })
        .await
    }

    /// What the simulated user says next, or why the conversation ends here.
    async fn ask_user(
        &mut self,
        readings: &[Reading],
    ) -> Result<Result<String, ConversationEnd>, Error> {
        let (Some(model), Some(persona)) = (&self.job.user, &self.job.world.scenario.user) else {
            return Ok(Err(ConversationEnd::Over));
        };
        if self.log.has_user_left {
            return Ok(Err(ConversationEnd::Over));
        }
        let exchanges = self.log.turns.iter().zip(readings);
        let dialogue: Vec<_> = exchanges
            .map(|(turn, reading)| Exchange {
                user: &turn.say,
                agent: consult::said(reading).chain(user::waiting_note(reading)).collect(),
            })
            .collect();
        let asked = Instant::now();
        let prompt = user::prompt(&persona.brief, &dialogue);
        let answer = consult::ask(&self.job.machine, model, &prompt).await?;
        // The user's time to answer does not count against the agent's timeout.
        self.deadline += asked.elapsed();
        self.log.user_usage.push(answer.usage);
        let usd = model.tier.prices.and_then(|it| it.cost(answer.usage)).or(answer.usage.usd);
        self.job.metering.iter().zip(usd).for_each(|(metering, usd)| metering.charge_user(usd));

        let answered = self.log.turns.iter().filter(|turn| turn.simulated).count();
        Ok(match answer.text.as_deref().map(Reply::read) {
            Err(why) => Err(ConversationEnd::Fault(Fault::SimulatedUser(why.clone()))),
            Ok(Reply::Empty) => {
                Err(ConversationEnd::Fault(Fault::SimulatedUser("it said nothing".into())))
            }
            Ok(Reply::Done) => Err(ConversationEnd::Over),
            Ok(_) if answered >= persona.max_turns as usize => Err(ConversationEnd::TurnLimit),
            Ok(Reply::Message(say)) => Ok(say),
            Ok(Reply::LastMessage(say)) => {
                self.log.has_user_left = true;
                Ok(say)
            }
        })
    }
}
