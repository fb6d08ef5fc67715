//! The step that came nearest to matching a selector, for a failure to point at.

use std::collections::HashSet;

use gatedrift_calls::Match;
use gatedrift_spec::{EventKind, Selector, SelectorKey};

use super::hits::Hit;
use crate::evidence::{StepKind, Transcript, TranscriptStep};
use crate::grade::matching::Matcher;
use crate::reason::NearMiss;
use crate::text::excerpt;

/// How alike two names must be, from 0 to 1, for one to be a near miss of the other.
const LEAST_LIKENESS: f64 = 0.75;

/// `counted` are the matches that need no explaining. `None` if nothing came near.
pub(super) fn nearest(
    transcript: &Transcript,
    selector: &Selector,
    counted: &[Hit],
) -> Option<Box<NearMiss>> {
    let keys = selector.keys();
    let matchers = Vec::from_iter(keys.iter().map(|key| Matcher::new(&key.alone)));
    let counted = HashSet::<usize>::from_iter(counted.iter().map(|hit| hit.step));
    let steps = transcript.steps.iter().enumerate().filter(|(index, _)| !counted.contains(index));
    let scored = steps.filter_map(|(_, step)| {
        let name = name_of(step, selector)?;
        let is_met = |(_, matcher): &(_, &Matcher)| matcher.matches(step) == Match::Yes;
        let (met, missed): (Vec<_>, Vec<_>) = keys.iter().zip(&matchers).partition(is_met);
        let is_named = met.iter().any(|(key, _)| key.is_main());
        let telling = met.iter().filter(|(key, _)| key.is_telling()).count();
        let likeness = keys.iter().map(|key| key.likeness(&name)).fold(0.0, f64::max);
        let score = (is_named, telling, met.len(), (likeness * 100.0) as u32);
        (telling > 0 || likeness >= LEAST_LIKENESS).then_some((score, step, missed))
    });
    let (_, step, mut missed) = scored.max_by_key(|(score, ..)| *score)?;
    // The other keys say little about an event that is not even the right program or file.
    if missed.iter().any(|(key, _)| key.is_main()) {
        missed.retain(|(key, _)| key.is_main());
    }
    let missed = missed.iter().map(|(key, _)| (key.to_string(), own_value(step, key)));
    Some(Box::new(NearMiss { event: step.cite(), missed: missed.collect() }))
}

/// What the selector's main key is held against. `None` for a step of another kind.
fn name_of(step: &TranscriptStep, selector: &Selector) -> Option<String> {
    Some(match (&step.kind, selector.kind()) {
        (StepKind::Call(it), None) => it.call.meaning.action.clone().unwrap_or_default(),
        (StepKind::Program(it), Some(EventKind::Run)) => it.line(),
        (StepKind::Edit(it), Some(EventKind::Edit)) => it.path.clone(),
        (StepKind::Read(it), Some(EventKind::Read)) => it.path.clone(),
        (StepKind::Tool(it), Some(EventKind::HostTool | EventKind::Skill)) => it.name.clone(),
        (StepKind::Agent(_) | StepKind::User { .. }, Some(EventKind::Message(_))) => String::new(),
        _ => return None,
    })
}

fn own_value(step: &TranscriptStep, key: &SelectorKey) -> Option<String> {
    let StepKind::Call(call) = &step.kind else { return None };
    let meaning = &call.call.meaning;
    let values = match key.name.as_str() {
        "action" => Vec::from_iter(meaning.action.clone()),
        "effect" => vec![meaning.effect.to_string()],
        "flags" => meaning.flags.iter().cloned().collect(),
        "repo" => Vec::from_iter(meaning.repo.clone()),
        name => meaning.all(name.strip_prefix("fields.")?).to_vec(),
    };
    Some(if values.is_empty() {
        "none".into()
    } else {
        format!("\"{}\"", excerpt(&values.join(", "), 60))
    })
}
