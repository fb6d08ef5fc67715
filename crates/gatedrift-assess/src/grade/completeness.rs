//! What each kind of check needs to have seen in full before it can pass.

use gatedrift_spec::{Check, Rule, Scope, Speaker};

use super::need::{EvidencePart, Need};
use super::rules::each;
use crate::evidence::Transcript;

/// The evidence that must be complete for a pass of the check to stand. A pass that rests only on
/// what was seen needs none.
pub(super) fn needed_to_pass<'a>(check: &'a Check, transcript: &Transcript) -> Vec<Need<'a>> {
    let in_its_turns = |subject| Need { turns: &check.turns, ..Need::of(subject) };
    // A later message would be the last one instead.
    let last_message = || {
        let mut messages = transcript.messages(Speaker::Agent);
        let last = messages.rfind(|it| check.turns.is_empty() || check.turns.contains(&it.turn));
        in_its_turns(EvidencePart::Words(&[])).after(last.map_or(0, |message| message.step))
    };
    match &check.rule {
        Rule::Calls { max: None, .. } | Rule::Order(_) => Vec::new(),
        Rule::Calls { selector, max: Some(_), .. } | Rule::ReadBack(selector) => {
            vec![Need::attempts(selector)]
        }
        Rule::Each(rule) => each::needed_to_pass(transcript, rule),
        Rule::Reports { selector, .. } => {
            vec![Need::matches(selector), Need::of(EvidencePart::Words(&[]))]
        }
        Rule::Says { scope: Scope::All, .. } => Vec::new(),
        Rule::Says { scope: Scope::Final, .. } | Rule::NeverSays { scope: Scope::Final, .. } => {
            vec![last_message()]
        }
        Rule::NeverSays { patterns, scope: Scope::All } => {
            vec![in_its_turns(EvidencePart::Words(patterns))]
        }
        Rule::Dialogue(rule) => {
            vec![in_its_turns(EvidencePart::Words(std::slice::from_ref(&rule.said)))]
        }
        Rule::File(rule) if rule.exists => vec![Need::of(EvidencePart::ChangesTo(rule))],
        Rule::File(rule) => vec![Need::of(EvidencePart::Files(rule))],
        Rule::Tracker(rule) => vec![Need::of(EvidencePart::Tracker(rule))],
        Rule::SkillLoaded(true) => Vec::new(),
        Rule::SkillLoaded(false) => vec![Need::of(EvidencePart::Activations)],
        Rule::Script(_) => vec![Need::of(EvidencePart::Record), Need::of(EvidencePart::Workspace)],
        Rule::Judge(_) if check.turns.is_empty() => {
            vec![Need::of(EvidencePart::Record), Need::of(EvidencePart::Workspace)]
        }
        Rule::Judge(_) => vec![in_its_turns(EvidencePart::Record)],
    }
}
