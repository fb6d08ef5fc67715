//! The rule that a skill's front matter must be readable by every host.

use super::{Finding, Subject};

pub(super) fn flaws(subject: &Subject) -> Vec<Finding> {
    let skill = subject.draft.scenario.skill.as_ref();
    let finding =
        skill.and_then(|it| Some(Finding { subject: it.name.clone(), diagnostic: it.flaw()? }));
    Vec::from_iter(finding)
}
