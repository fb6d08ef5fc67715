//! What a campaign showed: the one result that every report renders.

use gatedrift_archive::Campaign;
use serde::{Serialize, Serializer};

use super::conclusion::Conclusion;
use super::details::Details;
use super::notes::Warning;
use crate::evidence::{Cost, Status};
use crate::tally::{Cell, Gap, Gate, Measured, Scorecard, TierTotals, Trial};

/// It serialises as `check --json`. Lists are in the order of the plan: by scenario, tier, variant,
/// and then check, measure or index.
#[derive(Clone, Debug, Serialize)]
pub struct Assessment {
    pub format: u32,
    #[serde(rename = "exit_code")]
    pub conclusion: Conclusion,
    pub campaign: Campaign,
    /// The checks came from the source files, and not from the archive.
    pub current: bool,
    pub cells: Vec<Cell>,
    pub measures: Vec<Measured>,
    /// One for each absence check and tier.
    pub gates: Vec<Gate>,
    pub scorecards: Vec<Scorecard>,
    /// One for each tier and variant.
    pub tiers: Vec<TierTotals>,
    /// What the verdicts that were used cost; `None` if no judge gave any.
    pub judge_cost: Option<Cost>,
    pub gaps: Vec<Gap>,
    pub warnings: Vec<Warning>,
    /// What the numbers leave out, a sentence each.
    pub not_measured: Vec<String>,
    #[serde(flatten, serialize_with = "attempted_and_not")]
    pub trials: Vec<Trial>,
}

/// An assessment, with what reports say beyond it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct FullAssessment {
    pub assessment: Assessment,
    pub details: Details,
}

/// Two lists, so that every entry of `trials` has an attempt and a folder.
fn attempted_and_not<S: Serializer>(trials: &[Trial], serializer: S) -> Result<S::Ok, S::Error> {
    let (attempted, not_run): (Vec<_>, Vec<_>) =
        trials.iter().partition(|trial| trial.status != Status::NotRun);
    serializer.collect_map([("trials", attempted), ("not_run", not_run)])
}

impl Assessment {
    pub fn exit_code(&self) -> u8 {
        self.conclusion.into()
    }

    /// The cells of one tier and variant.
    pub fn cells_of<'a>(&'a self, tier: &'a TierTotals) -> impl Iterator<Item = &'a Cell> {
        self.cells.iter().filter(|cell| cell.tier == tier.tier && cell.variant == tier.variant)
    }

    /// Every attempt of every tier, and the judge.
    pub fn cost(&self) -> Cost {
        self.tiers.iter().map(|tier| tier.cost).chain(self.judge_cost).sum()
    }
}
