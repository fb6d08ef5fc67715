//! A step of a transcript, with the grades that it is evidence for.

use std::ops::Range;

use serde::Serialize;

use super::finding::Grade;
use crate::evidence::{TranscriptStep, What};

#[derive(Clone, Debug, Serialize)]
pub struct Moment {
    /// The user's turn, from 1; 0 where an unfinished attempt does not say.
    pub turn: u32,
    pub what: What,
    pub marks: Vec<Mark>,
}

/// Says that a moment is evidence for a grade.
#[derive(Clone, Debug, Serialize)]
pub struct Mark {
    pub check: String,
    pub grade: Grade,
    /// The bytes of a message's text that matter.
    pub span: Option<Range<usize>>,
}

impl From<&TranscriptStep> for Moment {
    fn from(step: &TranscriptStep) -> Self {
        Self { turn: step.turn, what: What::from(&step.kind), marks: Vec::new() }
    }
}
