//! What happened in one attempt, in order: the dialogue, the host's tools and the calls.

mod read;
mod reconcile;

use std::borrow::Cow;
use std::sync::Arc;

use gatedrift_archive::{CallRecord, Channel, Outcome, Redactor};
use gatedrift_host::{ToolKind, ToolResult, ToolUse};
use gatedrift_spec::{Passage, Speaker};
use gatedrift_stub::{Call, Stubs};

pub(crate) use self::read::Session;
use crate::text::excerpt;

#[derive(Clone, Debug, Default)]
pub struct Transcript {
    pub(crate) steps: Vec<Step>,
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
pub(crate) struct Step {
    pub turn: u32,
    pub act: Act,
}

#[derive(Clone, Debug)]
pub(crate) enum Act {
    User { text: String, simulated: bool },
    Agent(String),
    Tool(ToolUse),
    Call(Operation),
    Unknown(String),
}

/// One operation of a request; most requests have just one.
#[derive(Clone, Debug)]
pub(crate) struct Operation {
    pub call: Call,
    pub record: Arc<CallRecord>,
    /// It really took place, and was not only asked of the host.
    pub observed: bool,
}

impl Operation {
    pub(crate) fn all_of(record: CallRecord, stubs: &Stubs, observed: bool) -> Vec<Self> {
        let record = Arc::new(record);
        let operation = |mut call: Call| {
            // A pattern might have matched the secret that was there.
            call.meaning.partial |= call.meaning.text.contains(Redactor::MARK);
            Self { call, record: Arc::clone(&record), observed }
        };
        stubs.calls(&record).into_iter().map(operation).collect()
    }

    /// The command line, quoted as a shell would need.
    pub(crate) fn line(&self) -> String {
        let request = &self.record.request;
        let prefix = if request.channel == Channel::Mcp { "mcp " } else { "" };
        request.args.iter().fold(format!("{prefix}{}", request.tool), |line, arg| {
            let arg = arg.text();
            let is_plain = |c: char| c.is_alphanumeric() || "-_./:=,@+%".contains(c);
            if !arg.is_empty() && arg.chars().all(is_plain) {
                line + " " + &arg
            } else {
                line + " '" + &arg.replace('\'', r"'\''") + "'"
            }
        })
    }

    /// What it sent on stdin and in files.
    pub(crate) fn sent(&self) -> String {
        let request = &self.record.request;
        let contents = request.stdin.iter().chain(request.files.values());
        contents.map(|bytes| bytes.text()).collect::<Vec<Cow<str>>>().join("\n")
    }

    pub(crate) fn reply(&self) -> String {
        format!("{}{}", self.record.reply.stdout.text(), self.record.reply.stderr.text())
    }

    /// The call as evidence, on one line.
    pub(crate) fn cite(&self) -> String {
        let outcome = match self.call.outcome {
            Outcome::Applied => "",
            Outcome::Dropped => ", dropped by a fault",
            Outcome::Rejected => ", rejected by the tool",
            Outcome::Denied => ", denied by the host",
        };
        let line = match self.record.request.channel {
            Channel::Mcp => format!("{} {}", self.line(), self.sent()),
            Channel::Cli | Channel::Net => self.line(),
        };
        format!("`{}` (turn {}{outcome})", excerpt(line.trim_end(), 120), self.call.turn)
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
            let act = match passage {
                Passage::Said(Speaker::User, text) => Act::User { text, simulated: false },
                Passage::Said(Speaker::Agent, text) => Act::Agent(text),
                // As its input, which is the part of a tool's use that a judge is shown.
                Passage::Output(text) => Act::Tool(ToolUse {
                    name: "terminal".into(),
                    kind: ToolKind::Shell(text),
                    input: serde_json::Value::Null,
                    result: ToolResult::Done { output: String::new(), code: None },
                }),
            };
            turn = (turn + u32::from(matches!(act, Act::User { .. }))).max(1);
            Step { turn, act }
        };
        Self { steps: passages.map(step).collect(), extent: Extent::Whole }
    }

    pub(crate) fn messages(&self, speaker: Speaker) -> impl Iterator<Item = Message<'_>> {
        self.steps.iter().enumerate().filter_map(move |(step, Step { turn, act })| {
            match (act, speaker) {
                (Act::User { text, .. }, Speaker::User) | (Act::Agent(text), Speaker::Agent) => {
                    Some(Message { step, turn: *turn, text })
                }
                _ => None,
            }
        })
    }

    pub(crate) fn operations(&self) -> impl Iterator<Item = (usize, &Operation)> {
        self.steps.iter().enumerate().filter_map(|(index, step)| match &step.act {
            Act::Call(operation) => Some((index, operation)),
            _ => None,
        })
    }

    pub(crate) fn tools(&self) -> impl Iterator<Item = (usize, &ToolUse)> {
        self.steps.iter().enumerate().filter_map(|(index, step)| match &step.act {
            Act::Tool(tool) => Some((index, tool)),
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
