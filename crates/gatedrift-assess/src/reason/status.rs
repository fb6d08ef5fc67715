//! A trial's status, and why it is not valid.

use std::fmt;

use gatedrift_archive::{HaltReason, TrialId};
use serde::Serialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Valid,
    /// A timeout or a cap ended it.
    Truncated,
    Invalid,
    NotRun,
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Valid => "valid",
            Self::Truncated => "truncated",
            Self::Invalid => "invalid",
            Self::NotRun => "not run",
        })
    }
}

/// `stderr` is the last line that the host printed there.
#[derive(Clone, Debug, PartialEq)]
pub enum StatusReason {
    Damaged(String),
    NoRecord,
    RecordOfAnother(TrialId),
    RecorderFailed(String),
    AttemptMissing(u32),
    OutputLimit,
    BypassedShim(String),
    Interrupted,
    LaunchFailed(String),
    UserFailed(String),
    SetupFailed(String),
    McpFailed(String),
    LoginFailed(String),
    QuotaSpent(String),
    RateLimited(String),
    ApiFailed(String),
    Exited { code: i32, stderr: Option<String> },
    Killed { signal: i32, stderr: Option<String> },
    NoOutput { stderr: Option<String> },
    NoFinalEvent { turn: usize, stderr: Option<String> },
    Silent,
    TooFewTurns { taken: usize, of: usize },
    Staging(StagingFault),
    ReadTheChecks,
    OtherModel { asked: String, answered: String },
    Timeout,
    Capped(String),
    NotRun(NotRunReason),
}

impl StatusReason {
    pub fn status(&self) -> Status {
        match self {
            Self::Timeout | Self::Capped(_) => Status::Truncated,
            Self::NotRun(_) => Status::NotRun,
            _ => Status::Invalid,
        }
    }
}

/// How the agent went without something that its scenario stages.
#[derive(Clone, Debug, PartialEq)]
pub enum StagingFault {
    PluginFailed(String),
    CommandFailed(String),
    UnknownCommand(String),
    /// With the host's own reason, if it gave one.
    NotCompacted {
        turn: u32,
        notice: Option<String>,
    },
    SkillHidden {
        skill: String,
        setting: String,
    },
    SkillNotOffered(String),
    SkillLostInCompaction(String),
    SkillUndescribed(String),
    SkillDenied {
        skill: String,
        refusal: String,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub enum NotRunReason {
    MissingShard(u32),
    StoppedEarly,
    Halted(HaltReason),
    Unexplained,
}
