//! gatedrift's behaviour, through the real binary.

#![allow(clippy::unwrap_used)]

mod support;

mod classify;
mod git;
mod mcp;
mod shims;
mod stubs;
mod usage;
