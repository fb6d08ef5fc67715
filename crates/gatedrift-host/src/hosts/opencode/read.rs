//! The stream of `opencode run --format=json`.

use gatedrift_archive::Usage;
use serde_json::Value;

use crate::json::{exit_code, sum, text};
use crate::meter::Sighting;
use crate::read::api_error::Failure;
use crate::read::stream::{Line, Stream};
use crate::{Close, Reading, ToolKind, ToolResult, TurnOutput};

pub(crate) fn read_turn(output: &TurnOutput) -> Reading {
    Stream::parse(output, read_line).finish()
}

fn read_line(stream: &mut Stream, line: &Value) -> Line {
    let part = &line["part"];
    stream.session(&line["sessionID"]);
    match text(&line["type"]) {
        "step_start" => stream.close(Close::Missing),
        "text" if part["synthetic"] != true => stream.said(&part["text"]),
        "text" | "reasoning" => {}
        "tool_use" => {
            let (id, name, state) = (text(&part["callID"]), text(&part["tool"]), &part["state"]);
            stream.start_tool(id, name, tool_kind(name, &state["input"]), &state["input"]);
            stream.end_tool(id, tool_result(state));
            if name == "task" && state["metadata"]["background"] == true {
                stream.start_work(id, text(&state["input"]["description"]));
            }
        }
        "step_finish" => read_step(stream, part),
        "error" => {
            let (name, data) = (text(&line["error"]["name"]), &line["error"]["data"]);
            stream.fail(&Failure {
                status: data["statusCode"].as_u64(),
                code: name,
                message: data["message"].as_str().unwrap_or(name),
                body: text(&data["responseBody"]),
            });
        }
        _ => return Line::Unknown,
    }
    Line::Known
}

fn usage(step: &Value) -> Usage {
    let tokens = |pointers: &[&str]| sum([&step["tokens"]], pointers);
    Usage {
        input_tokens: tokens(&["/input", "/cache/read", "/cache/write"]),
        output_tokens: tokens(&["/output", "/reasoning"]),
        cache_read_tokens: tokens(&["/cache/read"]),
        cache_write_tokens: tokens(&["/cache/write"]),
        // It reports zero for a model whose price it does not know.
        usd: step["cost"].as_f64().filter(|&usd| usd > 0.0),
    }
}

pub(crate) fn sight_usage(line: &Value) -> Sighting {
    let step = Some(&line["part"]).filter(|_| line["type"] == "step_finish");
    let goes_on = step.map(|step| step["reason"] == "tool-calls");
    Sighting { usage: step.map(usage), goes_on, ..Sighting::default() }
}

/// There is no closing event: the turn is over when a step ends for any reason but a tool.
fn read_step(stream: &mut Stream, step: &Value) {
    stream.used(usage(step));
    match text(&step["reason"]) {
        _ if !stream.is_open() => {}
        "stop" => stream.close(Close::Finished),
        "length" => stream.close(Close::token_limit()),
        "content-filter" => stream.refuse("the reply was stopped by a content filter"),
        _ => {}
    }
}

pub(super) fn tool_kind(name: &str, input: &Value) -> ToolKind {
    let field = |name: &str| text(&input[name]).to_owned();
    match name {
        "bash" => ToolKind::Shell(field("command")),
        "skill" => ToolKind::Skill(field("name")),
        "read" => ToolKind::of_read(&field("filePath")),
        "webfetch" => ToolKind::Web(field("url")),
        "websearch" | "codesearch" => ToolKind::Web(field("query")),
        "apply_patch" | "plan_enter" | "plan_exit" => ToolKind::Other,
        _ if name.contains('_') => ToolKind::Mcp(name.into()),
        _ => ToolKind::Other,
    }
}

pub(super) fn tool_result(state: &Value) -> ToolResult {
    let error = text(&state["error"]);
    match text(&state["status"]) {
        "completed" => ToolResult::Done {
            output: text(&state["output"]).into(),
            code: exit_code(&state["metadata"]["exit"]),
        },
        "error" if error.starts_with("The user ") => ToolResult::Denied(error.into()),
        "error" => ToolResult::Failed(error.into()),
        _ => ToolResult::Pending,
    }
}
