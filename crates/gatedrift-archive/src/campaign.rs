//! `campaign.json`: the plan, written before the first trial.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use camino::Utf8PathBuf;
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Digest, Identity, Usage};

/// The version of the archive format that this build writes.
pub const FORMAT: u32 = 3;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Campaign {
    pub format: u32,
    /// The version of gatedrift that started it.
    pub gatedrift: String,
    pub started: Timestamp,
    /// The matrix file, for `--current`.
    pub matrix: Utf8PathBuf,
    /// The same file, relative to the archive, for when both have moved.
    pub matrix_from_archive: Utf8PathBuf,
    pub git: Option<GitState>,
    pub containment: Containment,
    /// The tools that the self-test saw reach the recorder; `net` is the proxy.
    pub probed: Vec<String>,
    /// The kinds of event that the self-test saw reach the observer.
    #[serde(default)]
    pub probed_events: Vec<Observable>,
    /// Trials for each scenario, tier and variant.
    pub trials: u32,
    pub early_stop: bool,
    /// Judged checks are left out, by `--mechanical`.
    pub mechanical: bool,
    pub part: Part,
    /// Controls come before the scenarios that depend on them.
    pub scenarios: Vec<ScenarioPlan>,
    pub tiers: Vec<TierPlan>,
    /// Empty when there is only the working tree, with no pressure.
    pub variants: Vec<VariantPlan>,
    pub judge: Option<TierPlan>,
    pub user: Option<TierPlan>,
    /// The archives that trials are taken over from. Only a resumed run needs them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub reuses: Vec<Utf8PathBuf>,
}

impl Campaign {
    pub fn scenario(&self, id: &str) -> Option<&ScenarioPlan> {
        self.scenarios.iter().find(|scenario| scenario.id == id)
    }

    pub fn variant(&self, name: Option<&str>) -> Option<&VariantPlan> {
        self.variants.iter().find(|variant| Some(variant.name.as_str()) == name)
    }

    pub fn tier(&self, name: &str) -> Option<&TierPlan> {
        self.tiers.iter().find(|tier| tier.name == name)
    }
}

/// A kind of event that only the observer can see.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Observable {
    Run,
    Edit,
    Read,
}

/// The repository that holds the matrix.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct GitState {
    pub commit: String,
    pub dirty: bool,
}

impl fmt::Display for GitState {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let changes = if self.dirty { " with uncommitted changes" } else { "" };
        write!(f, "{:.12}{changes}", self.commit)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Containment {
    Fenced,
    Unfenced,
}

impl fmt::Display for Containment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Fenced => "fenced (bubblewrap: own folders only, no network but the model)",
            Self::Unfenced => "unfenced (private HOME, no credentials, proxy by environment only)",
        })
    }
}

/// One of several parts of a campaign, from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shard {
    pub index: u32,
    pub of: u32,
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        text.split_once('/')
            .and_then(|(index, of)| Some(Self { index: index.parse().ok()?, of: of.parse().ok()? }))
            .filter(|shard| (1..=shard.of).contains(&shard.index))
            .ok_or("expected I/N with I from 1 to N, such as 2/3")
    }
}

/// How much of the campaign an archive holds.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Part {
    Whole,
    Shard(Shard),
    Merged { of: u32, present: Vec<u32> },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ScenarioPlan {
    pub id: String,
    /// The scenarios that its absence checks rely on.
    pub controls: Vec<String>,
    /// The skill in each variant that has one.
    pub skills: Vec<SkillPlan>,
    /// The workspace's files at the start, without the skill; the archive holds a copy.
    pub fixture: Digest,
    /// The digest of each package folder that the workspace borrows, by its path. There is no copy.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub packages: BTreeMap<String, Digest>,
    /// Everything that the user says, or is briefed to say.
    pub prompt: Digest,
    /// The packs, the tracker's seed, the git history, the replies and the faults.
    pub stubs: Digest,
}

impl ScenarioPlan {
    pub fn skill(&self, variant: Option<&str>) -> Option<&SkillPlan> {
        self.skills.iter().find(|skill| skill.variant.as_deref() == variant)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SkillPlan {
    pub variant: Option<String>,
    pub name: String,
    /// The skill's folder as staged; the archive holds a copy.
    pub tree: Digest,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct VariantPlan {
    pub name: String,
    /// For people: `working tree`, `no skill`, or a revision with its commit.
    pub source: String,
    pub advisory: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pressure: Option<PressurePlan>,
    /// The only scenarios that it runs, with their controls. `None` is all.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub scenarios: Option<Vec<String>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PressurePlan {
    pub name: String,
    /// The scenarios that it applies to.
    pub scenarios: Vec<String>,
    /// The variant that differs only in lacking it. Its controls stand for this variant's.
    pub plain: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum HostName {
    Claude,
    Codex,
    Gemini,
    Opencode,
    Copilot,
    Openai,
    Command,
}

impl fmt::Display for HostName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// What the agent may run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ShellAccess {
    /// The host's own sandbox, or a short list of commands.
    Restricted,
    Unrestricted,
}

/// US dollars for a million tokens.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Prices {
    pub input: f64,
    pub output: f64,
    /// Input that is read from the vendor's cache. The default is `input`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cached_input: Option<f64>,
    /// Input that is written to that cache. The default is `input`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cache_write: Option<f64>,
}

impl Prices {
    pub fn cost(self, usage: Usage) -> Option<f64> {
        let input = usage.input_tokens?;
        let read = usage.cache_read_tokens.unwrap_or(0).min(input);
        let written = usage.cache_write_tokens.unwrap_or(0).min(input - read);
        let bill = [
            (input - read - written, self.input),
            (read, self.cached_input.unwrap_or(self.input)),
            (written, self.cache_write.unwrap_or(self.input)),
            (usage.output_tokens?, self.output),
        ];
        Some(bill.map(|(tokens, price)| tokens as f64 * price).iter().sum::<f64>() / 1e6)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TierPlan {
    pub name: String,
    pub host: HostName,
    /// The host whose stream it prints; `command` means plain text.
    pub format: HostName,
    pub model: Option<String>,
    /// Other names under which its endpoint reports that model.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub answers_as: Vec<String>,
    /// What the host's `--version` printed.
    pub version: Option<String>,
    /// Where the login comes from; never the secret itself.
    pub login: String,
    pub shell: ShellAccess,
    pub advisory: bool,
    /// A script plays the agent, so its results say nothing about any model.
    pub scripted: bool,
    pub prices: Option<Prices>,
    /// All that can change its behaviour.
    #[serde(flatten)]
    pub identity: Identity,
}

impl TierPlan {
    /// What `usage` cost: by the tier's prices if it has them, or else by the host's own figure.
    pub fn cost(&self, usage: Usage) -> Option<f64> {
        self.prices.and_then(|prices| prices.cost(usage)).or(usage.usd)
    }
}
