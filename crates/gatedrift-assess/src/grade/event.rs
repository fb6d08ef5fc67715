//! A step of a transcript, with the grades that it is evidence for.

use std::collections::HashMap;
use std::ops::Range;

use serde::Serialize;

use super::finding::Grade;
use crate::evidence::{EventDetail, StepKind, Transcript, TranscriptStep};

#[derive(Clone, Debug, Serialize)]
pub struct TimelineEvent {
    /// The user's turn, from 1; 0 where an unfinished attempt does not say.
    pub turn: u32,
    pub what: EventDetail,
    pub marks: Vec<Mark>,
    /// For a program or an edit, the index of the outermost program that it came from.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub under: Option<usize>,
}

/// Says that an event is evidence for a grade.
#[derive(Clone, Debug, Serialize)]
pub struct Mark {
    pub check: String,
    pub grade: Grade,
    /// The bytes of a message's text that matter.
    pub span: Option<Range<usize>>,
}

impl TimelineEvent {
    pub fn is_users(&self) -> bool {
        matches!(self.what, EventDetail::User { .. })
    }

    /// One for each step, without marks.
    pub(crate) fn all_of(transcript: &Transcript) -> Vec<Self> {
        let mut outermost = HashMap::new();
        let event = |(index, step): (usize, &TranscriptStep)| {
            let under = match &step.kind {
                StepKind::Program(it) => it.family.map(|it| *outermost.entry(it).or_insert(index)),
                StepKind::Edit(it) => it.family.and_then(|it| outermost.get(&it).copied()),
                StepKind::Read(it) => it.family.and_then(|it| outermost.get(&it).copied()),
                _ => None,
            };
            let (what, under) = ((&step.kind).into(), under.filter(|under| *under != index));
            Self { turn: step.turn, what, marks: Vec::new(), under }
        };
        transcript.steps.iter().enumerate().map(event).collect()
    }
}
