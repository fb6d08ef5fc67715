//! Why planned trials never ran.

use std::collections::HashMap;

use gatedrift_archive::{Campaign, HaltReason, Part, Slot, TrialId};

use super::Ledger;
use super::cells::is_advisory;
use crate::Assessor;

#[derive(Clone)]
enum Absence {
    MissingShard(u32),
    /// Early stopping left it out.
    Spared,
    Halted(HaltReason),
    Unexplained,
}

pub(super) struct Absences<'a> {
    campaign: &'a Campaign,
    by_trial: HashMap<&'a TrialId, Absence>,
}

impl<'a> Absences<'a> {
    pub(super) fn new(ledger: &Ledger, assessor: &'a Assessor, slots: &'a [Slot]) -> Self {
        let (campaign, halts) = (assessor.campaign(), assessor.archive.halts());
        let mut settled = HashMap::new();
        let mut explain = |slot: &'a Slot| {
            let TrialId { scenario, tier, variant, .. } = &slot.id;
            if matches!(&campaign.part, Part::Merged { present, .. } if !present.contains(&slot.shard))
            {
                return Absence::MissingShard(slot.shard);
            }
            let group = (scenario, tier, variant, slot.shard);
            if campaign.early_stop
                && *settled.entry(group).or_insert_with(|| ledger.is_settled(assessor, slot))
            {
                return Absence::Spared;
            }
            let reasons = || halts.iter().rev().map(|halt| &halt.reason);
            let own = reasons().find(|reason| match reason {
                HaltReason::Blind { tier: on, scenario: of } => {
                    (on, of) == (tier, scenario) && ledger.is_blind(assessor, slot)
                }
                _ => false,
            });
            let shared = reasons().find(|reason| match reason {
                HaltReason::Interrupted | HaltReason::Budget { .. } => true,
                HaltReason::Tier { tier: stopped, .. } => stopped == tier,
                HaltReason::Blind { .. } => false,
            });
            own.or(shared).cloned().map_or(Absence::Unexplained, Absence::Halted)
        };
        let absent = slots.iter().filter(|slot| ledger.summary(&slot.id).is_none());
        Self { campaign, by_trial: absent.map(|slot| (&slot.id, explain(slot))).collect() }
    }

    pub(super) fn reason(&self, slot: &Slot) -> String {
        match self.by_trial.get(&slot.id).unwrap_or(&Absence::Unexplained) {
            Absence::MissingShard(shard) => format!("shard {shard} is missing"),
            Absence::Spared => "stopped early, once no verdict could change".into(),
            Absence::Halted(HaltReason::Interrupted) => "the campaign was interrupted".into(),
            Absence::Halted(HaltReason::Budget { max_usd }) => {
                format!("the budget of ${max_usd} was reached")
            }
            Absence::Halted(HaltReason::Tier { tier, why }) => {
                format!("tier {tier} stopped: {why}")
            }
            Absence::Halted(HaltReason::Blind { tier, .. }) => {
                format!("the control did not show a forbidden call on tier {tier}")
            }
            Absence::Unexplained => "the archive has no attempt".into(),
        }
    }

    pub(super) fn was_spared(&self, slot: &Slot) -> bool {
        matches!(self.by_trial.get(&slot.id), Some(Absence::Spared))
    }

    /// Whether a budget or a stopped tier kept out a trial that the exit code depends on.
    pub(super) fn hit_a_limit(&self) -> bool {
        self.by_trial.iter().any(|(id, absence)| {
            matches!(absence, Absence::Halted(HaltReason::Budget { .. } | HaltReason::Tier { .. }))
                && !is_advisory(self.campaign, &id.tier, id.variant.as_deref())
        })
    }
}
