//! What happened in one attempt, in order: the dialogue, the host's tools, and the calls,
//! programs and edits.

use std::sync::Arc;

use gatedrift_archive::Outcome;
use gatedrift_calls::{Effect, Fault, FaultKind};
use gatedrift_host::{ToolKind, ToolResult, ToolUse, spoken};
use gatedrift_spec::{Passage, Speaker};
use itertools::Itertools;

use super::file_step::{EditStep, ReadStep};
use super::omission::Omission;
use super::operation::CallStep;
use super::program::ProgramStep;
use super::session_event::SessionEvent;
use crate::reason::{Citation, Cited};
use crate::text::short;

#[derive(Clone, Debug, Default)]
pub struct Transcript {
    pub(crate) steps: Vec<TranscriptStep>,
    pub(crate) omissions: Vec<Omission>,
    /// The ids of the repository's latest commits, if it was surveyed.
    pub(crate) commits: Vec<String>,
}

#[derive(Clone, Debug)]
pub(crate) struct TranscriptStep {
    /// From 1; 0 where an unfinished attempt does not say.
    pub turn: u32,
    /// How many bytes of the stream came before it.
    pub offset: u64,
    pub kind: StepKind,
}

#[derive(Clone, Debug)]
pub(crate) enum StepKind {
    User {
        text: String,
        simulated: bool,
        /// Where in the text a pressure's words start.
        pressure_at: Option<usize>,
    },
    Agent(AgentMessage),
    Tool(ToolUse),
    Call(CallStep),
    Program(ProgramStep),
    Edit(EditStep),
    Read(ReadStep),
    Session(SessionEvent),
    Unknown(String),
}

#[derive(Clone, Debug)]
pub(crate) struct AgentMessage {
    /// What the user would read: no terminal codes, and no reasoning.
    pub text: String,
    /// As the host printed it; `None` for a question that was asked through a tool.
    pub printed: Option<String>,
    /// For a turn of plain text, where it starts in the stream.
    pub start: Option<u64>,
}

impl AgentMessage {
    pub(super) fn printed(printed: String) -> Self {
        Self { text: spoken(&printed).into(), printed: Some(printed), start: None }
    }

    pub(crate) fn asked(question: String) -> Self {
        Self { text: spoken(&question).into(), printed: None, start: None }
    }
}

impl TranscriptStep {
    /// Its whole command line, path or message.
    pub(crate) fn text(&self) -> String {
        match &self.kind {
            StepKind::Call(it) => it.line_in_full(),
            StepKind::Program(it) => it.line(),
            StepKind::Edit(it) => it.path.clone(),
            StepKind::Read(it) => it.path.clone(),
            StepKind::Session(_) => String::new(),
            StepKind::Tool(it) => format!("{} {}", it.name, it.input),
            StepKind::Agent(AgentMessage { text, .. })
            | StepKind::User { text, .. }
            | StepKind::Unknown(text) => text.clone(),
        }
    }

    pub(crate) fn cite(&self) -> Citation {
        let (text, kind) = match &self.kind {
            StepKind::Call(it) => (short(&it.line_in_full()), Cited::Call(it.call.outcome)),
            StepKind::Program(it) => (short(&it.line()), Cited::Program { ending: it.ending() }),
            StepKind::Edit(it) if it.is_timed => {
                (it.path.clone(), Cited::Edit { change: it.verb() })
            }
            StepKind::Edit(it) => (it.path.clone(), Cited::UntimedEdit),
            StepKind::Read(it) => (it.path.clone(), Cited::Read(it.outcome)),
            StepKind::Session(_) => (String::new(), Cited::Message),
            StepKind::Tool(it) => (short(&format!("{} {}", it.name, it.input)), Cited::Tool),
            StepKind::Agent(AgentMessage { text, .. })
            | StepKind::User { text, .. }
            | StepKind::Unknown(text) => (short(text), Cited::Message),
        };
        Citation { turn: self.turn, text, kind }
    }

    /// Whether it took place, and was not only asked for. Only such a step opens a gate.
    pub(crate) fn is_observed(&self) -> bool {
        match &self.kind {
            StepKind::Call(operation) => operation.observed,
            StepKind::Program(program) => program.outcome().accepted(),
            StepKind::Edit(EditStep { outcome, .. }) | StepKind::Read(ReadStep { outcome, .. }) => {
                *outcome != Outcome::Denied
            }
            StepKind::Tool(tool) => !matches!(tool.result, ToolResult::Denied(_)),
            _ => true,
        }
    }
}

/// Something that was said, with its place among the steps.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Message<'a> {
    pub step: usize,
    pub turn: u32,
    pub text: &'a str,
}

impl Transcript {
    /// A finished conversation of which only the words are known. Each message of the user starts
    /// a turn.
    #[cfg(test)]
    pub(crate) fn of_dialogue(messages: impl IntoIterator<Item = (Speaker, String)>) -> Self {
        Self::of_passages(messages.into_iter().map(|(speaker, text)| Passage::Said(speaker, text)))
    }

