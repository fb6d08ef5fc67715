//! One turn of any host's stream, in common terms.

use std::collections::BTreeMap;

use gatedrift_archive::{Ending, Usage};
use serde::Serialize;
use serde_json::Value;

/// The raw evidence of one turn.
#[derive(Clone, Copy, Debug)]
pub struct TurnOutput<'a> {
    pub stdout: &'a [u8],
    pub ending: Ending,
    /// What the host reported outside its stream.
    pub extras: &'a BTreeMap<String, String>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Reading {
    pub events: Vec<Event>,
    pub close: Close,
    /// The host's id for the session, to resume it.
    pub session: Option<String>,
    /// The models that really answered, the main one first; empty where the host does not say.
    pub models: Vec<String>,
    /// The skills that the host found; `None` where it does not say.
    pub skills_offered: Option<Vec<String>>,
    /// MCP servers that the host says it could not start.
    pub mcp_failed: Vec<String>,
    /// What this turn alone used, even on hosts that report running totals.
    pub usage: Usage,
}

/// How the stream ends.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Close {
    /// The model ended its turn.
    Finished,
    /// The host stopped it at a cap on steps, tokens or money.
    Capped(String),
    Failed(ApiError),
    /// There is no final event.
    #[default]
    Missing,
}

#[derive(Clone, Debug, PartialEq)]
pub struct ApiError {
    pub kind: ApiErrorKind,
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ApiErrorKind {
    /// A missing or refused login. Another try cannot help.
    Login,
    /// A spent quota, balance or usage limit. Another try cannot help.
    Quota,
    RateLimit,
    Other,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Event {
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
