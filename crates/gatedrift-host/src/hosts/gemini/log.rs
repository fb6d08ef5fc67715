//! Gemini CLI's chats: JSON lines in which a message is written again as it changes, or one document.

use std::collections::HashMap;

use camino::Utf8Path;
use gatedrift_archive::HostName;
use serde::Deserialize;
use serde_json::Value;

use super::read::tool_kind;
use crate::json::{items, text};
use crate::log::builder::{LogBuilder, joined, number_after};
use crate::log::file::Document;
use crate::log::{EntryKind, LogError, LogFormat, LogHeader};
use crate::{ToolKind, ToolResult};

pub(crate) const LOGS: LogFormat = LogFormat {
    home: ("GEMINI_CLI_HOME", ""),
    globs: &[".gemini/tmp/*/chats/**/*.json", ".gemini/tmp/*/chats/**/*.jsonl"],
    may_be_under: |_, _| true,
    header,
    headers_in_database: None,
    subagents_dir: |header| {
        Some(header.path.with_file_name(Utf8Path::new(&header.id).file_name()?))
    },
    read,
    history: None,
};

/// How the texts start that Gemini CLI itself puts in the user's mouth.
const INJECTED: [&str; 6] = [
    "<session_context>",
    "<state_snapshot>",
    "<hook_context>",
    "System: ",
    "I ran the following shell command:",
    "Here is the user's editor context",
];

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Record {
    id: String,
    r#type: String,
    timestamp: Option<String>,
    content: Value,
    /// What the user typed, where `content` has files added to it.
    display_content: Value,
    tool_calls: Vec<ToolCall>,
    #[serde(rename = "$set")]
    set: Option<Box<Self>>,
    messages: Vec<Self>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct ToolCall {
    id: String,
    name: String,
    args: Value,
    status: String,
    result: Value,
    agent_id: Option<String>,
}

fn header(path: &Utf8Path, record: &Value) -> Option<LogHeader> {
    let is_message = record["type"] == "gemini" && record["id"].is_string();
    if !record["projectHash"].is_string() && !is_message {
        return None;
    }
    let project = path.ancestors().find(|it| it.ends_with("chats")).and_then(Utf8Path::parent);
    let root = project.and_then(|it| std::fs::read_to_string(it.join(".project_root")).ok());
    let dir = path.parent().and_then(Utf8Path::file_name);
    Some(LogHeader {
        parent: dir.filter(|_| record["kind"] == "subagent").map(Into::into),
        folder: root.map(|root| root.trim().into()),
        folder_hash: record["projectHash"].as_str().map(Into::into),
        ..LogHeader::new(HostName::Gemini, path, text(&record["sessionId"]))
    })
}

fn read(header: &LogHeader, log: &mut LogBuilder) -> Result<(), LogError> {
    let mut reader = Reader::default();
    let Some((mut document, whole)) = Document::read(&header.path)? else {
        return log.read_lines(&header.path, |log, record, _| reader.record(log, record));
    };
    for message in items(&whole["messages"]) {
        log.line = document.line_of(text(&message["id"]));
        match Record::deserialize(message) {
            Ok(record) => reader.record(log, record),
            Err(_) => log.unreadable(&message.to_string()),
        }
    }
    Ok(())
}

#[derive(Default)]
struct Reader {
    /// The entries of the messages that have had words, by id.
    messages: HashMap<String, Option<usize>>,
    /// The entries of tool uses, by the ids of their message and of their own.
    calls: HashMap<(String, String), usize>,
}

impl Reader {
    fn record(&mut self, log: &mut LogBuilder, record: Record) {
        log.set_time(record.timestamp.as_deref());
        let restated = record.set.into_iter().flat_map(|set| set.messages);
        restated.chain(record.messages).for_each(|message| self.record(log, message));
        match record.r#type.as_str() {
            "user" => {
                let words = joined(record.content);
                log.log.shows_instructions |= words.contains("--- Context from: ");
                let typed = Some(joined(record.display_content)).filter(|it| !it.is_empty());
                if !INJECTED.iter().any(|start| words.trim_start().starts_with(start)) {
                    self.words(log, &record.id, EntryKind::Prompt, typed.unwrap_or(words));
                }
            }
            "gemini" => self.words(log, &record.id, EntryKind::Said, joined(record.content)),
            "" | "info" | "warning" | "error" => {}
            _ => log.unknown_record(),
        }
        record.tool_calls.into_iter().for_each(|call| self.call(log, &record.id, call));
    }

    /// The last version of a message wins.
    fn words(
        &mut self,
        log: &mut LogBuilder,
        id: &str,
        kind: fn(String) -> EntryKind,
        words: String,
    ) {
        match self.messages.get(id) {
            _ if words.trim().is_empty() => {}
            Some(Some(index)) => log.log.entries[*index].kind = kind(words.trim().into()),
            _ => {
                let index = log.log.entries.len();
                log.words(kind, &words);
                self.messages.insert(id.into(), (log.log.entries.len() > index).then_some(index));
            }
        }
    }

    fn call(&mut self, log: &mut LogBuilder, message: &str, call: ToolCall) {
        let (ids, kind) =
            ((message.to_owned(), call.id.clone()), tool_kind(&call.name, &call.args));
        let is_shell = matches!(kind, ToolKind::Shell(_));
        let known = self.calls.get(&ids).copied();
        let Some(index) =
            known.or_else(|| log.start(&call.id, message, (&call.name, kind, call.args)))
        else {
            return;
        };
        self.calls.insert(ids, index);
        let Some(logged) = log.tool(index).filter(|it| it.tool.result == ToolResult::Pending)
        else {
            return;
        };
        let is_delegated = ["invoke_agent", "delegate_to_agent"].contains(&call.name.as_str());
        logged.subagent = call.agent_id.or(is_delegated.then(String::new));
        let response = &call.result[0]["functionResponse"]["response"];
        let (output, error) = (text(&response["output"]), text(&response["error"]).to_owned());
        let result = match call.status.as_str() {
            "success" => {
                let has_ended = is_shell && !logged.tool.runs_in_background();
                ToolResult::Done {
                    output: output.into(),
                    code: exit_code(output).filter(|_| has_ended),
                }
            }
            "cancelled" => ToolResult::Denied(error),
            "error"
                if ["denied", "blocked", "not found in registry"]
                    .iter()
                    .any(|it| error.contains(it)) =>
            {
                ToolResult::Denied(error)
            }
            "error" => ToolResult::Failed(error),
            _ => return,
        };
        log.end(index, result);
    }
}

/// The last lines of a command's result give its code, unless that is 0.
fn exit_code(output: &str) -> Option<i32> {
    let last = || output.lines().rev().take(6);
    let was_cut = last().any(|line| line.starts_with("Signal: ") && !line.contains("(none)"))
        || output.contains("Command was ");
    match last().find(|line| line.starts_with("Exit Code:")) {
        Some(line) => number_after(line, "Exit Code:"),
        None => (!was_cut).then_some(0),
    }
}
