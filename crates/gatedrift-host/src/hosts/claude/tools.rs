//! What Claude Code's tool uses are, and how they ended.

use serde_json::Value;

use crate::json::{items, text};
use crate::read::stream::Stream;
use crate::{ToolKind, ToolResult};

pub(super) fn tool_kind(name: &str, input: &Value, plugin_servers: &[String]) -> ToolKind {
    let field = |name: &str| text(&input[name]).to_owned();
    match name {
        "Bash" => ToolKind::Shell(field("command")),
        "Skill" => ToolKind::Skill(field("skill").trim_start_matches('/').into()),
        "Read" => ToolKind::of_read(&field("file_path")),
        "WebFetch" | "web_fetch" => ToolKind::Web(field("url")),
        "WebSearch" | "web_search" => ToolKind::Web(field("query")),
        _ => match name.strip_prefix("mcp__") {
            Some(tool) => {
                // A plugin's server is known to the stubs by the plugin's own name for it.
                let unprefixed = plugin_servers.iter().find_map(|server| {
                    let tool = name.strip_prefix(&tool_prefix(server))?.strip_prefix("__")?;
                    Some(format!("{}_{tool}", server.splitn(3, ':').nth(2)?))
                });
                ToolKind::Mcp(unprefixed.unwrap_or_else(|| tool.replacen("__", "_", 1)))
            }
            None => ToolKind::Other,
        },
    }
}

/// How the names of a server's tools start.
pub(super) fn tool_prefix(server: &str) -> String {
    format!("mcp__{}", server.replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_"))
}

pub(super) fn read_tool_results(stream: &mut Stream, line: &Value) {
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
