//! Claude Code's stream, as its Agent SDK declares it.

use std::collections::HashMap;

use gatedrift_archive::{Ending, Usage};
use serde_json::Value;

use super::listing::{self, Listing};
use super::tools::{read_tool_results, tool_kind};
use crate::json::{items, sum, text};
use crate::meter::Sighting;
use crate::read::QuestionKind;
use crate::read::api_error::Failure;
use crate::read::stream::{Line, Stream};
use crate::{ApiError, ApiErrorKind, Close, Question, Reading, ToolResult, TurnOutput};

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

const BYTES_A_TOKEN: u64 = 4;

/// What earlier lines tell about later ones.
#[derive(Default)]
struct Reader {
    /// The id under which each task's work is tracked: that of its tool use, if it has one.
    tasks: HashMap<String, String>,
    /// The MCP servers of plugins, as `plugin:PLUGIN:SERVER`.
    plugin_servers: Vec<String>,
    /// The prompt named a skill that runs in a subagent of its own.
    forked: bool,
    /// The `error` of the last error notice.
    error_code: String,
    /// A limit of the subscription, such as the weekly one, is spent.
    limit_spent: bool,
    /// The failure of a request that is being retried.
    retrying: Option<ApiError>,
    /// The host has asked what to do about a question, and has done nothing since.
    waiting: Option<QuestionKind>,
}

pub(crate) fn read_turn(output: &TurnOutput) -> Reading {
    let mut reader = Reader::default();
    let mut stream = Stream::parse(output, |stream, line| reader.line(stream, line));
    // The host was still retrying a request, so the timeout says nothing about the agent.
    if let Some(error) = reader.retrying.filter(|_| output.ending == Ending::Timeout) {
        stream.close(Close::Failed(error));
    }
    if let Some(kind) = reader.waiting.filter(|_| output.ending == Ending::Exit(0)) {
        stream.close(Close::Finished);
        stream.turn.question = Some(Question { kind });
    }
    stream.turn.compactions.get_or_insert_default();
    let listing = output.extras.get(listing::EXTRA).and_then(|it| serde_json::from_str(it).ok());
    if let Some(Listing { names, undescribed }) = listing {
        stream.turn.skills_offered = Some(names);
        stream.turn.undescribed = undescribed;
    }
    stream.finish()
}

