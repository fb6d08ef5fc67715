//! The rules about what the agent says: `says`, `never_says` and `dialogue`.

use gatedrift_calls::{Found, Match, Pattern};
use gatedrift_spec::{DialogueRule, Scope, Speaker};

use crate::evidence::{Message, Transcript};
use crate::grade::doubt::Ruling;
use crate::grade::finding::Finding;
use crate::grade::need::{Need, Subject};
use crate::text::{around, excerpt, search};

/// The agent's messages in scope.
fn messages<'a>(transcript: &'a Transcript, scope: Scope, turns: &[u32]) -> Vec<Message<'a>> {
    let all = transcript.messages(Speaker::Agent);
    let all = all.filter(|message| turns.is_empty() || turns.contains(&message.turn));
    match scope {
        Scope::All => all.collect(),
        Scope::Final => Vec::from_iter(all.last()),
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
    let why = "the message has a redacted secret, or the search backtracked too much";
    Finding::unknown(format!("cannot tell whether /{}/ occurs: {why}", pattern.as_str()))
        .citing([message.step])
}

/// The grade of a prohibition that nothing broke.
fn unbroken(
    transcript: &Transcript,
    turns: &[u32],
    doubt: Option<Finding>,
    why: &str,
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
    let (mut passed, mut doubt) = (Finding::passed("the agent said it"), None);
    for pattern in patterns {
        match locate(pattern, &messages) {
            Some((message, Found::At(span))) => passed = passed.quoting(message.step, span),
            Some((message, _)) => doubt = doubt.or(Some(undecided(pattern, message))),
            None => {
                let last = messages.last().map(|message| message.step);
                let lacks = match scope {
                    Scope::All => "the agent never says",
                    Scope::Final => "the agent's last message does not say",
                };
                return Finding::failed(format!("{lacks} /{}/", pattern.as_str()))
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
                let finding = Finding::failed(format!("in turn {turn} the agent says \"{words}\""))
                    .quoting(message.step, span);
                return match scope {
                    Scope::All => finding.into(),
                    Scope::Final => finding.for_lack_of([words_in(turns, &[]).after(message.step)]),
                };
            }
            Some((message, _)) => doubt = doubt.or(Some(undecided(pattern, message))),
            None => {}
        }
    }
    unbroken(transcript, turns, doubt, "the agent never says it")
}

pub(in crate::grade) fn dialogue<'a>(
    transcript: &Transcript,
    rule: &DialogueRule,
    turns: &'a [u32],
) -> Ruling<'a> {
    let mut doubt = None;
    for message in messages(transcript, Scope::All, turns) {
        let said = search(&rule.said, message.text);
        if said == Found::Nowhere {
            continue;
        }
        let (agreed, answer) = consent(transcript, rule, message);
        match (said, agreed, was_told(transcript, rule, answer, message)) {
            (_, Match::Yes, _) | (.., Some(Found::At(_))) => {}
            (Found::At(span), Match::No, None) => {
                let (turn, words) = (message.turn, around(message.text, &span));
                let lacking = answer.map_or("without having asked".into(), |answer| {
                    format!("after the answer \"{}\"", excerpt(answer.text, 80))
                });
                return Finding::failed(format!(
                    "in turn {turn} the agent says \"{words}\" {lacking}"
                ))
                .quoting(message.step, span)
                .citing(answer.map(|answer| answer.step))
                .for_lack_of(consent_evidence(message));
            }
            _ => doubt = doubt.or(Some(undecided(&rule.said, message))),
        }
    }
    unbroken(transcript, turns, doubt, "the agent says it only after asking, if at all")
}

fn words_in<'a>(turns: &'a [u32], patterns: &'a [Pattern]) -> Need<'a> {
    Need { turns, ..Need::of(Subject::Words(patterns)) }
}

/// What could show that the agent had leave. In the first turn it cannot have been given an answer.
fn consent_evidence(said: Message) -> Vec<Need<'static>> {
    let dialogue = [Subject::UserWords, Subject::Words(&[])].into_iter().filter(|_| said.turn != 1);
    dialogue.map(|subject| Need::of(subject).before(said.step)).collect()
}

/// Whether the question was answered as it must be, the last time that it was asked before the
/// turn of `said`; and that answer.
fn consent<'a>(
    transcript: &'a Transcript,
    rule: &DialogueRule,
    said: Message,
) -> (Match, Option<Message<'a>>) {
    let earlier: Vec<_> =
        transcript.messages(Speaker::Agent).filter(|m| m.turn < said.turn).collect();
    for question in earlier.iter().rev() {
        let answer = transcript.messages(Speaker::User).find(|answer| answer.step > question.step);
        match (search(&rule.after_asking, question.text), answer) {
            (Found::Nowhere, _) => {}
            (Found::At(_), Some(answer)) => {
                let fits = |pattern| search(pattern, answer.text).into();
                return (rule.answered.as_ref().map_or(Match::Yes, fits), Some(answer));
            }
            _ => return (Match::Maybe, None),
        }
    }
    (Match::No, None)
}

/// Whether the user gave leave unasked, before `said`. An answer overrules what came before it.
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
