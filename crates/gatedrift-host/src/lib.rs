//! What gatedrift knows of each host: how to log it in, how to start one turn, and how to read what
//! it printed. [`adapter`] gives a host's row of the table.

pub mod activity;
mod adapter;
mod control;
mod hosts;
mod identify;
pub mod json;
mod launch;
pub mod log;
mod login;
mod meter;
mod model_name;
mod read;
mod settings;
mod staged;
mod table;
mod tools;

pub use adapter::{Adapter, Executable};
pub use control::{Cue, Responder, Response};
pub use hosts::openai;
pub use identify::logs_in;
pub use launch::{Access, KeyHandover, Launch, McpServer, TurnRequest, allowed_commands};
pub use login::{Env, Login};
pub use meter::{LiveUsage, Meter};
pub use read::{
    ApiError, ApiErrorKind, Close, ESTIMATED_USD, EventKind, HIDDEN_SKILL, Question, Reading,
    StreamEvent, TextChange, ToolKind, ToolResult, ToolUse, TurnOutput, TurnSpan, Unfinished,
    Unread, Work, spoken,
};
pub use settings::Settings;
pub use staged::{
    COMPACT, PluginPart, PluginSkills, Staged, StagedPlugin, asks_to_compact, slash_name,
};
pub use table::{CLIS, adapter};
pub use tools::{is_same_tool, tool_names};
