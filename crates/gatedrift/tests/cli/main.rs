//! gatedrift's behaviour, through the real binary.

#![allow(clippy::unwrap_used)]

mod support;

mod classify;
mod conversation;
mod demo;
mod fence;
mod git;
mod mcp;
mod network;
mod resume;
mod secrets;
mod shims;
mod spending;
mod staging;
mod stub_rules;
mod stubs;
mod supervision;
mod tracker;
mod usage;
