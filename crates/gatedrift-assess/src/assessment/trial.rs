//! Trials, and what each tier's trials took.

use std::fmt;
use std::iter::Sum;

use camino::Utf8PathBuf;
use gatedrift_archive::TrialId;
use serde::Serialize;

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

/// A sum of costs, some of which may be unknown.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Cost {
    /// The part that is known, in US dollars; `None` if no part is.
    pub usd: Option<f64>,
    /// How many attempts, or votes, cost an unknown amount on top of that.
    pub unknown: u32,
}

impl Cost {
    /// The whole sum, if every part of it is known.
    pub fn exact(self) -> Option<f64> {
        self.usd.filter(|_| self.unknown == 0)
    }
}

impl From<Option<f64>> for Cost {
    fn from(usd: Option<f64>) -> Self {
        Self { usd, unknown: usd.is_none().into() }
    }
}

impl Sum for Cost {
    fn sum<I: Iterator<Item = Self>>(costs: I) -> Self {
        costs.fold(Self::default(), |total, cost| Self {
            usd: total.usd.into_iter().chain(cost.usd).reduce(|a, b| a + b),
            unknown: total.unknown + cost.unknown,
        })
    }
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
