//! Adapters for agent CLIs. Each has two jobs: to build the command for one turn, and to turn the
//! stream that it printed into common events.

mod launch;
mod reading;

pub use launch::{Access, Launch, Login, McpServer, Session, Settings};
pub use reading::{
    ApiError, ApiErrorKind, Close, Event, EventKind, Reading, ToolKind, ToolResult, ToolUse,
    TurnOutput,
};
