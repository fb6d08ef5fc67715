//! What reports say of a campaign beyond its `Assessment`, which is released and cannot grow.

use std::collections::{BTreeMap, BTreeSet};

use gatedrift_archive::trace::Method;
use gatedrift_archive::{Digest, Slot, TrialId};
use jiff::Timestamp;

use crate::evidence::Cost;
use crate::grade::Grader;
use crate::tally::{Summary, SummaryTable, TierTotals};
use crate::text::plural;

#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Details {
    /// The trials that were taken over from other archives, and when each ran.
    pub reused: BTreeMap<TrialId, Timestamp>,
    /// What earlier campaigns paid for those trials and their judgements.
    pub reused_cost: Cost,
    /// What this campaign paid, for its trials and its judgements.
    pub spent: Cost,
    /// The judge's part of `spent`.
    pub spent_on_judge: Cost,
    /// For each of the assessment's `tiers`, the share of input tokens that the vendor's cache
    /// served, where the host says.
    pub cache_shares: Vec<Option<f64>>,
    /// How programs and edits were observed; empty if the archive has no record of them.
    pub observed_by: BTreeSet<Method>,
    /// What each trial of a control did instead, if it left a gate shut: `made no call`.
    pub control_conduct: BTreeMap<TrialId, String>,
}

impl Details {
    pub(super) fn of(
        grader: &Grader,
        table: &SummaryTable,
        slots: &[Slot],
        tiers: &[TierTotals],
        judgements: &BTreeMap<&Digest, Cost>,
    ) -> Self {
        let trials = || slots.iter().filter_map(|slot| Some((&slot.id, table.summary(&slot.id)?)));
        let judged = |reused: bool| -> Cost {
            let own = judgements
                .iter()
                .filter(|(key, _)| grader.archive.is_verdict_reused(key) == reused);
            own.map(|(_, cost)| *cost).sum()
        };
        let ran = |reused: bool| -> Cost {
            let attempts = trials().flat_map(|(_, it)| it.costs.iter().zip(&it.reused));
            attempts.filter(|(_, ran)| ran.is_some() == reused).map(|(cost, _)| *cost).sum()
        };
        let cache_share = |tier: &TierTotals| {
            let own =
                || trials().filter(|(id, _)| id.tier == tier.tier && id.variant == tier.variant);
            let [cached, all] =
                [0, 1].map(|at| own().map(|(_, it)| it.cached_tokens[at] as f64).sum::<f64>());
            (all > 0.0).then(|| cached / all)
        };
        let reused = |(id, it): (&TrialId, &Summary)| Some((id.clone(), (*it.reused.last()?)?));
        let conduct = |(id, it): (&TrialId, &Summary)| Some((id.clone(), it.conduct.clone()?));
        let spent_on_judge = judged(false);
        Self {
            reused: trials().filter_map(reused).collect(),
            reused_cost: [ran(true), judged(true)].into_iter().sum(),
            spent: [ran(false), spent_on_judge].into_iter().sum(),
            spent_on_judge,
            cache_shares: tiers.iter().map(cache_share).collect(),
            observed_by: trials().filter_map(|(_, it)| it.observed_by).collect(),
            control_conduct: trials().filter_map(conduct).collect(),
        }
    }

    /// What the reused trials leave unmeasured, a sentence each.
    pub(super) fn reuse_notes(
        &self,
        table: &SummaryTable,
        slots: &[Slot],
        tiers: &[TierTotals],
    ) -> Vec<String> {
        let day = |time: &Timestamp| time.strftime("%Y-%m-%d").to_string();
        let (Some(first), Some(last)) =
            (self.reused.values().min().map(day), self.reused.values().max().map(day))
        else {
            return Vec::new();
        };
        let when =
            if first == last { format!("on {first}") } else { format!("from {first} to {last}") };
        let count = plural(self.reused.len(), "reused trial");
        let mut notes = vec![format!("{count} ran in an earlier campaign, {when}, and not again.")];
        let is_all_reused = |tier: &&str| {
            let mut ran = slots
                .iter()
                .filter(|it| it.id.tier == *tier && table.summary(&it.id).is_some())
                .peekable();
            ran.peek().is_some() && ran.all(|slot| self.reused.contains_key(&slot.id))
        };
        let models =
            BTreeSet::from_iter(tiers.iter().filter(|it| !it.scripted).map(|it| &*it.tier));
        notes.extend(models.into_iter().filter(is_all_reused).map(|tier| {
            format!("Every trial of tier {tier} is reused, so it is unknown whether the same model answers there now.")
        }));
        notes
    }
}
