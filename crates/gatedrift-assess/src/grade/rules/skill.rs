//! The `skill_loaded` rule.

use crate::evidence::{AttemptEvidence, has_run};
use crate::grade::doubt::Ruling;
use crate::grade::finding::{Finding, Grade};
use crate::grade::need::{Need, Subject};

pub(in crate::grade) fn loaded(attempt: &AttemptEvidence, wanted: bool) -> Ruling<'static> {
    let Some(skill) = &attempt.planned.scenario.skill else {
        return Finding::unknown("the scenario names no skill").into();
    };
    let grade = |loaded| if loaded == wanted { Grade::Passed } else { Grade::Failed };
    let activations = attempt.transcript.activations(&skill.name);
    match activations.iter().find(|(_, tool)| has_run(tool)) {
        Some((step, _)) => {
            Finding::new(grade(true), "the skill was activated").citing([*step]).into()
        }
        None => Finding::new(grade(false), "the skill was never activated")
            .for_lack_of([Need::of(Subject::Activations)]),
    }
}
