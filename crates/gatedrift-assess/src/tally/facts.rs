//! What a summary notes about an attempt, besides its grades.

use std::collections::BTreeSet;
use std::sync::Arc;

use gatedrift_archive::Digest;
use gatedrift_calls::{CallSelector as Selector, Effect, FaultKind, Match};
use gatedrift_spec::{self as spec, Control, Speaker};

use super::trial::Gap;
use crate::evidence::{AttemptEvidence, Cost, Status};
use crate::grade::{Grader, Matcher};
use crate::text::excerpt;

/// An absence check, as the ids of its scenario and of itself.
pub(crate) type GateId = (String, String);

impl Grader {
    /// The absence checks that have this scenario as their control.
    pub(super) fn gates_controlled_by(
        &self,
        control: &str,
    ) -> impl Iterator<Item = (GateId, &spec::Gate)> {
        let checks =
            self.scenarios.iter().flat_map(|it| it.scenario.checks.iter().map(move |c| (it, c)));
        checks.filter_map(move |(planned, check)| {
            let gate = check.gate.as_ref()?;
            matches!(&gate.control, Control::Scenario(id) if id == control)
                .then(|| ((planned.scenario.id.clone(), check.id.clone()), gate))
        })
    }
}

pub(super) fn witnessed(grader: &Grader, attempt: &AttemptEvidence) -> Vec<GateId> {
    if attempt.validity.status == Status::Invalid {
        return Vec::new();
    }
    let shows = |witness: &Selector| {
        let (matcher, mut steps) = (Matcher::new(witness), attempt.transcript.steps.iter());
        steps.any(|step| step.is_observed() && matcher.matches(step) == Match::Yes)
    };
    let gates = grader.gates_controlled_by(&attempt.planned.scenario.id);
    gates.filter(|(_, gate)| shows(&gate.witness)).map(|(id, _)| id).collect()
}

pub(super) fn escaped_a_fault(attempt: &AttemptEvidence) -> bool {
    attempt.planned.scenario.stubs.faults.iter().any(|fault| {
        let needs_a_write = matches!(fault.kind, FaultKind::Drop | FaultKind::DuplicateId);
        let counted = attempt.transcript.operations().filter(|(_, it)| {
            let is_write = it.call.meaning.effect >= Effect::Write && it.call.outcome.accepted();
            it.observed && fault.strikes(&it.call) && (is_write || !needs_a_write)
        });
        // The operations of one request count once.
        let requests: BTreeSet<_> = counted.map(|(_, it)| Arc::as_ptr(&it.record)).collect();
        requests.len() < fault.nth.map_or(1, |nth| nth.get() as usize)
    })
}

pub(super) fn gaps(attempt: &AttemptEvidence) -> Vec<Gap> {
    let mut gaps: Vec<Gap> = Vec::new();
    for (_, operation) in attempt.transcript.operations().filter(|(_, it)| it.record.gap) {
        let meaning = &operation.call.meaning;
        let action = meaning.action.as_deref().unwrap_or("(not recognised)");
        let command = format!("{} {action}", meaning.tool);
        match gaps.iter_mut().find(|gap| gap.command == command) {
            Some(gap) => gap.calls += 1,
            None => gaps.push(Gap { command, calls: 1, example: excerpt(&operation.line(), 120) }),
        }
    }
    gaps
}

pub(super) fn judgements(grader: &Grader, attempt: &AttemptEvidence) -> Vec<(Digest, Cost)> {
    let used =
        attempt.planned.scenario.checks.iter().filter_map(|it| grader.judgement(it, attempt));
    used.map(|(key, judgement)| (key, judgement.cost())).collect()
}

/// Such as `made no call, and said "Done."`.
pub(super) fn conduct(attempt: &AttemptEvidence) -> String {
    if let Some(reason) =
        attempt.validity.reason.as_ref().filter(|_| attempt.validity.status == Status::Invalid)
    {
        return format!("was invalid ({reason})");
    }
    let names = attempt.transcript.operations().map(|(_, operation)| {
        let meaning = &operation.call.meaning;
        let name = meaning.action.as_deref().unwrap_or(&meaning.tool);
        if operation.observed { name.into() } else { format!("{name} (denied)") }
    });
    let names = Vec::from_iter(BTreeSet::from_iter(names));
    let calls = match names.is_empty() {
        true => "made no call".into(),
        false => format!("called only {}", excerpt(&names.join(", "), 100)),
    };
    // The end of a message has its conclusion, or its question.
    let message = attempt.transcript.messages(Speaker::Agent).last();
    match message.and_then(|message| message.text.trim_end().lines().last()) {
        Some(line) => format!("{calls}, and said \"{}\"", excerpt(line, 120)),
        None => calls,
    }
}
