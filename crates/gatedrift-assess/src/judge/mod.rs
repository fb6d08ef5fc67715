//! Checks that something outside decides: a model, or the user's program. This crate words the
//! question and reads the answer; obtaining it is the runner's work.

mod judgement;
mod question;
mod script;

use gatedrift_archive::{Archive, Digest, Error, Role, TierPlan};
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

impl Wanted {
    pub fn key(&self) -> &Digest {
        let (Self::Judgement { key, .. } | Self::Script { key, .. }) = self;
        key
    }
}

/// Where the archive describes a judge other than the campaign's; with `None`, the first such one.
fn appointment(judge: Option<&Digest>) -> Digest {
    Digest::of(&("appointment", judge))
}

/// The campaign's judge, or else the first that was given to it later.
pub(crate) fn own_judge(archive: &Archive) -> Option<TierPlan> {
    archive.campaign().judge.clone().or_else(|| archive.verdict(&appointment(None)))
}

fn is_outside(check: &Check) -> bool {
    matches!(check.rule, Rule::Judge(_) | Rule::Script(_))
}

impl Assessor {
    /// Whether there are judged checks, and no judge for them.
    pub fn lacks_a_judge(&self) -> bool {
        let mut checks = self.stages.iter().flat_map(|stage| &stage.scenario.checks);
        self.options.judge.is_none() && checks.any(|check| matches!(check.rule, Rule::Judge(_)))
    }

    /// Whether any check needs a judge or a script.
    pub fn has_outside_checks(&self) -> bool {
        self.stages.iter().flat_map(|stage| &stage.scenario.checks).any(is_outside)
    }

    /// Makes this the judge whose verdicts count, unless there is another; says whether it is.
    pub fn adopt_judge(&mut self, judge: Digest) -> bool {
        *self.options.judge.get_or_insert_with(|| judge.clone()) == judge
    }

    /// Notes in the archive a judge that the campaign did not plan, so that reports can name it.
    pub fn appoint(&self, judge: &TierPlan) -> Result<(), Error> {
        match own_judge(&self.archive) {
            Some(own) if own.fingerprint == judge.fingerprint => Ok(()),
            Some(_) => self.archive.store_verdict(&appointment(Some(&judge.fingerprint)), judge),
            None => self.archive.store_verdict(&appointment(None), judge),
        }
    }

    /// The judge whose verdicts count, if it has ever been part of the archive.
    pub(crate) fn judge(&self) -> Option<TierPlan> {
        let judge = self.options.judge.as_ref()?;
        let own = own_judge(&self.archive).filter(|own| own.fingerprint == *judge);
        own.or_else(|| self.archive.verdict(&appointment(Some(judge))))
    }

    /// The missing verdicts, read a trial at a time. `votes` is how many a judgement must have.
    pub fn wanted(&self, votes: u32) -> Result<impl Iterator<Item = Wanted>, Error> {
        let mut slots = self.campaign().slots();
        slots.retain(|slot| {
            let stage = self.stage(&slot.id.scenario).filter(|_| slot.role == Role::Counted);
            stage.is_some_and(|stage| stage.scenario.checks.iter().any(is_outside))
        });
        let attempts = self.archive.attempts(&slots)?;
        let attempts = slots.into_iter().zip(attempts);
        Ok(attempts
            .filter_map(|(slot, dirs)| self.attempt(&slot.id, dirs.last()?))
            .filter(|attempt| attempt.validity.status == Status::Valid)
            .flat_map(move |attempt| {
                let checks = attempt.stage.scenario.checks.iter();
                Vec::from_iter(checks.filter_map(|check| attempt.wanted(check, votes)))
            }))
    }
}

impl Attempt<'_> {
    fn wanted(&self, check: &Check, votes: u32) -> Option<Wanted> {
        match &check.rule {
            Rule::Judge(criterion) => {
                let question = self.question(criterion, &check.turns);
                let key = question.key(self.assessor.options.judge.as_ref()?);
                let mut so_far: Judgement = self.assessor.archive.verdict(&key).unwrap_or_default();
                so_far.wanted = so_far.wanted.max(votes).max(1);
                so_far.lacks_votes().then_some(Wanted::Judgement { key, question, so_far })
            }
            Rule::Script(script) => self.wanted_script(script),
            _ => None,
        }
    }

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
