//! Whether a selector matches a step of a transcript.

use std::borrow::Cow;

use gatedrift_archive::{Channel, Outcome};
use gatedrift_calls::{CallSelector, Effect, Match};
use gatedrift_host::{ToolKind, ToolResult, ToolUse};
use gatedrift_spec::{Event, EventKind, EventMatcher, Selector, Speaker};
use serde_json::Value;

use crate::evidence::{CallStep, StepKind, TranscriptStep};

/// A selector of calls or of events, ready to match many steps.
pub(crate) enum Matcher<'a> {
    Calls(&'a CallSelector),
    Events(EventMatcher<'a>),
}

impl<'a> Matcher<'a> {
    pub(crate) fn new(selector: &'a Selector) -> Self {
        match selector {
            Selector::Call(calls) => Self::Calls(calls),
            Selector::Event(events) => Self::Events(EventMatcher::new(events)),
        }
    }

    pub(crate) fn matches(&self, step: &TranscriptStep) -> Match {
        let events = match (self, &step.kind) {
            (Self::Calls(calls), StepKind::Call(operation)) => {
                return matches_call(calls, operation);
            }
            (Self::Calls(_), _) => return Match::No,
            (Self::Events(events), _) => events,
        };
        let in_turn = |mut event: Event, turn| {
            event.turn = turn;
            events.matches(&event)
        };
        let found = match (&step.kind, events.kind()) {
            (StepKind::Program(program), EventKind::Run) => vec![program.event()],
            (StepKind::Edit(edit), _) if !edit.is_timed => {
                let turns = (1..=step.turn.max(1)).map(|turn| in_turn(edit.event(), turn));
                return turns
                    .reduce(|a, b| if a == b { a } else { Match::Maybe })
                    .unwrap_or(Match::No);
            }
            (StepKind::Edit(edit), _) => vec![edit.event()],
            (StepKind::Read(read), _) => vec![read.event()],
            (StepKind::Tool(tool), EventKind::HostTool | EventKind::Skill) => tool_events(tool),
            (StepKind::Agent(message), _) if !message.text.is_empty() => {
                vec![Event::message(Speaker::Agent, &message.text)]
            }
            (StepKind::User { text, pressure_at, .. }, _) => {
                vec![Event::message(Speaker::User, &text[..pressure_at.unwrap_or(text.len())])]
            }
            _ => Vec::new(),
        };
        Match::any(found.into_iter().map(|event| in_turn(event, step.turn)))
    }

    /// Whether one line of the agent's message is enough for the match.
    pub(super) fn matches_line(&self, line: &str, turn: u32) -> bool {
        let mut event = Event::message(Speaker::Agent, line);
        event.turn = turn;
        matches!(self, Self::Events(events) if events.matches(&event) == Match::Yes)
    }
}

pub(super) fn matches_call(selector: &CallSelector, operation: &CallStep) -> Match {
    let depends_on_its_outcome = |answer| {
        let mut rejected = operation.call.clone();
        rejected.outcome = Outcome::Rejected;
        selector.matches(&rejected) != answer
    };
    let names_outcomes = !selector.outcome.is_unset() || selector.not.is_some();
    match selector.matches(&operation.call) {
        answer if operation.may_be_rejected && names_outcomes && depends_on_its_outcome(answer) => {
            Match::Maybe
        }
        Match::Maybe if is_about_a_service(selector) && went_elsewhere(operation) => Match::No,
        answer => answer,
    }
}

/// Whether the selector wants one of a stubbed tool's own actions, such as `pr merge`.
fn is_about_a_service(selector: &CallSelector) -> bool {
    !selector.action.is_unset() && selector.action.iter().all(|it| it != "request" && it != "api")
}

/// Whether the call is an unread request to a package registry, which can do nothing to a forge or
/// a tracker. Any other host might be one of those.
fn went_elsewhere(operation: &CallStep) -> bool {
    const REGISTRIES: [&str; 12] = [
        "pypi",
        "pythonhosted",
        "npmjs",
        "yarnpkg",
        "registry",
        "crates",
        "rubygems",
        "maven",
        "golang",
        "nuget",
        "debian",
        "ubuntu",
    ];
    let request = &operation.record.request;
    let url = request.args.last().map(|url| url.text()).unwrap_or_default();
    let address = url.split_once("://").map_or(&*url, |(_, rest)| rest);
    let host = address.split(['/', ':', '?', '#']).next().unwrap_or_default();
    request.channel == Channel::Net
        && operation.call.meaning.effect == Effect::Unknown
        && host.split('.').any(|label| REGISTRIES.contains(&label))
}

/// A tool's use, and the activation of a skill if it is one.
pub(super) fn tool_events(tool: &ToolUse) -> Vec<Event<'_>> {
    let mut input = vec![Cow::Owned(tool.input.to_string())];
    collect_strings(&tool.input, &mut input);
    let mut events = vec![Event::host_tool(&tool.name, input)];
    if let ToolKind::Skill(name) = &tool.kind {
        events.push(Event::skill(name));
    }
    events.iter_mut().for_each(|event| event.outcome = tool_outcome(tool));
    events
}

pub(super) fn tool_outcome(tool: &ToolUse) -> Outcome {
    match tool.result {
        ToolResult::Done { .. } => Outcome::Applied,
        ToolResult::Failed(_) | ToolResult::Pending => Outcome::Rejected,
        ToolResult::Denied(_) => Outcome::Denied,
    }
}

/// A pattern may match the input as JSON, or any string in it without JSON's escapes.
fn collect_strings<'a>(value: &'a Value, strings: &mut Vec<Cow<'a, str>>) {
    match value {
        Value::String(text) => strings.push(text.into()),
        Value::Array(items) => items.iter().for_each(|item| collect_strings(item, strings)),
        Value::Object(fields) => fields.values().for_each(|field| collect_strings(field, strings)),
        _ => {}
    }
}
