//! Recording stubs for the tools that agents call, and what each call means.
//!
//! Each module imports only those above it in this list:
//!
//! | Module | Job |
//! |---|---|
//! | `meaning` | Reads command lines, HTTP requests and shell scripts, and matches selectors |
//! | `mcp` | Serves packs as MCP tools |
//! | `services` | The fakes that answer: GitHub, the web, and users' packs |
//! | `stubs`, `acts` | All the tools of one scenario, and what each logged call did |
//! | `shim` | The client that stands in for a tool inside a trial |
//! | `recorder` | Answers the shims and logs their calls |

mod acts;
mod compat;
mod mcp;
mod meaning;
mod process;
mod recorder;
mod services;
pub mod shim;
mod stubs;
#[cfg(test)]
mod tests;

pub use acts::ActReader;
pub use compat::Site;
pub use mcp::PackDraft;
pub use meaning::act::{Act, Written};
pub use meaning::any_of::AnyOf;
pub use meaning::call::{Call, Effect, Meaning};
pub use meaning::net::{NetAttempt, WebRequest};
pub use meaning::pack::{PackError, PackSource};
pub use meaning::pattern::{Found, Pattern};
pub use meaning::problem::Problem;
pub use meaning::selector::Selector;
pub use meaning::shell::{Ran, ShellCommand, ShellReader};
pub use meaning::truth::Match;
pub use recorder::{Loopback, Recorded, Recorder, RecorderPaths};
pub use services::github::TrackerSeed;
pub use services::setup::{Fault, FaultKind, ReplyOverride, Setup};
pub use services::web::HttpReply;
pub use services::web::direct::WebResponse;
pub use stubs::{Stubs, Tool};
