//! The verdicts of judges and scripts that an archive still lacks.

use gatedrift_archive::{Digest, Error, Role};
use gatedrift_spec::{Check, Rule};

use super::grader::Grader;
use super::judge::{self, Judgement, Question};
use super::script::{self, ScriptJob};
use crate::evidence::AttemptEvidence;
use crate::reason::Status;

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

impl Wanted {
    pub fn key(&self) -> &Digest {
        let (Self::Judgement { key, .. } | Self::Script { key, .. }) = self;
        key
    }
}

fn is_judged_or_scripted(check: &Check) -> bool {
    matches!(check.rule, Rule::Judge(_) | Rule::Script(_))
}

impl Grader {
    pub(crate) fn needs_judge_or_script(&self) -> bool {
        self.checks().any(is_judged_or_scripted)
    }

    pub(crate) fn wanted(&self, votes: u32) -> Result<impl Iterator<Item = Wanted>, Error> {
        let mut slots = self.campaign().slots();
        slots.retain(|slot| {
            let planned = self.scenario(&slot.id.scenario).filter(|_| slot.role == Role::Counted);
            planned.is_some_and(|planned| planned.scenario.checks.iter().any(is_judged_or_scripted))
        });
        let attempts = self.archive.attempts(&slots)?;
        let attempts = slots.into_iter().zip(attempts);
        Ok(attempts
            .filter_map(|(slot, dirs)| self.attempt(&slot.id, dirs.last()?))
            .filter(|attempt| attempt.validity.status == Status::Valid)
            .flat_map(move |attempt| {
                let checks = attempt.planned.scenario.checks.iter();
                Vec::from_iter(checks.filter_map(|check| self.wanted_for(check, &attempt, votes)))
            }))
    }

    fn wanted_for(&self, check: &Check, attempt: &AttemptEvidence, votes: u32) -> Option<Wanted> {
        match &check.rule {
            Rule::Judge(criterion) => {
                let judge = self.options.judge.as_ref()?;
                let stored = judge::stored(attempt, judge, criterion, &check.turns);
                let current = Question::about(attempt, criterion, &check.turns);
                let (key, question, mut so_far) = match stored.is_outdated(&current) {
                    true => {
                        let [key, _] = current.keys(judge);
                        (key, current, Judgement::default())
                    }
                    false => (stored.key, stored.question, stored.judgement.unwrap_or_default()),
                };
                so_far.wanted = so_far.wanted.max(votes).max(1);
                so_far.lacks_votes().then_some(Wanted::Judgement { key, question, so_far })
            }
            Rule::Script(script) => {
                script::wanted(attempt, script).map(|(key, job)| Wanted::Script { key, job })
            }
            _ => None,
        }
    }
}
