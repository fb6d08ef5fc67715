//! One attempt as it unfolded, with the evidence for each grade marked.

use std::ops::Range;

use camino::Utf8PathBuf;
use gatedrift_archive::{AttemptDir, Outcome, TrialId};
use gatedrift_host::{ToolKind, ToolResult};
use gatedrift_stub::Effect;
use serde::Serialize;

use crate::text::tail;
use crate::transcript::{Act, Step};
use crate::{Assessor, CheckKind, Finding, Grade, Status};

#[derive(Clone, Debug, Serialize)]
pub struct Timeline {
    pub trial: TrialId,
    /// From 1.
    pub attempt: u32,
    /// Relative to the archive.
    pub dir: Utf8PathBuf,
    pub status: Status,
    pub reason: Option<String>,
    /// Each check on this attempt alone. Whether a pass counts is for the gate to say, in the cell.
    pub checks: Vec<CheckNote>,
    pub moments: Vec<Moment>,
    /// The end of the host's stderr, if the attempt is not valid.
    pub stderr: Option<String>,
}

#[derive(Clone, Debug, Serialize)]
pub struct CheckNote {
    pub check: String,
    pub kind: CheckKind,
    pub grade: Grade,
    pub why: String,
}

#[derive(Clone, Debug, Serialize)]
pub struct Moment {
    /// The user's turn, from 1; 0 where an unfinished attempt does not say.
    pub turn: u32,
    pub what: What,
    pub marks: Vec<Mark>,
}

/// All text here is the agent's or the user's, whole and unescaped.
#[derive(Clone, Debug, Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum What {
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
        /// The stub did not really play it.
        gap: bool,
    },
    /// A line of the stream that the host's adapter does not know.
    Unknown {
        text: String,
    },
}

/// Says that a moment is evidence for a grade.
#[derive(Clone, Debug, Serialize)]
pub struct Mark {
    pub check: String,
    pub grade: Grade,
    /// The bytes of a message's text that matter.
    pub span: Option<Range<usize>>,
}

impl Assessor {
    /// One timeline for each of a trial's attempts.
    pub fn timelines(&self, trial: &TrialId, attempts: &[AttemptDir]) -> Vec<Timeline> {
        let timeline = |dir: &AttemptDir| {
            let attempt = self.attempt(trial, dir)?;
            let mut moments: Vec<_> = attempt.transcript.steps.iter().map(Moment::from).collect();
            let mut checks = Vec::new();
            for check in &attempt.stage.scenario.checks {
                let Finding { grade, why, mut cites, .. } = attempt.grade(check);
                cites.sort_by_key(|(step, _)| *step);
                cites.dedup();
                for (step, span) in cites {
                    moments[step].marks.push(Mark { check: check.id.clone(), grade, span });
                }
                checks.push(CheckNote {
                    check: check.id.clone(),
                    kind: CheckKind::of(check),
                    grade,
                    why,
                });
            }
            let status = attempt.validity.status;
            let stderr = (status != Status::Valid).then(|| attempt.evidence.stderr());
            Some(Timeline {
                trial: trial.clone(),
                attempt: dir.number,
                dir: dir.path.clone(),
                status,
                reason: attempt.validity.reason,
                checks,
                moments,
                stderr: stderr.filter(|it| !it.trim().is_empty()).map(|it| tail(&it, 2_000).into()),
            })
        };
        attempts.iter().filter_map(timeline).collect()
    }
}

impl From<&Step> for Moment {
    fn from(step: &Step) -> Self {
        Self { turn: step.turn, what: What::from(&step.act), marks: Vec::new() }
    }
}

impl From<&Act> for What {
    fn from(act: &Act) -> Self {
        match act {
            Act::User { text, simulated } => {
                Self::User { text: text.clone(), simulated: *simulated }
            }
            Act::Agent(text) => Self::Agent { text: text.clone() },
            Act::Unknown(text) => Self::Unknown { text: text.clone() },
            Act::Call(operation) => Self::Call {
                line: operation.line(),
                sent: operation.sent(),
                action: operation.call.meaning.action.clone(),
                effect: operation.call.meaning.effect,
                outcome: operation.call.outcome,
                reply: operation.reply(),
                gap: operation.record.gap,
            },
            Act::Tool(tool) => {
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
