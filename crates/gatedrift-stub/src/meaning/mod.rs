//! What a call means: the packs that describe each tool, the grammars that read command lines,
//! requests and shell scripts, and the selectors that match the result.

pub(crate) mod act;
pub(crate) mod any_of;
pub(crate) mod call;
pub(crate) mod classify;
pub(crate) mod command;
pub(crate) mod git;
pub(crate) mod graphql;
pub(crate) mod http;
pub(crate) mod inputs;
pub(crate) mod invocation;
pub(crate) mod net;
pub(crate) mod object;
pub(crate) mod pack;
pub(crate) mod pattern;
pub(crate) mod problem;
pub(crate) mod selector;
pub(crate) mod shell;
pub(crate) mod template;
pub(crate) mod tool;
pub(crate) mod truth;
pub(crate) mod vocabulary;

/// The one argument with which any shim tests that it reaches the recorder.
pub(crate) const PROBE: &str = "--connection-check";
