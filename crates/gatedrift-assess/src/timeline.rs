//! One attempt as it unfolded, with the evidence for each grade marked.

use std::ops::Range;

use camino::Utf8PathBuf;
use gatedrift_archive::{Outcome, TrialId};
use gatedrift_stub::Effect;
use serde::Serialize;

use crate::{CheckKind, Grade, Status};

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
