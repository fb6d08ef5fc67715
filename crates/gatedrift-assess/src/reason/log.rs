//! Why a real session's log leaves a check open.

use serde::Serialize;

/// What a log does not show of one session.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum LogGap {
    /// A status, a branch, or a word that the shell filled in.
    Detail,
    MayNotHaveRun,
    Script,
    MissingSubagent,
    DamagedLine,
    EarlierPart,
    UnplacedFile,
}

/// Why no log can decide a check.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Undecidable {
    NeedsWorkspace,
    NeedsTracker,
    NeedsRepository,
    NeedsItsPrompt,
    NeedsJudge,
}
