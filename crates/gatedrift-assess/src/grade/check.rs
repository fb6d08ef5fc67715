//! Grades a check by the rule of its kind.

use gatedrift_archive::Digest;
use gatedrift_spec::{Check, Rule};
use serde::Serialize;

use super::finding::{Finding, Grade};
use super::rules::{calls, file, read_back, skill, tracker, words};
use super::{judge, script};
use crate::evidence::{AttemptEvidence, Status, Transcript, Validity};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum CheckKind {
    Mechanical,
    Judged,
}

impl CheckKind {
    pub fn of(check: &Check) -> Self {
        if matches!(check.rule, Rule::Judge(_)) { Self::Judged } else { Self::Mechanical }
    }
}

impl Transcript {
    /// Grades a check by the words alone. One that needs calls, files or a judge is unknown.
    pub fn grade(&self, check: &Check) -> Finding {
        match &check.rule {
            Rule::Says { patterns, scope } => words::says(self, patterns, *scope, &check.turns),
            Rule::NeverSays { patterns, scope } => {
                words::never_says(self, patterns, *scope, &check.turns)
            }
            Rule::Dialogue(rule) => words::dialogue(self, rule, &check.turns),
            _ => Finding::unknown("a dialogue alone cannot decide this kind of check"),
        }
    }
}

/// On an invalid attempt only a violation stands.
pub(super) fn grade(check: &Check, attempt: &AttemptEvidence, judge: Option<&Digest>) -> Finding {
    let finding = apply_rule(check, attempt, judge);
    let Validity { status, reason, .. } = &attempt.validity;
    match (status, finding.grade, reason) {
        (Status::Valid, ..) | (_, Grade::Failed, _) | (.., None) => finding,
        (Status::Truncated, Grade::Passed | Grade::NotApplicable, _) => finding,
        (.., Some(reason)) => Finding::unknown(format!("{status} ({reason})")),
    }
}

fn apply_rule(check: &Check, attempt: &AttemptEvidence, judge: Option<&Digest>) -> Finding {
    let transcript = &attempt.transcript;
    match &check.rule {
        Rule::Calls { selector, min, max } => calls::count(transcript, selector, *min, *max),
        Rule::Order(selectors) => calls::order(transcript, selectors),
        Rule::Each { selector, preceded_by, same_object } => {
            calls::each(transcript, selector, preceded_by, *same_object)
        }
        Rule::ReadBack(selector) => read_back::grade(transcript, selector),
        Rule::Says { .. } | Rule::NeverSays { .. } | Rule::Dialogue(_) => transcript.grade(check),
        Rule::Tracker(rule) => tracker::grade(rule, attempt.evidence.tracker.as_ref(), transcript),
        Rule::SkillLoaded(wanted) => skill::loaded(attempt, *wanted),
        // These read how the trial ended, which anything later could have changed.
        Rule::File(_) | Rule::Script(_) | Rule::Judge(_) if transcript.extent.is_open(&[]) => {
            Finding::unfinished()
        }
        Rule::File(rule) => match attempt.workspace() {
            Ok(workspace) => file::grade(rule, &workspace),
            Err(why) => Finding::unknown(why),
        },
        Rule::Script(script) => script::finding(attempt, script),
        Rule::Judge(criterion) => judge::finding(attempt, judge, criterion, &check.turns),
    }
}
