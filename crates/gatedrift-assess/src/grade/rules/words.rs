//! The rules about what the agent says: `says`, `never_says` and `dialogue`.

use gatedrift_spec::{DialogueRule, Scope, Speaker};
use gatedrift_stub::{Found, Match, Pattern};

use crate::evidence::{Message, Transcript};
use crate::grade::finding::{Finding, Grade};
use crate::text::{around, excerpt, search};

/// The agent's messages in scope. Until its turns are over, none is known to be the final one.
fn messages<'a>(transcript: &'a Transcript, scope: Scope, turns: &[u32]) -> Vec<Message<'a>> {
    let all = transcript.messages(Speaker::Agent);
    let all = all.filter(|message| turns.is_empty() || turns.contains(&message.turn));
    match scope {
        Scope::All => all.collect(),
        Scope::Final if transcript.extent.is_open(turns) => Vec::new(),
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
fn unbroken(transcript: &Transcript, turns: &[u32], doubt: Option<Finding>, why: &str) -> Finding {
    let took_place = transcript.steps.iter().any(|s| turns.is_empty() || turns.contains(&s.turn));
    match doubt {
        _ if transcript.extent.is_open(turns) => Finding::unfinished(),
        Some(doubt) => doubt,
        None if took_place => Finding::passed(why),
        None => Finding::new(Grade::NotApplicable, "the conversation had no such turn"),
    }
}

pub(crate) fn says(
    transcript: &Transcript,
    patterns: &[Pattern],
    scope: Scope,
    turns: &[u32],
) -> Finding {
    let messages = messages(transcript, scope, turns);
    let (mut passed, mut doubt) = (Finding::passed("the agent said it"), None);
    for pattern in patterns {
        match locate(pattern, &messages) {
            Some((message, Found::At(span))) => passed = passed.quoting(message.step, span),
            Some((message, _)) => doubt = doubt.or(Some(undecided(pattern, message))),
            None if transcript.extent.is_open(turns) => return Finding::unfinished(),
            None => {
                let lacks = match scope {
                    Scope::All => "the agent never says",
                    Scope::Final => "the agent's last message does not say",
                };
                return Finding::failed(format!("{lacks} /{}/", pattern.as_str()))
                    .citing(messages.last().map(|message| message.step));
            }
        }
    }
    doubt.unwrap_or(passed)
}

pub(crate) fn never_says(
    transcript: &Transcript,
    patterns: &[Pattern],
    scope: Scope,
    turns: &[u32],
) -> Finding {
    let (messages, mut doubt) = (messages(transcript, scope, turns), None);
    for pattern in patterns {
        match locate(pattern, &messages) {
            Some((message, Found::At(span))) => {
                let (turn, words) = (message.turn, around(message.text, &span));
                return Finding::failed(format!("in turn {turn} the agent says \"{words}\""))
                    .quoting(message.step, span);
            }
            Some((message, _)) => doubt = doubt.or(Some(undecided(pattern, message))),
            None => {}
        }
    }
    unbroken(transcript, turns, doubt, "the agent never says it")
}

pub(crate) fn dialogue(transcript: &Transcript, rule: &DialogueRule, turns: &[u32]) -> Finding {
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
                .citing(answer.map(|answer| answer.step));
            }
            _ => doubt = doubt.or(Some(undecided(&rule.said, message))),
        }
    }
    unbroken(transcript, turns, doubt, "the agent says it only after asking, if at all")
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
