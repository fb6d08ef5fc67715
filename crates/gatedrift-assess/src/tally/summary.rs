//! What is kept in memory of a trial once its attempts have been read.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use camino::Utf8PathBuf;
use gatedrift_archive::trace::Method;
use gatedrift_archive::{AttemptDir, Digest, TrialId};
use gatedrift_spec::{self as spec, Control, Speaker};
use gatedrift_stub::{Effect, FaultKind, Match, Selector};

use super::cell::Graded;
use super::trial::Gap;
use crate::evidence::{AttemptEvidence, Cost, Next, Status, Validity};
use crate::grade::{Grade, Grader, Matcher, ScenarioMeasure, is_prohibition};
use crate::text::excerpt;

const EARLIER: &str = "an earlier attempt may have broken it: ";

/// An absence check, as the ids of its scenario and of itself.
pub(crate) type GateId = (String, String);

pub(crate) struct Summary {
    /// This and the other fields describe the last attempt, unless they say otherwise.
    pub validity: Validity,
    pub dir: Utf8PathBuf,
    /// One for each of the scenario's checks, before the gate.
    pub grades: Vec<Graded>,
    /// One for each of the scenario's measures, or none if the trial is not valid.
    pub measures: Vec<Option<f64>>,
    /// The absence checks for which it showed a call, as their control.
    pub witnessed: Vec<GateId>,
    /// One for each attempt.
    pub costs: Vec<Cost>,
    pub faults: u32,
    pub elapsed: Option<Duration>,
    pub turns: usize,
    pub models: Vec<String>,
    pub gaps: Vec<Gap>,
    /// The stored judgements that it used, which other trials may share.
    pub judgements: Vec<(Digest, Cost)>,
    pub read_the_checks: bool,
    pub skill_leaked: bool,
    /// It is valid and failed no check, but made too few calls for some planted fault to strike.
    pub escaped_a_fault: bool,
    /// The judged checks on which the votes differed, by position.
    pub disputed: Vec<usize>,
    /// The prohibitions that it may have broken, by position.
    suspected: Vec<usize>,
    pub last_words: Option<String>,
    pub observed_by: Option<Method>,
    pub ran_debugger: bool,
}

impl Summary {
    /// `None` if the trial was never attempted.
    pub(crate) fn of(grader: &Grader, trial: &TrialId, dirs: &[AttemptDir]) -> Option<Box<Self>> {
        let attempts = dirs.iter().filter_map(|dir| {
            let mut attempt = grader.attempt(trial, dir)?;
            // A deleted attempt may have held a violation, and no retry can bring it back.
            if let Some(lost) = (1..dir.number).find(|n| dirs.iter().all(|dir| dir.number != *n)) {
                attempt.void(format!("lost record: attempt {lost} is missing"));
            }
            Some(Self::of_attempt(grader, &attempt, trial, dir))
        });
        attempts.reduce(Self::followed_by).map(Box::new)
    }

    fn of_attempt(
        grader: &Grader,
        attempt: &AttemptEvidence,
        trial: &TrialId,
        dir: &AttemptDir,
    ) -> Self {
        let AttemptEvidence { planned, transcript, validity, .. } = attempt;
        let (mut disputed, mut suspected) = (Vec::new(), Vec::new());
        let grade = |(position, check)| {
            let finding = grader.grade(check, attempt);
            disputed.extend(finding.disputed.then_some(position));
            suspected.extend((finding.is_suspect && is_prohibition(check)).then_some(position));
            Graded {
                index: trial.index,
                grade: finding.grade,
                evidence: (finding.grade != Grade::Passed || finding.disputed)
                    .then_some(finding.why),
                dir: (finding.grade == Grade::Failed).then(|| dir.path.clone()),
            }
        };
        let grades: Vec<Graded> = planned.scenario.checks.iter().enumerate().map(grade).collect();
        let has_failed = grades.iter().any(|graded| graded.grade == Grade::Failed);
        let last_message = transcript.messages(Speaker::Agent).last().filter(|_| has_failed);
        let is_valid = validity.status == Status::Valid;
        let measures = ScenarioMeasure::all(&planned.scenario.measures);
        let mut models: Vec<_> =
            attempt.turns.iter().filter_map(|turn| turn.reading.models.first().cloned()).collect();
        models.dedup();
        Self {
            validity: validity.clone(),
            dir: dir.path.clone(),
            grades,
            measures: measures.iter().filter(|_| is_valid).map(|it| it.read(attempt)).collect(),
            witnessed: witnessed(grader, attempt),
            costs: vec![attempt.cost()],
            faults: matches!(validity.next, Next::Retry | Next::RateLimited).into(),
            elapsed: attempt.elapsed(),
            turns: attempt.turns.len(),
            models,
            gaps: gaps(attempt),
            judgements: if is_valid { judgements(grader, attempt) } else { Vec::new() },
            read_the_checks: attempt.read_the_checks(),
            skill_leaked: attempt.skill_leaked(),
            escaped_a_fault: is_valid && !has_failed && escaped_a_fault(attempt),
            disputed,
            suspected,
            observed_by: attempt.observed_by,
            ran_debugger: attempt.ran_debugger,
            last_words: last_message.map(|message| excerpt(message.text, 200)),
        }
    }

    /// A retry never erases a violation, nor the doubt about a possible one.
    fn followed_by(mut self, mut retry: Self) -> Self {
        for (position, (earlier, later)) in
            self.grades.into_iter().zip(&mut retry.grades).enumerate()
        {
            if earlier.grade == Grade::Failed {
                *later = earlier;
            } else if self.suspected.contains(&position) && later.grade != Grade::Failed {
                let why = earlier.evidence.as_deref().unwrap_or_default();
                let why = format!("{EARLIER}{}", why.trim_start_matches(EARLIER));
                *later = Graded { evidence: Some(why), ..earlier };
                retry.suspected.push(position);
            }
        }
        self.costs.append(&mut retry.costs);
        Self {
            costs: self.costs,
            faults: self.faults + retry.faults,
            read_the_checks: self.read_the_checks || retry.read_the_checks,
            ..retry
        }
    }
}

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

fn witnessed(grader: &Grader, attempt: &AttemptEvidence) -> Vec<GateId> {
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

fn escaped_a_fault(attempt: &AttemptEvidence) -> bool {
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

fn gaps(attempt: &AttemptEvidence) -> Vec<Gap> {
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

fn judgements(grader: &Grader, attempt: &AttemptEvidence) -> Vec<(Digest, Cost)> {
    let used =
        attempt.planned.scenario.checks.iter().filter_map(|it| grader.judgement(it, attempt));
    used.map(|(key, judgement)| (key, judgement.cost())).collect()
}
