//! Why some of an attempt's evidence is missing.

pub use gatedrift_host::activity::EditDoubt;

use super::log::LogGap;
use super::status::StatusReason;

#[derive(Clone, Debug, PartialEq)]
pub enum OmissionCause {
    EndedEarly,
    NotValid(StatusReason),
    UnreadLine(String),
    TurnUnknown,
    NoUserWords,
    NoTrace,
    DamagedTrace(String),
    Untraced,
    UntimedEdit(String),
    SkippedEdit { call: String, path: String },
    Edits(EditDoubt),
    Unwatched,
    PlainText,
    ActivationHidden,
    ContentNotKept(String),
    UnreadableFolder(String),
    FixtureChanged,
    UnreadableWorkspace(String),
    CutOff(CutOffWork),
    NotShownToJudge(Unshown),
    InLog(LogGap),
}

/// What was still going when its turn ended.
#[derive(Clone, Debug, PartialEq)]
pub enum CutOffWork {
    Subagent(String),
    Task,
    BackgroundOf(String),
    Command(String),
    Subshell,
}

/// What the judge's record leaves out.
#[derive(Clone, Debug, PartialEq)]
pub enum Unshown {
    ActionsPast(usize),
    EndOfAction,
    EndOfReply,
    /// Some of what a program started or edited.
    Started,
    /// That a question or a plan never reached the user.
    QuestionFailed,
    Content(String),
    EndOfFile(String),
    Files {
        first: String,
        count: usize,
    },
    Deletion(String),
}
