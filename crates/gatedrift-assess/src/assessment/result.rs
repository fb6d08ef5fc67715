//! What a campaign showed: the one result that every report renders.

use std::collections::BTreeSet;

use gatedrift_archive::trace::Method;
use gatedrift_archive::{Archive, Campaign};
use gatedrift_spec::Scenario;
use serde::Serialize;

use super::conclusion::Conclusion;

use super::notes::{Unmeasured, Warning};
use crate::evidence::Cost;
use crate::tally::{Cell, Gap, GateResult, Measured, Scorecard, TierTotals, Trial};

/// Lists are in the order of the plan: by scenario, tier, variant, and then check, measure or index.
/// It serialises as `check --json`, to which the report adds the fields that need words.
#[derive(Clone, Debug, Serialize)]
pub struct Assessment {
    pub format: u32,
    #[serde(rename = "exit_code")]
    pub conclusion: Conclusion,
    pub campaign: Campaign,
    #[serde(skip)]
    pub archive: Archive,
    /// With the checks that were applied.
    #[serde(skip)]
    pub scenarios: Vec<Scenario>,
    /// The checks came from the source files, and not from the archive.
    pub current: bool,
    #[serde(skip)]
    pub cells: Vec<Cell>,
    pub measures: Vec<Measured>,
    /// One for each absence check, tier and variant.
    #[serde(skip)]
    pub gates: Vec<GateResult>,
    pub scorecards: Vec<Scorecard>,
    /// One for each tier and variant.
    pub tiers: Vec<TierTotals>,
    /// What the verdicts that were used cost; `None` if no judge gave any.
    pub judge_cost: Option<Cost>,
    /// What this campaign paid, for its trials and its judgements.
    pub spent: Cost,
    #[serde(skip)]
    pub spent_on_judge: Cost,
    /// What earlier campaigns paid for the reused trials and their judgements.
    pub reused_cost: Cost,
    /// How programs and edits were observed; empty if the archive has no record of them.
    pub observed_by: BTreeSet<Method>,
    pub gaps: Vec<Gap>,
    #[serde(skip)]
    pub warnings: Vec<Warning>,
    #[serde(skip)]
    pub not_measured: Vec<Unmeasured>,
    #[serde(skip)]
    pub trials: Vec<Trial>,
}

impl Assessment {
    pub fn exit_code(&self) -> u8 {
        self.conclusion.into()
    }

    pub fn scenario(&self, id: &str) -> Option<&Scenario> {
        self.scenarios.iter().find(|scenario| scenario.id == id)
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
