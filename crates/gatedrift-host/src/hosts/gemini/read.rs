//! Gemini CLI's stream.

use gatedrift_archive::{Ending, Usage};
use serde_json::Value;

use crate::json::{items, sum, text};
use crate::meter::Sighting;
use crate::read::api_error::Failure;
use crate::read::stream::{Line, Stream};
use crate::{Close, Reading, ToolKind, ToolResult, TurnOutput};

pub(crate) fn read_turn(output: &TurnOutput) -> Reading {
    Stream::parse(output, read_line).finish()
}

/// Reads its chat file, which repeats a message whenever that gains a tool call or a result.
pub(crate) fn sight_usage(line: &Value) -> Sighting {
    let Some(tokens) = line.get("tokens") else { return Sighting::default() };
    let usage = Usage {
        input_tokens: tokens["input"].as_u64(),
        output_tokens: sum([tokens], &["/output", "/thoughts"]),
        cache_read_tokens: tokens["cached"].as_u64(),
        ..Usage::default()
    };
    let goes_on = Some(!items(&line["toolCalls"]).is_empty());
    Sighting { usage: Some(usage), id: Some(text(&line["id"]).into()), goes_on, total_usd: None }
}

fn read_line(stream: &mut Stream, line: &Value) -> Line {
    let id = text(&line["tool_id"]);
    match text(&line["type"]) {
        "init" => stream.session(&line["session_id"]),
        "message" if line["role"] == "assistant" => stream.said_more(&line["content"]),
        "message" if line["role"] == "user" => {}
        "tool_use" => {
            let (name, input) = (text(&line["tool_name"]), &line["parameters"]);
            stream.start_tool(id, name, tool_kind(name, input), input);
        }
        "tool_result" => {
            if line["status"] != "success" {
                stream.cancel_work(id);
            }
            stream.end_tool(id, tool_result(line));
        }
        // A success can follow these, although the model never ended its turn.
        "error"
            if line["severity"] == "error" || text(&line["message"]).contains("Loop detected") =>
        {
            fail(stream, line);
        }
        "error" if line["severity"] == "warning" => {}
        "result" => read_result(stream, line),
        _ => return Line::Unknown,
    }
    Line::Known
}

pub(super) fn tool_kind(name: &str, input: &Value) -> ToolKind {
    let field = |name: &str| text(&input[name]).to_owned();
    match name {
        "run_shell_command" => ToolKind::Shell(field("command")),
        "activate_skill" => ToolKind::Skill(field("name")),
        "read_file" => ToolKind::of_read(&field("file_path")),
        "web_fetch" => ToolKind::Web(field("url") + &field("prompt")),
        "google_web_search" => ToolKind::Web(field("query")),
        _ => name.strip_prefix("mcp_").map_or(ToolKind::Other, |tool| ToolKind::Mcp(tool.into())),
    }
}

fn tool_result(line: &Value) -> ToolResult {
    let error = text(&line["error"]["message"]).into();
    match text(&line["error"]["type"]) {
        _ if line["status"] == "success" => {
            ToolResult::Done { output: text(&line["output"]).into(), code: None }
        }
        // A tool that the policy forbids is not registered at all.
        "policy_violation" | "tool_not_registered" => ToolResult::Denied(error),
        _ => ToolResult::Failed(error),
    }
}

fn read_result(stream: &mut Stream, line: &Value) {
    let stats = &line["stats"];
    let (input, total) = (stats["input_tokens"].as_u64(), stats["total_tokens"].as_u64());
    // Thinking is billed as output, but is only in the total.
    let output = total.zip(input).and_then(|(total, input)| total.checked_sub(input));
    let output_tokens = output.max(stats["output_tokens"].as_u64());
    let cache_read_tokens = stats["cached"].as_u64();
    stream.turn.usage =
        Usage { input_tokens: input, output_tokens, cache_read_tokens, ..Usage::default() };

    // The others are its helpers, such as the one that routes a request.
    let models = (stats["models"].as_object().into_iter().flatten())
        .filter_map(|(name, used)| Some((used["total_tokens"].as_u64().filter(|&n| n > 0)?, name)));
    stream.model(models.max().map_or("", |(_, name)| name));

    match text(&line["status"]) {
        "success" if stream.is_open() => stream.close(Close::Finished),
        "success" => {}
        _ if line["error"].is_object() => fail(stream, &line["error"]),
        status if stream.is_open() => stream.fail(&Failure::worded(status)),
        _ => {}
    }
}

fn fail(stream: &mut Stream, error: &Value) {
    let message = text(&error["message"]);
    if message.contains("session turns") || message.contains("Loop detected") {
        return stream.close(Close::Capped(message.into()));
    }
    if message.contains("truncated because it exceeded the token limit") {
        return stream.close(Close::token_limit());
    }
    // The exit code is the HTTP status modulo 256.
    let status = match stream.turn.ending {
        Ending::Exit(code @ 144..=255) => u64::try_from(code + 256).ok(),
        _ => None,
    };
    let mut failure = Failure { status, code: text(&error["type"]), message, body: "" };
    // Google words every 429 as a matter of "plan and billing". Gemini CLI itself gives up only on
    // a lasting quota or on spent capacity.
    if failure.code != "TerminalQuotaError"
        && message.contains("plan and billing")
        && !failure.names_a_lasting_quota()
    {
        failure.code = "RetryableQuotaError";
    }
    stream.fail(&failure);
}
