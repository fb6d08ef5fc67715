//! The early part of a long session, played through the real host against the scripted model.
//!
//! Only the session that the host keeps in HOME is taken from it. Fenced trials all have the same
//! paths, so it is played once and they get copies; unfenced, it is played in each trial.

use std::collections::HashMap;
use std::fs;
use std::sync::Arc;
use std::time::Duration;

use gatedrift_archive::{HostName, PreludeSummary};
use gatedrift_host::{
    COMPACT, Close, EventKind, Executable, Reading, StreamEvent, ToolResult, ToolUse,
};
use gatedrift_sandbox::{SavedFolder, TrialDirs, blocking};
use gatedrift_spec::Prelude;
use gatedrift_stub::Services;
use parking_lot::Mutex;

use super::off_record::{self, OffRecord};
use super::session::Session;
use super::stage::Stage;
use super::world::SkillLoading;
use super::world::tour::{SUMMARY, TourTurn};
use crate::Error;
use crate::host::{Host, on_mock};
use crate::mock::{MockModel, Received, Script, Step, Tokens};

const TIMEOUT: Duration = Duration::from_secs(900);

/// With fewer tool calls that ran, a session is not called long.
const FEWEST_CALLS: u32 = 100;

/// Ids of answers and calls count up from here, clear of those of any other scripted model.
const FIRST_ID: usize = 900_000;

/// What a trial needs of a prelude that has been played and proved.
pub(crate) struct Played {
    pub(crate) summary: PreludeSummary,
    pub(crate) kind: Prelude,
    pub(crate) tour: Vec<TourTurn>,
    /// The host's id for the session, and the HOME that holds it. `None` without the fence.
    pub(crate) shared: Option<(String, SavedFolder)>,
}

/// By scenario, variant and tier.
pub(crate) type Preludes = HashMap<(String, Option<String>, String), Arc<Played>>;

/// What one playing shows.
pub(crate) struct Performance {
    /// The host's id for the session.
    pub(crate) session: String,
    pub(crate) tool_calls: u32,
    /// The model's first request, which has little but the host's own prompt.
    pub(crate) first_request: Option<Received>,
}

/// Plays preludes in one trial's folders.
#[derive(Clone, Copy)]
pub(crate) struct Player<'a> {
    pub(crate) stage: Stage<'a>,
    pub(crate) dirs: &'a TrialDirs,
    /// The fakes as the scenario's `setup` left them.
    pub(crate) services: Option<&'a Mutex<Services>>,
}

impl Played {
    /// Puts the session in a trial's HOME, and gives its id.
    pub(super) async fn install(
        self: &Arc<Self>,
        player: Player<'_>,
    ) -> Result<Result<String, String>, Error> {
        let (played, home) = (self.clone(), player.dirs.home.clone());
        let restore = move || {
            let (session, saved) = played.shared.as_ref()?;
            Some(saved.restore_at(&home).map(|()| session.clone()))
        };
        if let Some(session) = blocking(restore).await {
            return Ok(Ok(session?));
        }
        // The commands change nothing, but a hook might.
        let (workspace, temp) =
            (player.dirs.workspace.clone(), player.stage.machine.temp().to_owned());
        let (saved, workspace) =
            blocking(move || (SavedFolder::of(&workspace, &temp), workspace)).await;
        let (saved, performance) = (saved?, player.play(self.kind, &self.tour).await?);
        blocking(move || saved.restore_at(&workspace)).await?;
        Ok(performance.map(|it| it.session))
    }
}

