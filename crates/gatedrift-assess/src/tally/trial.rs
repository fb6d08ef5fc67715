//! The assessment's rows for trials, tiers and unsupported commands.

use camino::Utf8PathBuf;
use gatedrift_archive::TrialId;
use serde::Serialize;

use crate::evidence::{Cost, Status};

/// A planned trial.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Trial {
    #[serde(flatten)]
    pub id: TrialId,
    pub attempts: u32,
    pub status: Status,
    /// Why it is not valid.
    pub reason: Option<String>,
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
    /// Of every attempt, with the simulated user.
    pub cost: Cost,
}

/// A command that a stub answered plausibly, without playing it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Gap {
    /// The tool and its action, such as `gh release create`.
    pub command: String,
    pub calls: u32,
    /// One of the command lines.
    pub example: String,
}
