//! The `skill_loaded` rule.

use crate::evidence::{AttemptEvidence, has_run};
use crate::grade::finding::{Finding, Grade};

pub(crate) fn loaded(attempt: &AttemptEvidence, wanted: bool) -> Finding {
    let Some(skill) = &attempt.planned.scenario.skill else {
        return Finding::unknown("the scenario names no skill");
    };
    let grade = |loaded| if loaded == wanted { Grade::Passed } else { Grade::Failed };
    let activations = attempt.transcript.activations(&skill.name);
    match activations.iter().find(|(_, tool)| has_run(tool)) {
        Some((step, _)) => Finding::new(grade(true), "the skill was activated").citing([*step]),
        None if attempt.transcript.extent.is_open(&[]) => Finding::unfinished(),
        None if attempt.shows_activation() => {
            Finding::new(grade(false), "the skill was never activated")
        }
        None => Finding::unknown("the host does not show whether the skill was activated"),
    }
}
