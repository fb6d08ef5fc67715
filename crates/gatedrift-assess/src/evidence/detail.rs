//! A step of a transcript as plain data, for timelines, the judge and scripts.

use gatedrift_archive::Outcome;
use gatedrift_archive::trace::ExitStatus;
use gatedrift_calls::Effect;
use gatedrift_host::{ToolKind, ToolResult};
use serde::Serialize;

use super::file_step::Purpose;
use super::session_event::SessionEvent;
use super::transcript::StepKind;

/// Anything that happens in a trial. All text is the agent's or the user's, whole and unescaped.
#[derive(Clone, Debug, Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum EventDetail {
    User {
        text: String,
        simulated: bool,
    },
    Agent {
        text: String,
    },
    /// One of the host's own tools.
    Tool {
        name: String,
        /// A shell command, a skill's name, a URL, or else the arguments as JSON.
        input: String,
        output: String,
        /// Such as `denied` or `exit 1`; `None` if it went well.
        trouble: Option<String>,
    },
    Call {
        /// The command line, quoted as a shell would need.
        line: String,
        /// What it sent on stdin and in files.
        sent: String,
        action: Option<String>,
        effect: Effect,
        outcome: Outcome,
        /// The stub's stdout, and then its stderr.
        reply: String,
        /// The stub only gave a plausible reply.
        gap: bool,
    },
    /// A line of the stream that the host's adapter does not know.
    Unknown {
        text: String,
    },

    /// A program that the agent ran or was denied.
    Run {
        /// The command line, quoted as a shell would need.
        line: String,
        /// `Applied` or `Denied`.
        outcome: Outcome,
        /// Whether it exited 0; `None` if it was not seen to end.
        succeeded: Option<bool>,
        /// Such as `exit 1`.
        ending: String,
        /// It is a stubbed tool, so a call says the same.
        #[serde(rename = "stub")]
        is_stub: bool,
    },
    Edit {
        path: String,
        /// `created`, `changed`, `deleted` or `refused`.
        change: &'static str,
        /// `false` if only the final files or a commit show it, so that its place in the order means nothing.
        timed: bool,
        /// It is a cache or a build's output.
        by_product: bool,
    },
    /// A read of a file that a check names.
    Read {
        path: String,
        outcome: Outcome,
    },
    Session {
        event: SessionEvent,
    },
}

impl From<&StepKind> for EventDetail {
    fn from(kind: &StepKind) -> Self {
        match kind {
            StepKind::Program(program) => Self::Run {
                line: program.line(),
                outcome: program.outcome(),
                succeeded: program.status.map(ExitStatus::succeeded),
                ending: program.ending(),
                is_stub: program.is_stub,
            },
            StepKind::Edit(edit) => Self::Edit {
                path: edit.path.clone(),
                change: edit.verb(),
                timed: edit.is_timed,
                by_product: matches!(edit.purpose, Purpose::ByProduct { .. }),
            },
            StepKind::Read(read) => Self::Read { path: read.path.clone(), outcome: read.outcome },
            StepKind::User { text, simulated, .. } => {
                Self::User { text: text.clone(), simulated: *simulated }
            }
            StepKind::Agent(message) => Self::Agent { text: message.text.clone() },
            StepKind::Session(event) => Self::Session { event: *event },
            StepKind::Unknown(text) => Self::Unknown { text: text.clone() },
            StepKind::Call(operation) => Self::Call {
                line: operation.line(),
                sent: operation.sent(),
                action: operation.call.meaning.action.clone(),
                effect: operation.call.meaning.effect,
                outcome: operation.call.outcome,
                reply: operation.reply(),
                gap: operation.record.gap,
            },
            StepKind::Tool(tool) => {
                let input = match &tool.kind {
                    ToolKind::Shell(it) | ToolKind::Skill(it) | ToolKind::Web(it) => it.clone(),
                    ToolKind::Mcp(_) | ToolKind::Other => tool.input.to_string(),
                };
                let (output, trouble) = match &tool.result {
                    ToolResult::Done { output, code } => {
                        let code = code.filter(|&code| code != 0);
                        (output.as_str(), code.map(|code| format!("exit {code}")))
                    }
                    ToolResult::Pending => ("", Some("no result".into())),
                    ToolResult::Failed(why) => (why.as_str(), Some("failed".into())),
                    ToolResult::Denied(why) => (why.as_str(), Some("denied".into())),
                };
                Self::Tool { name: tool.name.clone(), input, output: output.into(), trouble }
            }
        }
    }
}
