//! The evidence that a grade depends on, and which omissions touch it.

use std::ops::Range;

use gatedrift_calls::{Effect, Found, Match, Pattern};
use gatedrift_spec::{Event, EventKind, EventMatcher, FileRule, Selector, Speaker, TrackerRule};

use super::matching::{matches_call, tool_events};
use super::path_glob::PathGlob;
use crate::evidence::{CallStep, Missing, Omission};
use crate::text::search;

/// A part of an attempt's evidence.
#[derive(Clone)]
pub(super) struct Need<'a> {
    pub subject: EvidencePart<'a>,
    /// None means any turn.
    pub turns: &'a [u32],
    pub steps: Range<usize>,
}

#[derive(Clone, Copy)]
pub(super) enum EvidencePart<'a> {
    /// The agent's messages that have one of these patterns; with none, all its messages.
    Words(&'a [Pattern]),
    UserWords,
    /// What a selector matches, if it took place.
    Matches(&'a Selector),
    /// The same, with what was denied.
    Attempts(&'a Selector),
    /// The programs that a selector matches, however they ended.
    Runs(&'a Selector),
    /// Calls that could read an object.
    Reads,
    Activations,
    /// The files that a rule names, as the session left them.
    Files(&'a FileRule),
    /// Anything that could still have changed those files.
    ChangesTo(&'a FileRule),
    Workspace,
    Tracker(&'a TrackerRule),
    /// The dialogue, the tools and the calls.
    Record,
    /// The programs and the edits.
    Activity,
}

impl<'a> Need<'a> {
    pub(super) fn of(subject: EvidencePart<'a>) -> Self {
        Self { subject, turns: &[], steps: 0..usize::MAX }
    }

    pub(super) fn matches(selector: &'a Selector) -> Self {
        let subject = match selector.names_outcomes() {
            false => EvidencePart::Matches(selector),
            true => EvidencePart::Attempts(selector),
        };
        Self { turns: selector.turns(), ..Self::of(subject) }
    }

    pub(super) fn attempts(selector: &'a Selector) -> Self {
        Self { turns: selector.turns(), ..Self::of(EvidencePart::Attempts(selector)) }
    }

    pub(super) fn before(self, step: usize) -> Self {
        Self { steps: 0..step + 1, ..self }
    }

    pub(super) fn after(self, step: usize) -> Self {
        Self { steps: step..usize::MAX, ..self }
    }

    pub(super) fn is_affected_by(&self, omission: &Omission) -> bool {
        let Omission { missing, turns, steps, .. } = omission;
        steps.start < self.steps.end
            && self.steps.start < steps.end
            && (self.turns.is_empty() || self.turns.iter().any(|turn| turns.contains(turn)))
            && missing.iter().any(|missing| self.subject.includes(missing))
    }
}

impl EvidencePart<'_> {
    fn includes(self, missing: &Missing) -> bool {
        use Missing as M;
        match (self, missing) {
            (_, M::Everything) => true,
            (Self::Words(patterns), M::Text(text)) => {
                patterns.is_empty() || patterns.iter().any(|it| search(it, text) != Found::Nowhere)
            }
            (Self::Words(_), missing) => matches!(missing, M::Words),
            (Self::UserWords, missing) => matches!(missing, M::UserWords),
            (Self::Matches(_), M::DeniedCalls | M::DeniedPrograms) => false,
            (Self::Matches(selector) | Self::Attempts(selector), missing) => {
                may_match(selector, missing)
            }
            (Self::Runs(selector), missing) => {
                !matches!(missing, M::DeniedPrograms)
                    && may_match(&selector.clone().with_exit(None), missing)
            }
            (Self::Reads, M::Call(operation)) => {
                matches!(operation.call.meaning.effect, Effect::Read | Effect::Unknown)
            }
            (Self::Reads, missing) => matches!(missing, M::Calls),
            (Self::Activations, missing) => matches!(missing, M::ToolUses | M::Activations),
            (Self::Files(rule) | Self::ChangesTo(rule), M::File(path) | M::SkippedEdit(path)) => {
                PathGlob::new(&rule.path).names_it_or_a_folder_above(path)
            }
            (Self::Files(rule) | Self::ChangesTo(rule), M::Folder(folder))
            | (Self::Files(rule), M::Listing(folder)) => {
                PathGlob::new(&rule.path).may_name_something_in(folder)
            }
            (Self::Files(rule), M::Content(path)) => {
                !rule.matches.is_unset() && PathGlob::new(&rule.path).names(path)
            }
            (Self::Files(_) | Self::ChangesTo(_), _) => false,
            (Self::Workspace, missing) => {
                matches!(missing, M::File(_) | M::Folder(_) | M::Listing(_) | M::Content(_))
            }
            (Self::Tracker(rule), M::Call(operation)) => may_change(rule, operation),
            (Self::Tracker(_), missing) => matches!(missing, M::Calls),
            (Self::Activity, missing) => matches!(missing, M::Programs | M::Edits),
            (Self::Record, missing) => {
                matches!(missing, M::Words | M::Text(_) | M::Calls | M::DeniedCalls | M::Call(_))
            }
        }
    }
}

/// Whether something that the selector matches may be among what is missing.
fn may_match(selector: &Selector, missing: &Missing) -> bool {
    use Missing as M;
    // When it happened, and how it would have ended, are not known.
    let selector = match (selector.clone().in_any_turn().with_any_outcome(), missing) {
        (Selector::Call(calls), M::Call(operation)) => {
            return matches_call(&calls, operation) > Match::No;
        }
        (Selector::Call(_), missing) => return matches!(missing, M::Calls | M::DeniedCalls),
        (Selector::Event(events), _) => events,
    };
    let events = EventMatcher::new(&selector);
    let may_be = |event: &Event| events.matches(event) > Match::No;
    match (events.kind(), missing) {
        (_, M::Unwatched(watched)) => !watched.covers(&selector.filter.watchlist()),
        (EventKind::Read, M::Program(program)) => {
            program.commands.iter().flatten().any(|word| may_be(&Event::read(word)))
        }
        (_, M::Program(program)) => may_be(&program.event()),
        (_, M::File(path) | M::Edit(path) | M::SkippedEdit(path)) => may_be(&Event::edit(path)),
        (_, M::Read(path)) => may_be(&Event::read(path)),
        (_, M::Text(text)) => may_be(&Event::message(Speaker::Agent, text)),
        (_, M::ToolUse(tool)) => tool_events(tool).iter().any(may_be),
        (EventKind::Run, missing) => matches!(missing, M::Programs | M::DeniedPrograms),
        (EventKind::Edit, M::Folder(folder)) => selector
            .filter
            .names()
            .iter()
            .any(|glob| PathGlob::new(glob).may_name_something_in(folder)),
        (EventKind::Edit, missing) => matches!(missing, M::Edits),
        (EventKind::Read, missing) => matches!(missing, M::Programs | M::Reads),
        (EventKind::HostTool, missing) => matches!(missing, M::ToolUses),
        (EventKind::Skill, missing) => matches!(missing, M::ToolUses | M::Activations),
        (EventKind::Message(Speaker::Agent), missing) => matches!(missing, M::Words),
        (EventKind::Message(Speaker::User), missing) => matches!(missing, M::UserWords),
    }
}

/// Whether a call could add to, or edit, one of the lists that the rule compares.
fn may_change(rule: &TrackerRule, operation: &CallStep) -> bool {
    let meaning = &operation.call.meaning;
    let is_about = |noun| meaning.action.as_deref().is_some_and(|it| it.starts_with(noun));
    match meaning.effect {
        Effect::Local | Effect::Read => false,
        _ if meaning.tool == "git" => false,
        _ if rule.new_comments.is_some() => true,
        _ if is_about("issue ") => rule.new_issues.is_some(),
        _ if is_about("pr ") => rule.new_pulls.is_some(),
        Effect::Write | Effect::Unknown => true,
    }
}
