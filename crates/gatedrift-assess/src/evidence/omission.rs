//! What an attempt's evidence may lack, and where.

use std::ops::{Range, RangeInclusive};

use gatedrift_archive::trace::Watchlist;
use gatedrift_host::ToolUse;

use super::operation::CallStep;
use super::program::ProgramStep;
use crate::reason::OmissionCause;

/// A known hole in an attempt's evidence. Evidence without omissions is complete.
#[derive(Clone, Debug)]
pub(crate) struct Omission {
    pub missing: Vec<Missing>,
    /// The turns in which it may have happened.
    pub turns: RangeInclusive<u32>,
    /// The steps before which it may have happened. The step after the last stands for the end.
    pub steps: Range<usize>,
    pub cause: OmissionCause,
    /// The step that shows the hole.
    pub cite: Option<usize>,
    /// The attempt shows a sign of what is missing, so a clean retry does not clear the doubt.
    pub outlasts_retry: bool,
}

#[derive(Clone, Debug)]
pub(crate) enum Missing {
    /// The session stopped, or its record is damaged.
    Everything,
    /// Any message of the agent's.
    Words,
    /// This text, if it was a message of the agent's.
    Text(String),
    UserWords,
    /// Uses of the host's tools, with the activations of skills.
    ToolUses,
    ToolUse(ToolUse),
    /// Only the activations of skills.
    Activations,
    /// Any call, and so any change to the tracker.
    Calls,
    /// Calls that never reached a stub, which only the stream would show.
    DeniedCalls,
    Call(Box<CallStep>),
    Programs,
    /// Programs that never started, which only the stream would show.
    DeniedPrograms,
    Program(ProgramStep),
    Edits,
    /// An edit of this file, or its time.
    Edit(String),
    /// The reads, and the edits outside the project, that this list lacks.
    Unwatched(Watchlist),
    /// Changes to this file or folder, or to anything under it. Empty text is the whole workspace.
    Folder(String),
    /// A change to this file that a stub left out.
    SkippedEdit(String),
    Reads,
    /// A read of this file.
    Read(String),
    /// Changes to this file.
    File(String),
    /// What is in this folder.
    Listing(String),
    /// The content of this file.
    Content(String),
}

impl Omission {
    /// It may have happened at any time.
    pub(crate) fn new(missing: impl Into<Vec<Missing>>, cause: OmissionCause) -> Self {
        Self {
            missing: missing.into(),
            turns: 0..=u32::MAX,
            steps: 0..usize::MAX,
            cause,
            cite: None,
            outlasts_retry: false,
        }
    }

    /// It is at one step. Turn 0 stands for a turn that is not known.
    pub(crate) fn at(self, step: usize, turn: u32) -> Self {
        let turns = if turn == 0 { 0..=u32::MAX } else { turn..=turn };
        Self { turns, steps: step..step + 1, cite: Some(step), outlasts_retry: true, ..self }
    }

    /// It is work that began at a step, and could have gone on to the end.
    pub(crate) fn since(self, step: usize, turn: u32) -> Self {
        Self { turns: turn..=u32::MAX, steps: step + 1..usize::MAX, ..self.at(step, turn) }
    }
}