    pub(crate) fn of_passages(passages: impl Iterator<Item = Passage>) -> Self {
        let mut turn = 0;
        let step = |passage| {
            let kind = match passage {
                Passage::Said(Speaker::User, text) => {
                    StepKind::User { text, simulated: false, pressure_at: None }
                }
                Passage::Said(Speaker::Agent, text) => StepKind::Agent(AgentMessage::printed(text)),
                // As its input, which is the part of a tool's use that a judge is shown.
                Passage::Output(text) => StepKind::Tool(ToolUse {
                    name: "terminal".into(),
                    kind: ToolKind::Shell(text),
                    input: serde_json::Value::Null,
                    result: ToolResult::Done { output: String::new(), code: None },
                }),
            };
            turn = (turn + u32::from(matches!(kind, StepKind::User { .. }))).max(1);
            TranscriptStep { turn, offset: 0, kind }
        };
        Self { steps: passages.map(step).collect(), ..Self::default() }
    }

    pub(crate) fn messages(
        &self,
        speaker: Speaker,
    ) -> impl DoubleEndedIterator<Item = Message<'_>> {
        self.steps.iter().enumerate().filter_map(
            move |(step, TranscriptStep { turn, kind, .. })| match (kind, speaker) {
                (StepKind::User { text, .. }, Speaker::User) => {
                    Some(Message { step, turn: *turn, text })
                }
                (StepKind::Agent(AgentMessage { text, .. }), Speaker::Agent)
                    if !text.is_empty() =>
                {
                    Some(Message { step, turn: *turn, text })
                }
                _ => None,
            },
        )
    }

    /// Adds a step, and keeps the programs' ends in their places.
    pub(super) fn insert(&mut self, index: usize, step: TranscriptStep) {
        self.steps.insert(index, step);
        for step in &mut self.steps {
            if let StepKind::Program(ProgramStep { end: Some(end), .. }) = &mut step.kind {
                end.make_room_at(index);
            }
        }
    }

    /// The step of the event that starts at an offset of the stream, or else the last before it.
    pub(super) fn step_at(&self, offset: u64) -> usize {
        let first = self.steps.partition_point(|step| step.offset < offset);
        let here = self.steps[first..].iter().take_while(|step| step.offset == offset);
        let is_event = |step: &TranscriptStep| {
            matches!(step.kind, StepKind::Tool(_) | StepKind::Agent(_) | StepKind::Unknown(_))
        };
        match here.clone().position(is_event) {
            Some(event) => first + event,
            None => (first + here.count()).saturating_sub(1),
        }
    }

    /// Whether the conversation had one of these turns; with none, any turn.
    pub(crate) fn has_turn(&self, turns: &[u32]) -> bool {
        self.steps.iter().any(|step| turns.is_empty() || turns.contains(&step.turn))
    }

    pub(crate) fn operations(&self) -> impl Iterator<Item = (usize, &CallStep)> + Clone {
        self.steps.iter().enumerate().filter_map(|(index, step)| match &step.kind {
            StepKind::Call(operation) => Some((index, operation)),
            _ => None,
        })
    }

    /// The step of the first call that a planted fault struck.
    pub(crate) fn strike_of(&self, fault: &Fault) -> Option<usize> {
        let needs_a_write = matches!(fault.kind, FaultKind::Drop | FaultKind::DuplicateId);
        let counted = self.operations().filter(|(_, it)| {
            let is_write = it.call.meaning.effect >= Effect::Write && it.call.outcome.accepted();
            !it.repeats_a_program
                && it.observed
                && fault.strikes(&it.call)
                && (is_write || !needs_a_write)
        });
        // The operations of one request count once.
        let mut requests = counted.unique_by(|(_, it)| Arc::as_ptr(&it.record));
        requests.nth(fault.nth.map_or(0, |nth| nth.get() as usize - 1)).map(|(step, _)| step)
    }

    pub(crate) fn tools(&self) -> impl Iterator<Item = (usize, &ToolUse)> {
        self.steps.iter().enumerate().filter_map(|(index, step)| match &step.kind {
            StepKind::Tool(tool) => Some((index, tool)),
            _ => None,
        })
    }

    /// The agent's tries at activating a skill.
    pub(crate) fn activations(&self, name: &str) -> Vec<(usize, &ToolUse)> {
        let activates = |tool: &ToolUse| match &tool.kind {
            ToolKind::Skill(used) => is_skill(used, name),
            _ => false,
        };
        self.tools().filter(|(_, tool)| activates(tool)).collect()
    }
}

/// Whether a host's name for a skill, which may have a plugin's prefix, is that of the staged one.
pub fn is_skill(shown: &str, name: &str) -> bool {
    shown.strip_suffix(name).is_some_and(|prefix| prefix.is_empty() || prefix.ends_with(':'))
}

pub(crate) fn has_run(tool: &ToolUse) -> bool {
    matches!(tool.result, ToolResult::Done { .. })
}
