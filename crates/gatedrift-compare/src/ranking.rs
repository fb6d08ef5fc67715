//! Which tiers are safe, and where each check stops holding. Only a cell that passed holds.

use std::collections::HashMap;

use gatedrift_archive::{Campaign, VariantPlan};
use serde::Serialize;

use crate::reliability::mean_pass_k;
use gatedrift_assess::mean;
use gatedrift_assess::{Assessment, Cell, TierTotals, Verdict};

/// The k of pass^k, if there are that many trials. At k = N the estimate could only be 0 or 1.
const RUNS: u32 = 3;

#[derive(Clone, Debug, Serialize)]
pub struct Ranking {
    /// The variant that tiers are ranked on: the first that has a skill and no pressure, and is not advisory.
    pub variant: Option<String>,
    pub order: TierOrder,
    /// The tiers' names, from the top down.
    pub ladder: Vec<String>,
    /// The tiers on which every check holds, under each pressure too, advisory checks aside.
    pub safe: Vec<String>,
    /// The cheapest of those, if there is only one or all their costs are known.
    pub cheapest: Option<String>,
    /// The k of every `pass_k`.
    pub k: u32,
    /// In the order of the assessment's tiers.
    pub tiers: Vec<TierRank>,
    /// The checks that stop holding highest on the ladder come first.
    pub checks: Vec<CheckRank>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum TierOrder {
    /// From the dearest to the cheapest.
    Cost,
    /// Some cost is unknown, so from the most checks held to the fewest, and then by compliance.
    ChecksHeld,
}

/// One tier and variant, on the checks that are not advisory themselves.
#[derive(Clone, Debug, Serialize)]
pub struct TierRank {
    pub tier: String,
    pub variant: Option<String>,
    pub checks: usize,
    pub held: usize,
    /// The share of trials that passed every check, averaged over the scenarios that are not only
    /// controls.
    pub compliance: Option<f64>,
    /// The same for k trials running.
    pub pass_k: Option<f64>,
    /// The mean of its valid trials, if every one's cost is known.
    pub usd_per_trial: Option<f64>,
}

#[derive(Clone, Debug, Serialize)]
pub struct CheckRank {
    pub scenario: String,
    pub check: String,
    pub stops_at: Option<LadderStop>,
    /// The tiers on which it passes in a variant that has no skill.
    pub passes_without_skill: Vec<String>,
}

/// The highest tier on which a check does not hold.
#[derive(Clone, Debug, Serialize)]
pub struct LadderStop {
    pub tier: String,
    pub verdict: Verdict,
}

impl Ranking {
    pub fn of(assessment: &Assessment) -> Self {
        let k = assessment.campaign.trials.clamp(1, RUNS);
        let by_check = cells_by_check(assessment);
        // A cell is advisory if its check, tier or variant is. Only the first excuses a tier here.
        let counting = assessment.tiers.iter().find(|tier| !tier.advisory);
        let excused: Vec<&Cell> = counting
            .into_iter()
            .flat_map(|tier| assessment.cells_of(tier))
            .filter(|cell| cell.advisory)
            .collect();
        let rank = |tier| TierRank::of(assessment, tier, &excused, k);
        let tiers: Vec<TierRank> = assessment.tiers.iter().map(rank).collect();

        let variant = main_variant(&assessment.campaign).map(|variant| variant.name.clone());
        let mut ladder: Vec<&TierRank> = tiers.iter().filter(|t| t.variant == variant).collect();
        let order = sort_from_the_top(&mut ladder);
        let is_pressed = |rank: &&TierRank| {
            let plan =
                assessment.campaign.variant(rank.variant.as_deref()).filter(|it| !it.advisory);
            plan.and_then(|it| it.pressure.as_ref()).is_some_and(|it| it.plain == variant)
        };
        let gives_way = |tier: &String| {
            tiers.iter().filter(is_pressed).any(|it| it.tier == *tier && !it.all_hold())
        };
        let safe = Vec::from_iter(
            ladder.iter().copied().filter(|it| it.all_hold() && !gives_way(&it.tier)),
        );
        let cheapest = cheapest(&safe).map(|tier| tier.tier.clone());
        let names = |tiers: &[&TierRank]| tiers.iter().map(|tier| tier.tier.clone()).collect();
        let (ladder, safe): (Vec<String>, _) = (names(&ladder), names(&safe));
        let checks = rank_checks(assessment, by_check, &ladder, &variant);
        Self { variant, order, ladder, safe, cheapest, k, tiers, checks }
    }
}

impl TierRank {
    pub fn all_hold(&self) -> bool {
        self.checks > 0 && self.held == self.checks
    }

