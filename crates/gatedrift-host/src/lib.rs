//! Adapters for agent CLIs. Each has two jobs: to build the command for one turn, and to turn the
//! stream that it printed into common events.

pub mod activity;
mod adapter;
mod agent;
mod api_error;
mod hosts;
mod launch;
mod login;
mod reading;
mod side_file;
mod stream;

pub use adapter::Adapter;
pub use agent::{OPENAI_AGENT, openai_agent};
pub use hosts::adapter;
pub use launch::{Access, Launch, Login, McpServer, Session, Settings};
pub use reading::{
    ApiError, ApiErrorKind, Close, Event, EventKind, Reading, ToolKind, ToolResult, ToolUse,
    TurnOutput,
};