impl Player<'_> {
    /// The inner error says how it went wrong.
    pub(crate) async fn play(
        self,
        kind: Prelude,
        tour: &[TourTurn],
    ) -> Result<Result<Performance, String>, Error> {
        let Stage { world, variant, host, .. } = self.stage;
        let mut loading = world.shipped(variant).skill_loading(&world.scenario, host.adapter());
        let mut turns = Vec::from_iter(tour.iter().map(|turn| scripted(turn, loading.take())));
        if kind == Prelude::Compacted {
            turns.push((COMPACT.into(), Script::default().on("", [Step::say(SUMMARY)])));
        }
        let (readings, requests) = match self.converse(None, turns).await? {
            Ok(outcome) => outcome,
            Err(why) => return Ok(Err(why)),
        };

        let tool_calls = readings.iter().map(calls_that_ran).sum::<usize>() as u32;
        let compacted = Vec::from_iter(readings.iter().map(Reading::has_compacted));
        let session = readings.iter().rev().find_map(|turn| turn.session.clone());
        Ok(if tool_calls < FEWEST_CALLS {
            let why = readings.into_iter().find_map(Reading::why_not_loaded).unwrap_or_default();
            Err(format!("only {tool_calls} of its tool calls ran: {why:.200}"))
        } else if kind == Prelude::Compacted && compacted.last() != Some(&true) {
            Err("the host's record does not show a compaction".into())
        } else if kind == Prelude::Long && compacted.contains(&true) {
            Err("the host compacted it unasked".into())
        } else {
            let first_request = requests.into_iter().find(|it| it.is_the_agents());
            let session = session.ok_or_else(|| "the host gave no session to resume".to_owned());
            session.map(|session| Performance { session, tool_calls, first_request })
        })
    }

    /// Goes on with the session in a new process, as a trial will, and gives the model's request.
    pub(crate) async fn rehearse(self, session: &str) -> Result<Result<Received, String>, Error> {
        let turn = ("Thank you.".into(), Script::default().on("", [Step::say("You are welcome.")]));
        let outcome = self.converse(Some(session), vec![turn]).await?;
        Ok(outcome.and_then(|(_, requests)| {
            let request = requests.into_iter().rfind(Received::is_the_agents);
            request.ok_or_else(|| "the host made no request when it was resumed".into())
        }))
    }

    /// Plays each message, with the script that answers it.
    async fn converse(
        self,
        resumed: Option<&str>,
        turns: Vec<(String, Script)>,
    ) -> Result<Result<(Vec<Reading>, Vec<Received>), String>, Error> {
        let mock = MockModel::start(Script::default())
            .map_err(Error::cannot("start the scripted model"))?;
        let host = self.stand_in(&mock)?;
        let (stage, count) = (Stage { host: &host, ..self.stage }, turns.len());
        let converse = async {
            let services = self.services.map(|it| it.lock().clone());
            let (mut off_record, logs) =
                OffRecord::start(stage, self.dirs, &host.login.endpoints, services)?;
            let mut session =
                Session::new(stage, self.dirs, &mut off_record.recording, logs, TIMEOUT);
            session.staged.prelude = resumed.map(Into::into);
            if host.adapter().executable == Executable::BuiltIn {
                session.servers.clear();
            }
            let mut outcome = Ok(());
            for (say, script) in turns {
                // Hosts add up a session's usage, so none may be reported.
                mock.switch_to(script.using(Tokens::NONE).counting_from(FIRST_ID));
                outcome = session
                    .say(say, false)
                    .await?
                    .map_err(|it| format!("the host did not start: {it}"));
                if outcome.is_err() || !session.read().await? {
                    break;
                }
            }
            let readings = std::mem::take(&mut session.readings);
            let mut log = session.close().await?;
            log.stderr.flush()?;
            let stderr = off_record::last_lines(&fs::read(log.stderr.path()).unwrap_or_default());
            off_record.finish(self.dirs).await;
            Ok(outcome.and_then(|()| match readings.last().map(|it| &it.close) {
                Some(Close::Failed(error)) => {
                    Err(format!("the host failed: {:.200}", error.message))
                }
                _ if readings.len() == count && readings.iter().all(Reading::is_finished) => {
                    Ok(readings)
                }
                _ => Err(format!("the host did not finish turn {}{stderr}", log.turns.len())),
            }))
        };
        Ok(off_record::tidily(self.dirs, converse)
            .await?
            .map(|readings| (readings, mock.received())))
    }

    /// The tier on the scripted model. A `command` may call a paid model whatever it is told, so the
    /// built-in agent takes its place.
    fn stand_in(self, mock: &MockModel) -> Result<Host, Error> {
        let (real, mut tier) = (self.stage.host, self.stage.host.tier.clone());
        if real.adapter().executable == Executable::UsersOwn {
            (tier.host, tier.format, tier.program) = (HostName::Openai, HostName::Openai, None);
            (tier.settings.args, tier.settings.model) = (Vec::new(), Some("scripted".into()));
        }
        let mut host = Host::resolve(&on_mock(tier, mock), self.stage.machine)?;
        host.login.stands_in_for_vendor = !real.login.has_base_url();
        Ok(host)
    }
}

/// The user's message, and the script that answers it.
fn scripted(turn: &TourTurn, loading: Option<SkillLoading>) -> (String, Script) {
    let (say, skill) = match loading {
        Some(SkillLoading::ByName(name)) => (format!("/{name} {}", turn.say), None),
        Some(SkillLoading::ByTool(name)) => (turn.say.into(), Some(Step::Skill(name))),
        None => (turn.say.into(), None),
    };
    let commands = turn.commands.iter().map(|command| Step::shell(command));
    let steps = skill.into_iter().chain(commands).chain([Step::say(turn.reply)]);
    (say, Script::default().on(turn.say, steps))
}

fn calls_that_ran(turn: &Reading) -> usize {
    let has_run = |event: &StreamEvent| {
        matches!(&event.kind, EventKind::Tool(ToolUse { result: ToolResult::Done { .. }, .. }))
    };
    // A command that reads a skill is two events at one offset.
    let calls = turn.events.chunk_by(|a, b| a.offset == b.offset);
    calls.filter(|events| events.iter().any(has_run)).count()
}
