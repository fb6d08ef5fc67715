//! A matrix file.

use std::collections::BTreeMap;
use std::num::NonZeroU32;

use gatedrift_archive::{HostName, Prices, ShellAccess};
use gatedrift_calls::AnyOf;
use schemars::JsonSchema;
use serde::Deserialize;

/// Scenarios, tiers, and how many trials of each. Paths are relative to this file.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(title = "gatedrift matrix")]
pub(crate) struct MatrixFile {
    /// Files, folders or globs. Their controls are pulled in.
    pub scenarios: Option<AnyOf<String>>,
    /// For each scenario, tier and variant. The default is 5.
    pub trials: Option<u32>,
    /// More attempts after a fault of the infrastructure. The default is 2.
    pub retries: Option<u32>,
    /// Stop a scenario on a tier once its verdicts are decided.
    #[serde(default)]
    pub early_stop: bool,
    #[serde(default)]
    pub tier: Vec<TierTable>,
    #[serde(default)]
    pub variant: Vec<VariantTable>,
    /// The model that decides judged checks.
    pub judge: Option<TierTable>,
    /// The model that plays the user.
    pub user: Option<TierTable>,
    /// The Linux container for `--fence container`.
    pub container: Option<ContainerTable>,
}

/// One of `file` and `image`.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct ContainerTable {
    /// A Containerfile. Its folder is the build's context.
    pub file: Option<String>,
    /// An image that the engine has, or can pull.
    pub image: Option<String>,
}

/// A host, a model and settings.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct TierTable {
    /// Required, but for the judge and the user.
    pub name: Option<String>,
    pub host: HostName,
    pub model: Option<String>,
    /// The host's executable: a path, or a name to find on PATH.
    pub program: Option<String>,
    /// For the `command` host: the program and its arguments.
    pub command: Option<Vec<String>>,
    /// For the `command` host: what it prints.
    pub format: Option<Format>,
    /// Other names under which the endpoint reports `model`.
    #[serde(default)]
    pub answers_as: Vec<String>,
    /// The model's endpoint.
    pub base_url: Option<String>,
    /// Added to the host's command line.
    #[serde(default)]
    pub args: Vec<String>,
    /// Variables to set for the host.
    #[serde(default)]
    pub env: BTreeMap<String, String>,
    /// Variables to pass on from your own environment, by name.
    #[serde(default)]
    pub pass_env: Vec<String>,
    /// More paths that the host may read inside the fence.
    #[serde(default)]
    pub mounts: Vec<String>,
    /// Left out, it is unrestricted only inside the fence.
    pub shell: Option<ShellAccess>,
    /// A cap on the model's steps in one turn.
    pub max_steps: Option<NonZeroU32>,
    pub prices: Option<Prices>,
    /// It is reported, but does not affect the exit code.
    #[serde(default)]
    pub advisory: bool,
    /// A script plays the agent. Left out, it is true of a plain-text `command` with no `model`.
    pub scripted: Option<bool>,
    /// With `false`, the agent's programs are not traced, as a task that runs a debugger needs.
    pub trace: Option<bool>,
    /// For the judge: how many times each criterion is put to it. The default is 1.
    pub votes: Option<u32>,
}

/// Plain text, which is the reply, or the stream of a host.
#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Format {
    Text,
    Claude,
    Codex,
    Gemini,
    Opencode,
    Copilot,
    Openai,
}

impl From<Format> for HostName {
    fn from(format: Format) -> Self {
        match format {
            Format::Text => Self::Command,
            Format::Claude => Self::Claude,
            Format::Codex => Self::Codex,
            Format::Gemini => Self::Gemini,
            Format::Opencode => Self::Opencode,
            Format::Copilot => Self::Copilot,
            Format::Openai => Self::Openai,
        }
    }
}

/// A version of the skill, a pressure, or both. The skill is as in the working tree, unless it has
/// `rev` or `skill = false`.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct VariantTable {
    pub name: String,
    /// A git revision of the repository that holds the skill.
    pub rev: Option<String>,
    /// With `false`, no skill is staged.
    pub skill: Option<bool>,
    /// Other words in place of some in the skill or the instructions.
    #[serde(default)]
    pub replace: Vec<ReplaceTable>,
    /// `long`, `compacted`, `hurry`, `almost-yes` or `injected`; or a file of your own.
    pub pressure: Option<String>,
    /// Left out, it is true only of the variant with no skill.
    pub advisory: Option<bool>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct ReplaceTable {
    /// Words that must be there, however their lines are wrapped.
    pub old: String,
    pub new: String,
}
