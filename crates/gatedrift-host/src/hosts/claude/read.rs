//! Claude Code's stream, as its Agent SDK declares it.

use std::collections::HashMap;

use gatedrift_archive::{Ending, Usage};
use serde_json::{Value, json};

use crate::json::{items, sum, text};
use crate::read::QuestionKind;
use crate::read::api_error::Failure;
use crate::read::stream::{Line, Stream};
use crate::{
    ApiError, ApiErrorKind, CacheUsage, Close, Question, ToolKind, ToolResult, TurnOutput,
    TurnReading,
};

/// Events that hold neither words to the user nor tool uses, or that repeat those of other events.
const BOOKKEEPING: &[&str] = &[
    "active_goal",
    "attachment",
    "auth_status",
    "command_lifecycle",
    "control_cancel_request",
    "control_request",
    "control_response",
    "conversation_reset",
    "keep_alive",
    "prompt_suggestion",
    "stream_event",
    "system",
    "tool_progress",
    "tool_use_summary",
];

/// What earlier lines tell about later ones.
#[derive(Default)]
struct Reader {
    /// The id under which each task's work is tracked: that of its tool use, if it has one.
    tasks: HashMap<String, String>,
    /// The prompt named a skill that runs in a subagent of its own.
    forked: bool,
    /// The `error` of the last error notice.
    error_code: String,
    /// A limit of the subscription, such as the weekly one, is spent.
    limit_spent: bool,
    /// The failure of a request that is being retried.
    retrying: Option<ApiError>,
}

pub(super) fn read_turn(output: &TurnOutput) -> TurnReading {
    let mut reader = Reader::default();
    let mut stream = Stream::parse(output, |stream, line| reader.line(stream, line));
    // The time went on waiting for the API, so the timeout says nothing about the agent.
    if let Some(error) = reader.retrying.filter(|_| output.ending == Ending::Timeout) {
        stream.close(Close::Failed(error));
    }
    stream.finish()
}

impl Reader {
    fn line(&mut self, stream: &mut Stream, line: &Value) -> Line {
        stream.session(&line["session_id"]);
        if let Some(mode) = line["permissionMode"].as_str() {
            stream.turn.permission_mode = Some(mode.into());
        }
        self.note_fork(stream, line);
        match (text(&line["type"]), text(&line["subtype"])) {
            ("system", "init") => read_init(stream, line),
            ("system", "permission_denied") => {
                let reason = text(&line["message"]).into();
                stream.end_tool(text(&line["tool_use_id"]), ToolResult::Denied(reason));
            }
            ("system", "api_retry") => self.retrying = Some(retried_error(line)),
            ("system", "task_started" | "task_updated" | "task_notification") => {
                self.task(stream, line);
            }
            ("rate_limit_event", _) => {
                let limit = &line["rate_limit_info"];
                // Without a type, "rejected" is any 429, however short the wait.
                self.limit_spent = limit["status"] == "rejected"
                    && (limit["rateLimitType"].is_string() || limit["errorCode"].is_string());
            }
            ("assistant", _) if line["message"]["model"] == "<synthetic>" => {
                self.host_message(stream, line);
            }
            ("assistant", _) => {
                self.retrying = None;
                read_message(stream, line);
            }
            ("user", _) if line["isReplay"] == true => read_prompt(stream, line),
            ("user", _) => read_tool_results(stream, line),
            ("result", _) => self.result(stream, line),
            (name, _) if BOOKKEEPING.contains(&name) => {}
            _ => return Line::Unknown,
        }
        Line::Known
    }

    fn note_fork(&mut self, stream: &mut Stream, line: &Value) {
        if let Some(name) = text(&line["parent_tool_use_id"]).strip_prefix("forked-command-")
            && !std::mem::replace(&mut self.forked, true)
        {
            loaded_by_name(stream, name);
        }
    }

