//! Why a real session's log leaves a check open.

use gatedrift_assess::reason::{LogGap, Undecidable};

use super::InWords;

impl InWords for LogGap {
    fn words(&self) -> String {
        match self {
            Self::Detail => {
                "the log lacks a status, a branch or a variable's value that decides it"
            }
            Self::MayNotHaveRun => "a command that decides it may not have run",
            Self::Script => "a script may have run the program that it asks for",
            Self::MissingSubagent => "a subagent's log is missing",
            Self::DamagedLine => "a line of the log is damaged",
            Self::EarlierPart => "the log lacks the session's start",
            Self::UnplacedFile => "the log does not say which folder the session was in",
        }
        .into()
    }
}

impl InWords for Undecidable {
    fn words(&self) -> String {
        match self {
            Self::NeedsWorkspace => "it needs the files as the session left them",
            Self::NeedsTracker => "it needs what the tracker held, or each call's own reply",
            Self::NeedsRepository => "it names a `repo`, and most commands leave theirs unsaid",
            Self::NeedsItsPrompt => {
                "whether a skill should load depends on the scenario's own prompt"
            }
            Self::NeedsJudge => "it needs a judge; ask for one with --judge MATRIX",
        }
        .into()
    }
}
