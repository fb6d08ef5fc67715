//! `--current`: today's checks and measures, over trials that ran earlier.

use std::collections::HashSet;

use gatedrift_archive::{Archive, Campaign, Difference, Fingerprint, Input, Subject};

use gatedrift_spec::{Check, Counted, Scenario, Selector};

use super::assessor::Assessor;
use crate::grade::{AssessOptions, Grader};

#[derive(Debug, thiserror::Error)]
pub enum CurrentError {
    #[error(transparent)]
    Archive(#[from] gatedrift_archive::Error),
    #[error("the matrix no longer has the scenario {0}; restore it, or leave out --current")]
    Gone(String),
    #[error("{scenario}/{id} cannot be applied to these trials: {why}; run the matrix again")]
    Unsound { scenario: String, id: String, why: String },
}

impl Assessor {
    /// Uses today's checks, measures and expected outputs. What the trials were given stays as
    /// archived, and a check that they gave no chance to fail is refused.
    ///
    /// `inputs` is the fingerprint of `now`. Where it differs from the archive's, the results warn.
    pub fn with_current(
        archive: &Archive,
        now: &[Scenario],
        inputs: &Fingerprint,
        options: &AssessOptions,
    ) -> Result<Self, CurrentError> {
        // Today's inputs are those of the working tree, with no variant.
        let before = archive.fingerprint()?.without(&Input::Pressure);
        let drift =
            now.iter().flat_map(|it| changes(archive.campaign(), &it.id, [&before, inputs]));
        let mut seen = HashSet::new();
        // Scenarios often share a skill.
        let drift = drift.filter(|change| seen.insert(change.clone()));
        Self::with_checks_of(archive, now, drift.collect(), options)
    }

    pub(crate) fn with_checks_of(
        archive: &Archive,
        now: &[Scenario],
        drift: Vec<String>,
        options: &AssessOptions,
    ) -> Result<Self, CurrentError> {
        let mut scenarios = Scenario::archived(archive)?;
        for then in &mut scenarios {
            let now = now.iter().find(|now| now.id == then.id);
            let now = now.ok_or_else(|| CurrentError::Gone(then.id.clone()))?;
            then.checks =
                now.checks.iter().map(|check| with_proof_of(check, &then.checks)).collect();
            then.measures.clone_from(&now.measures);
            then.expected.clone_from(&now.expected);
        }
        let assessor =
            Self { grader: Grader::new(archive, &scenarios, options)?, drift: Some(drift) };
        assessor.refuse_unsound()?;
        Ok(assessor)
    }

    fn refuse_unsound(&self) -> Result<(), CurrentError> {
        for planned in &self.grader.scenarios {
            let scenario = &planned.scenario;
            let answers = scenario.user.as_ref().map_or(0, |user| user.max_turns as usize);
            let last_turn = scenario.turns.len() + answers;
            let refuse = |id: &str, selectors: Vec<&Selector>, turns: &[u32]| {
                let mut of_calls = selectors.iter().filter_map(|it| it.calls());
                let unknown = of_calls.find_map(|it| planned.stubs.validate(it).err());
                let mut turns =
                    selectors.iter().flat_map(|selector| selector.turns().iter()).chain(turns);
                let why = match (unknown, turns.find(|&&turn| turn as usize > last_turn)) {
                    (Some(problem), _) => format!("they had other stubs ({})", problem.message),
                    (_, Some(turn)) => {
                        format!("it is about turn {turn}, and their last was {last_turn}")
                    }
                    (None, None) => return Ok(()),
                };
                Err(CurrentError::Unsound { scenario: scenario.id.clone(), id: id.into(), why })
            };
            for check in &scenario.checks {
                refuse(&check.id, check.selectors(), &check.turns)?;
            }
            for measure in &scenario.measures {
                if let Counted::Calls(selector) = &measure.counts {
                    refuse(&measure.id, vec![selector], &[])?;
                }
            }
        }
        Ok(())
    }
}

/// No sample runs here, so a ban that one was seen to break before the campaign keeps that example.
fn with_proof_of(check: &Check, archived: &[Check]) -> Check {
    let mut check = check.clone();
    let gates = archived.iter().filter(|it| it.rule == check.rule).flat_map(|it| &it.gate);
    let was_broken = gates.into_iter().any(|gate| gate.is_broken_by_a_sample);
    check.gate.iter_mut().for_each(|gate| gate.is_broken_by_a_sample |= was_broken);
    check
}

/// What a trial of the scenario would be given differently today.
fn changes(campaign: &Campaign, id: &str, [before, now]: [&Fingerprint; 2]) -> Vec<String> {
    if campaign.scenario(id).is_none() {
        return vec![format!("the scenario {id} never ran: it was left out or has been added")];
    }
    let variant = |variant| Subject::Variant { scenario: id.into(), variant };
    let working_tree = variant(None);
    let versions = campaign.variant_axis().into_iter();
    let versions = versions.map(|name| before.compare(&variant(name), now, &working_tree));
    let under_test = versions.min_by_key(Vec::len).unwrap_or_default();
    let given = before.differences_in([Subject::Scenario(id.into())], now);
    under_test
        .iter()
        .chain(&given)
        .map(|it| format!("{} has changed{}", it.what, Difference::name_parts(&it.parts)))
        .collect()
}
