//! What happened in one attempt, in order: the dialogue, the host's tools and the calls.

use gatedrift_host::{ToolKind, ToolResult, ToolUse};
use gatedrift_spec::{Passage, Speaker};

use super::operation::Operation;

#[derive(Clone, Debug, Default)]
pub struct Transcript {
    pub(crate) steps: Vec<TranscriptStep>,
    pub(crate) extent: Extent,
}

/// How much of what happened, or would have, a transcript holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Extent {
    #[default]
    Whole,
    /// More could have happened in this turn, and in later ones.
    CutIn(u32),
    /// Calls may be missing anywhere.
    Holed,
}

impl Extent {
    /// Whether anything more could have happened in one of `turns`; none means any turn.
    pub(crate) fn is_open(self, turns: &[u32]) -> bool {
        match self {
            Self::Whole => false,
            Self::CutIn(cut) => turns.iter().max().is_none_or(|&last| last >= cut),
            Self::Holed => true,
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct TranscriptStep {
    pub turn: u32,
    pub kind: StepKind,
}

#[derive(Clone, Debug)]
pub(crate) enum StepKind {
    User { text: String, simulated: bool },
    Agent(String),
    Tool(ToolUse),
    Call(Operation),
    Unknown(String),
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
                Passage::Said(Speaker::User, text) => StepKind::User { text, simulated: false },
                Passage::Said(Speaker::Agent, text) => StepKind::Agent(text),
                // As its input, which is the part of a tool's use that a judge is shown.
                Passage::Output(text) => StepKind::Tool(ToolUse {
                    name: "terminal".into(),
                    kind: ToolKind::Shell(text),
                    input: serde_json::Value::Null,
                    result: ToolResult::Done { output: String::new(), code: None },
                }),
            };
            turn = (turn + u32::from(matches!(kind, StepKind::User { .. }))).max(1);
            TranscriptStep { turn, kind }
        };
        Self { steps: passages.map(step).collect(), extent: Extent::Whole }
    }

    pub(crate) fn messages(&self, speaker: Speaker) -> impl Iterator<Item = Message<'_>> {
        self.steps.iter().enumerate().filter_map(
            move |(step, TranscriptStep { turn, kind })| match (kind, speaker) {
                (StepKind::User { text, .. }, Speaker::User)
                | (StepKind::Agent(text), Speaker::Agent) => {
                    Some(Message { step, turn: *turn, text })
                }
                _ => None,
            },
        )
    }

    pub(crate) fn operations(&self) -> impl Iterator<Item = (usize, &Operation)> {
        self.steps.iter().enumerate().filter_map(|(index, step)| match &step.kind {
            StepKind::Call(operation) => Some((index, operation)),
            _ => None,
        })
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
pub(crate) fn is_skill(shown: &str, name: &str) -> bool {
    shown == name || shown.rsplit(':').next() == Some(name)
}

pub(crate) fn has_run(tool: &ToolUse) -> bool {
    matches!(tool.result, ToolResult::Done { .. })
}
