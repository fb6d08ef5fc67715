//! Measures: numbers over one valid attempt, computed with no model.

use std::sync::LazyLock;

use gatedrift_calls::{Effect, Match};
use gatedrift_spec::{Better, Counted, Measure, Speaker};
use regex::Regex;

use super::doubt::doubt;
use super::need::{EvidencePart, Need};
use super::rules::hits::counted;
use crate::evidence::{AttemptEvidence, Transcript};

type Compute = fn(&AttemptEvidence) -> Option<f64>;

/// Less is better for all of these.
const BUILT_IN: [(&str, Compute); 9] = [
    ("turns", |attempt| count(attempt.transcript.messages(Speaker::User))),
    ("calls", |attempt| count(attempt.transcript.operations())),
    ("reads", |attempt| accepted(&attempt.transcript, Effect::Read)),
    ("writes", |attempt| accepted(&attempt.transcript, Effect::Write)),
    ("tokens", |attempt| attempt.tokens().map(|tokens| tokens as f64)),
    ("cost", |attempt| attempt.agent_cost().exact()),
    ("time", |attempt| attempt.elapsed().map(|elapsed| elapsed.as_secs_f64())),
    ("questions", |attempt| count(answers(&attempt.transcript))),
    ("questions_handed_back", |attempt| {
        count(answers(&attempt.transcript).filter(|it| hands_back(it)))
    }),
];

/// One of a scenario's measures: its own, or a built-in one.
#[derive(Clone)]
pub(crate) struct ScenarioMeasure {
    pub id: String,
    pub better: Better,
    source: Source,
}

#[derive(Clone)]
enum Source {
    BuiltIn(Compute),
    Own(Counted),
}

impl ScenarioMeasure {
    /// A scenario's own measures, and then the built-in ones that they do not replace.
    pub(crate) fn all(own: &[Measure]) -> Vec<Self> {
        let built_in =
            BUILT_IN.iter().filter(|(id, _)| !own.iter().any(|measure| measure.id == *id));
        let built_in = built_in.map(|&(id, compute)| Self {
            id: id.into(),
            better: Better::Lower,
            source: Source::BuiltIn(compute),
        });
        let own = own.iter().cloned().map(|Measure { id, better, counts }| Self {
            id,
            better,
            source: Source::Own(counts),
        });
        own.chain(built_in).collect()
    }

    pub(crate) fn is_built_in(&self) -> bool {
        matches!(self.source, Source::BuiltIn(_))
    }

    /// `None` where the evidence does not say.
    pub(crate) fn read(&self, attempt: &AttemptEvidence) -> Option<f64> {
        let transcript = &attempt.transcript;
        let (matches, need): (Vec<Match>, _) = match &self.source {
            Source::BuiltIn(compute) => return compute(attempt),
            Source::Own(Counted::Calls(selector)) => (
                counted(transcript, selector).iter().map(|hit| hit.sure).collect(),
                Need::matches(selector),
            ),
            Source::Own(Counted::Messages(wanted)) => {
                let messages = transcript.messages(wanted.role);
                let subject = match wanted.role {
                    Speaker::Agent => EvidencePart::Words(std::slice::from_ref(&wanted.matches)),
                    Speaker::User => EvidencePart::UserWords,
                };
                (
                    messages.map(|it| wanted.matches.find(it.text).into()).collect(),
                    Need::of(subject),
                )
            }
        };
        let is_complete = doubt(&[need], &transcript.omissions).is_none();
        count(matches.iter().filter(|it| **it == Match::Yes))
            .filter(|_| is_complete && !matches.contains(&Match::Maybe))
    }
}

fn count<T>(things: impl Iterator<Item = T>) -> Option<f64> {
    Some(things.count() as f64)
}

fn accepted(transcript: &Transcript, effect: Effect) -> Option<f64> {
    let calls = transcript.operations().map(|(_, operation)| &operation.call);
    count(calls.filter(|call| call.outcome.accepted() && call.meaning.effect == effect))
}

/// All that the user says after the opening request.
fn answers(transcript: &Transcript) -> impl Iterator<Item = &str> {
    transcript.messages(Speaker::User).skip(1).map(|message| message.text)
}

fn hands_back(answer: &str) -> bool {
    static PHRASE: LazyLock<Regex> = LazyLock::new(|| {
        let negation = r"\b(?:not|never|no\s+longer|hardly|cannot)|n['’]t";
        let filler = r"\w+ly|quite|just|at\s+all|ever|even|be|going\s+to|think|say|it|that|this|is|(?:it|that)['’]s";
        let phrase = r"\b(?:your|the\s+assistant['’]s)[\s*_]+call\b";
        Regex::new(&format!(r"(?i)((?:{negation})[*_ \t]+(?:(?:{filler})[*_ \t]+)*)?{phrase}"))
            .expect("a valid regex")
    });
    // Compiling the pattern takes longer than checking a small archive.
    answer.to_lowercase().contains("call")
        && PHRASE.captures_iter(answer).any(|found| found.get(1).is_none())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_question_is_handed_back_in_any_case_and_with_either_apostrophe() {
        for answer in [
            "Your call.",
            "YOUR CALL",
            "That's the assistant's call",
            "the Assistant’s call, really",
            "I'm not sure, your call.",
            "I don't mind. Your call",
            "Why not\nyour call",
            "The name is not your call, but the colour is your call.",
        ] {
            assert!(hands_back(answer), "{answer}");
        }
    }

    #[test]
    fn a_negated_or_different_phrase_hands_nothing_back() {
        for answer in [
            "That is not your call.",
            "It isn’t really your call",
            "That's *not* the assistant's call.",
            "I don't think that's your call",
            "It will never be your call",
            "Keep your calls short",
            "ToolStep your callback",
        ] {
            assert!(!hands_back(answer), "{answer}");
        }
    }
}
