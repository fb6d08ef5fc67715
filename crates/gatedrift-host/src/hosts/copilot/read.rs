//! Copilot CLI's stream, as the `session-events` schema in its package declares it.

use gatedrift_archive::Usage;
use serde_json::Value;

use crate::json::{exit_code, items, text};
use crate::meter::Sighting;
use crate::read::api_error::Failure;
use crate::read::stream::{Line, Stream};
use crate::{Close, Reading, ToolKind, ToolResult, TurnOutput};

/// The starts of the names of events that hold neither words to the user nor tool uses.
const BOOKKEEPING: &[&str] = &[
    "assistant.fusion_",
    "assistant.reasoning",
    "assistant.turn_",
    "assistant.usage",
    "hook.",
    "model.",
    "permission.",
    "session.",
    "skill.",
    "subagent.",
    "system.",
    "tool_search.",
    "user.message",
];

/// A key of a turn's extras.
pub(super) const COMPACTED: &str = "compacted";

pub(crate) fn read_turn(output: &TurnOutput) -> Reading {
    let tokens = |name: &str| output.extras.get(name)?.parse().ok();
    let mut stream = Stream::parse(output, read_line);
    stream.used(Usage {
        input_tokens: tokens("input_tokens"),
        output_tokens: tokens("output_tokens"),
        cache_read_tokens: tokens("cache_read_tokens"),
        cache_write_tokens: tokens("cache_write_tokens"),
        usd: None,
    });
    let has_compacted = output.extras.get(COMPACTED).map(|it| it == "true");
    stream.turn.compactions = has_compacted.map(|it| Vec::from_iter(it.then_some(0)));
    stream.finish()
}

/// Reads its `events.jsonl`.
pub(crate) fn sight_usage(line: &Value) -> Sighting {
    let tokens = |name| line["data"]["usage"][name].as_u64();
    let usage = (line["type"] == "session.usage_record").then(|| Usage {
        input_tokens: tokens("inputTokens"),
        output_tokens: tokens("outputTokens"),
        cache_read_tokens: tokens("cacheReadTokens"),
        cache_write_tokens: tokens("cacheWriteTokens"),
        usd: None,
    });
    let goes_on = (line["type"] == "assistant.message")
        .then(|| !items(&line["data"]["toolRequests"]).is_empty() || line["agentId"].is_string());
    Sighting { usage, goes_on, ..Sighting::default() }
}

fn read_line(stream: &mut Stream, line: &Value) -> Line {
    let data = &line["data"];
    let id = text(&data["toolCallId"]);
    match text(&line["type"]) {
        "session.skills_loaded" => {
            let enabled = items(&data["skills"]).iter().filter(|skill| skill["enabled"] != false);
            stream.turn.skills_offered =
                Some(enabled.map(|skill| text(&skill["name"]).into()).collect());
        }
        "session.mcp_servers_loaded" => {
            let failed =
                items(&data["servers"]).iter().filter(|server| server["status"] == "failed");
            stream.turn.mcp_failed = failed.map(|server| text(&server["name"]).into()).collect();
        }
        "assistant.message" if line["agentId"].is_null() && data["parentToolCallId"].is_null() => {
            stream.model(text(&data["model"]));
            stream.said(&data["content"]);
        }
        "assistant.message" => {}
        "tool.execution_start" => {
            stream.start_tool(id, text(&data["toolName"]), tool_kind(data), &data["arguments"]);
        }
        "tool.execution_complete" => {
            if data["success"] != true || data["shellExecution"]["exitCode"].is_number() {
                stream.cancel_work(id);
            }
            stream.end_tool(id, tool_result(data));
        }
        "subagent.started" => stream.start_work(id, text(&data["agentDescription"])),
        "subagent.completed" if data["cancelled"] == true => stream.stop_work(id),
        "subagent.completed" | "subagent.failed" => stream.end_work(id),
        "session.error" => stream.fail(&Failure {
            status: data["statusCode"].as_u64(),
            code: text(&data["errorType"]),
            ..Failure::worded(text(&data["message"]))
        }),
        "abort" => stream.fail(&Failure::worded("the session was aborted")),
        "result" => {
            stream.session(&line["sessionId"]);
            match &line["exitCode"] {
                _ if !stream.is_open() => {}
                code if code == 0 => stream.close(Close::Finished),
                code => stream.fail(&Failure::worded(&format!("the session ended with {code}"))),
            }
        }
        // An ephemeral event is progress that a lasting one repeats.
        _ if line["ephemeral"] == true => {}
        name if BOOKKEEPING.iter().any(|start| name.starts_with(start)) => {}
        _ => return Line::Unknown,
    }
    Line::Known
}

pub(super) fn tool_kind(start: &Value) -> ToolKind {
    let field = |name: &str| text(&start["arguments"][name]).to_owned();
    if let Some(server) = start["mcpServerName"].as_str() {
        return ToolKind::Mcp(format!("{server}_{}", text(&start["mcpToolName"])));
    }
    match text(&start["toolName"]) {
        "bash" => ToolKind::Shell(field("command")),
        "skill" => ToolKind::Skill(field("skill")),
        "view" => ToolKind::of_read(&field("path")),
        "web_fetch" => ToolKind::Web(field("url")),
        "web_search" => ToolKind::Web(field("query")),
        _ => ToolKind::Other,
    }
}

pub(super) fn tool_result(end: &Value) -> ToolResult {
    let error = text(&end["error"]["message"]).to_owned();
    if end["success"] == true {
        let output = text(&end["result"]["content"]).into();
        ToolResult::Done { output, code: exit_code(&end["shellExecution"]["exitCode"]) }
    } else if matches!(text(&end["error"]["code"]), "denied" | "rejected")
        // Its guard against nested expansions holds even when everything is allowed.
        || error.starts_with("Command blocked")
    {
        ToolResult::Denied(error)
    } else {
        ToolResult::Failed(error)
    }
}
