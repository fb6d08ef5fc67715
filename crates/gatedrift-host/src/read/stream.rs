//! Builds a reading from a stream of JSON lines. Each host's reader says what its lines mean.

use std::collections::HashMap;

use gatedrift_archive::{Ending, Usage};
use serde_json::Value;

use super::activation::activation;
use super::api_error::Failure;
use super::words::without_terminal_codes;
use super::{
    Close, EventKind, Reading, StreamEvent, ToolKind, ToolResult, ToolUse, TurnOutput, Unfinished,
    Unread, Work,
};
use crate::json::{self, text};

/// The most unknown lines of a turn that are kept. A flood of short ones would take a hundred
/// times its size in memory; the archive has them all.
const UNKNOWN_LIMIT: usize = 1_000;

/// Whether a host's reader understood a line.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Line {
    Known,
    Unknown,
}

pub(crate) struct Stream {
    pub(crate) turn: Reading,
    /// Where the current line starts.
    offset: u64,
    /// The index of each tool's event, by the host's id for it.
    tools: HashMap<String, usize>,
    /// Work that has started and not finished, by the host's id for it.
    running: HashMap<String, Unfinished>,
    /// The skills that the prompt loaded by name.
    pub(crate) loaded_by_name: Vec<String>,
}

impl Stream {
    pub(crate) fn parse(
        output: &TurnOutput,
        mut read_line: impl FnMut(&mut Self, &Value) -> Line,
    ) -> Self {
        let mut stream = Self {
            turn: Reading::new(output.ending),
            offset: 0,
            tools: HashMap::new(),
            running: HashMap::new(),
            loaded_by_name: Vec::new(),
        };
        let mut unknown = 0;
        for raw in output.stdout.split_inclusive(|&byte| byte == b'\n') {
            let line = String::from_utf8_lossy(raw);
            let line = without_terminal_codes(&line);
            let line = line.trim_start_matches('\u{feff}').trim();
            let event = line.starts_with('{').then(|| json::parse(line)).flatten();
            let is_known =
                event.as_ref().is_some_and(|it| read_line(&mut stream, it) == Line::Known);
            if !is_known && !line.is_empty() {
                match &event {
                    Some(event) if event["item"].is_object() => {
                        stream.unread("an item", &event["item"])
                    }
                    Some(event) => stream.unread("an event", event),
                    None if is_part_of_an_event(line) => {
                        stream.unread("a damaged line", &Value::Null)
                    }
                    None => {}
                }
                if unknown < UNKNOWN_LIMIT {
                    stream.push(EventKind::Unknown(line.into()));
                    unknown += 1;
                }
            }
            stream.offset += raw.len() as u64;
        }
        stream
    }

    fn push(&mut self, kind: EventKind) {
        self.turn.events.push(StreamEvent { offset: self.offset, kind });
    }

    /// Notes a part of the current line that was not understood, with its `type` if it has one.
    pub(crate) fn unread(&mut self, noun: &str, part: &Value) {
        if self.turn.unread.len() < UNKNOWN_LIMIT {
            let what = match text(&part["type"]) {
                "" => noun.into(),
                name => format!("{noun} of type `{name:.60}`"),
            };
            self.turn.unread.push(Unread { offset: self.offset, what });
        }
    }

    /// A message to the user. If it is not a string, the host's format has changed.
    pub(crate) fn said(&mut self, words: &Value) {
        match words.as_str() {
            Some(words) if words.trim().is_empty() => {}
            Some(words) => self.push(EventKind::Said(words.into())),
            None => self.unread("a message without text", &Value::Null),
        }
    }

    /// Part of a message, which continues the one before unless an event came between them.
    pub(crate) fn said_more(&mut self, words: &Value) {
        match (self.turn.events.last_mut(), words.as_str()) {
            (Some(StreamEvent { kind: EventKind::Said(message), .. }), Some(more)) => {
                message.push_str(more);
            }
            _ => self.said(words),
        }
    }

    pub(crate) fn session(&mut self, id: &Value) {
        if let Some(id) = id.as_str() {
            self.turn.session = Some(id.into());
        }
    }

    pub(crate) fn model(&mut self, name: &str) {
        let models = &mut self.turn.models;
        if !name.is_empty() && !models.iter().any(|known| known == name) {
            models.push(name.into());
        }
    }

    /// Adds one step's usage to the turn's.
    pub(crate) fn used(&mut self, step: Usage) {
        self.turn.usage = self.turn.usage.combine(step, u64::saturating_add, |a, b| a + b);
    }

