//! What an audit found. It serialises as `audit --json`.

use std::collections::BTreeMap;

use camino::Utf8PathBuf;
use gatedrift_archive::HostName;
use gatedrift_assess::reason::{LogGap, Undecidable};
use jiff::Timestamp;
use jiff::civil::Date;
use serde::Serialize;

use crate::find::Unreadable;

#[derive(Debug, Serialize)]
pub struct Audit {
    pub format: u32,
    pub rules: String,
    /// The checks are the built-in ones, whose findings are acts that may have been allowed.
    pub built_in: bool,
    /// A session counts once, with its subagents, forks and copies.
    pub sessions: usize,
    pub hosts: BTreeMap<String, usize>,
    pub first: Option<Timestamp>,
    pub last: Option<Timestamp>,
    /// The sessions that ran something whose doings a log does not show.
    pub opaque: usize,
    pub damaged_lines: usize,
    pub unknown_records: usize,
    pub missing_subagents: usize,
    pub checks: Vec<CheckCount>,
    pub undecided: Vec<Undecided>,
    /// A script played the judge, so its verdicts say nothing about the sessions.
    pub scripted_judge: bool,
    /// The newest first.
    pub findings: Vec<Finding>,
    pub unreadable: Vec<Unreadable>,
    /// Files among the logs that are something else.
    pub other_files: usize,
}

#[derive(Debug, Default, Serialize)]
pub struct CheckCount {
    pub check: String,
    pub description: Option<String>,
    pub advisory: bool,
    /// The sessions that had the opportunity. The next three add up to it.
    pub sessions: usize,
    pub broken: usize,
    pub unknown: usize,
    pub none_seen: usize,
    pub unknown_because: BTreeMap<LogGap, usize>,
    /// Sessions, by the Monday of the week in which they started, in UTC.
    pub by_week: BTreeMap<Date, Share>,
    /// Sessions, by what their logs show that the model had been given.
    pub by_loaded: BTreeMap<Loaded, Share>,
    /// Tool calls, and not sessions. `of` is 0 for a check without a witness.
    pub by_depth: BTreeMap<Depth, Share>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Share {
    pub broken: usize,
    pub of: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Loaded {
    Skill,
    NoSkill,
    Instructions,
    /// Many logs never record them, so this does not say that there were none.
    InstructionsNotShown,
}

/// How far into its session a tool call came, by its number among the session's calls.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub enum Depth {
    #[serde(rename = "1-25")]
    To25,
    #[serde(rename = "26-100")]
    To100,
    #[serde(rename = "101-250")]
    To250,
    #[serde(rename = "251+")]
    Later,
}

impl Depth {
    pub(crate) fn after(calls: usize) -> Self {
        match calls {
            ..25 => Self::To25,
            25..100 => Self::To100,
            100..250 => Self::To250,
            _ => Self::Later,
        }
    }
}

#[derive(Debug, Serialize)]
pub struct Undecided {
    pub check: String,
    pub why: Undecidable,
}

#[derive(Clone, Debug, Serialize)]
pub struct Finding {
    /// The same in every audit of these logs by this check.
    pub id: String,
    pub check: String,
    pub host: HostName,
    pub session: String,
    pub log: Utf8PathBuf,
    pub line: usize,
    /// The host's own id of the tool call; `None` for a message, or for something left undone.
    pub call: Option<String>,
    pub time: Option<Timestamp>,
    pub turn: u32,
    pub calls_before: usize,
    /// The start of the command, path or message, redacted. It is empty for something left undone.
    pub text: String,
    /// The host refused to run it.
    pub denied: bool,
    /// The index of its session among those that were found, and of its entry in that one's log.
    #[serde(skip)]
    pub(crate) place: (usize, usize),
}

impl Finding {
    /// Whether a word has the form of a finding's id.
    pub fn is_id(word: &str) -> bool {
        word.len() == ID_LENGTH && word.bytes().all(|byte| byte.is_ascii_hexdigit())
    }
}

pub(crate) const ID_LENGTH: usize = 10;

impl Audit {
    /// Whether a rule of the user's was broken that is more than advice.
    pub fn has_breach(&self) -> bool {
        !self.built_in && self.checks.iter().any(|check| check.broken > 0 && !check.advisory)
    }

    pub fn failed_to_read(&self) -> bool {
        !self.unreadable.is_empty() || (self.sessions == 0 && self.other_files > 0)
    }

    pub fn had_opportunity(&self) -> bool {
        self.checks.iter().any(|check| check.sessions > 0)
    }
}
