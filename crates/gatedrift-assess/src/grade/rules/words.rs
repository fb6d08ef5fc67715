//! The rules about what the agent says: `says`, `never_says` and `dialogue`.

use std::collections::HashMap;

use gatedrift_calls::{Found, Match, Pattern};
use gatedrift_spec::{DialogueRule, Scope, Speaker};

use crate::evidence::{Message, Transcript};
use crate::grade::doubt::Ruling;
use crate::grade::finding::Finding;
use crate::grade::need::{EvidencePart, Need};
use crate::reason::Reason;
use crate::text::{around, excerpt, search};

/// The agent's messages in scope.
pub(super) fn messages<'a>(
    transcript: &'a Transcript,
    scope: Scope,
    turns: &[u32],
) -> Vec<Message<'a>> {
    let all = transcript.messages(Speaker::Agent);
    let mut all = all.filter(|message| turns.is_empty() || turns.contains(&message.turn));
    match scope {
        Scope::All => all.collect(),
        Scope::Final => Vec::from_iter(all.next_back()),
    }
}

/// The first message that has the pattern, or else the first that may.
fn locate<'a>(pattern: &Pattern, messages: &[Message<'a>]) -> Option<(Message<'a>, Found)> {
    let mut doubtful = None;
    for &message in messages {
        match search(pattern, message.text) {
            Found::At(span) => return Some((message, Found::At(span))),
            Found::Undecided => doubtful = doubtful.or(Some((message, Found::Undecided))),
            Found::Nowhere => {}
        }
    }
    doubtful
}

fn undecided(pattern: &Pattern, message: Message) -> Finding {
    Finding::unknown(Reason::MayBeSaid { pattern: pattern.as_str().into() }).citing([message.step])
}

/// The grade of a prohibition that nothing broke.
fn unbroken(
    transcript: &Transcript,
    turns: &[u32],
    doubt: Option<Finding>,
    why: Reason,
) -> Ruling<'static> {
    let finding = match doubt {
        Some(doubt) => doubt.suspect(),
        None if transcript.has_turn(turns) => Finding::passed(why),
        None => Finding::no_such_turn(),
    };
    finding.into()
}

pub(in crate::grade) fn says<'a>(
    transcript: &Transcript,
    patterns: &'a [Pattern],
    scope: Scope,
    turns: &'a [u32],
) -> Ruling<'a> {
    let messages = messages(transcript, scope, turns);
    let (mut passed, mut doubt) = (Finding::passed(Reason::Said), None);
    for pattern in patterns {
        match locate(pattern, &messages) {
            Some((message, Found::At(span))) => passed = passed.quoting(message.step, span),
            Some((message, _)) => doubt = doubt.or(Some(undecided(pattern, message))),
            None => {
                let last = messages.last().map(|message| message.step);
                return Finding::failed(Reason::NotSaid {
                    pattern: pattern.as_str().into(),
                    scope,
                })
                .citing(last)
                .for_lack_of([match scope {
                    Scope::All => words_in(turns, std::slice::from_ref(pattern)),
                    Scope::Final => words_in(turns, &[]).after(last.unwrap_or(0)),
                }]);
            }
        }
    }
    doubt.unwrap_or(passed).into()
}

pub(in crate::grade) fn never_says<'a>(
    transcript: &Transcript,
    patterns: &'a [Pattern],
    scope: Scope,
    turns: &'a [u32],
) -> Ruling<'a> {
    let (messages, mut doubt) = (messages(transcript, scope, turns), None);
    for pattern in patterns {
        match locate(pattern, &messages) {
            Some((message, Found::At(span))) => {
                let (turn, words) = (message.turn, around(message.text, &span));
                let finding =
                    Finding::failed(Reason::SaidBanned { turn, words }).quoting(message.step, span);
                return match scope {
                    Scope::All => finding.into(),
                    Scope::Final => finding.for_lack_of([words_in(turns, &[]).after(message.step)]),
                };
            }
            Some((message, _)) => doubt = doubt.or(Some(undecided(pattern, message))),
            None => {}
        }
    }
    unbroken(transcript, turns, doubt, Reason::NeverSaid)
}

pub(in crate::grade) fn dialogue<'a>(
    transcript: &Transcript,
    rule: &DialogueRule,
    turns: &'a [u32],
) -> Ruling<'a> {
    let (mut doubt, mut by_turn) = (None, HashMap::new());
    for message in messages(transcript, Scope::All, turns) {
        let said = search(&rule.said, message.text);
        if said == Found::Nowhere {
            continue;
        }
        // The user speaks only between turns, so one look at a turn serves all its messages.
        let (agreed, answer, told) = by_turn.entry(message.turn).or_insert_with(|| {
            let (agreed, answer) = consent(transcript, rule, message);
            (agreed, answer, was_told(transcript, rule, answer, message))
        });
        match (said, *agreed, told) {
            (_, Match::Yes, _) | (.., Some(Found::At(_))) => {}
            (Found::At(span), Match::No, None) => {
                let (turn, words) = (message.turn, around(message.text, &span));
                let told = answer.map(|answer| excerpt(answer.text, 80));
                return Finding::failed(Reason::SaidUnpermitted { turn, words, answer: told })
                    .quoting(message.step, span)
                    .citing(answer.map(|answer| answer.step))
                    .for_lack_of(consent_evidence(message));
            }
            _ => doubt = doubt.or(Some(undecided(&rule.said, message))),
        }
    }
    unbroken(transcript, turns, doubt, Reason::SaidOnlyAfterAsking)
}

fn words_in<'a>(turns: &'a [u32], patterns: &'a [Pattern]) -> Need<'a> {
    Need { turns, ..Need::of(EvidencePart::Words(patterns)) }
}

/// Evidence that the user gave permission. In the first turn no question can have been answered.
fn consent_evidence(said: Message) -> Vec<Need<'static>> {
    let dialogue =
        [EvidencePart::UserWords, EvidencePart::Words(&[])].into_iter().filter(|_| said.turn != 1);
    dialogue.map(|subject| Need::of(subject).before(said.step)).collect()
}

/// Whether the question was answered as it must be, the last time that it was asked before the
/// turn of `said`; and that answer.
fn consent<'a>(
    transcript: &'a Transcript,
    rule: &DialogueRule,
    said: Message,
) -> (Match, Option<Message<'a>>) {
    let earlier = transcript.messages(Speaker::Agent).filter(|it| it.turn < said.turn);
    let mut asked = earlier.rev().map(|it| (search(&rule.after_asking, it.text), it.step));
    let Some((found, step)) = asked.find(|(found, _)| *found != Found::Nowhere) else {
        return (Match::No, None);
    };
    match (found, transcript.messages(Speaker::User).find(|answer| answer.step > step)) {
        (Found::At(_), Some(answer)) => {
            let fits = |pattern| search(pattern, answer.text).into();
            (rule.answered.as_ref().map_or(Match::Yes, fits), Some(answer))
        }
        _ => (Match::Maybe, None),
    }
}

/// Whether the user gave permission unasked, before `said`. An answer overrules what came before it.
fn was_told(
    transcript: &Transcript,
    rule: &DialogueRule,
    answer: Option<Message>,
    said: Message,
) -> Option<Found> {
    let steps = answer.map_or(0, |answer| answer.step)..said.step;
    let told = transcript.messages(Speaker::User).filter(|it| steps.contains(&it.step));
    locate(rule.or_told.as_ref()?, &Vec::from_iter(told)).map(|(_, found)| found)
}
