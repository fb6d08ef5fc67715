//! Recording stubs for the tools that agents call.
//!
//! Each module imports only those above it in this list:
//!
//! | Module | Job |
//! |---|---|
//! | `mcp` | Serves packs as MCP tools |
//! | `services` | The fakes that answer: GitHub, the web, and users' packs |
//! | `shim` | The client that stands in for a tool inside a trial |
//! | `recorder` | Answers the shims and logs their calls |

mod mcp;
mod recorder;
mod services;
pub mod shim;
#[cfg(test)]
mod tests;

pub use recorder::{Loopback, Recorded, Recorder, RecorderPaths};
pub use services::Services;
