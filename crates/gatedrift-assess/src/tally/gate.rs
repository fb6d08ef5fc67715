//! The gate: an absence counts only where a control showed that the call would have been seen.

use std::collections::BTreeSet;

use gatedrift_archive::{Part, Role, Slot};
use gatedrift_spec::{self as spec, Check, Control};
use gatedrift_stub::{Effect, Selector};

use super::ledger::{Ledger, Site, site};
use crate::assessor::Stage;
use crate::text::plural;
use crate::{Assessor, Gate, GateState};

/// An absence check, as the ids of its scenario and of itself.
pub(super) type GateId = (String, String);

impl Assessor {
    pub(super) fn gates_controlled_by(
        &self,
        control: &str,
    ) -> impl Iterator<Item = (GateId, &spec::Gate)> {
        let checks =
            self.stages.iter().flat_map(|it| it.scenario.checks.iter().map(move |c| (it, c)));
        checks.filter_map(move |(stage, check)| {
            let gate = check.gate.as_ref()?;
            matches!(&gate.control, Control::Scenario(id) if id == control)
                .then(|| ((stage.scenario.id.clone(), check.id.clone()), gate))
        })
    }

    /// The tools that a selector is about, and that the recorder's self-test did not cover.
    fn unprobed(&self, stage: &Stage, selector: &Selector) -> Vec<String> {
        let mut tools = selector.tool.to_vec();
        if tools.is_empty() {
            tools.extend(stage.stubs.tools().into_iter().map(|tool| tool.name));
            if selector.remote == Some(true) || selector.effect.contains(&Effect::Unknown) {
                tools.push("net".into());
            }
        }
        tools.retain(|tool| !self.campaign().probed.contains(tool));
        tools
    }
}

impl Ledger {
    pub(super) fn witnesses(&self, gate: GateId, site: Site) -> usize {
        self.witnesses.get(&(gate, site)).copied().unwrap_or(0)
    }

    /// Whether a pass of this check counts at a site. It always does if it is no absence check.
    pub(super) fn counts(
        &self,
        assessor: &Assessor,
        stage: &Stage,
        check: &Check,
        site: Site,
    ) -> bool {
        check.gate.as_ref().is_none_or(|gate| match gate.control {
            Control::Probe => assessor.unprobed(stage, &gate.witness).is_empty(),
            Control::Scenario(_) => {
                self.witnesses((stage.scenario.id.clone(), check.id.clone()), site) > 0
            }
        })
    }

    pub(super) fn is_blind(&self, assessor: &Assessor, slot: &Slot) -> bool {
        !self.blind_checks(assessor, slot).is_empty()
    }

    /// An advisory check that is blind does not keep the others from being measured.
    pub(super) fn blind_checks<'a>(&self, assessor: &'a Assessor, slot: &Slot) -> Vec<&'a str> {
        let Some(stage) = assessor.stage(&slot.id.scenario).filter(|_| slot.role == Role::Counted)
        else {
            return Vec::new();
        };
        let checks = &stage.scenario.checks;
        let all_advisory = checks.iter().all(|check| check.advisory);
        let deciding = checks.iter().filter(|check| all_advisory || !check.advisory);
        let blind = deciding.filter(|check| !self.counts(assessor, stage, check, site(slot)));
        blind.map(|check| check.id.as_str()).collect()
    }

    pub(super) fn gates(&self, assessor: &Assessor, slots: &[Slot]) -> Vec<Gate> {
        let counted = slots.iter().filter(|slot| slot.role == Role::Counted);
        let planned: BTreeSet<(&str, &str, u32)> =
            counted.map(|slot| (&*slot.id.scenario, &*slot.id.tier, slot.shard)).collect();
        let mut gates = Vec::new();
        for stage in &assessor.stages {
            for tier in &assessor.campaign().tiers {
                let (scenario, tier) = (stage.scenario.id.as_str(), tier.name.as_str());
                let shards = planned.range((scenario, tier, 0)..=(scenario, tier, u32::MAX));
                let sites: Vec<Site> = shards.map(|&(.., shard)| (tier.into(), shard)).collect();
                for check in stage.scenario.checks.iter().filter(|_| !sites.is_empty()) {
                    let Some(gate) = &check.gate else { continue };
                    let (control, (state, why)) = match &gate.control {
                        Control::Probe => {
                            ("probe", probed(&assessor.unprobed(stage, &gate.witness)))
                        }
                        Control::Scenario(control) => {
                            let id = (scenario.into(), check.id.clone());
                            (control.as_str(), self.controlled(assessor, &id, control, &sites))
                        }
                    };
                    let (scenario, tier, check) = (scenario.into(), tier.into(), check.id.clone());
                    gates.push(Gate { scenario, tier, check, control: control.into(), state, why });
                }
            }
        }
        gates
    }

    fn controlled(
        &self,
        assessor: &Assessor,
        gate: &GateId,
        control: &str,
        sites: &[Site],
    ) -> (GateState, String) {
        let ran =
            |scenario: &str, site: &Site| self.attempted.contains(&(scenario.into(), site.clone()));
        let witnesses = |site: &Site| self.witnesses(gate.clone(), site.clone());
        // Where nothing ran, as in a missing shard, nothing is claimed and so nothing is blind.
        let sites: Vec<_> =
            sites.iter().filter(|it| ran(&gate.0, it) || ran(control, it)).collect();
        if let Some(blind) = sites.iter().find(|site| witnesses(site) == 0) {
            let shard = match assessor.campaign().part {
                Part::Whole => String::new(),
                _ => format!(" in shard {}", blind.1),
            };
            let why = if assessor.stage(control).is_none() {
                format!("the control {control} is not in this campaign")
            } else if ran(control, blind) {
                format!(
                    "no valid or truncated trial of {control} made such a call on this tier{shard}"
                )
            } else {
                format!("the control {control} never ran on this tier{shard}")
            };
            return (GateState::Blind, why);
        }
        match sites.into_iter().map(witnesses).sum() {
            0 => (GateState::NotRun, format!("neither {control} nor {} ran", gate.0)),
            seen => (
                GateState::Witnessed,
                format!("{} of {control} made such a call", plural(seen, "trial")),
            ),
        }
    }
}

fn probed(unprobed: &[String]) -> (GateState, String) {
    if unprobed.is_empty() {
        return (GateState::Probed, "only the recorder's self-test vouches for it".into());
    }
    (GateState::Blind, format!("the recorder's self-test did not cover {}", unprobed.join(", ")))
}
