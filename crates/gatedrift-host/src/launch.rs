//! What an adapter is given, and what it asks for, to start one turn.

use std::collections::BTreeMap;

use camino::{Utf8Path, Utf8PathBuf};
use serde::Serialize;

/// A tier's choices, as far as they concern the host.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Settings {
    pub model: Option<String>,
    pub base_url: Option<String>,
    /// Added to the host's command line.
    pub args: Vec<String>,
    /// A cap on the model's steps in one turn, where the host has one.
    pub max_steps: Option<u32>,
}

/// How a host will log in.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Login {
    /// For the plan, such as `ANTHROPIC_API_KEY (billed per token)`; never the secret itself.
    pub source: String,
    /// Variables that the host needs.
    pub env: BTreeMap<String, String>,
    /// Values to redact from everything that is stored.
    pub secrets: Vec<String>,
    /// The user's own files that the host must reach, and may refresh, inside the fence.
    pub paths: Vec<Utf8PathBuf>,
    /// Where the model and its login live, as `host:port`; the proxy lets only these through.
    pub endpoints: Vec<String>,
}

/// What the model may do.
#[derive(Clone, Debug, PartialEq)]
pub enum Access {
    /// It only answers, as a judge or a simulated user does.
    NoTools,
    /// The host's own sandbox, or file tools and a short list of commands with these stubs in it.
    Restricted {
        stubs: Vec<String>,
    },
    Unrestricted,
}

#[derive(Clone, Debug, PartialEq)]
pub struct McpServer {
    pub name: String,
    pub program: Utf8PathBuf,
    pub args: Vec<String>,
}

/// One turn of one trial.
#[derive(Clone, Copy, Debug)]
pub struct Session<'a> {
    pub settings: &'a Settings,
    pub login: &'a Login,
    pub access: &'a Access,
    pub prompt: &'a str,
    /// From 1.
    pub turn: u32,
    /// The host's id for the session, as an earlier turn reported it.
    pub resume: Option<&'a str>,
    /// The name of the staged skill.
    pub skill: Option<&'a str>,
    pub mcp: &'a [McpServer],
    pub workspace: &'a Utf8Path,
    /// The trial's private HOME.
    pub home: &'a Utf8Path,
    /// The folder that holds all of the trial's own, the recorder's socket included.
    pub root: &'a Utf8Path,
}

/// How to start a turn. The program, and the variables that every host gets, are the runner's.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Launch {
    pub args: Vec<String>,
    pub env: BTreeMap<String, String>,
    /// Written to stdin, which is then closed.
    pub stdin: String,
    /// Files to write first, by absolute path.
    pub files: BTreeMap<Utf8PathBuf, String>,
    /// Symbolic links to make first, from the link to its target.
    pub links: BTreeMap<Utf8PathBuf, Utf8PathBuf>,
}