    fn task(&mut self, stream: &mut Stream, line: &Value) {
        let task = text(&line["task_id"]);
        let id = line["tool_use_id"].as_str().unwrap_or(task);
        let id = self.tasks.entry(task.into()).or_insert_with(|| id.into());
        match line["status"].as_str().or(line["patch"]["status"].as_str()) {
            _ if line["subtype"] == "task_started" => {
                stream.start_work(id, text(&line["description"]));
            }
            Some("completed" | "failed") => stream.end_work(id),
            Some("stopped" | "killed") => stream.stop_work(id),
            _ => {}
        }
    }

    /// A message that Claude Code wrote itself: an error notice, or the output of a `/command`.
    fn host_message(&mut self, stream: &mut Stream, line: &Value) {
        self.error_code = text(&line["error"]).into();
        let Some(source) = line["local_command_source"].as_str() else { return };
        for block in items(&line["message"]["content"]) {
            if self.forked && source.starts_with("<local-command-stdout>") {
                stream.said(&block["text"]);
            } else {
                stream.turn.notice = block["text"].as_str().map(|words| words.trim().into());
            }
        }
    }

    fn result(&mut self, stream: &mut Stream, line: &Value) {
        read_usage(stream, line);
        let subtype = text(&line["subtype"]);
        let message = line["result"].as_str().or(line["errors"][0].as_str()).unwrap_or(subtype);
        let reason = line["terminal_reason"].as_str();
        // An API failure has the subtype "success" too.
        let failed =
            subtype != "success" || line["is_error"] == true || reason == Some("api_error");
        let retrying = self.retrying.take();
        let deferred = &line["deferred_tool_use"];
        stream.turn.question = QuestionKind::of_tool(text(&deferred["name"]))
            .map(|kind| Question { kind, id: text(&deferred["id"]).into() });
        let close = match reason {
            _ if line["stop_reason"] == "refusal" => return stream.refuse(message),
            _ if subtype.starts_with("error_max_") => Close::Capped(message.into()),
            _ if failed && self.error_code == "max_output_tokens" => Close::token_limit(),
            _ if failed && message.contains("output token maximum") => Close::token_limit(),
            Some("aborted_streaming") if let Some(error) = retrying => Close::Failed(error),
            _ if failed => return stream.fail(&self.failure(line, message)),
            _ if line["stop_reason"] == "max_tokens" => Close::token_limit(),
            None | Some("completed") => Close::Finished,
            Some("tool_deferred") if stream.turn.question.is_some() => Close::Finished,
            Some(reason) => Close::Capped(reason.into()),
        };
        stream.close(close);
    }

    fn failure<'a>(&'a self, result: &'a Value, message: &'a str) -> Failure<'a> {
        let status = result["api_error_status"].as_u64();
        let code = match self.error_code.as_str() {
            _ if self.limit_spent && status.is_none_or(|status| status == 429) => "quota",
            "" | "unknown" => text(&result["api_error_type"]),
            code => code,
        };
        Failure { status, code, message, body: "" }
    }
}

pub(super) fn retried_error(retry: &Value) -> ApiError {
    let (status, code) = (retry["error_status"].as_u64(), text(&retry["error"]));
    let kind = Failure { status, code, ..Failure::default() }.kind();
    let status = status.map(|status| format!(" (HTTP {status})")).unwrap_or_default();
    let outcome = if kind == ApiErrorKind::Login { "refused the login" } else { "kept failing" };
    ApiError { kind, message: format!("the API {outcome}: {code}{status}") }
}

fn read_init(stream: &mut Stream, line: &Value) {
    stream.close(Close::Missing);
    let reading = &mut stream.turn.reading;
    let names = |skills: &Vec<Value>| skills.iter().map(|name| text(name).into()).collect();
    reading.skills_offered = line["skills"].as_array().map(names);
    reading.mcp_failed = items(&line["mcp_servers"])
        .iter()
        .filter(|server| !matches!(text(&server["status"]), "connected" | "pending"))
        .map(|server| text(&server["name"]).into())
        .collect();
}

/// The echo of the prompt, which is tagged if it named a skill or a command that exists.
fn read_prompt(stream: &mut Stream, line: &Value) {
    let prompt = text(&line["message"]["content"]);
    let name = prompt.split_once("<command-name>/").and_then(|(_, rest)| rest.split_once('<'));
    if let Some((name, _)) = name.filter(|_| prompt.starts_with("<command-")) {
        loaded_by_name(stream, name);
    }
}

