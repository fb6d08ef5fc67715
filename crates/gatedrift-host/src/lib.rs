//! Adapters for agent CLIs. Each has two jobs: to build the command for one turn, and to turn the
//! stream that it printed into common events.

pub mod activity;
mod adapter;
mod control;
mod hosts;
pub mod json;
mod launch;
mod login;
mod plugin;
mod read;

pub use adapter::Adapter;
pub use control::{Responder, Response};
pub use hosts::{adapter, openai};
pub use launch::{
    Access, Launch, Login, McpServer, Session, Settings, TurnContext, allowed_commands,
};
pub use plugin::{PluginPart, PluginSupport, Staged, slash_name};
pub use read::{
    ApiError, ApiErrorKind, CacheUsage, Close, Event, EventKind, HIDDEN_SKILL, Question, Reading,
    ToolKind, ToolResult, ToolUse, TurnOutput, TurnReading, Unfinished, Unread, Work, spoken,
};
