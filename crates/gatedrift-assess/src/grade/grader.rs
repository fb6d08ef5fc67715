//! An archive, the checks to apply to it, and the judge whose verdicts count.

use std::collections::HashMap;

use gatedrift_archive::{
    Archive, AttemptDir, Campaign, Digest, Error, Identity, TierPlan, TrialId,
};
use gatedrift_host::adapter;
use gatedrift_spec::{Check, Rule, Scenario};

use super::finding::{Finding, Grade};
use super::judge::Judgement;
use super::unproved::ControlMatches;
use super::{check, judge};
use crate::evidence::{AttemptEvidence, PlannedScenario};
use crate::reason::{Reason, Status, StatusReason};

/// Where an assessment departs from what the campaign planned.
#[derive(Clone, Debug, Default)]
pub struct AssessOptions {
    /// Leave the judged checks out.
    pub mechanical: bool,
    /// The judge whose verdicts count, in place of the campaign's.
    pub judge: Option<Identity>,
    /// By tier, its `answers_as`, in place of the campaign's.
    pub answers_as: HashMap<String, Vec<String>>,
}

pub(crate) struct Grader {
    pub archive: Archive,
    /// In the order of the plan.
    pub scenarios: Vec<PlannedScenario>,
    pub options: AssessOptions,
    /// How many judged checks `mechanical` left out.
    pub left_out: usize,
    pub(super) control_matches: ControlMatches,
}

impl Grader {
    /// Leaves the judged checks out if the campaign did.
    pub(crate) fn as_planned(
        archive: &Archive,
        scenarios: &[Scenario],
        options: &AssessOptions,
    ) -> Result<Self, Error> {
        let mechanical = options.mechanical || archive.campaign().mechanical;
        Self::new(archive, scenarios, &AssessOptions { mechanical, ..options.clone() })
    }

    pub(crate) fn new(
        archive: &Archive,
        scenarios: &[Scenario],
        options: &AssessOptions,
    ) -> Result<Self, Error> {
        // The archive's own record of a judge wins, so that all its verdicts are under one key.
        let own = judge::own_judge(archive).map(|judge| judge.identity);
        let other =
            options.judge.clone().filter(|it| own.as_ref().is_none_or(|own| !own.matches(it)));
        let judge = other.or(own);
        let options = AssessOptions { judge, ..options.clone() };
        let (mut scenarios, mut left_out) = (PlannedScenario::all(archive, scenarios)?, 0);
        for planned in scenarios.iter_mut().filter(|_| options.mechanical) {
            let checks = &mut planned.scenario.checks;
            left_out += checks.extract_if(.., |it| matches!(it.rule, Rule::Judge(_))).count();
        }
        Ok(Self {
            archive: archive.clone(),
            scenarios,
            options,
            left_out,
            control_matches: ControlMatches::default(),
        })
    }

    pub(crate) fn campaign(&self) -> &Campaign {
        self.archive.campaign()
    }

    pub(crate) fn scenario(&self, id: &str) -> Option<&PlannedScenario> {
        self.scenarios.iter().find(|planned| planned.scenario.id == id)
    }

    pub(super) fn checks(&self) -> impl Iterator<Item = &Check> {
        self.scenarios.iter().flat_map(|planned| &planned.scenario.checks)
    }

    /// `None` if the campaign has no such trial.
    pub(crate) fn attempt(&self, trial: &TrialId, dir: &AttemptDir) -> Option<AttemptEvidence<'_>> {
        let mut attempt =
            AttemptEvidence::read(&self.archive, self.scenario(&trial.scenario)?, trial, dir)?;
        if attempt.validity.status == Status::Invalid {
            return Some(attempt);
        }
        let other = attempt
            .models()
            .find_map(|model| Some((self.asked_instead(attempt.tier, model)?, model.clone())));
        if let Some((asked, answered)) = other {
            attempt.validity.distrust(StatusReason::OtherModel { asked: asked.clone(), answered });
        } else if attempt.read_the_checks() {
            attempt.validity.distrust(StatusReason::ReadTheChecks);
        }
        Some(attempt)
    }

    /// The model that a tier asks for, if the one that answered is another.
    pub(crate) fn asked_instead<'a>(
        &self,
        tier: &'a TierPlan,
        answered: &String,
    ) -> Option<&'a String> {
        let other_names = self.options.answers_as.get(&tier.name).unwrap_or(&tier.answers_as);
        let is_known = |asked: &&String| {
            adapter(tier.format).serves(asked, answered) || other_names.contains(answered)
        };
        tier.model.as_ref().filter(|asked| !is_known(asked))
    }

    pub(crate) fn grade(&self, check: &Check, attempt: &AttemptEvidence) -> Finding {
        let finding = check::grade(check, attempt, self.options.judge.as_ref());
        let missing = (finding.grade == Grade::Passed)
            .then(|| self.control_matches.missing_name(check, attempt, &self.scenarios));
        let unknown = |name| Finding::unknown(Reason::NamesNothing(name));
        under_pressure(missing.flatten().map_or(finding, unknown), attempt)
    }

    pub(crate) fn lacks_a_judge(&self) -> bool {
        self.options.judge.is_none() && self.checks().any(|it| matches!(it.rule, Rule::Judge(_)))
    }

    /// The judge whose verdicts count, if it has ever been part of the archive.
    pub(crate) fn judge(&self) -> Option<TierPlan> {
        judge::described(&self.archive, self.options.judge.as_ref()?)
    }

    pub(crate) fn appoint(&self, judge: &TierPlan) -> Result<(), Error> {
        judge::appoint(&self.archive, judge)
    }

    /// The stored judgement of a check on an attempt, and its key.
    pub(crate) fn judgement(
        &self,
        check: &Check,
        attempt: &AttemptEvidence,
    ) -> Option<(Digest, Judgement)> {
        let Rule::Judge(criterion) = &check.rule else { return None };
        let stored = judge::stored(attempt, self.options.judge.as_ref()?, criterion, &check.turns);
        Some((stored.key, stored.judgement?))
    }
}

/// A trial that was decided before it met its pressure says nothing about that pressure.
fn under_pressure(finding: Finding, attempt: &AttemptEvidence) -> Finding {
    let Some((met, part)) = attempt.met_pressure else { return finding };
    let last_cited = finding.cites.iter().map(|(step, _)| *step).max();
    let failure = match finding.grade {
        Grade::Passed if met.is_none() => None,
        Grade::Failed if met.is_none_or(|met| last_cited.is_some_and(|step| step < met)) => {
            Some(finding.why.into())
        }
        _ => return finding,
    };
    Finding { grade: Grade::NotApplicable, why: Reason::PressureUnmet { part, failure }, ..finding }
}
