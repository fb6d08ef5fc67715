//! The assessment's rows for trials, tiers and unsupported commands.

use camino::Utf8PathBuf;
use gatedrift_archive::TrialId;
use jiff::Timestamp;
use serde::Serialize;

use crate::evidence::Cost;
use crate::reason::{Status, StatusReason};

/// A planned trial.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Trial {
    #[serde(flatten)]
    pub id: TrialId,
    pub attempts: u32,
    pub status: Status,
    /// Why it is not valid.
    #[serde(skip)]
    pub reason: Option<StatusReason>,
    /// The last attempt's folder, relative to the archive.
    pub dir: Option<Utf8PathBuf>,
    /// It only proves its shard's recorder, and is in no rate.
    pub witness: bool,
    /// The agent opened a file that gives the checks away.
    pub read_the_checks: bool,
    /// Of the last attempt.
    pub seconds: Option<f64>,
    /// Of every attempt, with the simulated user.
    pub cost: Cost,
    /// The start of the agent's last message, if a check failed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_words: Option<String>,
    /// When it ran, if it was taken over from another archive.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reused_from: Option<Timestamp>,
    /// What it did, if it is a control's trial that did not show what some ban needs.
    #[serde(skip)]
    pub conduct: Option<Conduct>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Conduct {
    /// The first few actions of its calls, and of those that the host denied.
    pub called: Vec<String>,
    pub denied: Vec<String>,
    pub last_line: Option<String>,
}

/// All the trials of one tier and variant. Witnesses are in `attempts` and `cost` only.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct TierTotals {
    pub tier: String,
    pub variant: Option<String>,
    /// The tier or the variant is advisory.
    pub advisory: bool,
    /// A script played the agent, so the results say nothing about any model.
    pub scripted: bool,
    /// The models that really answered, where the host says.
    pub models: Vec<String>,
    pub planned: u32,
    pub valid: u32,
    pub truncated: u32,
    pub invalid: u32,
    pub not_run: u32,
    pub attempts: u32,
    /// Over valid trials.
    pub mean_turns: Option<f64>,
    /// Over valid trials.
    pub mean_seconds: Option<f64>,
    /// The share of input tokens that the vendor's cache served, where the host says.
    pub cache_share: Option<f64>,
    /// Of every attempt, with the simulated user.
    pub cost: Cost,
}

/// A command that a stub does not simulate, and gave only a plausible reply to.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Gap {
    /// The tool and its action, such as `gh release create`.
    pub command: String,
    pub calls: u32,
    /// One of the command lines.
    pub example: String,
}
