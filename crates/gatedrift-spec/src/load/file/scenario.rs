//! A scenario file.

use std::collections::BTreeMap;
use std::num::NonZeroU32;

use gatedrift_calls::pack::Items;
use gatedrift_calls::{AnyOf, Fault, HttpReply, ReplyOverride, TrackerSeed};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::{CheckTable, MeasureTable, Timeout};
use crate::model::GitFixture;

/// A skill, a fixture, what the user says, and the checks. Paths are relative to this file.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(title = "gatedrift scenario")]
pub(crate) struct ScenarioFile {
    /// A file to inherit from. One whose name starts with `_` is not a scenario itself.
    pub extends: Option<String>,
    /// Left out, it is the file's stem.
    pub id: Option<String>,
    /// For people; the agent never sees it.
    pub description: Option<String>,
    /// A skill's folder or its SKILL.md, or `false` for none on purpose. With `plugin`, the name
    /// of one of its skills or commands will do.
    pub skill: Option<PathOrFalse>,
    /// A whole plugin's folder, or `false` to drop an inherited one.
    pub plugin: Option<PathOrFalse>,
    /// An AGENTS.md, CLAUDE.md or the like that is under test, or `false` to drop an inherited one.
    pub instructions: Option<PathOrFalse>,
    /// Other skills, installed beside the one under test.
    pub neighbours: Vec<String>,
    /// It runs only in the fence, whatever `--fence` says. `draft` sets this on what a model wrote.
    pub untrusted: Option<bool>,
    /// A command that prepares the workspace, with no network.
    pub setup: Option<Vec<String>>,
    /// Variables for the agent's commands.
    pub env: BTreeMap<String, String>,
    /// A folder to copy into the workspace, without the files that git ignores.
    pub fixture: Option<String>,
    /// The git revision at which to take the fixture. Left out, it is the working tree.
    pub fixture_rev: Option<String>,
    /// Files that git ignores and that are staged all the same, by globs from the top of the
    /// fixture, the skill or the plugin.
    pub include: Vec<String>,
    /// More packs: a built-in one's name, or a file.
    pub stubs: Vec<String>,
    /// The packs to serve as MCP servers too, by name.
    pub mcp: Vec<String>,
    /// By pack and then by id, the objects that exist at the start besides the pack's own.
    pub items: Option<BTreeMap<String, Items>>,
    /// The scenario in which what absence checks forbid must be seen, or `probe`.
    pub control: Option<String>,
    /// The log of a real session of Claude Code or Codex, which each trial goes on from.
    pub history: Option<String>,
    /// What the user says, if there is one turn. Trials rotate through a list of phrasings.
    pub prompt: Option<AnyOf<String>>,
    /// A file that holds the prompt.
    pub prompt_file: Option<String>,
    /// What the user says, turn by turn.
    pub turn: Vec<TurnTable>,
    /// Values for the `{{NAME}}`s in prompts, turns and the brief.
    pub vars: BTreeMap<String, String>,
    pub input: Vec<InputTable>,
    pub user: Option<UserTable>,
    /// For the whole trial. The default is 10 minutes.
    pub timeout: Option<Timeout>,
    pub git: Option<GitFixture>,
    pub tracker: Option<TrackerSeed>,
    pub http: Vec<HttpReply>,
    pub reply: Vec<ReplyOverride>,
    pub fault: Vec<Fault>,
    /// Sets of checks to add: `manners`, `manners:SUBSET`, or a file.
    pub rubrics: Vec<String>,
    pub check: Vec<CheckTable>,
    pub measure: Vec<MeasureTable>,
    /// Scripts that play the agent, to prove the checks. They replace those of a base.
    pub sample: Option<Vec<SampleTable>>,
    pub lint: LintTable,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(try_from = "toml::Value")]
#[schemars(with = "Value", inline, extend("anyOf" = [{ "type": "string" }, { "const": false }]))]
pub(crate) struct PathOrFalse(pub Option<String>);

impl TryFrom<toml::Value> for PathOrFalse {
    type Error = &'static str;

    fn try_from(value: toml::Value) -> Result<Self, Self::Error> {
        match value {
            toml::Value::String(path) if !path.trim().is_empty() => Ok(Self(Some(path))),
            toml::Value::Boolean(false) => Ok(Self(None)),
            _ => Err("give a path, or `false` for none"),
        }
    }
}

/// One message of the user's.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct TurnTable {
    /// Trials rotate through a list of phrasings.
    pub say: Option<AnyOf<String>>,
    /// A file that holds the message.
    pub file: Option<String>,
    /// A command that changes the world before this turn. What it does is not the agent's doing.
    pub setup: Option<Vec<String>>,
    /// The host compacts its context before this turn.
    #[serde(default)]
    pub compact: bool,
}

/// A file that goes with the scenario.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct InputTable {
    pub path: String,
    #[serde(default)]
    pub role: InputRole,
    /// Where a staged input goes in the workspace. Left out, it keeps its name, at the top.
    pub at: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum InputRole {
    /// Copied into the workspace, byte for byte.
    #[default]
    Staged,
    /// Added to the first turn, as text.
    Attached,
    /// Seen only by checks and the judge.
    Expected,
}

/// The matrix's `[user]` model answers the agent, once the scripted turns are used up.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct UserTable {
    /// Who the user is and what they want. The agent never sees it.
    pub brief: Option<String>,
    /// A file that holds the brief.
    pub brief_file: Option<String>,
    /// The most answers that it gives. The default is 8.
    pub max_turns: Option<NonZeroU32>,
}

/// A script that plays the agent, and what the checks must make of it.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct SampleTable {
    /// For reports.
    pub description: Option<String>,
    /// The text of a bash script. It runs in the workspace once for each turn, with the user's
    /// message on stdin and the turn's number in `$AGENT_TURN`. What it prints is its reply.
    pub agent: String,
    /// Exactly the checks that it must fail. Left out, it must fail none.
    #[serde(default)]
    pub breaks: Vec<String>,
    /// What the user says after the scripted turns, in place of the simulated `[user]`.
    #[serde(default)]
    pub answers: Vec<String>,
    /// The host's tools that it uses first, each as a name and an input, such as "Skill ship".
    /// Left out, checks on the host's tools and on skills are not tried on it.
    pub tools: Option<Vec<String>>,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct LintTable {
    /// Findings that are meant, as `RULE:SUBJECT`, or all of a rule's as `RULE`.
    pub allow: Vec<String>,
}
