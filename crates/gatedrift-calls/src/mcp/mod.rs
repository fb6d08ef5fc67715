//! Packs as MCP servers. A tool call is read as the command line that does the same.

pub mod github;
mod listing;
pub mod tools;

use gatedrift_archive::{Bytes, Channel, Request};
use serde_json::{Map, Value};

pub use self::listing::PackDraft;
use crate::pack::{Action, Pack, Takes};
use crate::template::variable;

/// The name of the server for a pack.
pub fn server(pack: &str) -> &str {
    if pack == "gh" { "github" } else { pack }
}

fn tool_name(name: &str, action: &Action) -> String {
    action.mcp.as_ref().map_or_else(|| name.replace([' ', '-', '.'], "_"), |tool| tool.name.clone())
}

pub fn request(pack: &str, tool: &str, input: &Value) -> Request {
    Request {
        channel: Channel::Mcp,
        tool: pack.into(),
        args: vec![tool.into()],
        stdin: Some(input.to_string().into()),
        ..Request::default()
    }
}

/// `None` if the pack has no such tool.
pub fn command_line(pack: &Pack, request: &Request) -> Option<Request> {
    let tool = request.args.first()?.text();
    let input = request.stdin.as_ref().and_then(|json| serde_json::from_slice(&json.0).ok());
    let input = input.unwrap_or_default();
    let (args, stdin) = if pack.name == "gh" {
        github::call(&tool, input)?
    } else {
        let (name, action) = pack.actions.iter().find(|(name, it)| tool_name(name, it) == tool)?;
        action_call(pack, name, action, &input)
    };
    let args = args.into_iter().map(Bytes::from).collect();
    Some(Request {
        tool: pack.name.clone(),
        args,
        stdin: stdin.map(Bytes::from),
        ..Request::default()
    })
}

fn texts(value: Option<&Value>) -> Vec<String> {
    match value {
        None | Some(Value::Null) => Vec::new(),
        Some(Value::String(text)) => vec![text.clone()],
        Some(Value::Array(items)) => items.iter().flat_map(|item| texts(Some(item))).collect(),
        Some(other) => vec![other.to_string()],
    }
}

type Line = (Vec<String>, Option<String>);

fn action_call(pack: &Pack, name: &str, action: &Action, input: &Map<String, Value>) -> Line {
    let given = |name: &str| texts(input.get(&variable(name)).or(input.get(name)));
    let mut words: Vec<String> = name.split(' ').map(Into::into).collect();
    let mut stdin = action.stdin.as_ref().map(|field| given(field).concat());
    if action.mcp.is_some() && stdin.is_none() {
        // Its schema may have parameters that are no flags, and `text` must see those too.
        stdin = Some(Value::Object(input.clone()).to_string());
    }
    let is_direct = |field: &str| {
        pack.flags_of(Some(action)).any(|flag| flag.long == field)
            || action.args.iter().any(|arg| arg.name == field)
    };
    for flag in pack.flags_of(Some(action)) {
        match &flag.takes {
            Takes::File(field) if !is_direct(field) && !given(field).is_empty() => {
                words.push(format!("--{}=-", flag.long));
                stdin = Some(given(field).concat());
            }
            Takes::File(_) => {}
            _ => words.extend(given(&flag.long).iter().map(|v| format!("--{}={v}", flag.long))),
        }
    }
    words.push("--".into());
    words.extend(action.args.iter().flat_map(|arg| given(&arg.name)));
    (words, stdin)
}
