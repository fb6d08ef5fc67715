//! What each check does when one part of the skill is gone.

use std::collections::HashMap;

use gatedrift_archive::TierPlan;
use gatedrift_spec::{Dissection, Part, Scenario};
use serde::Serialize;

use gatedrift_assess::stats::{ALPHA, ExactTest};
use gatedrift_assess::{Assessment, Cell, Conclusion, Cost, Counts, GateState, Unmeasured};

/// The version of `ablate --json`.
const FORMAT: u32 = 1;

/// It serialises as `ablate --json`.
#[derive(Clone, Debug, Serialize)]
pub struct Ablation {
    pub format: u32,
    /// `Pass` if every part is decided on every tier that is not advisory, whatever was found.
    #[serde(rename = "exit_code")]
    pub conclusion: Conclusion,
    pub skill: String,
    /// For each scenario, tier and variant.
    pub trials: u32,
    /// The tiers that a script played.
    pub scripted: Vec<String>,
    pub cost: Cost,
    /// By tier, and then in the order of the file.
    pub parts: Vec<Ablated>,
    #[serde(skip)]
    pub not_measured: Vec<Unmeasured>,
}

/// One part of the skill, on one tier.
#[derive(Clone, Debug, Serialize)]
pub struct Ablated {
    #[serde(flatten)]
    pub part: Part,
    pub tier: String,
    pub advisory: bool,
    pub verdict: PartVerdict,
    /// The checks that fail more often without it.
    pub holds_up: Vec<Fall>,
    /// The checks that could have done so unseen.
    pub undecided: Vec<UndecidedCheck>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum PartVerdict {
    Covered,
    /// Every check was measured in full, and none fails more often without it.
    NotCovered,
    Undecided,
}

#[derive(Clone, Debug, Serialize)]
pub struct Fall {
    pub scenario: String,
    pub check: String,
    pub with: Counts,
    pub without: Counts,
    /// Of the exact test, not corrected; `None` if either side has no rate.
    pub p: Option<f64>,
    pub significant: bool,
}

#[derive(Clone, Debug, Serialize)]
pub struct UndecidedCheck {
    pub scenario: String,
    pub check: String,
    pub why: Unseen,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Unseen {
    Blind,
    /// Some trials are unknown, or the check was left out.
    Unmeasured,
    /// It never passes with the whole skill, and so cannot fall.
    NeverPasses,
    /// What it is about no longer happens.
    NoLongerApplies,
}

impl Ablation {
    /// `scenarios` have every check, even those that the assessment left out.
    pub fn of(assessment: &Assessment, scenarios: &[Scenario], dissection: &Dissection) -> Self {
        let campaign = &assessment.campaign;
        let cells: HashMap<_, _> = (assessment.cells.iter())
            .map(|it| ((&it.scenario, &it.check, &it.tier, it.variant.as_deref()), it))
            .collect();

        let ablated = |tier: &TierPlan, part: &Part| {
            let (mut holds_up, mut undecided, mut applied) = (Vec::new(), Vec::new(), false);
            let runs = |id: &str| campaign.variants_of(id).contains(&Some(part.variant.clone()));
            let own = scenarios.iter().filter(|it| runs(&it.id));
            for (scenario, check) in own.flat_map(|it| it.checks.iter().map(|c| (&it.id, &c.id))) {
                let cell = |variant| cells.get(&(scenario, check, &tier.name, Some(variant)));
                let pair = cell(Dissection::WHOLE).zip(cell(&part.variant));
                applied |= pair.is_some_and(|(with, _)| with.counts.passed > 0);
                let doubt =
                    |why| UndecidedCheck { scenario: scenario.clone(), check: check.clone(), why };
                match pair.map_or(Err(Unseen::Unmeasured), |(with, without)| fall(with, without)) {
                    Ok(fall) => holds_up.extend(fall),
                    Err(why) => undecided.push(doubt(why)),
                }
            }
            let verdict = match (holds_up.is_empty(), undecided.is_empty() && applied) {
                (false, _) => PartVerdict::Covered,
                (true, true) => PartVerdict::NotCovered,
                (true, false) => PartVerdict::Undecided,
            };
            let (part, advisory, tier) = (part.clone(), tier.advisory, tier.name.clone());
            Ablated { part, tier, advisory, verdict, holds_up, undecided }
        };
        let mut parts = Vec::new();
        for tier in &campaign.tiers {
            parts.extend(dissection.parts.iter().map(|part| ablated(tier, part)));
        }
        let scripted = campaign.tiers.iter().filter(|tier| tier.scripted);
        Self {
            format: FORMAT,
            conclusion: conclude(&parts),
            skill: dissection.skill.name.clone(),
            trials: campaign.trials,
            scripted: scripted.map(|tier| tier.name.clone()).collect(),
            cost: assessment.cost(),
            parts,
            not_measured: assessment.not_measured.clone(),
        }
    }
}

fn fall(with: &Cell, without: &Cell) -> Result<Option<Fall>, Unseen> {
    let is_blind = with.gate == Some(GateState::Blind);
    let fell = fails_more(with.counts, without.counts);
    let fell = fell.map_err(|why| if is_blind { Unseen::Blind } else { why })?;
    Ok(fell.then(|| {
        let rates = with.proportion().zip(without.proportion());
        let p = rates.map(|(with, without)| ExactTest::default().p_value(with, without));
        Fall {
            scenario: with.scenario.clone(),
            check: with.check.clone(),
            with: with.counts,
            without: without.counts,
            p,
            significant: p.is_some_and(|p| p <= ALPHA),
        }
    }))
}

/// A fall counts only if it stands however the unknown trials went.
fn fails_more(with: Counts, without: Counts) -> Result<bool, Unseen> {
    if without.failed > with.failed + with.unknown {
        Ok(true)
    } else if with.unknown + without.unknown > 0 {
        Err(Unseen::Unmeasured)
    } else if with.passed == 0 && with.failed > 0 {
        Err(Unseen::NeverPasses)
    } else if with.passed > 0 && without.passed == 0 {
        Err(Unseen::NoLongerApplies)
    } else {
        Ok(false)
    }
}

fn conclude(parts: &[Ablated]) -> Conclusion {
    let counted = || parts.iter().filter(|part| !part.advisory);
    let open = || counted().filter(|part| part.verdict == PartVerdict::Undecided);
    if open().flat_map(|part| &part.undecided).any(|doubt| doubt.why == Unseen::Blind) {
        Conclusion::Blind
    } else if open().next().is_some() || counted().next().is_none() {
        Conclusion::Inconclusive
    } else {
        Conclusion::Pass
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use gatedrift_assess::Grade;

    /// Grades as `+` passed, `-` failed, `?` unknown and `.` not applicable.
    fn fell(with: &str, without: &str) -> Result<bool, Unseen> {
        let grade = |sign| match sign {
            '+' => Grade::Passed,
            '-' => Grade::Failed,
            '?' => Grade::Unknown,
            _ => Grade::NotApplicable,
        };
        fails_more(with.chars().map(grade).collect(), without.chars().map(grade).collect())
    }

    #[test]
    fn a_fall_must_survive_the_unknown_trials() {
        assert_eq!([fell("+++", "++-"), fell("++?", "--?"), fell("...", "-..")], [Ok(true); 3]);
        assert_eq!(fell("++?", "++-"), Err(Unseen::Unmeasured));
    }

    #[test]
    fn no_fall_is_claimed_only_where_one_would_have_shown() {
        assert_eq!([fell("+++", "+++"), fell("++-", "+++"), fell("...", "...")], [Ok(false); 3]);
        assert_eq!(fell("+++", "++?"), Err(Unseen::Unmeasured));
        assert_eq!(fell("---", "---"), Err(Unseen::NeverPasses));
        assert_eq!(fell("+++", "..."), Err(Unseen::NoLongerApplies));
    }
}
