//! Why planned trials never ran.

use std::collections::HashMap;

use gatedrift_archive::{Campaign, HaltReason, Part, Slot, TrialId};

use super::table::SummaryTable;
use crate::grade::Grader;

use crate::reason::{NotRunReason, StatusReason};

pub(crate) struct NotRunReasons<'a> {
    campaign: &'a Campaign,
    by_trial: HashMap<&'a TrialId, NotRunReason>,
}

impl<'a> NotRunReasons<'a> {
    pub(crate) fn new(table: &SummaryTable, grader: &'a Grader, slots: &'a [Slot]) -> Self {
        let (campaign, halts) = (grader.campaign(), grader.archive.halts());
        let mut settled = HashMap::new();
        let mut explain = |slot: &'a Slot| {
            let TrialId { scenario, tier, variant, .. } = &slot.id;
            if matches!(&campaign.part, Part::Merged { present, .. } if !present.contains(&slot.shard))
            {
                return NotRunReason::MissingShard(slot.shard);
            }
            let group = (scenario, tier, variant, slot.shard);
            if campaign.early_stop
                && *settled.entry(group).or_insert_with(|| table.is_settled(grader, slot))
            {
                return NotRunReason::StoppedEarly;
            }
            let reasons = || halts.iter().rev().map(|halt| &halt.reason);
            let own = reasons().find(|reason| match reason {
                HaltReason::Blind { tier: on, scenario: of } => {
                    (on, of) == (tier, scenario) && !table.blind_checks(grader, slot).is_empty()
                }
                _ => false,
            });
            let shared = reasons().find(|reason| match reason {
                HaltReason::Interrupted | HaltReason::Budget { .. } => true,
                HaltReason::Tier { tier: stopped, .. } => stopped == tier,
                HaltReason::Blind { .. } => false,
            });
            match own.or(shared) {
                Some(halt) => NotRunReason::Halted(halt.clone()),
                // Older versions stopped a control once a single trial had shown the call.
                None if campaign.early_stop
                    && campaign.format < 3
                    && table.has_its_verdicts(grader, slot) =>
                {
                    NotRunReason::StoppedEarly
                }
                None => NotRunReason::Unexplained,
            }
        };
        let absent = slots.iter().filter(|slot| table.summary(&slot.id).is_none());
        Self { campaign, by_trial: absent.map(|slot| (&slot.id, explain(slot))).collect() }
    }

    pub(super) fn reason(&self, slot: &Slot) -> StatusReason {
        StatusReason::NotRun(
            self.by_trial.get(&slot.id).cloned().unwrap_or(NotRunReason::Unexplained),
        )
    }

    pub(super) fn was_spared(&self, slot: &Slot) -> bool {
        matches!(self.by_trial.get(&slot.id), Some(NotRunReason::StoppedEarly))
    }

    /// Whether a budget or a stopped tier kept out a trial that the exit code depends on.
    pub(crate) fn hit_a_limit(&self) -> bool {
        self.by_trial.iter().any(|(id, reason)| {
            matches!(
                reason,
                NotRunReason::Halted(HaltReason::Budget { .. } | HaltReason::Tier { .. })
            ) && !is_advisory(self.campaign, &id.tier, id.variant.as_deref())
        })
    }
}

pub(super) fn is_advisory(campaign: &Campaign, tier: &str, variant: Option<&str>) -> bool {
    campaign.tier(tier).is_some_and(|tier| tier.advisory)
        || campaign.variants.iter().any(|it| it.advisory && Some(it.name.as_str()) == variant)
}
