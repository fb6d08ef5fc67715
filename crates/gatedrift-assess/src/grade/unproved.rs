//! A ban that names what its scenario lacks cannot pass, unless its control matched it.

use std::collections::HashMap;

use gatedrift_archive::Archive;
use gatedrift_calls::Match;
use gatedrift_spec::{Check, Control, MissingName, Selector, World};
use parking_lot::Mutex;

use super::matching::Matcher;
use crate::evidence::{AttemptEvidence, PlannedScenario, StepKind, attempts_of, slots_of};

/// Whether a control matched a ban, by the ban's scenario, its check and the tier.
#[derive(Default)]
pub(super) struct ControlMatches(Mutex<HashMap<[String; 3], bool>>);

impl ControlMatches {
    /// The name that keeps a pass of this check from meaning anything.
    pub(super) fn missing_name(
        &self,
        check: &Check,
        attempt: &AttemptEvidence,
        scenarios: &[PlannedScenario],
    ) -> Option<MissingName> {
        let (gate, ban) = (check.gate.as_ref()?, check.unproved_ban()?);
        let control = match &gate.control {
            // The gate asks that already.
            Control::Scenario(_) if gate.witness == ban => return None,
            Control::Scenario(id) => scenarios.iter().find(|it| it.scenario.id == *id),
            Control::Probe => None,
        };
        let name = world(attempt, &ban).lacks(check)?;
        let Some(control) = control else { return Some(name) };
        let tier = &attempt.tier.name;
        let key = [&attempt.planned.scenario.id, &check.id, tier].map(String::clone);
        let mut known = self.0.lock();
        let is_proved =
            known.entry(key).or_insert_with(|| matches(attempt.archive, control, tier, &ban));
        (!*is_proved).then_some(name)
    }
}

/// Whether a trial of the control did what the ban forbids.
fn matches(archive: &Archive, control: &PlannedScenario, tier: &str, ban: &Selector) -> bool {
    let matcher = Matcher::new(ban);
    let last = slots_of(archive.campaign(), &control.scenario.id, tier).filter_map(|slot| {
        AttemptEvidence::read(archive, control, &slot.id, attempts_of(archive, &slot.id).last()?)
    });
    let mut steps = last.flat_map(|attempt| attempt.transcript.steps);
    steps.any(|step| step.is_observed() && matcher.matches(&step) == Match::Yes)
}

/// The scenario's world, with what only the attempt shows of it.
fn world(attempt: &AttemptEvidence, ban: &Selector) -> World {
    let mut world = World::of(&attempt.planned.scenario, attempt.tier.format);
    if World::needs_files(ban)
        && let Ok(workspace) = attempt.workspace()
    {
        world.add_files(&workspace.fixture);
        workspace.changes.keys().for_each(|path| world.add_path(path));
    }
    for turn in &attempt.turns {
        world.skills.extend(turn.skills_offered.iter().flatten().cloned());
    }
    if let Some(offered) = attempt.turns.iter().find_map(|turn| turn.tools_offered.as_ref()) {
        world.host_tools = offered.iter().cloned().collect();
    }
    for step in &attempt.transcript.steps {
        match &step.kind {
            StepKind::Tool(tool) => _ = world.host_tools.insert(tool.name.clone()),
            StepKind::Edit(edit) => world.add_path(&edit.path),
            StepKind::Call(call) => {
                let facts = &call.record.request.facts;
                let branches = facts.branches.iter().flat_map(|branches| branches.keys());
                world.branches.extend(branches.chain(&facts.branch).cloned());
            }
            _ => {}
        }
    }
    world
}