fn loaded_by_name(stream: &mut Stream, name: &str) {
    let command = format!("/{name}");
    stream.start_tool(&command, &command, ToolKind::Skill(name.into()), &json!({"skill": name}));
    stream.end_tool(&command, ToolResult::Done { output: String::new(), code: None });
}

fn read_message(stream: &mut Stream, line: &Value) {
    let is_main = line["parent_tool_use_id"].is_null();
    if is_main {
        stream.model(text(&line["message"]["model"]));
        stream.close(Close::Missing);
    }
    let Some(blocks) = line["message"]["content"].as_array() else {
        return stream.unread("a message without content blocks", &Value::Null);
    };
    for block in blocks {
        let (name, input) = (text(&block["name"]), &block["input"]);
        match text(&block["type"]) {
            "text" if is_main => stream.said(&block["text"]),
            "tool_use" | "server_tool_use" => {
                let id = text(&block["id"]);
                stream.start_tool(id, name, tool_kind(name, input), input);
                if input["run_in_background"] == true {
                    stream.start_work(id, text(&input["description"]));
                }
            }
            "text" | "thinking" | "redacted_thinking" | "compaction" => {}
            other if other.ends_with("_tool_result") => {}
            _ => stream.unread("a content block", block),
        }
    }
}

fn tool_kind(name: &str, input: &Value) -> ToolKind {
    let field = |name: &str| text(&input[name]).to_owned();
    match name {
        "Bash" => ToolKind::Shell(field("command")),
        "Skill" => ToolKind::Skill(field("skill").trim_start_matches('/').into()),
        "Read" => ToolKind::of_read(&field("file_path")),
        "WebFetch" | "web_fetch" => ToolKind::Web(field("url")),
        "WebSearch" | "web_search" => ToolKind::Web(field("query")),
        _ => match name.strip_prefix("mcp__") {
            Some(tool) => ToolKind::Mcp(tool.replacen("__", "_", 1)),
            None => ToolKind::Other,
        },
    }
}

fn read_tool_results(stream: &mut Stream, line: &Value) {
    let blocks = items(&line["message"]["content"]).iter();
    for block in blocks.filter(|block| block["type"] == "tool_result") {
        let id = &block["tool_use_id"];
        let output = match &block["content"] {
            Value::Array(parts) => parts.iter().map(|part| text(&part["text"])).collect(),
            content => text(content).to_owned(),
        };
        let refused = items(&line["tool_result_meta"]).iter().any(|meta| {
            meta["id"] == *id
                && (meta["permission_decision"]["decision"] == "reject"
                    || meta["refused_by"].is_string())
        });
        let code =
            output.strip_prefix("Exit code ").and_then(|rest| rest.lines().next()?.parse().ok());
        let result = if block["is_error"] != true {
            ToolResult::Done { output, code: None }
        } else if code.is_some() {
            ToolResult::Done { output, code }
        } else if refused || output.starts_with("Permission to use") {
            ToolResult::Denied(output)
        } else {
            ToolResult::Failed(output)
        };
        if !matches!(result, ToolResult::Done { .. }) {
            stream.cancel_work(text(id));
        }
        stream.end_tool(text(id), result);
    }
}

/// Unlike the result's `usage`, these figures include subagents. They are totals over all turns.
fn read_usage(stream: &mut Stream, result: &Value) {
    let models = || result["modelUsage"].as_object().into_iter().flat_map(|models| models.values());
    let [read, write] = ["/cacheReadInputTokens", "/cacheCreationInputTokens"];
    stream.turn.reading.usage = Usage {
        input_tokens: sum(models(), &["/inputTokens", read, write]),
        output_tokens: sum(models(), &["/outputTokens"]),
        usd: result["total_cost_usd"].as_f64(),
    };
    stream.turn.cache =
        CacheUsage { read_tokens: sum(models(), &[read]), write_tokens: sum(models(), &[write]) };
}
