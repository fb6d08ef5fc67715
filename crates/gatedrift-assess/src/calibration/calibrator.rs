//! Scores a set of labelled samples, and asks the judge only what it must.

use gatedrift_archive::TierPlan;
use gatedrift_spec::{Diagnostics, LabelledSample, Subject};
use serde::Serialize;

use super::agreement::Agreement;
use super::case::{Case, Scored, Yardstick};
use crate::{Assessor, Cost, Judgement, Question};

/// The version of `calibrate --json`.
const FORMAT: u32 = 1;

/// It serialises as `calibrate --json`.
#[derive(Clone, Debug, Serialize)]
pub struct Calibration {
    pub format: u32,
    #[serde(skip)]
    pub results: Vec<Scored>,
    pub rules: Vec<Agreement>,
    /// The samples whose every rule in focus is outside the rubric's subset.
    pub skipped: Vec<String>,
    /// A script played the judge, so its agreement says nothing about any model.
    pub scripted_judge: bool,
    /// What the judge's answers cost, now or earlier; `None` if it was not asked.
    pub judge_cost: Option<Cost>,
}

impl Calibration {
    pub fn all_matched(&self) -> bool {
        self.results.iter().all(|result| result.matched)
    }

    /// Whether every rule has a known-bad and a known-good sample.
    pub fn is_complete(&self) -> bool {
        self.rules.iter().all(|rule| rule.known_bad > 0 && rule.known_good > 0)
    }
}

/// Samples that have been graded as far as that is free.
pub struct Calibrator<'a> {
    cases: Vec<Case<'a>>,
    skipped: Vec<String>,
    /// Whether a script gave the verdicts that some archive has.
    scripted_judge: bool,
}

/// What a judge made of the questions, in their order.
pub struct Answers {
    pub judge: TierPlan,
    pub judgements: Vec<Judgement>,
}

impl<'a> Calibrator<'a> {
    /// `archives` has an assessor for each archive that a sample names.
    pub fn new(
        samples: &'a [LabelledSample],
        yardstick: Yardstick,
        archives: &[Assessor],
    ) -> Result<Self, Diagnostics> {
        let mut faults = Diagnostics::default();
        let case = |sample: &'a LabelledSample| {
            faults.note(match &sample.subject {
                Subject::Transcript(passages) => Case::of_transcript(sample, passages, yardstick),
                Subject::Trial { archive, attempt } => {
                    let assessor = archives.iter().find(|it| it.archive().root() == archive);
                    Case::of_trial(sample, assessor, attempt, yardstick)
                }
            })
        };
        let (cases, skipped): (_, Vec<_>) =
            samples.iter().filter_map(case).partition(Case::has_rules_in_focus);
        let skipped = skipped.iter().map(|case| case.sample.id.clone()).collect();
        let mut judges = archives.iter().filter_map(|it| it.archive().campaign().judge.as_ref());
        faults.or(Self { cases, skipped, scripted_judge: judges.any(|judge| judge.scripted) })
    }

    /// What the judge must decide: the judged forms of the rules in focus.
    pub fn questions(&self) -> Vec<&Question> {
        self.cases.iter().flat_map(Case::questions).collect()
    }

    pub fn conclude(self, answers: Option<Answers>) -> Calibration {
        let scripted_judge = answers.as_ref().map_or(self.scripted_judge, |it| it.judge.scripted);
        let judge_cost = answers.as_ref().map(|it| it.judgements.iter().map(Judgement::cost).sum());
        let mut judgements = answers.into_iter().flat_map(|answers| answers.judgements);
        let results = Vec::from_iter(self.cases.into_iter().map(|it| it.score(&mut judgements)));
        let (rules, skipped) = (Agreement::all(&results), self.skipped);
        Calibration { format: FORMAT, results, rules, skipped, scripted_judge, judge_cost }
    }
}
