//! The list of trials, and sums over it.

use gatedrift_archive::{Campaign, Role, Slot};

use itertools::Itertools;

use super::cells::mean;
use super::not_run::{NotRunReasons, is_advisory};
use super::summary::Summary;
use super::table::SummaryTable;
use super::trial::{Gap, TierTotals, Trial};
use crate::reason::Status;

pub(crate) fn trial(slot: &Slot, summary: Option<&Summary>, not_run: &NotRunReasons) -> Trial {
    let costs = summary.map_or(&[][..], |summary| &summary.costs);
    Trial {
        id: slot.id.clone(),
        attempts: costs.len() as u32,
        status: status(summary),
        reason: match summary {
            Some(summary) => summary.validity.reason.clone(),
            None => Some(not_run.reason(slot)),
        },
        dir: summary.map(|summary| summary.dir.clone()),
        witness: slot.role == Role::Witness,
        read_the_checks: summary.is_some_and(|summary| summary.read_the_checks),
        seconds: summary.and_then(seconds),
        cost: costs.iter().copied().sum(),
        last_words: summary.and_then(|summary| summary.last_words.clone()),
        reused_from: summary.and_then(Summary::reused_from),
        conduct: summary.and_then(|summary| summary.conduct.clone()),
    }
}

fn status(summary: Option<&Summary>) -> Status {
    summary.map_or(Status::NotRun, |summary| summary.validity.status)
}

fn seconds(summary: &Summary) -> Option<f64> {
    summary.elapsed.map(|elapsed| elapsed.as_secs_f64())
}

pub(crate) fn tiers(table: &SummaryTable, campaign: &Campaign, slots: &[Slot]) -> Vec<TierTotals> {
    let mut totals = Vec::new();
    for tier in &campaign.tiers {
        for variant in campaign.variant_axis() {
            let trials: Vec<_> = (slots.iter())
                .filter(|slot| slot.id.tier == tier.name && slot.id.variant == variant)
                .map(|slot| (slot.role, table.summary(&slot.id)))
                .collect();
            let ran = || trials.iter().filter_map(|(_, summary)| *summary);
            let counted =
                || trials.iter().filter(|(role, _)| *role == Role::Counted).map(|it| it.1);
            let with = |wanted| counted().filter(move |summary| status(*summary) == wanted);
            let valid = || with(Status::Valid).flatten();
            let [cached, input] =
                [0, 1].map(|at| ran().map(|it| it.cached_tokens[at] as f64).sum::<f64>());
            totals.push(TierTotals {
                tier: tier.name.clone(),
                advisory: is_advisory(campaign, &tier.name, variant.as_deref()),
                variant,
                scripted: tier.scripted,
                models: ran().flat_map(|it| &it.models).unique().cloned().collect(),
                planned: counted().count() as u32,
                valid: valid().count() as u32,
                truncated: with(Status::Truncated).count() as u32,
                invalid: with(Status::Invalid).count() as u32,
                not_run: with(Status::NotRun).count() as u32,
                attempts: ran().map(|summary| summary.costs.len() as u32).sum(),
                mean_turns: mean(&Vec::from_iter(valid().map(|summary| summary.turns as f64))),
                mean_seconds: mean(&Vec::from_iter(valid().filter_map(seconds))),
                cache_share: (input > 0.0).then(|| cached / input),
                cost: ran().flat_map(|summary| summary.costs.iter().copied()).sum(),
            });
        }
    }
    totals
}

/// The most frequent first.
pub(crate) fn gaps<'a>(summaries: impl Iterator<Item = &'a Summary>) -> Vec<Gap> {
    let mut gaps: Vec<Gap> = Vec::new();
    for gap in summaries.flat_map(|summary| &summary.gaps) {
        match gaps.iter_mut().find(|known| known.command == gap.command) {
            Some(known) => known.calls += gap.calls,
            None => gaps.push(gap.clone()),
        }
    }
    gaps.sort_by_key(|gap| std::cmp::Reverse(gap.calls));
    gaps
}
