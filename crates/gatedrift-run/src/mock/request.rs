//! What a request holds, whatever its protocol: who spoke, and which tools are on offer.

use gatedrift_host::json::items;
use serde_json::Value;

use super::protocol::Protocol;

#[derive(PartialEq)]
enum Message {
    /// Tool results are among these, with no words.
    User(String),
    Model,
}

pub(super) struct Tool {
    pub(super) name: String,
    pub(super) namespace: Option<String>,
    /// The parameters that a call must have.
    pub(super) required: Vec<String>,
}

pub(super) struct ModelRequest {
    messages: Vec<Message>,
    pub(super) tools: Vec<Tool>,
    /// The reply must be the built-in agent's `{action, text}` object.
    pub(super) wants_json_move: bool,
    /// More tools are to be had by a search, which is how Codex offers MCP servers.
    pub(super) can_search: bool,
    /// Gemini CLI asks a small model which model to use, and insists on JSON.
    pub(super) is_routing: bool,
}

impl ModelRequest {
    pub(super) fn read(protocol: Protocol, body: &Value) -> Self {
        let entries = items(match protocol {
            Protocol::Messages | Protocol::Chat => &body["messages"],
            Protocol::Responses => &body["input"],
            Protocol::Gemini => &body["contents"],
        });
        // A search for tools does not count as a step of the script.
        let is_search = |entry: &&Value| {
            entry["type"].as_str().is_some_and(|kind| kind.starts_with("tool_search"))
        };
        let mut messages: Vec<_> =
            entries.iter().filter(|entry| !is_search(entry)).map(message).collect();
        // One answer can take several entries.
        messages.dedup_by(|a, b| *a == Message::Model && *b == Message::Model);

        let mut tools = Vec::new();
        // Newer Codex models get their tools as an entry.
        for holder in entries.iter().chain([body]) {
            collect_tools(&holder["tools"], None, &mut tools);
        }
        let wants_json_move = wants_json_move(body);
        // In that mode the agent makes the first move itself.
        let first_move = messages.iter().position(|message| *message == Message::Model);
        if let Some(index) = first_move.filter(|_| wants_json_move) {
            messages.remove(index);
        }
        let can_search = items(&body["tools"]).iter().any(|tool| tool["type"] == "tool_search")
            && !entries.last().is_some_and(|entry| is_search(&entry));
        let is_routing = body["generationConfig"]["responseMimeType"] == "application/json";
        Self { messages, tools, wants_json_move, can_search, is_routing }
    }

    /// What the user said, latest first, each with the number of answers that came after it.
    pub(super) fn prompts(&self) -> impl Iterator<Item = (&str, usize)> {
        let mut answers = 0;
        self.messages.iter().rev().filter_map(move |message| match message {
            Message::User(words) => Some((words.as_str(), answers)),
            Message::Model => {
                answers += 1;
                None
            }
        })
    }

    /// The first of these that is on offer.
    pub(super) fn tool(&self, names: &[&str]) -> Option<&Tool> {
        names.iter().find_map(|name| self.tools.iter().find(|tool| tool.name == *name))
    }
}

pub(super) fn wants_json_move(body: &Value) -> bool {
    body["response_format"]["json_schema"]["name"] == "move"
}

fn message(entry: &Value) -> Message {
    let is_call = entry["type"].as_str().is_some_and(|kind| kind.ends_with("_call"));
    match entry["role"].as_str() {
        _ if is_call => Message::Model,
        Some("assistant" | "model") => Message::Model,
        Some("user") => {
            let parts = items(&entry["content"]).iter().chain(items(&entry["parts"]));
            let texts = parts.map(|part| &part["text"]).chain([&entry["content"]]);
            Message::User(texts.filter_map(Value::as_str).collect())
        }
        _ => Message::User(String::new()),
    }
}

fn collect_tools(list: &Value, namespace: Option<&str>, tools: &mut Vec<Tool>) {
    for entry in items(list) {
        let entry = entry.get("function").unwrap_or(entry);
        collect_tools(&entry["functionDeclarations"], None, tools);
        collect_tools(&entry["tools"], entry["name"].as_str(), tools);
        if let (Some(name), None) = (entry["name"].as_str(), entry.get("tools")) {
            let schemas = ["input_schema", "parameters", "parametersJsonSchema"];
            let required = schemas.iter().flat_map(|key| items(&entry[key]["required"]));
            tools.push(Tool {
                name: name.into(),
                namespace: namespace.map(String::from),
                required: required.filter_map(|name| Some(name.as_str()?.into())).collect(),
            });
        }
    }
}