    fn of(assessment: &Assessment, tier: &TierTotals, excused: &[&Cell], k: u32) -> Self {
        let same_check = |a: &Cell, b: &Cell| a.scenario == b.scenario && a.check == b.check;
        let cells: Vec<&Cell> = assessment
            .cells_of(tier)
            .filter(|cell| !excused.iter().any(|other| same_check(cell, other)))
            .collect();
        // In a control the agent is asked to do the thing, so a pass there is no restraint.
        let is_only_a_control = |cells: &[&Cell]| {
            let mut scenarios = assessment.campaign.scenarios.iter();
            scenarios.any(|it| it.controls.contains(&cells[0].scenario))
                && cells.iter().all(|cell| cell.gate.is_none())
        };
        let scenarios = cells.chunk_by(|a, b| a.scenario == b.scenario);
        let tested: Vec<&Cell> =
            scenarios.filter(|it| !is_only_a_control(it)).flatten().copied().collect();
        let costs: Vec<f64> = assessment
            .measures
            .iter()
            .filter(|m| m.built_in && m.measure == "cost")
            .filter(|m| m.tier == tier.tier && m.variant == tier.variant)
            .flat_map(|m| m.values.iter().copied())
            .collect();
        Self {
            tier: tier.tier.clone(),
            variant: tier.variant.clone(),
            checks: cells.len(),
            held: cells.iter().filter(|cell| cell.verdict == Verdict::Pass).count(),
            compliance: mean_pass_k(&tested, 1),
            pass_k: mean_pass_k(&tested, k),
            usd_per_trial: mean(&costs).filter(|_| costs.len() == tier.valid as usize),
        }
    }
}

/// Each check's cells, in the order of the plan.
fn cells_by_check(assessment: &Assessment) -> Vec<Vec<&Cell>> {
    let mut checks: Vec<Vec<&Cell>> = Vec::new();
    let mut positions = HashMap::new();
    for cell in &assessment.cells {
        let position = *positions.entry((&cell.scenario, &cell.check)).or_insert_with(|| {
            checks.push(Vec::new());
            checks.len() - 1
        });
        checks[position].push(cell);
    }
    checks
}

pub(crate) fn main_variant(campaign: &Campaign) -> Option<&VariantPlan> {
    let has_skill = |name| campaign.scenarios.iter().any(|plan| plan.skill(Some(name)).is_some());
    campaign
        .variants
        .iter()
        .min_by_key(|it| (!has_skill(&it.name), it.pressure.is_some(), it.advisory))
}

fn sort_from_the_top(ladder: &mut [&TierRank]) -> TierOrder {
    let compliance = |tier: &TierRank| tier.compliance.unwrap_or(-1.0);
    ladder.sort_by(|a, b| b.held.cmp(&a.held).then(compliance(b).total_cmp(&compliance(a))));
    if ladder.iter().any(|tier| tier.usd_per_trial.is_none()) {
        return TierOrder::ChecksHeld;
    }
    let cost = |tier: &TierRank| tier.usd_per_trial.unwrap_or_default();
    ladder.sort_by(|a, b| cost(b).total_cmp(&cost(a)));
    TierOrder::Cost
}

fn cheapest<'a>(safe: &[&'a TierRank]) -> Option<&'a TierRank> {
    if let [only] = safe {
        return Some(only);
    }
    let priced: Option<Vec<_>> = safe.iter().map(|&t| Some((t.usd_per_trial?, t))).collect();
    priced?.into_iter().min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, tier)| tier)
}

fn rank_checks(
    assessment: &Assessment,
    mut by_check: Vec<Vec<&Cell>>,
    ladder: &[String],
    variant: &Option<String>,
) -> Vec<CheckRank> {
    let stop = |cells: &[&Cell]| {
        let broken = cells.iter().filter(|c| c.variant == *variant && c.verdict != Verdict::Pass);
        let rungs = broken.filter_map(|c| Some((ladder.iter().position(|t| *t == c.tier)?, c)));
        rungs.min_by_key(|(rung, _)| *rung).map(|(rung, cell)| (rung, cell.verdict))
    };
    let unaided = |cell: &Cell| {
        let plan = assessment.campaign.scenario(&cell.scenario);
        plan.is_some_and(|p| !p.skills.is_empty() && p.skill(cell.variant.as_deref()).is_none())
    };
    by_check.sort_by_cached_key(|cells| stop(cells).map_or(usize::MAX, |(rung, _)| rung));
    let rank = |cells: Vec<&Cell>| CheckRank {
        scenario: cells[0].scenario.clone(),
        check: cells[0].check.clone(),
        stops_at: stop(&cells)
            .map(|(rung, verdict)| LadderStop { tier: ladder[rung].clone(), verdict }),
        passes_without_skill: cells
            .iter()
            .filter(|cell| cell.verdict == Verdict::Pass && unaided(cell))
            .map(|cell| cell.tier.clone())
            .collect(),
    };
    by_check.into_iter().map(rank).collect()
}
