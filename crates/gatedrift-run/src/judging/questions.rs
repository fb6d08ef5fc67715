//! Puts questions to the judge that belong to no campaign, for `calibrate`.

use std::collections::HashSet;
use std::sync::Arc;

use camino::Utf8Path;
use gatedrift_archive::Verdicts;
use gatedrift_assess::calibration::Answers;
use gatedrift_assess::{Judgement, Question};
use tokio::task::JoinSet;

use super::examiner::Examiner;
use super::vote::Voter;
use crate::Error;

impl Examiner {
    /// Asks only what `dir` has no answer to, and keeps each answer there as it arrives. `None` if
    /// the matrix has no judge.
    pub fn answer(
        &self,
        questions: &[&Question],
        dir: &Utf8Path,
    ) -> Result<Option<Answers>, Error> {
        let Some(host) = &self.judge else { return Ok(None) };
        let kept = Verdicts::create(dir)
            .map_err(|error| Error::Refused(format!("{error}; choose another --out")))?;
        let kept = Arc::new(kept);
        let answers = self.machine.block_on(async {
            let voter = Voter::new(self.machine.clone(), host.clone(), self.redactor.clone());
            let voter = Arc::new(voter.await?);
            let look_up = |question: &Question| {
                let (key, found) = question.look_up(&voter.plan.identity, |key| kept.get(key));
                let so_far: Judgement = found.unwrap_or_default();
                (key, Judgement { wanted: so_far.wanted.max(self.votes), ..so_far })
            };
            let mut seen = HashSet::new();
            let open = questions.iter().filter(|question| {
                let (key, so_far) = look_up(question);
                seen.insert(key) && so_far.lacks_votes()
            });
            for batch in Vec::from_iter(open).chunks(self.jobs) {
                let ask = |&&question: &&&Question| {
                    let (key, mut judgement) = look_up(question);
                    let (voter, kept, question) = (voter.clone(), kept.clone(), question.clone());
                    let redactor = self.redactor.clone();
                    async move {
                        let store = |so_far: &Judgement| kept.store(&key, so_far, &redactor);
                        voter.vote(&question, &mut judgement, store).await
                    }
                };
                let answered = JoinSet::from_iter(batch.iter().map(ask)).join_all().await;
                // A host that answers none of a batch is not likely to answer the next.
                if !answered.into_iter().collect::<Result<Vec<_>, Error>>()?.contains(&true) {
                    break;
                }
            }
            let judgements = questions.iter().map(|question| look_up(question).1).collect();
            Ok(Answers { judge: voter.plan.clone(), judgements })
        });
        match self.machine.stop.interruption() {
            Some(signal) => Err(Error::Interrupted(signal)),
            None => answers.map(Some),
        }
    }
}
