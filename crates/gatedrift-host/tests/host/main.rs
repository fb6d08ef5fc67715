//! The adapters, through the crate's public face. Tests that start the real CLIs are the binary's.

#![allow(clippy::unwrap_used, reason = "clippy does not count a test's helpers as tests")]

mod captured;
mod damaged;
mod failures;
mod gaps;
mod launches;
mod logins;
mod readings;
