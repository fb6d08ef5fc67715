//! Checks that something outside decides: a model, or the user's program. This crate words the
//! question and reads the answer; obtaining it is the runner's work.

mod judgement;
mod question;
mod script;

use gatedrift_archive::{AttemptDir, Digest, TrialId};
use gatedrift_spec::{Check, Rule};

pub use self::judgement::{Judgement, Vote};
pub use self::question::Question;
pub use self::script::{ScriptJob, ScriptRun};
use crate::attempt::Attempt;
use crate::{Assessor, Finding, Status};

/// A verdict that the archive lacks, and the key to store it under.
pub enum Wanted {
    /// With the votes that it has so far.
    Judgement {
        key: Digest,
        question: Question,
        so_far: Judgement,
    },
    Script {
        key: Digest,
        job: ScriptJob,
    },
}

impl Assessor {
    /// What is missing for one trial, given the votes that a judgement must have. Only a valid
    /// trial is worth asking about.
    pub fn wanted(&self, trial: &TrialId, attempts: &[AttemptDir], votes: u32) -> Vec<Wanted> {
        let is_outside = |check: &Check| matches!(check.rule, Rule::Judge(_) | Rule::Script(_));
        let stage =
            self.stage(&trial.scenario).filter(|it| it.scenario.checks.iter().any(is_outside));
        let attempt = stage.and(attempts.last()).and_then(|dir| self.attempt(trial, dir));
        let Some(attempt) = attempt.filter(|it| it.validity.status == Status::Valid) else {
            return Vec::new();
        };
        let wanted = attempt.stage.scenario.checks.iter().filter_map(|check| match &check.rule {
            Rule::Judge(criterion) => {
                let question = attempt.question(criterion, &check.turns);
                let key = question.key(self.options.judge.as_ref()?);
                let mut so_far: Judgement = self.archive.verdict(&key).unwrap_or_default();
                so_far.wanted = so_far.wanted.max(votes);
                so_far.lacks_votes().then_some(Wanted::Judgement { key, question, so_far })
            }
            Rule::Script(script) => attempt.wanted_script(script),
            _ => None,
        });
        wanted.collect()
    }
}

impl Attempt<'_> {
    pub(crate) fn judgement(&self, question: &Question) -> Option<(Digest, Judgement)> {
        let key = question.key(self.assessor.options.judge.as_ref()?);
        self.assessor.archive.verdict(&key).map(|judgement| (key, judgement))
    }

    pub(crate) fn judged_finding(&self, criterion: &str, turns: &[u32]) -> Finding {
        if self.assessor.options.judge.is_none() {
            return Finding::unknown("there is no judge");
        }
        let question = self.question(criterion, turns);
        match self.judgement(&question) {
            Some((_, judgement)) => judgement.finding(&question),
            None => Finding::unknown("not judged yet; run `gatedrift judge`"),
        }
    }
}
