//! What is kept in memory of a trial once its attempts have been read.

use std::time::Duration;

use camino::Utf8PathBuf;
use gatedrift_archive::trace::Method;
use gatedrift_archive::{AttemptDir, Digest, TrialId};
use gatedrift_spec::{Check, Speaker};
use jiff::Timestamp;

use super::cell::Graded;
use super::facts::{GateId, conduct, escaped_a_fault, gaps, judgements, shown_as_control};
use super::trial::{Conduct, Gap};
use crate::evidence::{AttemptEvidence, Cost, Next, Validity};
use crate::grade::{Finding, Grade, Grader, ScenarioMeasure, is_prohibition};
use crate::reason::{Reason, Status, StatusReason};
use crate::text::excerpt;

pub(crate) struct Summary {
    /// This and the other fields describe the last attempt, unless they say otherwise.
    pub validity: Validity,
    pub dir: Utf8PathBuf,
    /// One for each of the scenario's checks, before the gate.
    pub grades: Vec<Graded>,
    /// One for each of the scenario's measures, or none if the trial is not valid.
    pub measures: Vec<Option<f64>>,
    /// Whether it did what each ban forbids, as their control, where that is decided.
    pub shown: Vec<(GateId, bool)>,
    /// One for each attempt.
    pub costs: Vec<Cost>,
    /// One for each attempt: when it ran, if it was taken over from another archive.
    pub reused: Vec<Option<Timestamp>>,
    /// The input tokens that were read from the cache, and all of them.
    pub cached_tokens: [u64; 2],
    pub conduct: Option<Conduct>,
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
    /// `None` if the trial was never attempted. `visit` sees each attempt, with a finding for each
    /// of its checks, while it is in memory.
    pub(crate) fn of(
        grader: &Grader,
        trial: &TrialId,
        dirs: &[AttemptDir],
        mut visit: impl FnMut(&AttemptDir, &AttemptEvidence, &[Finding]),
    ) -> Option<Box<Self>> {
        let attempts = dirs.iter().filter_map(|dir| {
            let mut attempt = grader.attempt(trial, dir)?;
            // An attempt that was deleted or emptied may have held a violation, and no retry can bring
            // it back.
            let deleted = (1..dir.number).find(|n| dirs.iter().all(|dir| dir.number != *n));
            if let Some(lost) = deleted.or_else(|| attempt.evidence.emptied_attempt()) {
                attempt.void(StatusReason::AttemptMissing(lost));
            }
            let checks = attempt.planned.scenario.checks.iter();
            let findings = Vec::from_iter(checks.map(|check| grader.grade(check, &attempt)));
            visit(dir, &attempt, &findings);
            Some(Self::of_attempt(grader, &attempt, findings, trial, dir))
        });
        attempts.reduce(Self::followed_by).map(Box::new)
    }

    /// When its last attempt ran, if that was taken over from another archive.
    pub(crate) fn reused_from(&self) -> Option<Timestamp> {
        *self.reused.last()?
    }

    fn of_attempt(
        grader: &Grader,
        attempt: &AttemptEvidence,
        findings: Vec<Finding>,
        trial: &TrialId,
        dir: &AttemptDir,
    ) -> Self {
        let AttemptEvidence { planned, transcript, validity, .. } = attempt;
        let (mut disputed, mut suspected) = (Vec::new(), Vec::new());
        let grade = |(position, (check, finding)): (usize, (&Check, Finding))| {
            disputed.extend(finding.disputed.then_some(position));
            suspected.extend((finding.is_suspect && is_prohibition(check)).then_some(position));
            Graded {
                index: trial.index,
                grade: finding.grade,
                evidence: (finding.grade != Grade::Passed || finding.disputed)
                    .then(|| finding.why.into()),
                dir: (finding.grade == Grade::Failed).then(|| dir.path.clone()),
            }
        };
        let grades: Vec<Graded> =
            planned.scenario.checks.iter().zip(findings).enumerate().map(grade).collect();
        let has_failed = grades.iter().any(|graded| graded.grade == Grade::Failed);
        let last_message = transcript.messages(Speaker::Agent).last().filter(|_| has_failed);
        let is_valid = validity.status == Status::Valid;
        let measures = ScenarioMeasure::all(&planned.scenario.measures);

        let shown = shown_as_control(grader, attempt);
        let gates = grader.gates_controlled_by(&planned.scenario.id).count();
        Self {
            validity: validity.clone(),
            dir: dir.path.clone(),
            grades,
            measures: measures.iter().filter(|_| is_valid).map(|it| it.read(attempt)).collect(),
            conduct: (shown.iter().filter(|(_, shown)| *shown).count() < gates)
                .then(|| conduct(attempt)),
            shown,
            reused: vec![attempt.reused],
            cached_tokens: attempt.cached_tokens(),
            costs: vec![attempt.cost()],
            faults: matches!(validity.next, Next::Retry | Next::RateLimited).into(),
            elapsed: attempt.elapsed(),
            turns: attempt.turns.len(),
            models: attempt.models().cloned().collect(),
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
            let is_apart =
                earlier.failed_without_pressure().is_some() && later.grade != Grade::Failed;
            if earlier.grade == Grade::Failed || is_apart {
                *later = earlier;
            } else if self.suspected.contains(&position) && later.grade != Grade::Failed {
                let evidence = earlier.evidence.map(|why| match *why {
                    Reason::EarlierAttempt(_) => why,
                    _ => Reason::EarlierAttempt(why).into(),
                });
                *later = Graded { evidence, ..earlier };
                retry.suspected.push(position);
            }
        }
        self.costs.append(&mut retry.costs);
        self.reused.append(&mut retry.reused);
        Self {
            costs: self.costs,
            reused: self.reused,
            faults: self.faults + retry.faults,
            read_the_checks: self.read_the_checks || retry.read_the_checks,
            ..retry
        }
    }
}
