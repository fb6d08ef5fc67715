//! Copilot CLI's `events.jsonl`, which holds a session together with its subagents.

use camino::Utf8Path;
use gatedrift_archive::HostName;
use serde::Deserialize;
use serde_json::Value;

use super::read::{tool_kind, tool_result};
use crate::json::text;
use crate::log::builder::{LogBuilder, number_after};
use crate::log::{EntryKind, LogError, LogFormat, LogHeader};
use crate::{ToolKind, ToolResult};

pub(crate) const LOGS: LogFormat = LogFormat {
    home: ("COPILOT_HOME", ".copilot"),
    globs: &["session-state/*/events.jsonl", "session-state/*.jsonl"],
    may_be_under: |_, _| true,
    header,
    headers_in_database: None,
    subagents_dir: |_| None,
    read,
    history: None,
};

/// The starts of the types of events that hold no words or tool uses, or that repeat them.
const BOOKKEEPING: &str = "abort assistant. hook. model. permission. session. skill. subagent. system. tool. tool_search.";

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Event {
    r#type: String,
    id: Option<String>,
    timestamp: Option<String>,
    agent_id: Option<String>,
    data: Value,
}

fn header(path: &Utf8Path, event: &Value) -> Option<LogHeader> {
    let kinds = ["session.start", "user.message", "assistant.message", "tool.execution_start"];
    let data = event.get("data").filter(|_| kinds.contains(&text(&event["type"])))?;
    let field = |name: &str| data["context"][name].as_str().map(String::from);
    Some(LogHeader {
        folder: field("cwd"),
        commit: field("headCommit"),
        branch: field("branch"),
        ..LogHeader::new(HostName::Copilot, path, text(&data["sessionId"]))
    })
}

fn read(header: &LogHeader, log: &mut LogBuilder) -> Result<(), LogError> {
    log.read_lines(&header.path, |log, event, _| read_event(log, event))
}

fn read_event(log: &mut LogBuilder, Event { r#type, id: event, timestamp, agent_id, data }: Event) {
    log.set_time(timestamp.as_deref());
    log.in_subagent = agent_id.is_some() || data["parentToolCallId"].is_string();
    let (id, content) = (text(&data["toolCallId"]), text(&data["content"]));
    match r#type.as_str() {
        "session.context_changed" => log.set_folder(data["cwd"].as_str()),
        "system.message" => log.log.shows_instructions |= content.contains("<custom_instruction>"),
        "skill.invoked" => {
            // It follows the agent's own use of the tool for skills, too.
            let is_by_tool =
                matches!(log.last(), Some(EntryKind::Tool(it)) if it.tool.is_skill_tool());
            if !is_by_tool {
                log.load_by_name(text(&data["name"]));
            }
        }
        // A message with a source is from a skill, an agent or the host.
        "user.message" if data["source"].as_str().is_none_or(|it| it == "user") => {
            log.words(EntryKind::Prompt, content);
        }
        "user.message" => {}
        "assistant.message" => log.words(EntryKind::Said, content),
        // The user's own `!` command has a result too.
        "tool.execution_complete" if data["isUserRequested"] == true => {}
        "tool.execution_start" => {
            let tool = (text(&data["toolName"]), tool_kind(&data), data["arguments"].clone());
            log.start(id, event, tool);
        }
        "tool.execution_complete" => end_tool(log, id, &data),
        name if BOOKKEEPING.split(' ').any(|start| name.starts_with(start)) => {}
        _ => log.unknown_record(),
    }
}

fn end_tool(log: &mut LogBuilder, id: &str, data: &Value) {
    let Some(index) = log.take_waiting(id) else { return };
    let Some(logged) = log.tool(index) else { return };
    let (mut result, mut answer) = (tool_result(data), String::new());
    match (&mut result, &logged.tool.kind) {
        (ToolResult::Done { output, code: code @ None }, ToolKind::Shell(_)) => {
            *code =
                output.lines().next_back().and_then(|last| number_after(last, "with exit code"));
        }
        (ToolResult::Done { output, .. }, _) if logged.tool.name == "ask_user" => {
            answer = output.split_once(": ").map_or(&**output, |(_, words)| words).into();
        }
        _ => {}
    }
    log.end(index, result);
    log.words(EntryKind::Reply, &answer);
}
