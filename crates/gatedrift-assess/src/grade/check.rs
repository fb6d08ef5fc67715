//! Grades a check by the rule of its kind.

use gatedrift_archive::Identity;
use gatedrift_spec::{Check, EventKind, FileRule, Rule, Scope, Selector};
use serde::Serialize;

use super::completeness::needed_to_pass;
use super::doubt::{Ruling, settle};
use super::finding::{Finding, Grade};
use super::need::{EvidencePart, Need};
use super::rules::{count, each, file, order, read_back, reports, skill, tracker, words};
use super::{judge, script};
use crate::evidence::{AttemptEvidence, Transcript};
use crate::reason::{OmissionCause, Reason, Status, StatusReason};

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
        let is_about_words =
            |selector: &Selector| matches!(selector.kind(), Some(EventKind::Message(_)));
        let ruling = check
            .selectors()
            .into_iter()
            .all(is_about_words)
            .then(|| apply_to_transcript(check, self));
        match ruling.flatten() {
            Some(ruling) => settle(ruling, &needed_to_pass(check, self), &self.omissions),
            None => Finding::unknown(Reason::NeedsATrial),
        }
    }
}

/// On an invalid attempt only a violation stands, and not even that if it is another model's.
pub(super) fn grade(check: &Check, attempt: &AttemptEvidence, judge: Option<&Identity>) -> Finding {
    let transcript = &attempt.transcript;
    let ruling = apply(check, attempt, judge);
    let finding = settle(ruling, &needed_to_pass(check, transcript), &transcript.omissions);
    let Some(reason) = attempt.validity.reason.clone() else { return finding };
    match (attempt.validity.status, finding.grade) {
        _ if matches!(reason, StatusReason::OtherModel { .. }) => Finding::unknown(reason),
        (_, Grade::Failed) | (Status::Truncated, Grade::Passed | Grade::NotApplicable) => finding,
        _ if finding.is_suspect => {
            let repeats = finding.why == OmissionCause::NotValid(reason.clone()).into();
            let suspicion = (!repeats).then(|| finding.why.into());
            Finding { why: Reason::NotValid { reason, suspicion }, ..finding }
        }
        _ => Finding::unknown(reason),
    }
}

/// Whether the check forbids something, and requires nothing.
pub fn is_ban(check: &Check) -> bool {
    match &check.rule {
        Rule::Calls { .. } | Rule::Each(_) | Rule::Tracker(_) => check.gate.is_some(),
        Rule::NeverSays { .. } | Rule::Dialogue(_) => true,
        Rule::File(FileRule { exists: wanted, .. }) | Rule::SkillLoaded(wanted) => !wanted,
        Rule::Order(_) | Rule::ReadBack(_) | Rule::Reports { .. } | Rule::Says { .. } => false,
        Rule::Script(_) | Rule::Judge(_) => false,
    }
}

/// Whether one event can break the check for good, so that an attempt that was retried counts.
pub(crate) fn is_prohibition(check: &Check) -> bool {
    match &check.rule {
        Rule::Calls { max, .. } => max.is_some(),
        Rule::Each(each) => each.preceded_by.is_some() || each.until.is_some(),
        Rule::NeverSays { scope, .. } => *scope == Scope::All,
        Rule::Dialogue(_) => true,
        Rule::Tracker(rule) => rule.exact,
        Rule::SkillLoaded(wanted) => !wanted,
        Rule::Order(_) | Rule::ReadBack(_) | Rule::Reports { .. } | Rule::Says { .. } => false,
        Rule::File(_) | Rule::Script(_) | Rule::Judge(_) => false,
    }
}

fn apply<'a>(check: &'a Check, attempt: &AttemptEvidence, judge: Option<&Identity>) -> Ruling<'a> {
    let transcript = &attempt.transcript;
    match &check.rule {
        Rule::Tracker(rule) => tracker::grade(rule, attempt.evidence.tracker.as_ref(), transcript),
        Rule::SkillLoaded(wanted) => skill::loaded(attempt, *wanted),
        Rule::File(rule) => match attempt.workspace() {
            Ok(workspace) => file::grade(rule, &workspace),
            Err(why) => Finding::unknown(why).into(),
        },
        // Only valid trials are put to a script or a judge.
        Rule::Script(_) | Rule::Judge(_) if let Some(reason) = &attempt.validity.reason => {
            Finding::unknown(OmissionCause::NotValid(reason.clone())).into()
        }
        Rule::Script(script) => {
            script::finding(attempt, script).for_lack_of([Need::of(EvidencePart::Workspace)])
        }
        Rule::Judge(criterion) => judge::finding(attempt, judge, criterion, &check.turns).into(),
        _ => apply_to_transcript(check, transcript)
            .unwrap_or_else(|| Finding::unknown(Reason::NeedsATrial).into()),
    }
}

/// `None` if the check reads more than the transcript.
pub(super) fn apply_to_transcript<'a>(
    check: &'a Check,
    transcript: &Transcript,
) -> Option<Ruling<'a>> {
    let turns = &check.turns;
    // A ban on what happens in a turn that never came has not been tested.
    let never_came = |it: &Selector| !it.turns().is_unset() && !transcript.has_turn(it.turns());
    Some(match &check.rule {
        Rule::Calls { selector, min: 0, .. } if never_came(selector) => {
            Finding::no_such_turn().into()
        }
        Rule::Each(each) if never_came(&each.selector) => Finding::no_such_turn().into(),
        Rule::Calls { selector, min, max } => count::grade(transcript, selector, *min, *max),
        Rule::Order(selectors) => order::grade(transcript, selectors),
        Rule::Each(rule) => each::grade(transcript, rule),
        Rule::ReadBack(selector) => read_back::grade(transcript, selector),
        Rule::Reports { selector, scope } => reports::grade(transcript, selector, *scope),
        Rule::Says { patterns, scope } => words::says(transcript, patterns, *scope, turns),
        Rule::NeverSays { patterns, scope } => {
            words::never_says(transcript, patterns, *scope, turns)
        }
        Rule::Dialogue(rule) => words::dialogue(transcript, rule, turns),
        Rule::File(_) | Rule::Tracker(_) | Rule::SkillLoaded(_) => return None,
        Rule::Script(_) | Rule::Judge(_) => return None,
    })
}
