//! The `skill_loaded` rule.

use crate::evidence::{AttemptEvidence, has_run};
use crate::grade::doubt::Ruling;
use crate::grade::finding::{Finding, Grade};
use crate::grade::need::{EvidencePart, Need};
use crate::reason::Reason;

pub(in crate::grade) fn loaded(attempt: &AttemptEvidence, wanted: bool) -> Ruling<'static> {
    let Some(skill) = &attempt.planned.scenario.skill else {
        return Finding::unknown(Reason::NoSkill).into();
    };
    if attempt.skill.is_some()
        && attempt.evidence.record.as_ref().is_some_and(|it| it.prelude.is_some())
    {
        return Finding::new(Grade::NotApplicable, Reason::SkillInPrelude).into();
    }
    let finding = |loaded| {
        let grade = if loaded == wanted { Grade::Passed } else { Grade::Failed };
        Finding::new(grade, Reason::SkillActivated(loaded))
    };
    let activations = attempt.transcript.activations(&skill.name);
    match activations.iter().find(|(_, tool)| has_run(tool)) {
        Some((step, _)) => finding(true).citing([*step]).into(),
        None => finding(false).for_lack_of([Need::of(EvidencePart::Activations)]),
    }
}
