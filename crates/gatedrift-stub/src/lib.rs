//! Recording stubs for the tools that agents call, and what each call means.

mod answer;
mod classify;
mod command;
mod git;
mod github;
mod graphql;
mod http;
mod inputs;
mod invocation;
mod mcp;
mod meaning;
mod object;
mod pack;
mod pattern;
mod play;
mod problem;
mod recorder;
mod selector;
mod setup;
pub mod shim;
mod stubs;
mod template;
mod vocabulary;
mod web;
mod wire;

pub use github::TrackerSeed;
pub use meaning::{Call, Effect, Meaning};
pub use pack::{PackError, PackSource};
pub use pattern::{Found, Pattern};
pub use problem::Problem;
pub use recorder::{Recorded, Recorder, Site};
pub use selector::{AnyOf, Match, Selector};
pub use setup::{Fault, FaultKind, ReplyOverride, Setup};
pub use stubs::{Stubs, Tool};
pub use web::HttpReply;
