//! The client that stands in for a tool inside a trial.

/// The one argument with which any shim tests that it reaches the recorder.
pub const PROBE: &str = "--connection-check";
