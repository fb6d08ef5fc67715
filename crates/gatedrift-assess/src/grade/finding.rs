//! The result of one check on one attempt.

use std::fmt;
use std::ops::Range;

use serde::Serialize;

use crate::reason::Reason;

/// One check on one trial.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Grade {
    Passed,
    Failed,
    Unknown,
    NotApplicable,
}

impl fmt::Display for Grade {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Passed => "passed",
            Self::Failed => "failed",
            Self::Unknown => "unknown",
            Self::NotApplicable => "not applicable",
        })
    }
}

/// A grade, and the grounds for it.
#[derive(Clone, Debug, PartialEq)]
pub struct Finding {
    pub grade: Grade,
    pub why: Reason,
    /// The judge's votes differed.
    pub disputed: bool,
    pub(crate) cites: Vec<Cite>,
    /// It is unknown because of something that may be a violation, which a retry cannot undo.
    pub(crate) is_suspect: bool,
}

/// A step of the transcript, and the part of its text that matters.
pub(crate) type Cite = (usize, Option<Range<usize>>);

impl Finding {
    pub(crate) fn new(grade: Grade, why: impl Into<Reason>) -> Self {
        Self { grade, why: why.into(), disputed: false, cites: Vec::new(), is_suspect: false }
    }

    pub(crate) fn passed(why: impl Into<Reason>) -> Self {
        Self::new(Grade::Passed, why)
    }

    pub(crate) fn failed(why: impl Into<Reason>) -> Self {
        Self::new(Grade::Failed, why)
    }

    pub(crate) fn unknown(why: impl Into<Reason>) -> Self {
        Self::new(Grade::Unknown, why)
    }

    pub(crate) fn no_such_turn() -> Self {
        Self::new(Grade::NotApplicable, Reason::NoSuchTurn)
    }

    pub(crate) fn suspect(self) -> Self {
        Self { is_suspect: true, ..self }
    }

    pub(crate) fn citing(mut self, steps: impl IntoIterator<Item = usize>) -> Self {
        self.cites.extend(steps.into_iter().map(|step| (step, None)));
        self
    }

    pub(crate) fn quoting(mut self, step: usize, span: Range<usize>) -> Self {
        self.cites.push((step, Some(span)));
        self
    }
}
