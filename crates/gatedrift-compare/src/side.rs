//! One side of a comparison, and what differs between two besides their results.

use std::collections::HashMap;

use gatedrift_archive::{Difference, Subject, TierPlan};
use gatedrift_spec::{Check, Gate, Rule, Scenario};

use crate::comparison::CellKey;
use gatedrift_assess::{Assessment, Cell};

/// A campaign, or one tier or variant of it.
#[derive(Clone, Copy)]
pub struct Side<'a> {
    /// With only the cells and measures to compare.
    pub assessment: &'a Assessment,
    pub tier: Option<&'a str>,
    pub variant: Option<&'a str>,
}

impl<'a> Side<'a> {
    /// Where a result meets the other side's; `None` if it is not on this side.
    pub(crate) fn place(
        &self,
        scenario: &str,
        tier: &str,
        variant: Option<&str>,
    ) -> Option<CellKey> {
        let included = self.tier.is_none_or(|ours| ours == tier)
            && self.variant.is_none_or(|ours| Some(ours) == variant);
        included.then(|| CellKey {
            scenario: scenario.into(),
            tier: self.tier.is_none().then(|| tier.into()),
            variant: variant.filter(|_| self.variant.is_none()).map(Into::into),
        })
    }

    pub(crate) fn cells(self) -> impl Iterator<Item = (CellKey, &'a Cell)> {
        self.assessment.cells.iter().filter_map(move |cell| {
            Some((self.place(&cell.scenario, &cell.tier, cell.variant.as_deref())?, cell))
        })
    }

    /// Its cells, by where they are and by their check.
    pub(crate) fn cells_by_key(self) -> HashMap<(CellKey, &'a String), &'a Cell> {
        self.cells().map(|(place, cell)| ((place, &cell.check), cell)).collect()
    }

    pub(crate) fn check(&self, cell: &Cell) -> Option<&'a Check> {
        let scenario = self.assessment.scenario(&cell.scenario)?;
        scenario.checks.iter().find(|check| check.id == cell.check)
    }

    /// A tier or variant that was asked for by name counts, even if the matrix calls it advisory.
    pub(crate) fn advisory(&self, cell: &Cell) -> bool {
        let campaign = &self.assessment.campaign;
        let variant = campaign.variants.iter().find(|v| Some(&v.name) == cell.variant.as_ref());
        self.check(cell).is_some_and(|check| check.advisory)
            || self.tier.is_none() && campaign.tier(&cell.tier).is_some_and(|tier| tier.advisory)
            || self.variant.is_none() && variant.is_some_and(|variant| variant.advisory)
    }

    pub(crate) fn tiers(self) -> impl Iterator<Item = &'a TierPlan> {
        let tiers = self.assessment.campaign.tiers.iter();
        tiers.filter(move |tier| self.tier.is_none_or(|ours| ours == tier.name))
    }

    pub(crate) fn differences(self, after: Self) -> Vec<Difference> {
        let campaigns = [self, after].map(|side| &side.assessment.campaign);
        let commits = campaigns.map(|campaign| match &campaign.git {
            Some(git) => git.to_string(),
            None => "none".into(),
        });
        let mut found = Vec::from_iter(Difference::of("the commit", commits));
        let [ours, theirs] = match [self, after].map(|it| it.assessment.archive.fingerprint()) {
            [Ok(ours), Ok(theirs)] => [ours, theirs],
            // An archive whose fingerprint is damaged still has rates, but its inputs may differ unseen.
            fingerprints => {
                let [before, after] = fingerprints
                    .map(|it| it.map_or_else(|error| error.to_string(), |_| "known".into()));
                let what = "the inputs, which cannot be compared".into();
                found.push(Difference { what, before, after, parts: Vec::new() });
                return found;
            }
        };
        for scenario in campaigns[0].scenarios.iter().map(|plan| &plan.id) {
            for pair in self.variant_pairs(after) {
                let [old, new] =
                    pair.map(|variant| Subject::Variant { scenario: scenario.clone(), variant });
                for difference in ours.compare(&old, &theirs, &new) {
                    found.extend(Some(difference).filter(|it| !found.contains(it)));
                }
            }
            let own = [Subject::Scenario, Subject::Controls].map(|of| of(scenario.clone()));
            found.extend(ours.differences_in(own, &theirs));
        }
        for before in self.tiers() {
            let partner = |tier: &&TierPlan| self.tier.is_some() || tier.name == before.name;
            let Some(tier) = after.tiers().find(partner) else { continue };
            let subject = match tier.name == before.name {
                true => format!("tier {}", tier.name),
                false => "the tier".into(),
            };
            let [old, new] = [before, tier].map(|it| Subject::Tier(it.name.clone()));
            found.extend(ours.compare(&old, &theirs, &new));
            let answered = [self.models(before), after.models(tier)];
            found.extend(Difference::of(format_args!("what answered on {subject}"), answered));
        }
        found.extend(
            ours.differences_in([Subject::Containment, Subject::Judge, Subject::User], &theirs),
        );
        found
    }

    fn variant_pairs(self, after: Self) -> Vec<[Option<String>; 2]> {
        if self.variant.is_some() {
            return vec![[self.variant, after.variant].map(|name| name.map(Into::into))];
        }
        let theirs = after.assessment.campaign.variant_axis();
        let ours = self.assessment.campaign.variant_axis().into_iter();
        ours.filter(|name| theirs.contains(name)).map(|name| [name.clone(), name]).collect()
    }

    fn models(self, tier: &TierPlan) -> String {
        let totals = self.assessment.tiers.iter().filter(|totals| totals.tier == tier.name);
        let mut models: Vec<&str> = totals.flat_map(|t| &t.models).map(String::as_str).collect();
        models.sort_unstable();
        models.dedup();
        if models.is_empty() { "unknown".into() } else { models.join(", ") }
    }
}

/// Whether two checks grade a trial alike. A script's paths differ from one checkout to the next.
pub(crate) fn grade_alike(a: &Check, b: &Check) -> bool {
    let same_rule = match (&a.rule, &b.rule) {
        (Rule::Script(a), Rule::Script(b)) => a.identity.matches(&b.identity),
        (a, b) => a == b,
    };
    same_rule && a.turns == b.turns
}

/// The first scenario that both lists have, but not with the same checks and measures.
pub fn scenario_checked_otherwise<'a>(
    ours: &'a [Scenario],
    theirs: &[Scenario],
) -> Option<&'a str> {
    let same = |a: &Check, b: &Check| {
        // Adding a sample edits no check.
        let gate = |check: &Check| {
            check.gate.clone().map(|it| Gate { is_broken_by_a_sample: false, ..it })
        };
        let counted = |check: &Check| (check.bar, check.advisory);
        a.id == b.id && grade_alike(a, b) && gate(a) == gate(b) && counted(a) == counted(b)
    };
    let differs = |ours: &&Scenario| {
        theirs.iter().find(|it| it.id == ours.id).is_some_and(|theirs| {
            ours.measures != theirs.measures
                || ours.checks.len() != theirs.checks.len()
                || !ours.checks.iter().zip(&theirs.checks).all(|(a, b)| same(a, b))
        })
    };
    ours.iter().find(differs).map(|it| it.id.as_str())
}
