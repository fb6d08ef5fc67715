//! What the scripted samples of some scenarios showed of their checks.

use camino::Utf8PathBuf;
use gatedrift_spec::{Check, Place, Scenario, ScriptedSample};
use serde::Serialize;

use crate::assessment::{CheckNote, EventTimeline};
use crate::grade::{CheckKind, Grade};
use crate::reason::StatusReason;

/// Only a run of the samples makes one, and it is never stored, so it cannot go stale.
#[derive(Clone, Debug, Default)]
pub struct Proof {
    pub samples: Vec<TriedSample>,
    /// A rubric's checks are left out unless they quote a rule, since a rubric has its own samples.
    pub checks: Vec<CheckProof>,
}

#[derive(Clone, Debug, Serialize)]
pub struct TriedSample {
    pub scenario: String,
    /// Its position among the scenario's samples, from 1.
    pub number: usize,
    pub description: Option<String>,
    pub file: Utf8PathBuf,
    pub line: usize,
    pub breaks: Vec<String>,
    /// Why its trial is not valid, for example because the script crashed.
    #[serde(skip)]
    pub invalid: Option<StatusReason>,
    /// The end of what it printed there, if its trial is not valid.
    pub stderr: Option<String>,
    /// The checks that were tried on it.
    #[serde(skip)]
    pub checks: Vec<CheckNote>,
    #[serde(skip)]
    pub place: Place,
}

#[derive(Clone, Debug, Serialize)]
pub struct CheckProof {
    pub scenario: String,
    pub check: String,
    pub proof: ProofState,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum ProofState {
    /// One sample breaks it and another passes it, and none disagrees.
    Proven,
    NeverBroken,
    /// Samples break it, but it may be one that nothing can pass.
    NeverPassed,
    /// Its grade on some sample is not what that sample says.
    Contradicted,
    NeedsJudge,
    /// The samples were not run.
    NotTried,
}

impl TriedSample {
    pub fn new(
        scenario: &Scenario,
        number: usize,
        sample: &ScriptedSample,
        trial: EventTimeline,
    ) -> Self {
        let (file, line) = sample.place.location();
        Self {
            scenario: scenario.id.clone(),
            number,
            description: sample.description.clone(),
            file,
            line,
            breaks: sample.breaks.clone(),
            invalid: trial.reason,
            stderr: trial.stderr,
            checks: trial.checks,
            place: sample.place.clone(),
        }
    }

    /// It ran to its end, decided every check that was tried, and failed exactly those it names.
    pub fn matched(&self) -> bool {
        self.invalid.is_none() && self.disagreements().next().is_none()
    }

    /// The grades that are unknown, or go against `breaks`. A trial that is not valid has none.
    pub fn disagreements(&self) -> impl Iterator<Item = &CheckNote> {
        self.checks.iter().filter(|note| {
            let is_wrong = (note.grade == Grade::Failed) != self.breaks.contains(&note.check);
            self.invalid.is_none() && (is_wrong || note.grade == Grade::Unknown)
        })
    }

    /// The checks in `breaks` that were not tried, for want of a judge.
    pub fn untried(&self) -> impl Iterator<Item = &String> {
        self.breaks.iter().filter(|id| self.grade(id).is_none())
    }

    fn grade(&self, check: &str) -> Option<Grade> {
        self.checks.iter().find(|note| note.check == check).map(|note| note.grade)
    }

    fn shows(&self, check: &Check, grade: Grade) -> bool {
        self.grade(&check.id) == Some(grade) && self.matched()
    }
}

impl Proof {
    pub fn new(scenarios: &[Scenario], samples: Vec<TriedSample>, has_judge: bool) -> Self {
        let mut checks = Vec::new();
        for scenario in scenarios {
            let own = Vec::from_iter(samples.iter().filter(|it| it.scenario == scenario.id));
            let listed =
                scenario.checks.iter().filter(|it| it.rubric.is_none() || !it.covers.is_empty());
            checks.extend(listed.map(|check| CheckProof {
                scenario: scenario.id.clone(),
                check: check.id.clone(),
                proof: state(check, &own, has_judge),
            }));
        }
        Self { samples, checks }
    }

    pub fn all_matched(&self) -> bool {
        self.samples.iter().all(TriedSample::matched)
    }

    /// Whether every check is proven that could be tried.
    pub fn is_complete(&self) -> bool {
        self.checks.iter().all(|it| matches!(it.proof, ProofState::Proven | ProofState::NeedsJudge))
    }

    pub fn state(&self, scenario: &str, check: &str) -> ProofState {
        let found = self.checks.iter().find(|it| it.scenario == scenario && it.check == check);
        found.map_or(ProofState::NotTried, |it| it.proof)
    }

    /// Lets each sample stand as an example for the bans that it broke.
    pub fn vouch_for_bans(&self, scenarios: &mut [Scenario]) {
        for Scenario { id, checks, .. } in scenarios {
            let own = Vec::from_iter(self.samples.iter().filter(|it| it.scenario == *id));
            let is_broken =
                |check: &&mut Check| own.iter().any(|it| it.shows(check, Grade::Failed));
            for gate in checks.iter_mut().filter(is_broken).filter_map(|it| it.gate.as_mut()) {
                gate.is_broken_by_a_sample = true;
            }
        }
    }
}

fn state(check: &Check, samples: &[&TriedSample], has_judge: bool) -> ProofState {
    let is_shown = |grade| samples.iter().any(|sample| sample.shows(check, grade));
    if CheckKind::of(check) == CheckKind::Judged && !has_judge {
        ProofState::NeedsJudge
    } else if samples.iter().flat_map(|it| it.disagreements()).any(|it| it.check == check.id) {
        ProofState::Contradicted
    } else if !is_shown(Grade::Failed) {
        ProofState::NeverBroken
    } else if !is_shown(Grade::Passed) {
        ProofState::NeverPassed
    } else {
        ProofState::Proven
    }
}
