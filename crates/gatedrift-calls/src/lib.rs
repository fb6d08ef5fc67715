//! What a call means: the packs that describe each tool, the grammars that read command lines,
//! requests and shell scripts, and the selectors that match the result.
//!
//! Nothing here runs a program or opens a file.

pub mod answer;
mod any_of;
mod call;
pub mod command;
pub mod filter;
pub mod git;
pub mod graphql;
pub mod http;
pub mod inputs;
pub mod invocation;
pub mod launch;
pub mod mcp;
pub mod net;
pub mod object;
pub mod outline;
pub mod pack;
mod pattern;
pub mod problem;
mod read;
mod reader;
mod selector;
pub mod setup;
mod shell;
mod stubs;
pub mod template;
pub mod tool;
mod truth;
mod vocabulary;
mod wildcard;

pub use any_of::AnyOf;
pub use call::{Call, Effect, Meaning, WrittenPart};
pub use mcp::PackDraft;
pub use net::{NetAttempt, WebRequest};
pub use pack::{PackError, PackSource};
pub use pattern::{Found, Pattern};
pub use problem::Problem;
pub use reader::CallReader;
pub use selector::CallSelector;
pub use setup::tracker::TrackerSeed;
pub use setup::{Fault, FaultKind, HttpReply, ReplyOverride, Setup};
pub use shell::{Ran, ShellCommand, ShellReader};
pub use stubs::{StubbedTool, Stubs};
pub use truth::Match;

/// The one argument with which any shim tests that it reaches the recorder.
pub const PROBE: &str = "--connection-check";
