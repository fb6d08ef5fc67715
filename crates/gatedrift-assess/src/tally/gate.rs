//! The gate: an absence counts only where a control showed that the agent can do the thing, and that
//! it would have been seen.

use gatedrift_archive::{Part, Role, Slot, TrialId};
use gatedrift_calls::Effect;
use gatedrift_spec::{Check, Control, Selector};
use itertools::Itertools;

use super::cell::{GateResult, GateState};
use super::facts::GateId;
use super::table::{Group, SummaryTable};
use crate::evidence::PlannedScenario;
use crate::grade::Grader;
use crate::reason::{ControlCount, GateReason};

impl Grader {
    /// The checks for which a slot is worth running. An advisory check that is blind does not keep
    /// the others from being measured.
    fn deciding_checks(&self, slot: &Slot) -> impl Iterator<Item = &Check> + use<'_> {
        let planned = self.scenario(&slot.id.scenario).filter(|_| slot.role == Role::Counted);
        let checks = planned.map_or(&[][..], |planned| &planned.scenario.checks);
        let all_advisory = checks.iter().all(|check| check.advisory);
        checks.iter().filter(move |check| all_advisory || !check.advisory)
    }

    /// `is_open` decides for a check whose control is a scenario.
    fn gate_holds(&self, check: &Check, slot: &Slot, is_open: impl Fn(&GateId) -> bool) -> bool {
        let scenario = &slot.id.scenario;
        check.gate.as_ref().is_none_or(|gate| match gate.control {
            Control::Probe => self
                .scenario(scenario)
                .is_some_and(|it| self.unprobed(it, &gate.witness).is_empty()),
            Control::Scenario(_) => is_open(&(scenario.clone(), check.id.clone())),
        })
    }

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
    /// Whether the control's trials so far vouch for a ban in a slot.
    fn is_open(&self, grader: &Grader, gate: &GateId, slot: &Slot) -> bool {
        self.is_shown_in_shard(gate, slot)
            && is_enough(grader, self.control_count(grader, gate, &slot.id))
    }

    /// Whether they do so whatever the control's other trials do.
    pub(super) fn stays_open(&self, grader: &Grader, gate: &GateId, slot: &Slot) -> bool {
        self.is_open(grader, gate, slot)
            && self.control_count(grader, gate, &slot.id).shown * 2 >= grader.campaign().trials
    }

    /// Whether a pass of this check counts in a slot. It always does if it is no absence check.
    pub(super) fn counts(&self, grader: &Grader, check: &Check, slot: &Slot) -> bool {
        grader.gate_holds(check, slot, |gate| self.is_open(grader, gate, slot))
    }

    /// Whether no further trial of a control can leave the slot blind.
    pub(super) fn is_vouched_for(&self, grader: &Grader, slot: &Slot) -> bool {
        let stays_open = |gate: &GateId| self.stays_open(grader, gate, slot);
        grader.deciding_checks(slot).all(|check| grader.gate_holds(check, slot, stays_open))
    }

    pub(super) fn blind_checks<'a>(&self, grader: &'a Grader, slot: &Slot) -> Vec<&'a str> {
        let blind = grader.deciding_checks(slot).filter(|check| !self.counts(grader, check, slot));
        blind.map(|check| check.id.as_str()).collect()
    }

    pub(crate) fn gates(&self, grader: &Grader, slots: &[Slot]) -> Vec<GateResult> {
        let mut gates = Vec::new();
        for Group { planned, id, trials } in self.groups(grader, slots) {
            let shards = trials.iter().map(|(slot, _)| *slot).unique_by(|slot| slot.shard);
            let shards = shards.sorted_by_key(|slot| slot.shard).collect_vec();
            for check in &planned.scenario.checks {
                let Some(gate) = &check.gate else { continue };
                let ban = (id.scenario.clone(), check.id.clone());
                let (control, count, (state, why)) = match &gate.control {
                    Control::Probe => {
                        ("probe", None, probed(&grader.unprobed(planned, &gate.witness)))
                    }
                    Control::Scenario(control) => {
                        let found = self.controlled(grader, &ban, control, id, &shards);
                        (control.as_str(), Some(self.control_count(grader, &ban, id)), found)
                    }
                };
                gates.push(GateResult {
                    scenario: id.scenario.clone(),
                    tier: id.tier.clone(),
                    variant: id.variant.clone(),
                    check: check.id.clone(),
                    control: control.into(),
                    state,
                    count,
                    why,
                });
            }
        }
        gates
    }

    /// `shards` has one of the ban's slots for each shard.
    fn controlled(
        &self,
        grader: &Grader,
        ban: &GateId,
        control: &str,
        trial: &TrialId,
        shards: &[&Slot],
    ) -> (GateState, GateReason) {
        let (control, count) = (control.to_owned(), self.control_count(grader, ban, trial));
        let variant = grader.campaign().vouching_variant(trial.variant.as_deref()).map(Into::into);
        let control_ran = self.ran_in_variant(&control, &TrialId { variant, ..trial.clone() });
        if !control_ran && !self.ran_in_variant(&ban.0, trial) {
            return (
                GateState::NotRun,
                GateReason::NeitherRan { control, scenario: ban.0.clone() },
            );
        }
        // Where nothing ran, as in a missing shard, nothing is claimed and so nothing is blind.
        let unproved = shards.iter().find(|slot| {
            (self.ran_in_shard(&ban.0, slot) || self.ran_in_shard(&control, slot))
                && !self.is_shown_in_shard(ban, slot)
        });
        let is_sharded = grader.campaign().part != Part::Whole;
        let why = match (unproved.filter(|_| is_sharded), is_enough(grader, count)) {
            _ if grader.scenario(&control).is_none() => GateReason::NotInCampaign { control },
            (None, true) => {
                return (GateState::Witnessed, GateReason::Witnessed { control, count });
            }
            (_, false) if control_ran => GateReason::TooRare { control, count },
            (Some(slot), _) if self.ran_in_shard(&control, slot) => {
                GateReason::NotShownInShard { control, shard: slot.shard }
            }
            (slot, _) => GateReason::ControlNotRun { control, shard: slot.map(|slot| slot.shard) },
        };
        (GateState::Blind, why)
    }
}

/// Whether half of a control's decided trials showed it. One shard has only some of them, so there
/// it is enough that the other shards could make it half.
fn is_enough(grader: &Grader, ControlCount { shown, decided }: ControlCount) -> bool {
    match grader.campaign().part {
        Part::Shard(_) => (decided - shown) * 2 <= grader.campaign().trials,
        Part::Whole | Part::Merged { .. } => shown > 0 && shown * 2 >= decided,
    }
}

fn probed(unprobed: &[String]) -> (GateState, GateReason) {
    if unprobed.is_empty() {
        return (GateState::Probed, GateReason::Probed);
    }
    (GateState::Blind, GateReason::NotProbed(unprobed.into()))
}
