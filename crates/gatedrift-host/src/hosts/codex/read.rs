//! The stream of `codex exec --json`.

use gatedrift_archive::{Ending, Usage};
use serde_json::{Value, json};

use super::rollout::Rollout;
use crate::json::{exit_code, items, text};
use crate::meter::Sighting;
use crate::read::api_error::Failure;
use crate::read::stream::{Line, Stream};
use crate::{Close, Reading, ToolKind, ToolResult, TurnOutput};

pub(crate) fn read_turn(output: &TurnOutput) -> Reading {
    // An `error` event announces a retry, unless `turn.failed` follows.
    let mut retrying = None;
    let mut stream = Stream::parse(output, |stream, line| {
        retrying = (line["type"] == "error").then(|| text(&line["message"]).to_owned());
        read_line(stream, line)
    });
    // The host was still retrying a request, so the timeout says nothing about the agent.
    if let Some(message) = retrying.filter(|_| output.ending == Ending::Timeout) {
        stream.close(Close::Failed(Failure::worded(&message).to_error()));
    }
    let rollout = output.extras.get("rollout").and_then(|json| serde_json::from_str(json).ok());
    Rollout::add_to(rollout.unwrap_or_default(), &mut stream);
    stream.finish()
}

fn read_line(stream: &mut Stream, line: &Value) -> Line {
    match text(&line["type"]) {
        "thread.started" => stream.session(&line["thread_id"]),
        "turn.started" => stream.close(Close::Missing),
        "item.started" | "item.updated" => return read_item(stream, &line["item"], false),
        "item.completed" => return read_item(stream, &line["item"], true),
        "turn.completed" => {
            stream.close(Close::Finished);
            stream.turn.usage = usage(&line["usage"]);
        }
        "turn.failed" => match text(&line["error"]["message"]) {
            reason if reason.contains("max_output_tokens") => stream.close(Close::token_limit()),
            reason => stream.fail(&Failure::worded(reason)),
        },
        "error" => {}
        _ => return Line::Unknown,
    }
    Line::Known
}

fn usage(tokens: &Value) -> Usage {
    Usage {
        input_tokens: tokens["input_tokens"].as_u64(),
        output_tokens: tokens["output_tokens"].as_u64(),
        cache_read_tokens: tokens["cached_input_tokens"].as_u64(),
        cache_write_tokens: tokens["cache_write_input_tokens"].as_u64(),
        usd: None,
    }
}

/// Reads a thread's session file, in which two kinds of line give the thread's total.
pub(crate) fn sight_usage(line: &Value) -> Sighting {
    let (payload, kind) = (&line["payload"], text(&line["payload"]["type"]));
    let total = payload.get("thread_token_usage").or(payload["info"].get("total_token_usage"));
    let goes_on = match payload["role"] == "assistant" {
        true => Some(false),
        false => kind.ends_with("_call").then_some(true),
    };
    Sighting { usage: total.map(usage), id: Some("total".into()), goes_on, total_usd: None }
}

fn read_item(stream: &mut Stream, item: &Value, completed: bool) -> Line {
    let (id, name) = (text(&item["id"]), text(&item["type"]));
    let (kind, input) = match name {
        "agent_message" if completed => {
            stream.said(&item["text"]);
            return Line::Known;
        }
        "agent_message" | "reasoning" | "todo_list" | "error" => return Line::Known,
        "command_execution" => {
            let command = unwrap_shell(text(&item["command"]));
            (ToolKind::Shell(command.clone()), json!({"command": command}))
        }
        "mcp_tool_call" => {
            let tool = format!("{}_{}", text(&item["server"]), text(&item["tool"]));
            (ToolKind::Mcp(tool), item["arguments"].clone())
        }
        "web_search" => (ToolKind::Web(text(&item["query"]).into()), Value::Null),
        "file_change" => (ToolKind::Other, item["changes"].clone()),
        "collab_tool_call" => (ToolKind::Other, item["prompt"].clone()),
        _ => return Line::Unknown,
    };
    stream.start_tool(id, name, kind.clone(), &input);
    if completed {
        // A search's query is only known once it is over.
        if let Some(tool) = stream.pending(id).filter(|_| name == "web_search") {
            tool.kind = kind;
        }
        stream.end_tool(id, result(item));
        stream.end_work(id);
    } else if name == "command_execution" {
        // The model may end its turn while a command that it started is still running.
        stream.start_work(id, "");
    }
    track_subagents(stream, item);
    Line::Known
}

fn track_subagents(stream: &mut Stream, item: &Value) {
    for (thread, state) in item["agents_states"].as_object().into_iter().flatten() {
        match text(&state["status"]) {
            "pending_init" | "running" if item["tool"] != "close_agent" => {
                stream.start_work(thread, item["prompt"].as_str().unwrap_or(thread));
            }
            "completed" | "errored" | "not_found" => stream.end_work(thread),
            _ => stream.stop_work(thread),
        }
    }
}

fn result(item: &Value) -> ToolResult {
    let content = items(&item["result"]["content"]).iter().map(|part| text(&part["text"]));
    let output = content.chain([text(&item["aggregated_output"])]).collect();
    let error = text(&item["error"]["message"]);
    let code = exit_code(&item["exit_code"]);
    if code.is_some() || !matches!(text(&item["status"]), "failed" | "declined") {
        ToolResult::Done { output, code }
    } else if item["type"] == "command_execution" {
        ToolResult::Denied(output)
    } else if error.contains("approval") {
        ToolResult::Denied(error.into())
    } else {
        ToolResult::Failed(output + error)
    }
}

/// The model's own text, from Codex's `/bin/bash -c '…'`.
fn unwrap_shell(command: &str) -> String {
    match shlex::split(command).as_deref() {
        Some([shell, flag, script]) if shell.ends_with("sh") && (flag == "-c" || flag == "-lc") => {
            script.clone()
        }
        _ => command.into(),
    }
}
