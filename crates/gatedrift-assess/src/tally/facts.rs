//! What a summary notes about an attempt, besides its grades.

use std::collections::BTreeSet;

use gatedrift_archive::Digest;
use gatedrift_calls::Match;
use gatedrift_spec::Selector;
use gatedrift_spec::{self as spec, Control, Speaker};

use super::trial::{Conduct, Gap};
use crate::evidence::{AttemptEvidence, Cost};
use crate::grade::{Grader, Matcher};
use crate::reason::Status;
use crate::text::short;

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

/// For each ban that has the attempt's scenario as its control: whether the attempt did what the ban
/// forbids. A ban is left out if the attempt does not decide that.
pub(super) fn shown_as_control(grader: &Grader, attempt: &AttemptEvidence) -> Vec<(GateId, bool)> {
    let shows = |witness: &Selector| {
        let (matcher, mut steps) = (Matcher::new(witness), attempt.transcript.steps.iter());
        steps.any(|step| step.is_observed() && matcher.matches(step) == Match::Yes)
    };
    let is_decided = |(_, shown): &(GateId, bool)| match attempt.validity.status {
        Status::Valid => true,
        Status::Truncated => *shown,
        Status::Invalid | Status::NotRun => false,
    };
    let gates = grader.gates_controlled_by(&attempt.planned.scenario.id);
    gates.map(|(id, gate)| (id, shows(&gate.witness))).filter(is_decided).collect()
}

pub(super) fn escaped_a_fault(attempt: &AttemptEvidence) -> bool {
    let mut faults = attempt.planned.scenario.stubs.faults.iter();
    faults.any(|fault| attempt.transcript.strike_of(fault).is_none())
}

pub(super) fn gaps(attempt: &AttemptEvidence) -> Vec<Gap> {
    let mut gaps: Vec<Gap> = Vec::new();
    for (_, operation) in attempt.transcript.operations().filter(|(_, it)| it.record.gap) {
        let meaning = &operation.call.meaning;
        let action = meaning.action.as_deref().unwrap_or("(not recognised)");
        let command = format!("{} {action}", meaning.tool);
        match gaps.iter_mut().find(|gap| gap.command == command) {
            Some(gap) => gap.calls += 1,
            None => gaps.push(Gap { command, calls: 1, example: short(&operation.line()) }),
        }
    }
    gaps
}

pub(super) fn judgements(grader: &Grader, attempt: &AttemptEvidence) -> Vec<(Digest, Cost)> {
    let used =
        attempt.planned.scenario.checks.iter().filter_map(|it| grader.judgement(it, attempt));
    used.map(|(key, judgement)| (key, judgement.cost())).collect()
}

pub(super) fn conduct(attempt: &AttemptEvidence) -> Conduct {
    const NAMED: usize = 8;
    let names = |observed| {
        let calls = attempt.transcript.operations().filter(|(_, it)| it.observed == observed);
        let names =
            calls.map(|(_, it)| it.call.meaning.action.as_ref().unwrap_or(&it.call.meaning.tool));
        BTreeSet::from_iter(names).into_iter().take(NAMED).cloned().collect()
    };
    // The end of a message has its conclusion, or its question.
    let message = attempt.transcript.messages(Speaker::Agent).next_back();
    let last_line = message.and_then(|message| message.text.trim_end().lines().last()).map(short);
    Conduct { called: names(true), denied: names(false), last_line }
}
