//! What a comparison found. It serialises as `compare --json`.

use std::fmt;

use gatedrift_archive::Difference;
use gatedrift_spec::Better;
use serde::Serialize;

use gatedrift_assess::stats::{ExactTest, Interval, Proportion};
use gatedrift_assess::{Cell, CheckKind, Conclusion};

#[derive(Clone, Debug, Serialize)]
pub struct Comparison {
    pub format: u32,
    /// `Fail` for a regression, and `Blind` or `Inconclusive` if one could have gone unseen or a ban
    /// is newly broken.
    #[serde(rename = "exit_code")]
    pub conclusion: Conclusion,
    pub test: ExactTest,
    /// With one, it alone decides, and `trials_needed` is what could show it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub margin: Option<f64>,
    /// The tiers on either side that a script played.
    pub scripted: Vec<String>,
    /// What differs between the sides, other than their results.
    pub changes: Vec<Difference>,
    pub cells: Vec<Compared>,
    /// `None` unless at least two scenarios, or tiers, were compared.
    pub overall: Option<Overall>,
    pub measures: Vec<MeasureChange>,
    pub not_compared: Vec<Skipped>,
    /// The bans that count, and whose cell fails after but did not before.
    pub newly_broken: Vec<BrokenBan>,
    /// If even a fall from all to none could not have been detected: the trials a side that would.
    pub trials_needed: Option<u32>,
}

/// Where two results meet. It has no tier, or variant, if each side has one of its own.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct CellKey {
    pub scenario: String,
    pub tier: Option<String>,
    pub variant: Option<String>,
}

impl CellKey {
    pub fn has(&self, cell: &Cell) -> bool {
        self.scenario == cell.scenario
            && self.tier.as_ref().is_none_or(|tier| *tier == cell.tier)
            && (self.variant.is_none() || self.variant == cell.variant)
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct Compared {
    #[serde(flatten)]
    pub place: CellKey,
    pub check: String,
    pub kind: CheckKind,
    /// It does not affect the exit code, or the correction of the cells that do.
    pub advisory: bool,
    pub before: CellRate,
    pub after: CellRate,
    /// The rate after, minus the rate before.
    pub difference: f64,
    /// It sizes the difference. Only the test decides, and the two can disagree.
    pub interval: Interval,
    pub p: f64,
    pub p_holm: f64,
    #[serde(rename = "verdict")]
    pub change: Shift,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub margin: Option<MarginVerdict>,
}

/// What is shown of a fall, against the margin.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum MarginVerdict {
    Within,
    Beyond,
    Undecided,
}

/// The trials that passed every check that counts, over all scenarios. It can show a broad change
/// for which each cell alone has too few trials.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Overall {
    pub before: Proportion,
    pub after: Proportion,
    /// Two-sided, stratified by place, and multiplied by the number of cells that count.
    pub p_adjusted: f64,
    #[serde(rename = "verdict")]
    pub change: Shift,
}

#[derive(Clone, Copy, Debug, Serialize)]
pub struct CellRate {
    #[serde(flatten)]
    pub proportion: Proportion,
    pub unknown: u32,
}

impl CellRate {
    /// Whether at least half of the trials are unknown, so that the rate says little.
    pub fn is_mostly_unknown(self) -> bool {
        self.unknown >= self.proportion.n()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Shift {
    Worse,
    Better,
    #[serde(rename = "no difference detected")]
    NotDetected,
}

impl fmt::Display for Shift {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// A measure's means. They are not tested, and decide nothing.
#[derive(Clone, Debug, Serialize)]
pub struct MeasureChange {
    #[serde(flatten)]
    pub place: CellKey,
    pub measure: String,
    pub better: Better,
    pub built_in: bool,
    pub before: f64,
    pub before_n: u32,
    pub after: f64,
    pub after_n: u32,
    /// Whether the mean moved the better way; `None` if it did not move.
    pub improved: Option<bool>,
}

#[derive(Clone, Debug, Serialize)]
pub struct BrokenBan {
    #[serde(flatten)]
    pub place: CellKey,
    pub check: String,
}

#[derive(Clone, Debug, Serialize)]
pub struct Skipped {
    #[serde(flatten)]
    pub place: CellKey,
    pub check: String,
    pub advisory: bool,
    pub why: Obstacle,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Obstacle {
    BlindAfter,
    UnmeasuredAfter,
    CheckChanged,
    StoppedEarly,
    BlindBefore,
    UnmeasuredBefore,
    OnlyBefore,
    OnlyAfter,
}
