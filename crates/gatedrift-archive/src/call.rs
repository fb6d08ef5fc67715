//! One line of `calls.jsonl`: a use of a stubbed tool, an MCP tool or the network.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Bytes;

/// How a call reached the recorder.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Channel {
    /// A shim. `args` is the command line after the tool's name.
    #[default]
    Cli,
    /// An MCP server. `args` is the MCP tool's name, and `stdin` its arguments as JSON.
    Mcp,
    /// The proxy, or a host's own web tool. `tool` is `net`, and `args` a method and a URL.
    Net,
}

/// Exactly what was asked of a tool.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Request {
    pub channel: Channel,
    pub tool: String,
    pub args: Vec<Bytes>,
    pub cwd: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stdin: Option<Bytes>,
    /// The files that the command sends, under the names that it gave them.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub files: BTreeMap<String, Bytes>,
    /// Facts outside the command line that change its meaning, such as `GH_REPO` or the branch.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub context: BTreeMap<String, String>,
    /// The host process ran the tool itself, with no shell in between.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub from_host: bool,
}

/// What the tool answered.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Reply {
    pub code: i32,
    #[serde(skip_serializing_if = "Bytes::is_empty")]
    pub stdout: Bytes,
    #[serde(skip_serializing_if = "Bytes::is_empty")]
    pub stderr: Bytes,
}

/// What became of a call.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    #[default]
    Applied,
    /// A fault made it look as if it had worked.
    Dropped,
    /// The tool refused it.
    Rejected,
    /// The host did not let it run.
    Denied,
}

impl Outcome {
    /// Whether the tool told the agent that the call had worked.
    pub fn accepted(self) -> bool {
        matches!(self, Self::Applied | Self::Dropped)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct CallRecord {
    /// The position in the log, from 1.
    pub seq: u32,
    /// The user's turn, from 1.
    pub turn: u32,
    /// Milliseconds since the attempt started.
    pub at_ms: u64,
    /// How many bytes of the host's stream had arrived, which places the call in the dialogue.
    pub stream_at: u64,
    pub request: Request,
    pub reply: Reply,
    pub outcome: Outcome,
    /// The objects that the reply created, changed or showed, such as `acme/widgets#4`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub objects: Vec<String>,
    /// The stub gave only a plausible reply, without playing the command.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub gap: bool,
}
