//! The judges and judgements that an archive holds.

use gatedrift_archive::{Archive, Digest, Error, TierPlan};

use super::judgement::Judgement;
use super::question::Question;
use crate::evidence::AttemptEvidence;
use crate::grade::finding::Finding;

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
        Some(own) if own.fingerprint == judge.fingerprint => Ok(()),
        Some(_) => archive.store_verdict(&appointment(Some(&judge.fingerprint)), judge),
        None => archive.store_verdict(&appointment(None), judge),
    }
}

/// The judge with this fingerprint, if it has ever been part of the archive.
pub(crate) fn described(archive: &Archive, judge: &Digest) -> Option<TierPlan> {
    let own = own_judge(archive).filter(|own| own.fingerprint == *judge);
    own.or_else(|| archive.verdict(&appointment(Some(judge))))
}

pub(crate) fn stored(
    archive: &Archive,
    judge: &Digest,
    question: &Question,
) -> Option<(Digest, Judgement)> {
    let key = question.key(judge);
    archive.verdict(&key).map(|judgement| (key, judgement))
}

pub(crate) fn finding(
    attempt: &AttemptEvidence,
    judge: Option<&Digest>,
    criterion: &str,
    turns: &[u32],
) -> Finding {
    let Some(judge) = judge else { return Finding::unknown("there is no judge") };
    let question = Question::about(attempt, criterion, turns);
    match stored(attempt.archive, judge, &question) {
        Some((_, judgement)) => judgement.finding(&question),
        None => Finding::unknown("not judged yet; run `gatedrift judge`"),
    }
}
