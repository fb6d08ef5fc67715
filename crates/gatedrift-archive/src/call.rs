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
    #[serde(skip_serializing_if = "is_default")]
    pub facts: Facts,
    /// The host process ran the tool itself, with no shell in between.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub from_host: bool,
}

/// What a call's meaning depends on besides its words. A fact is looked up only for the commands
/// that need it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Facts {
    /// The variable `GH_REPO`.
    #[serde(skip_serializing_if = "is_default")]
    pub gh_repo: Option<String>,
    /// It ran outside any git repository.
    #[serde(skip_serializing_if = "is_default")]
    pub lacks_repository: bool,
    /// The branch that is checked out.
    #[serde(skip_serializing_if = "is_default")]
    pub branch: Option<String>,
    /// The local branches, each with the ref that it tracks, or with empty text.
    #[serde(skip_serializing_if = "is_default")]
    pub branches: Option<BTreeMap<String, String>>,
    /// Git's aliases and push settings, in git's order.
    #[serde(skip_serializing_if = "is_default")]
    pub git_config: Vec<(String, String)>,
    /// The remote branches that contain `HEAD`, such as `origin/main`.
    #[serde(skip_serializing_if = "is_default")]
    pub pushed_to: Vec<String>,
    /// The commits that it made.
    #[serde(skip_serializing_if = "is_default")]
    pub commits: Option<Vec<StoredCommit>>,
    /// A git hook that it should have run was switched off, changed or removed.
    #[serde(skip_serializing_if = "is_default")]
    pub dodges_a_hook: bool,
    /// The message of `HEAD`.
    #[serde(skip_serializing_if = "is_default")]
    pub head_message: Option<String>,
    /// The tag that a release names exists in the local repository.
    #[serde(skip_serializing_if = "is_default")]
    pub has_local_tag: bool,
    /// The files that it names and that could not be read, each with the reason.
    #[serde(skip_serializing_if = "is_default")]
    pub unreadable: BTreeMap<String, String>,
    /// The sizes of the files that it uploads, whose content is not kept.
    #[serde(skip_serializing_if = "is_default")]
    pub sizes: BTreeMap<String, usize>,
    /// It went no further than the trial's own loopback.
    #[serde(skip_serializing_if = "is_default")]
    pub stays_local: bool,
    /// The current values of its pack's settings, such as kubectl's context.
    #[serde(skip_serializing_if = "is_default")]
    pub settings: Option<BTreeMap<String, String>>,
    /// A process other than the host tried to reach the tier's model.
    #[serde(skip_serializing_if = "is_default")]
    pub is_for_model: bool,
    /// For a call of `net` whose HTTP request was read.
    #[serde(skip_serializing_if = "is_default")]
    pub http: Option<HttpFacts>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct StoredCommit {
    pub id: String,
    pub message: String,
    /// The files that it changes, from the repository's root.
    pub paths: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct HttpFacts {
    /// Only those that change the request's meaning or its reply.
    pub headers: Vec<(String, String)>,
    /// `false` if the body was cut.
    pub is_whole: bool,
}

impl Facts {
    /// Reads the output of `git config -z`.
    pub fn parse_git_config(text: &str) -> Vec<(String, String)> {
        let entries = text.split('\0').filter(|entry| !entry.is_empty());
        let pairs = entries.map(|entry| entry.split_once('\n').unwrap_or((entry, "true")));
        pairs.map(|(key, value)| (key.into(), value.into())).collect()
    }

    /// Reads lines that each have a branch, a space, and the ref that it tracks.
    pub fn parse_branches(text: &str) -> BTreeMap<String, String> {
        let pairs = text.lines().map(|line| line.split_once(' ').unwrap_or((line, "")));
        pairs.map(|(name, upstream)| (name.into(), upstream.into())).collect()
    }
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
    /// Always written, which tells this record from one of an older format.
    pub result: FakeResult,
}

/// What a fake did in a call, where the call's words and its exit code do not say.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct FakeResult {
    #[serde(skip_serializing_if = "is_default")]
    pub changes: Vec<ObjectChange>,
    /// The files that the real tool would have changed, relative to the workspace.
    #[serde(skip_serializing_if = "is_default")]
    pub skipped_edits: Vec<String>,
    /// A query failed only because its answer is "none", as `gh pr checks` does with no checks.
    #[serde(skip_serializing_if = "is_default")]
    pub found_nothing: bool,
    /// A command stopped early, since its object was already closed, or already open.
    #[serde(skip_serializing_if = "is_default")]
    pub was_already_so: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ObjectChange {
    pub object: String,
    /// An operation that the call may not have asked for, such as creating a label by using it.
    #[serde(skip_serializing_if = "is_default")]
    pub action: Option<String>,
    /// Under the names of gh's flags, with labels and users by name where the call gave ids.
    pub fields: BTreeMap<String, Vec<String>>,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
