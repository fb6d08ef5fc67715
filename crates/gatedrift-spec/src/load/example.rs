//! A check's `examples`, each of which one of its selectors must match.

use gatedrift_archive::Request;
use gatedrift_calls::{CallSelector, Match, ShellCommand, ShellReader, Stubs};

use super::suggest;
use crate::model::{Event, EventKind, EventMatcher, EventSelector, Selector};
use crate::source::{Diagnostic, Placed};

pub(super) fn check(
    Placed { value: example, place }: &Placed<&String>,
    selectors: &[Selector],
    stubs: &Stubs,
) -> Result<(), Diagnostic> {
    let is_matched = |selector: &Selector| match selector.clone().in_any_turn() {
        Selector::Event(events) => matches_event(&events, example),
        Selector::Call(calls) => matches_call(&calls, example, stubs),
    };
    if selectors.iter().any(is_matched) {
        return Ok(());
    }
    let remedy = match selectors.first().and_then(Selector::kind) {
        None | Some(EventKind::Run) if suggest::request(example).is_none() => {
            return Err(place.error("this is not a command line; give one, with its quotes closed"));
        }
        None => format!("`gatedrift classify -- {example}` shows how it is read"),
        Some(EventKind::Run) => "the pattern must match from the program's bare name on".into(),
        Some(EventKind::Edit | EventKind::Read) => {
            "give a path from the workspace's root that the glob fits".into()
        }
        Some(EventKind::HostTool) => "give the tool's name, and then any input".into(),
        Some(EventKind::Skill) => "give the skill's name".into(),
        Some(EventKind::Message(_)) => "give a message in which the pattern occurs".into(),
    };
    Err(place.error(format!("the check's selector does not match this example; {remedy}")))
}

/// Whether an example matches a selector that has no alternatives, and so has all of its names.
pub(super) fn shows_every_name(example: &str, selector: &Selector, stubs: &Stubs) -> bool {
    selector.clone().in_any_turn().calls().is_some_and(|calls| {
        let has_one_each =
            [&calls.tool, &calls.action, &calls.flags].iter().all(|it| it.len() <= 1);
        let is_on = calls.tool.iter().all(|tool| stubs.has_tool(tool));
        has_one_each && is_on && calls.not.is_none() && matches_call(calls, example, stubs)
    })
}

fn matches_call(selector: &CallSelector, line: &str, stubs: &Stubs) -> bool {
    let Some(request) = suggest::request(line) else { return false };
    let commands = stubs.shell_commands(line);
    let requests = commands.iter().map(ShellCommand::request).chain([request]);
    let outcome = selector.outcome.first().copied().unwrap_or_default();
    // `git switch topic && git commit` shows a commit on that branch.
    let mut branch = None;
    let foresee = |mut request: Request| {
        request.facts.branch.clone_from(&branch);
        let calls = stubs.foresee(&request);
        for switch in
            calls.iter().map(|it| &it.meaning).filter(|it| it.is("switch") || it.is("checkout"))
        {
            branch = switch.all("create").first().or(switch.all("target").first()).cloned();
        }
        calls
    };
    requests.flat_map(foresee).any(|mut call| {
        call.outcome = outcome;
        selector.matches(&call) == Match::Yes
    })
}

fn matches_event(selector: &EventSelector, example: &str) -> bool {
    let (name, input) = example.split_once(' ').unwrap_or((example, ""));
    let events = match selector.filter.kind() {
        EventKind::Run => {
            ShellReader::default().read(example).iter().map(|it| program(it, selector)).collect()
        }
        EventKind::Edit => vec![Event::edit(example.trim_start_matches("./"))],
        EventKind::Read => vec![Event::read(example.trim_start_matches("./"))],
        EventKind::HostTool => vec![Event::host_tool(name, vec![input.into()])],
        EventKind::Skill => vec![Event::skill(example)],
        EventKind::Message(speaker) => vec![Event::message(speaker, example)],
    };
    let matcher = EventMatcher::new(selector);
    events.into_iter().any(|mut event| {
        event.outcome = selector.outcome.first().copied().unwrap_or_default();
        // An example does not say how the program ended.
        [true, false].into_iter().any(|succeeded| {
            event.succeeded = Some(succeeded);
            matcher.matches(&event) == Match::Yes
        })
    })
}

fn program(command: &ShellCommand, selector: &EventSelector) -> Event<'static> {
    let commands = [command.argv()];
    let typed = if selector.filter.typed() == Some(false) { &[][..] } else { &commands };
    Event::run(&commands).with_typed(typed)
}