impl Reader {
    fn line(&mut self, stream: &mut Stream, line: &Value) -> Line {
        stream.session(&line["session_id"]);

        self.note_fork(stream, line);
        match (text(&line["type"]), text(&line["subtype"])) {
            ("system", "init") => {
                let servers = items(&line["mcp_servers"]).iter().map(|it| text(&it["name"]));
                self.plugin_servers =
                    servers.filter(|it| it.starts_with("plugin:")).map(Into::into).collect();
                read_init(stream, line);
            }
            ("system", "permission_denied") => {
                let reason = text(&line["message"]).into();
                stream.end_tool(text(&line["tool_use_id"]), ToolResult::Denied(reason));
            }
            ("system", "compact_boundary") if line["parent_tool_use_id"].is_null() => {
                stream.compacted()
            }
            ("control_request", _) if let Some(kind) = question_in(line) => {
                self.waiting = Some(kind)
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
                self.waiting.take_if(|_| line["parent_tool_use_id"].is_null());
                read_message(stream, line, &self.plugin_servers);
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
            stream.loaded_by_name.push(name.into());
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
        self.waiting = None;
        read_usage(stream, line);
        let subtype = text(&line["subtype"]);
        let message = line["result"].as_str().or(line["errors"][0].as_str()).unwrap_or(subtype);
        let reason = line["terminal_reason"].as_str();
        // An API failure has the subtype "success" too.
        let failed =
            subtype != "success" || line["is_error"] == true || reason == Some("api_error");
        let retrying = self.retrying.take();
        let deferred = &line["deferred_tool_use"];
        stream.turn.question =
            QuestionKind::of_tool(text(&deferred["name"])).map(|kind| Question { kind });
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

/// The kind of question that a control request announces, if it is our hook's.
pub(super) fn question_in(line: &Value) -> Option<QuestionKind> {
    let request = Some(&line["request"]).filter(|it| it["subtype"] == "hook_callback")?;
    QuestionKind::of_tool(text(&request["input"]["tool_name"]))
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
    stream.turn.commands =
        items(&line["slash_commands"]).iter().map(|it| text(it).into()).collect();
    let error = &line["plugin_errors"][0];
    stream.turn.plugin_error = error["message"].as_str().or(error.as_str()).map(Into::into);
    let reading = &mut stream.turn;
    let names = |skills: &Vec<Value>| skills.iter().map(|name| text(name).into()).collect();
    reading.skills_offered = line["skills"].as_array().map(names);
    reading.tools_offered = line["tools"].as_array().map(names);
    reading.mcp_failed = items(&line["mcp_servers"])
        .iter()
        .filter(|server| !matches!(text(&server["status"]), "connected" | "pending"))
        .map(|server| text(&server["name"]).into())
        .collect();
}

/// The echo of the prompt, which is tagged if it named a skill or a command that exists.
fn read_prompt(stream: &mut Stream, line: &Value) {
    stream.turn.echoes_prompt = true;
    let prompt = text(&line["message"]["content"]);
    let name = prompt.split_once("<command-name>/").and_then(|(_, rest)| rest.split_once('<'));
    if let Some((name, _)) = name.filter(|_| prompt.starts_with("<command-")) {
        stream.loaded_by_name.push(name.into());
    }
}

fn read_message(stream: &mut Stream, line: &Value, plugin_servers: &[String]) {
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
                let kind = tool_kind(name, input, plugin_servers);
                stream.start_tool(text(&block["id"]), name, kind, input);
            }
            "text" | "thinking" | "redacted_thinking" | "compaction" => {}
            other if other.ends_with("_tool_result") => {}
            _ => stream.unread("a content block", block),
        }
    }
}

/// Unlike the result's `usage`, these figures include subagents. They are totals over all turns.
fn read_usage(stream: &mut Stream, result: &Value) {
    let models = || result["modelUsage"].as_object().into_iter().flat_map(|models| models.values());
    let [read, write] = ["/cacheReadInputTokens", "/cacheCreationInputTokens"];
    stream.turn.usage = Usage {
        input_tokens: sum(models(), &["/inputTokens", read, write]),
        output_tokens: sum(models(), &["/outputTokens"]),
        usd: result["total_cost_usd"].as_f64(),
        cache_read_tokens: sum(models(), &[read]),
        cache_write_tokens: sum(models(), &[write]),
    };
}

/// A message's own event comes before its output is counted. The count follows among the partial
/// events, but not for a subagent, whose output is estimated from its length.
pub(crate) fn sight_usage(line: &Value) -> Sighting {
    let (message, event) = (&line["message"], &line["event"]);
    match (text(&line["type"]), text(&event["type"])) {
        ("assistant", _) => {
            let [read, write] = ["/cache_read_input_tokens", "/cache_creation_input_tokens"];
            let tokens = |pointers: &[&str]| sum([&message["usage"]], pointers);
            let is_subagents = line["parent_tool_use_id"].is_string();
            let by_length =
                is_subagents.then(|| message["content"].to_string().len() as u64 / BYTES_A_TOKEN);
            let usage = Usage {
                input_tokens: tokens(&["/input_tokens", read, write]),
                output_tokens: tokens(&["/output_tokens"]).max(by_length),
                cache_read_tokens: tokens(&[read]),
                cache_write_tokens: tokens(&[write]),
                usd: None,
            };
            let uses_tool = items(&message["content"]).iter().any(|it| it["type"] == "tool_use");
            let goes_on = Some(uses_tool || is_subagents);
            let id = message["id"].as_str().map(Into::into);
            Sighting { usage: Some(usage), id, goes_on, total_usd: None }
        }
        ("stream_event", "message_delta") => {
            let output_tokens = event["usage"]["output_tokens"].as_u64();
            let usage = Usage { input_tokens: Some(0), output_tokens, ..Usage::default() };
            Sighting { usage: Some(usage), ..Sighting::default() }
        }
        ("result", _) => {
            let total_usd = line["total_cost_usd"].as_f64();
            Sighting { goes_on: Some(false), total_usd, ..Sighting::default() }
        }
        _ => Sighting::default(),
    }
}