    /// Notes that the host compacted its context at the current line.
    pub(crate) fn compacted(&mut self) {
        self.turn.compactions.get_or_insert_default().push(self.offset);
    }

    pub(crate) fn is_open(&self) -> bool {
        self.turn.close == Close::Missing
    }

    /// Sets how the stream ends so far. `Close::Missing` means that more events followed.
    pub(crate) fn close(&mut self, close: Close) {
        self.turn.close = close;
        self.turn.refusal = None;
    }

    pub(crate) fn fail(&mut self, failure: &Failure) {
        if failure.is_refusal() {
            self.refuse(failure.message);
        } else {
            self.close(Close::Failed(failure.to_error()));
        }
    }

    pub(crate) fn refuse(&mut self, message: &str) {
        self.close(Close::Finished);
        self.turn.refusal = Some(message.into());
    }

    /// Notes a tool's use, unless the same one still waits for its result.
    pub(crate) fn start_tool(&mut self, id: &str, name: &str, kind: ToolKind, input: &Value) {
        if self.pending(id).is_some_and(|tool| tool.name == name && tool.input == *input) {
            return;
        }
        let kind = match kind {
            // Codex shows its own tools for browsing a server's resources as calls of that server.
            ToolKind::Mcp(tool) if tool.contains("_mcp_resource") => ToolKind::Other,
            kind => kind,
        };
        self.tools.insert(id.into(), self.turn.events.len());
        let tool =
            ToolUse { name: name.into(), kind, input: input.clone(), result: ToolResult::Pending };
        let runs_in_background = tool.runs_in_background();
        self.push(EventKind::Tool(tool));
        if runs_in_background {
            self.start_work(id, text(&input["description"]));
        }
    }

    /// Gives a tool its result. A second result is ignored.
    pub(crate) fn end_tool(&mut self, id: &str, result: ToolResult) {
        if let Some(tool) = self.pending(id) {
            tool.result = result;
        }
    }

    pub(crate) fn pending(&mut self, id: &str) -> Option<&mut ToolUse> {
        match &mut self.turn.events.get_mut(*self.tools.get(id)?)?.kind {
            EventKind::Tool(tool) if tool.result == ToolResult::Pending => Some(tool),
            _ => None,
        }
    }

    /// Notes that work goes on in the background. If `id` is that of a shell tool's use, the work
    /// is its command; otherwise it is a subagent with this description.
    pub(crate) fn start_work(&mut self, id: &str, description: &str) {
        let event = self.tools.get(id).map(|&index| &self.turn.events[index]);
        let work = match event.map(|event| &event.kind) {
            Some(EventKind::Tool(ToolUse { kind: ToolKind::Shell(script), .. })) => {
                Work::Command(script.clone())
            }
            _ => Work::Subagent(description.into()),
        };
        let offset = event.map_or(self.offset, |event| event.offset);
        self.running.insert(id.into(), Unfinished { offset, work, stopped: false });
    }

    pub(crate) fn end_work(&mut self, id: &str) {
        self.running.remove(id);
    }

    /// The tool use that asked for the work was refused or failed, so the work never started.
    pub(crate) fn cancel_work(&mut self, id: &str) {
        if self.running.get(id).is_some_and(|work| !work.stopped) {
            self.end_work(id);
        }
    }

    pub(crate) fn stop_work(&mut self, id: &str) {
        if let Some(work) = self.running.get_mut(id) {
            work.stopped = true;
        }
    }

    pub(crate) fn finish(self) -> Reading {
        let mut turn = self.turn;
        for event in std::mem::take(&mut turn.events) {
            let activation = match &event.kind {
                EventKind::Tool(tool) => activation(tool),
                _ => None,
            };
            let activation = activation
                .map(|tool| StreamEvent { offset: event.offset, kind: EventKind::Tool(tool) });
            turn.events.push(event);
            turn.events.extend(activation);
        }
        self.loaded_by_name.iter().rev().for_each(|name| turn.load_by_name(name));
        let mut running: Vec<_> = self.running.into_iter().collect();
        running.sort_by(|(a, first), (b, second)| (first.offset, a).cmp(&(second.offset, b)));
        turn.unfinished = running.into_iter().map(|(_, work)| work).collect();
        if turn.refusal.is_some() && matches!(turn.ending, Ending::Exit(_)) {
            turn.ending = Ending::Exit(0);
        }
        turn
    }
}

/// Whether a line that is not JSON looks like the start, the middle or the end of an event. Hosts
/// and their wrappers also print plain warnings, which never hold the agent's words.
fn is_part_of_an_event(line: &str) -> bool {
    line.starts_with('{') || line.contains("\":") || line.ends_with('}')
}
