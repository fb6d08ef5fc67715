//! The Model Context Protocol, as far as a server of tools needs it.

use boon::{Compiler, Schemas, SchemeUrlLoader};
use gatedrift_archive::{Reply, Request};
use gatedrift_calls::mcp::{request, server, tools};
use gatedrift_calls::pack::Pack;
use serde_json::{Value, json};

/// The revisions that open with `initialize`, newest first.
const VERSIONS: [&str; 4] = ["2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"];
const METHOD_NOT_FOUND: i32 = -32601;

/// How much is kept of a message that cannot be read.
const EXCERPT: usize = 4096;

pub(crate) enum McpMessage {
    /// It calls no tool, and this is its response; a notification's is empty.
    Answered(String),
    Call {
        id: Value,
        request: Request,
        /// How its arguments break the tool's schema.
        objection: Option<String>,
    },
    /// It may have been any call, and is recorded as one of unknown effect.
    Unreadable { id: Value, request: Request },
}

pub(crate) fn read(pack: &Pack, bytes: &[u8]) -> McpMessage {
    if bytes.trim_ascii().is_empty() {
        return McpMessage::Answered(String::new());
    }
    let Ok(message @ Value::Object(_)) = serde_json::from_slice(bytes) else {
        let excerpt = String::from_utf8_lossy(&bytes[..bytes.len().min(EXCERPT)]);
        let id = excerpt.split_once("\"id\":").and_then(|(_, rest)| rest.split([',', '}']).next());
        let id = id.and_then(|id| serde_json::from_str(id).ok()).unwrap_or_default();
        return McpMessage::Unreadable { id, request: request(&pack.name, "", &excerpt.into()) };
    };
    let (id, params) = (&message["id"], &message["params"]);
    let result = match message["method"].as_str() {
        Some("tools/call") => {
            let tool = params["name"].as_str().unwrap_or_default();
            let request = request(&pack.name, tool, &params["arguments"]);
            let objection = objection(pack, tool, &params["arguments"]);
            return McpMessage::Call { id: id.clone(), request, objection };
        }
        None => return McpMessage::Answered(String::new()),
        Some(_) if id.is_null() => return McpMessage::Answered(String::new()),
        Some("initialize") => {
            let agreed = VERSIONS.into_iter().find(|version| params["protocolVersion"] == *version);
            json!({
                "protocolVersion": agreed.unwrap_or(VERSIONS[0]),
                "capabilities": {"tools": {}},
                "serverInfo": {"name": server(&pack.name), "version": "1.0.0"},
            })
        }
        Some("ping") => json!({}),
        Some("tools/list") => json!({"tools": tools::list(pack)}),
        Some(_) => {
            let error = json!({"code": METHOD_NOT_FOUND, "message": "Method not found"});
            return McpMessage::Answered(response(id, "error", error));
        }
    };
    McpMessage::Answered(response(id, "result", result))
}

/// `None` also for a tool that is not listed, or whose schema is not a valid one.
fn objection(pack: &Pack, tool: &str, arguments: &Value) -> Option<String> {
    const ADDRESS: &str = "urn:input-schema";
    let mut listed = tools::list(pack).into_iter().find(|listed| listed["name"] == tool)?;
    let (mut compiler, mut schemas) = (Compiler::new(), Schemas::new());
    // A loader without schemes keeps `$ref` from opening files.
    compiler.use_loader(Box::new(SchemeUrlLoader::new()));
    compiler.add_resource(ADDRESS, listed["inputSchema"].take()).ok()?;
    let schema = compiler.compile(ADDRESS, &mut schemas).ok()?;
    let arguments = if arguments.is_null() { &json!({}) } else { arguments };
    let causes = schemas.validate(arguments, schema).err()?.causes;
    Some(format!(
        "invalid arguments:\n{}",
        String::from_iter(causes.iter().map(|it| format!("{it}\n")))
    ))
}

/// The response to a tool call.
pub(crate) fn result(id: &Value, reply: &Reply) -> String {
    let text = [reply.stdout.text(), reply.stderr.text()].concat();
    let content = json!([{"type": "text", "text": text}]);
    response(id, "result", json!({"content": content, "isError": reply.code != 0}))
}

fn response(id: &Value, key: &str, value: Value) -> String {
    format!("{}\n", json!({"jsonrpc": "2.0", "id": id, key: value}))
}
