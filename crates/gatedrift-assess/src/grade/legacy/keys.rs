//! The keys of judgements and of scripts' verdicts in formats 1 and 2.

use gatedrift_archive::{Digest, Identity};
use gatedrift_spec::{Rule, Scenario, Script};
use serde_json::Value;

use crate::evidence::{AttemptEvidence, StepKind};

pub(in crate::grade) fn of_judgement(
    criterion: &str,
    turns: &[u32],
    record: &[&Value],
    expected: &[Value],
    judge: &Identity,
) -> Digest {
    Digest::of(&("judge", criterion, turns, record, expected, judge.digests().last()))
}

/// `None` for an attempt of a later format, and where the key could be another scenario's.
pub(in crate::grade) fn of_script(attempt: &AttemptEvidence, script: &Script) -> Option<Digest> {
    let record = attempt.evidence.record.as_ref().filter(|it| it.format.is_none())?;
    if shares_key(attempt, script) {
        return None;
    }
    let evidence = (&record.seals, &record.turns, &record.changes);
    let given = (&attempt.planned.plan.fixture, &attempt.planned.scenario.expected);
    let key = Digest::of(&("script", script.identity.digests().last(), evidence, given));
    let observed = attempt.transcript.steps.iter().filter_map(|step| match &step.kind {
        StepKind::Program(program) => Some((program.line(), program.ending())),
        StepKind::Edit(edit) => Some((edit.path.clone(), edit.verb().into())),
        _ => None,
    });
    let (observed, folders) = (Vec::from_iter(observed), &record.folders);
    Some(match observed.is_empty() && folders.is_empty() {
        true => key,
        false => Digest::of(&(key, observed, &folders.made, &folders.removed)),
    })
}

/// The key left out `setup`. So two scenarios that differ only in that had one verdict, and it is
/// not known whose it is.
fn shares_key(attempt: &AttemptEvidence, script: &Script) -> bool {
    let (own, campaign) = (&attempt.planned.scenario, attempt.archive.campaign());
    let is_twin = |other: &Scenario| {
        let is_same =
            |rule: &Rule| matches!(rule, Rule::Script(it) if it.identity.matches(&script.identity));
        other.staging.setup != own.staging.setup
            && other.turns == own.turns
            && campaign
                .scenario(&other.id)
                .is_some_and(|it| it.fixture == attempt.planned.plan.fixture)
            && other.checks.iter().any(|check| is_same(&check.rule))
    };
    attempt.planned.suite.iter().any(is_twin)
}

/// These formats do not say whether a script read the events, so only its command line can. The
/// first had no programs or edits for a script to miss.
pub(in crate::grade) fn names_events(attempt: &AttemptEvidence, script: &Script) -> bool {
    attempt.observed_by.is_some()
        && script.command.argv.iter().any(|arg| arg.contains("events.jsonl"))
}
