//! The turns of one attempt: what the user says, and what comes before each message.

use std::io;

use gatedrift_archive::{Fault, Tree, Usage};
use gatedrift_host::{Cue, asks_to_compact};
use gatedrift_spec::ScriptedTurn;
use tokio::time::Instant;

use super::assignment::Assignment;
use super::session::Session;
use super::turn_setup;
use super::user::{self, Exchange, Reply};
use crate::Error;
use crate::host::consult;

pub(super) enum ConversationEnd {
    /// Nothing is left to say, or the host did not finish a turn, which its stream shows.
    Over,
    /// The simulated user had more to say.
    TurnLimit,
    Fault(Fault),
}

/// Whether the conversation goes on, or else why it ends.
type Onward<T = ()> = Result<Result<T, ConversationEnd>, Error>;

pub(super) struct Conversation<'a> {
    pub(super) job: &'a Assignment,
    pub(super) session: Session<'a>,
    /// The workspace without the agent's changes, and with those of each `setup` so far.
    pub(super) baseline: Tree,
    pub(super) user_usage: Vec<Usage>,
    /// The simulated user has said its last message.
    pub(super) has_user_left: bool,
}

impl Conversation<'_> {
    pub(super) async fn hold(&mut self) -> Result<ConversationEnd, Error> {
        loop {
            if let Err(end) = self.next_turn().await? {
                return Ok(end);
            }
        }
    }

    async fn next_turn(&mut self) -> Onward {
        let (scenario, taken) = (&self.job.world.scenario, self.session.log.turns.len());
        let (scripted, number) = (scenario.turns.get(taken), taken as u32 + 1);
        if taken > 0 {
            if scripted.is_none() && (scenario.user.is_none() || self.has_user_left) {
                return Ok(Err(ConversationEnd::Over));
            }
            self.session.await_commands().await?;
            if !self.session.read().await? {
                return Ok(Err(ConversationEnd::Over));
            }
        }
        let say = match scenario.say(number, &self.job.trial) {
            Some(say) => say,
            None => match self.ask_user().await? {
                Ok(say) => say,
                Err(end) => return Ok(Err(end)),
            },
        };
        let plain = ScriptedTurn::default();
        if let Err(end) = self.prepare(number, scripted.unwrap_or(&plain), &say).await? {
            return Ok(Err(end));
        }
        Ok(self.session.say(say, scripted.is_none()).await?.map_err(did_not_start))
    }

    /// Ends the turn before, and does what this one asks for first.
    async fn prepare(&mut self, number: u32, turn: &ScriptedTurn, say: &str) -> Onward {
        let (job, session) = (self.job, &mut self.session);
        let compacts = turn.compact || asks_to_compact(say);
        if number > 1 {
            // A user must close a question before they can type a command.
            let cue = if compacts { Cue::Dismiss } else { Cue::CatchUp };
            if session.resume(cue).await? && !session.read().await? {
                return Ok(Err(ConversationEnd::Over));
            }
            session.recording.end_turn(&job.machine, session.dirs).await;
        }
        if let Some(setup) = &turn.setup {
            let began = Instant::now();
            let outcome = turn_setup::run(job, number, setup, session, &mut self.baseline).await?;
            session.allow(began.elapsed());
            if let Err(why) = outcome {
                return Ok(Err(ConversationEnd::Fault(Fault::Setup(why))));
            }
        }
        session.recording.begin_turn(session.dirs, number);
        session.staged.is_compacted |= compacts;
        if !turn.compact || !job.host.adapter().compacts {
            return Ok(Ok(()));
        }
        let has_compacted = session.compact().await?.map_err(did_not_start);
        Ok(has_compacted.and_then(|it| it.then_some(()).ok_or(ConversationEnd::Over)))
    }

    /// What the simulated user says next.
    async fn ask_user(&mut self) -> Onward<String> {
        let (Some(model), Some(persona)) = (&self.job.user, &self.job.world.scenario.user) else {
            return Ok(Err(ConversationEnd::Over));
        };
        let exchanges = self.session.log.turns.iter().zip(&self.session.readings);
        let dialogue: Vec<_> = exchanges
            .map(|(turn, reading)| Exchange {
                user: &turn.say,
                agent: consult::said(reading).chain(user::waiting_note(reading)).collect(),
            })
            .collect();
        let asked = Instant::now();
        let prompt = user::prompt(&persona.brief, &dialogue);
        let answer = consult::ask(&self.job.machine, model, &prompt).await?;
        self.session.allow(asked.elapsed());
        self.user_usage.push(answer.usage);
        let usd = model.tier.prices.and_then(|it| it.cost(answer.usage)).or(answer.usage.usd);
        self.job.metering.iter().zip(usd).for_each(|(metering, usd)| metering.charge_user(usd));

        let answered = self.session.log.turns.iter().filter(|turn| turn.simulated).count();
        Ok(match answer.text.as_deref().map(Reply::read) {
            Err(why) => Err(ConversationEnd::Fault(Fault::SimulatedUser(why.clone()))),
            Ok(Reply::Empty) => {
                Err(ConversationEnd::Fault(Fault::SimulatedUser("it said nothing".into())))
            }
            Ok(Reply::Done) => Err(ConversationEnd::Over),
            Ok(_) if answered >= persona.max_turns as usize => Err(ConversationEnd::TurnLimit),
            Ok(Reply::Message(say)) => Ok(say),
            Ok(Reply::LastMessage(say)) => {
                self.has_user_left = true;
                Ok(say)
            }
        })
    }
}

fn did_not_start(error: io::Error) -> ConversationEnd {
    ConversationEnd::Fault(Fault::Launch(error.to_string()))
}
