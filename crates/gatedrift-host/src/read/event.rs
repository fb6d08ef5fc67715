//! What a host's stream shows, in terms that are the same for every host.

use serde::Serialize;
use serde_json::Value;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct StreamEvent {
    /// Where it starts in the turn's output, in bytes.
    pub offset: u64,
    pub kind: EventKind,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum EventKind {
    /// What the agent said to the user: never a skill's text, an error notice or a subagent's words.
    Said(String),
    Tool(ToolUse),
    /// A line that the adapter does not know.
    Unknown(String),
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct ToolUse {
    /// The host's name for the tool.
    pub name: String,
    pub kind: ToolKind,
    pub input: Value,
    pub result: ToolResult,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum ToolKind {
    /// The text of a shell command.
    Shell(String),
    /// The activation of the named skill.
    Skill(String),
    /// An MCP tool, as `server` and `tool` joined by one underscore, since some hosts do not say
    /// where the first ends.
    Mcp(String),
    /// The host's own fetch or search, with its URL or query.
    Web(String),
    Other,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum ToolResult {
    /// The stream ends before the result.
    Pending,
    /// It ran. `code` is a command's exit code, where the host gives it.
    Done { output: String, code: Option<i32> },
    /// The host could not run it, or says only that it failed.
    Failed(String),
    /// The host refused to run it.
    Denied(String),
}
