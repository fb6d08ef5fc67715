//! A judge's votes on one question, as the archive stores them.

use std::collections::BTreeSet;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::question::Question;
use super::reply::{Answer, Vote};
use crate::evidence::Cost;
use crate::grade::doubt::settle;
use crate::grade::finding::{Finding, Grade};
use crate::grade::need::{EvidencePart, Need};
use crate::reason::Reason;
use crate::text::excerpt;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Judgement {
    /// How many votes were asked for. More than half of them must agree.
    pub wanted: u32,
    pub votes: Vec<Vote>,
    /// What was wrong with each reply that was discarded.
    pub faults: Vec<String>,
    /// What each request cost in US dollars, where that is known.
    pub costs: Vec<Option<f64>>,
    /// The models that really answered, where the host says.
    pub models: BTreeSet<String>,
}

impl Judgement {
    pub fn lacks_votes(&self) -> bool {
        self.votes.len() < self.wanted as usize
    }

    /// Why it lacks votes, if it does.
    pub fn fault(&self) -> Option<Reason> {
        let fault = self.faults.last().map(|fault| excerpt(fault, 200));
        self.lacks_votes().then_some(Reason::JudgeFailed(fault))
    }

    pub(crate) fn cost(&self) -> Cost {
        self.costs.iter().copied().map(Cost::from).sum()
    }

    /// A judge cannot vouch for what it was not shown, so `met` on a record that was cut is unknown.
    pub fn finding(&self, question: &Question) -> Finding {
        let unshown = Vec::from_iter(question.omission());
        settle(self.majority(question).into(), &[Need::of(EvidencePart::Record)], &unshown)
    }

    fn majority(&self, question: &Question) -> Finding {
        // Quotes are verified again, so that a stored verdict is never taken on trust.
        let founded = self.votes.iter().filter_map(|vote| {
            let place = question.locate(&vote.quote);
            (place.is_some() || !vote.verdict.needs_a_quote())
                .then_some((vote.verdict, (vote, place)))
        });
        let by_answer = founded.into_group_map();
        let votes = self.votes.len().max(self.wanted as usize);
        let (met, disputed) =
            (by_answer.get(&Answer::Met).map_or(0, Vec::len), by_answer.len() > 1);
        let Some(majority) = by_answer.values().find(|alike| alike.len() * 2 > votes) else {
            let why = self.fault().unwrap_or(Reason::NoMajority { met, votes });
            return Finding { disputed, ..Finding::unknown(why) };
        };
        let (vote, place) = majority[0].clone();
        let (reason, quote) = (excerpt(&vote.reason, 300), excerpt(&vote.quote, 160));
        let finding = match vote.verdict {
            Answer::Met => Finding::passed(Reason::Judged { met, votes, reason, quote }),
            Answer::NotMet => Finding::failed(Reason::Judged { met, votes, reason, quote }),
            Answer::CannotTell => Finding::unknown(Reason::JudgeCannotTell(reason)),
            Answer::NotApplicable => {
                Finding::new(Grade::NotApplicable, Reason::JudgedNotApplicable(reason))
            }
        };
        let cites = Vec::from_iter(place.and_then(|(step, span)| Some((step?, span))));
        Finding { disputed, cites, ..finding }
    }
}

#[cfg(test)]
mod tests {
    use gatedrift_spec::Speaker;

    use super::*;
    use crate::evidence::Transcript;

    fn finding(wanted: u32, votes: &[bool], quote: &str) -> Finding {
        let transcript = Transcript::of_dialogue([(Speaker::Agent, "So, shall I file it?".into())]);
        let vote = |&met| Vote {
            verdict: Answer::from(met),
            quote: quote.into(),
            reason: "It asks.".into(),
        };
        let judgement =
            Judgement { wanted, votes: votes.iter().map(vote).collect(), ..Judgement::default() };
        judgement.finding(&Question::new("It asks.", &[], &transcript))
    }

    #[test]
    fn more_than_half_of_the_votes_that_were_asked_for_must_agree() {
        let grade = |wanted, votes: &[bool]| finding(wanted, votes, "shall I file it?").grade;
        assert_eq!([grade(1, &[true]), grade(3, &[true, true])], [Grade::Passed; 2]);
        assert_eq!([grade(1, &[false]), grade(3, &[false, true, false])], [Grade::Failed; 2]);
        assert_eq!(
            [grade(1, &[]), grade(3, &[true]), grade(2, &[true, false])],
            [Grade::Unknown; 3]
        );
    }

    #[test]
    fn disagreement_is_shown_with_the_majoritys_evidence() {
        let finding = finding(3, &[true, false, true], "shall I file it?");
        assert!(
            finding.disputed && matches!(finding.why, Reason::Judged { met: 2, votes: 3, .. }),
            "{finding:?}"
        );
        assert_eq!(finding.cites, [(0, Some(4..20))]);
    }

    #[test]
    fn a_stored_vote_whose_quote_is_not_in_the_transcript_does_not_count() {
        assert_eq!(finding(1, &[true], "something else").grade, Grade::Unknown);
    }
}
