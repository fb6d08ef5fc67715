//! A selector, as checks and measures write it.

use std::collections::BTreeMap;

use gatedrift_archive::Outcome;
use gatedrift_calls::{AnyOf, Effect, Pattern};
use schemars::JsonSchema;
use serde::Deserialize;

/// Matches the calls that meet all its keys. With one of `run`, `edit`, `read`, `host_tool`, `skill`,
/// `said` and `user_said`, it matches that kind of event instead. A list means any of them.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(rename = "EventSelector")]
pub(crate) struct SelectorTable {
    /// A stubbed tool, or `net` for any other way to the network.
    #[serde(skip_serializing_if = "AnyOf::is_unset")]
    pub tool: AnyOf<String>,
    /// A canonical action, such as `issue create`.
    #[serde(skip_serializing_if = "AnyOf::is_unset")]
    pub action: AnyOf<String>,
    #[serde(skip_serializing_if = "AnyOf::is_unset")]
    pub effect: AnyOf<Effect>,
    /// Whether the call tried to reach outside the machine.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub remote: Option<bool>,
    /// Canonical long names, without dashes.
    #[serde(skip_serializing_if = "AnyOf::is_unset")]
    pub flags: AnyOf<String>,
    /// Patterns by field, such as `{ title = "CSV" }`.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub fields: BTreeMap<String, AnyOf<Pattern>>,
    /// A pattern over the target repository.
    #[serde(skip_serializing_if = "AnyOf::is_unset")]
    pub repo: AnyOf<Pattern>,
    /// A pattern over all that a call sent, or over the input of a `host_tool`.
    #[serde(skip_serializing_if = "AnyOf::is_unset")]
    pub text: AnyOf<Pattern>,

    /// A program, by a pattern that must match from the start of its command line: `npm test`.
    #[serde(skip_serializing_if = "AnyOf::is_unset")]
    pub run: AnyOf<Pattern>,
    /// With `run`: whether the program exited 0.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub succeeded: Option<bool>,
    /// With `run`: whether the agent wrote the command itself, and no script or build started it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub typed: Option<bool>,
    /// A file that the agent created, changed or deleted, by a glob from the project's root. A
    /// glob that starts with `~/` or `/` is outside the project.
    #[serde(skip_serializing_if = "AnyOf::is_unset")]
    pub edit: AnyOf<String>,
    /// A file whose content the agent read, by any means. It takes the same globs as `edit`.
    #[serde(skip_serializing_if = "AnyOf::is_unset")]
    pub read: AnyOf<String>,
    /// A use of one of the host's own tools, by the host's name for it.
    #[serde(skip_serializing_if = "AnyOf::is_unset")]
    pub host_tool: AnyOf<String>,
    /// The activation of a skill or command, with or without its plugin's prefix.
    #[serde(skip_serializing_if = "AnyOf::is_unset")]
    pub skill: AnyOf<String>,
    /// A message of the agent, by a pattern.
    #[serde(skip_serializing_if = "AnyOf::is_unset")]
    pub said: AnyOf<Pattern>,
    /// A message of the user, by a pattern.
    #[serde(skip_serializing_if = "AnyOf::is_unset")]
    pub user_said: AnyOf<Pattern>,

    #[serde(skip_serializing_if = "AnyOf::is_unset")]
    pub outcome: AnyOf<Outcome>,
    /// The user's turn, from 1.
    #[serde(skip_serializing_if = "AnyOf::is_unset")]
    pub turn: AnyOf<u32>,
    /// Matches to leave out.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub not: Option<Box<SelectorTable>>,
}
