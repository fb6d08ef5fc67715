//! The judges and judgements that an archive holds.

use gatedrift_archive::{Archive, Digest, Error, Identity, TierPlan};

use super::judgement::Judgement;
use super::question::Question;
use super::reply::Answer;
use crate::evidence::AttemptEvidence;
use crate::grade::finding::{Finding, Grade};
use crate::grade::legacy::{first_record, second_record};
use crate::reason::Reason;

/// The key of a judge that the campaign did not plan; with `None`, of the first such judge.
fn appointment(judge: Option<&Digest>) -> Digest {
    Digest::of(&("appointment", judge))
}

/// The campaign's judge, or else the first that was given to it later.
pub(crate) fn own_judge(archive: &Archive) -> Option<TierPlan> {
    archive.campaign().judge.clone().or_else(|| archive.verdict(&appointment(None)))
}

pub(crate) fn appoint(archive: &Archive, judge: &TierPlan) -> Result<(), Error> {
    match own_judge(archive) {
        Some(own) if own.identity.matches(&judge.identity) => Ok(()),
        Some(_) => archive.store_verdict(&appointment(Some(&judge.identity.fingerprint)), judge),
        None => archive.store_verdict(&appointment(None), judge),
    }
}

/// The judge with this identity, if it has ever been part of the archive.
pub(crate) fn described(archive: &Archive, judge: &Identity) -> Option<TierPlan> {
    let own = own_judge(archive).filter(|own| own.identity.matches(judge));
    own.or_else(|| judge.digests().find_map(|it| archive.verdict(&appointment(Some(it)))))
}

/// A criterion's question about an attempt, and the votes that the archive has on it.
pub(crate) struct StoredJudgement {
    pub key: Digest,
    pub question: Question,
    pub judgement: Option<Judgement>,
}

pub(crate) fn stored(
    attempt: &AttemptEvidence,
    judge: &Identity,
    criterion: &str,
    turns: &[u32],
) -> StoredJudgement {
    let look_up = |question: Question| {
        let (key, judgement) = question.look_up(judge, |key| attempt.archive.verdict(key));
        StoredJudgement { key, question, judgement }
    };
    let current = look_up(Question::about(attempt, criterion, turns));
    if current.judgement.is_some()
        || attempt.evidence.record.as_ref().is_some_and(|it| it.format.is_some())
    {
        return current;
    }
    let older = [second_record::record, first_record::record].into_iter();
    let mut older =
        older.map(|record| look_up(current.question.with_record(record(attempt, turns))));
    older.find(|stored| stored.judgement.is_some()).unwrap_or(current)
}

impl StoredJudgement {
    /// Whether the judge said `met` of a record that was cut, and would now be shown all of it.
    pub(crate) fn is_outdated(&self, current: &Question) -> bool {
        let votes = self.judgement.iter().flat_map(|judgement| &judgement.votes);
        let (met, unmet): (Vec<_>, Vec<_>) = votes.partition(|vote| vote.verdict == Answer::Met);
        met.len() > unmet.len()
            && self.question.omission().is_some()
            && current.omission().is_none()
    }
}

pub(crate) fn finding(
    attempt: &AttemptEvidence,
    judge: Option<&Identity>,
    criterion: &str,
    turns: &[u32],
) -> Finding {
    let Some(judge) = judge else { return Finding::unknown(Reason::NoJudge) };
    let stored = stored(attempt, judge, criterion, turns);
    let Some(judgement) = &stored.judgement else {
        return Finding::unknown(Reason::NotJudged);
    };
    let mut finding = judgement.finding(&stored.question);
    if finding.grade == Grade::Unknown
        && stored.is_outdated(&Question::about(attempt, criterion, turns))
    {
        finding.why = Reason::JudgedOnCutRecord;
    }
    finding
}
