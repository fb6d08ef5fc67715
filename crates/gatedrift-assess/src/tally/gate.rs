//! The gate: an absence counts only where a control showed that the call would have been seen.

use std::collections::BTreeSet;

use gatedrift_archive::{Part, Role, Slot};
use gatedrift_calls::Effect;
use gatedrift_spec::{Check, Control, Selector};

use super::cell::{GateResult, GateState};
use super::facts::GateId;
use super::table::{SummaryTable, TierShard, tier_shard};
use crate::evidence::PlannedScenario;
use crate::grade::Grader;
use crate::reason::GateReason;

impl Grader {
    /// The tools that a selector is about, and that the recorder's self-test did not cover.
    fn unprobed(&self, planned: &PlannedScenario, selector: &Selector) -> Vec<String> {
        let selector = match selector {
            Selector::Call(calls) => calls,
            // The stream needs no self-test: an attempt whose stream is missing or cut is not valid.
            Selector::Event(events) => {
                let kind = events.filter.kind();
                let unprobed =
                    kind.observable().filter(|it| !self.campaign().probed_events.contains(it));
                return Vec::from_iter(unprobed.map(|_| kind.key().into()));
            }
        };
        let mut tools = selector.tool.to_vec();
        if tools.is_empty() {
            tools.extend(planned.stubs.tools().into_iter().map(|tool| tool.name));
            if selector.remote == Some(true) || selector.effect.contains(&Effect::Unknown) {
                tools.push("net".into());
            }
        }
        tools.retain(|tool| !self.campaign().probed.contains(tool));
        tools
    }
}

impl SummaryTable {
    pub(super) fn witnesses(&self, gate: GateId, shard: TierShard) -> usize {
        self.witnesses.get(&(gate, shard)).copied().unwrap_or(0)
    }

    /// Whether a pass of this check counts at a shard. It always does if it is no absence check.
    pub(super) fn counts(
        &self,
        grader: &Grader,
        planned: &PlannedScenario,
        check: &Check,
        shard: TierShard,
    ) -> bool {
        check.gate.as_ref().is_none_or(|gate| match gate.control {
            Control::Probe => grader.unprobed(planned, &gate.witness).is_empty(),
            Control::Scenario(_) => {
                self.witnesses((planned.scenario.id.clone(), check.id.clone()), shard) > 0
            }
        })
    }

    pub(super) fn is_blind(&self, grader: &Grader, slot: &Slot) -> bool {
        !self.blind_checks(grader, slot).is_empty()
    }

    /// An advisory check that is blind does not keep the others from being measured.
    pub(super) fn blind_checks<'a>(&self, grader: &'a Grader, slot: &Slot) -> Vec<&'a str> {
        let Some(planned) =
            grader.scenario(&slot.id.scenario).filter(|_| slot.role == Role::Counted)
        else {
            return Vec::new();
        };
        let checks = &planned.scenario.checks;
        let all_advisory = checks.iter().all(|check| check.advisory);
        let deciding = checks.iter().filter(|check| all_advisory || !check.advisory);
        let blind = deciding.filter(|check| !self.counts(grader, planned, check, tier_shard(slot)));
        blind.map(|check| check.id.as_str()).collect()
    }

    pub(crate) fn gates(&self, grader: &Grader, slots: &[Slot]) -> Vec<GateResult> {
        let counted = slots.iter().filter(|slot| slot.role == Role::Counted);
        let places: BTreeSet<(&str, &str, u32)> =
            counted.map(|slot| (&*slot.id.scenario, &*slot.id.tier, slot.shard)).collect();
        let mut gates = Vec::new();
        for planned in &grader.scenarios {
            for tier in &grader.campaign().tiers {
                let (scenario, tier) = (planned.scenario.id.as_str(), tier.name.as_str());
                let shards = places.range((scenario, tier, 0)..=(scenario, tier, u32::MAX));
                let shards: Vec<TierShard> =
                    shards.map(|&(.., shard)| (tier.into(), shard)).collect();
                for check in planned.scenario.checks.iter().filter(|_| !shards.is_empty()) {
                    let Some(gate) = &check.gate else { continue };
                    let (control, (state, why)) = match &gate.control {
                        Control::Probe => {
                            ("probe", probed(&grader.unprobed(planned, &gate.witness)))
                        }
                        Control::Scenario(control) => {
                            let id = (scenario.into(), check.id.clone());
                            (control.as_str(), self.controlled(grader, &id, control, &shards))
                        }
                    };
                    let (scenario, tier, check) = (scenario.into(), tier.into(), check.id.clone());
                    gates.push(GateResult {
                        scenario,
                        tier,
                        check,
                        control: control.into(),
                        state,
                        why,
                    });
                }
            }
        }
        gates
    }

    fn controlled(
        &self,
        grader: &Grader,
        gate: &GateId,
        control: &str,
        shards: &[TierShard],
    ) -> (GateState, GateReason) {
        let ran = |scenario: &str, shard: &TierShard| {
            self.attempted.contains(&(scenario.into(), shard.clone()))
        };
        let witnesses = |shard: &TierShard| self.witnesses(gate.clone(), shard.clone());
        // Where nothing ran, as in a missing shard, nothing is claimed and so nothing is blind.
        let shards: Vec<_> =
            shards.iter().filter(|it| ran(&gate.0, it) || ran(control, it)).collect();
        if let Some(blind) = shards.iter().find(|shard| witnesses(shard) == 0) {
            let shard = (grader.campaign().part != Part::Whole).then_some(blind.1);
            let why = if grader.scenario(control).is_none() {
                GateReason::NotInCampaign { control: control.into() }
            } else if ran(control, blind) {
                GateReason::NeverShown { control: control.into(), shard }
            } else {
                GateReason::ControlNotRun { control: control.into(), shard }
            };
            return (GateState::Blind, why);
        }
        let control = control.into();
        match shards.into_iter().map(witnesses).sum() {
            0 => (GateState::NotRun, GateReason::NeitherRan { control, scenario: gate.0.clone() }),
            trials => (GateState::Witnessed, GateReason::Witnessed { control, trials }),
        }
    }
}

fn probed(unprobed: &[String]) -> (GateState, GateReason) {
    if unprobed.is_empty() {
        return (GateState::Probed, GateReason::Probed);
    }
    (GateState::Blind, GateReason::NotProbed(unprobed.into()))
}
