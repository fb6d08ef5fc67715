//! `trial.json`: the record that completes an attempt.

use std::collections::BTreeMap;
use std::fmt;

use camino::Utf8PathBuf;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{Change, Digest, FolderChanges};

/// A trial's place in the matrix.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct TrialId {
    pub scenario: String,
    pub tier: String,
    pub variant: Option<String>,
    /// From 1, in launch order.
    pub index: u32,
}

impl TrialId {
    /// The folder of one attempt, from 1, relative to the archive.
    pub fn dir(&self, attempt: u32) -> Utf8PathBuf {
        let tier = match &self.variant {
            Some(variant) => format!("{}@{}", slug(&self.tier), slug(variant)),
            None => slug(&self.tier),
        };
        format!("trials/{}/{tier}/{:03}.{attempt}", slug(&self.scenario), self.index).into()
    }
}

/// A folder name for any text. The digest keeps apart names that differ only in what was replaced,
/// or in case, which some file systems ignore.
fn slug(name: &str) -> String {
    let plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-' || c == '_';
    let slug: String =
        name.to_lowercase().chars().take(64).map(|c| if plain(c) { c } else { '-' }).collect();
    if slug == name {
        slug
    } else {
        format!("{slug}.{}", Digest::of_bytes(name.as_bytes()).short())
    }
}

impl fmt::Display for TrialId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.scenario, self.tier)?;
        if let Some(variant) = &self.variant {
            write!(f, "@{variant}")?;
        }
        write!(f, "/{}", self.index)
    }
}

/// How the host's process ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    Exit(i32),
    Signal(i32),
    Timeout,
    /// It printed more than gatedrift keeps.
    OutputLimit,
    Interrupted,
}

/// One thing that the user said, and how the host answered it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Turn {
    pub say: String,
    /// The simulated user said it, not the scenario.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub simulated: bool,
    /// Where this turn's output ends in the stream; it starts where the one before ends.
    pub stream_end: u64,
    /// `Exit(0)` if the host stayed for the next turn.
    pub ending: Ending,
    /// What the host reported outside its stream, such as a usage file, by name.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub extras: BTreeMap<String, String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub compaction: Option<Compaction>,
}

/// The start of a turn's output, in which the host was asked to compact its context.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Compaction {
    pub stream_end: u64,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub extras: BTreeMap<String, String>,
}

/// The scripted session that came before the first turn. Nothing else of it is archived.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct PreludeSummary {
    pub turns: u32,
    pub tool_calls: u32,
    /// About how many it adds to each request.
    pub tokens: u64,
    /// The host's own record showed that it then compacted the session.
    pub compacted: bool,
}

/// Something that went wrong around the agent, and so voids the attempt.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Fault {
    /// The host could not be started.
    Launch(String),
    /// A call may have gone unrecorded.
    Recorder(String),
    /// The agent did more than the call log or the trace can hold.
    Overflow(String),
    /// The agent's writes may have failed.
    DiskFull(String),
    SimulatedUser(String),
    /// A turn's `setup` failed.
    Setup(String),
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Self::Launch(why)
        | Self::Recorder(why)
        | Self::Overflow(why)
        | Self::DiskFull(why)
        | Self::SimulatedUser(why)
        | Self::Setup(why)) = self;
        f.write_str(why)
    }
}

/// What a model used. `None` is unknown, which is not zero.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Usage {
    pub input_tokens: Option<u64>,
    pub output_tokens: Option<u64>,
    /// The part of the input that was read from the vendor's prompt cache.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cache_read_tokens: Option<u64>,
    /// The part of the input that was written to that cache.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cache_write_tokens: Option<u64>,
    pub usd: Option<f64>,
}

impl Usage {
    /// Merges the figures that both have, and keeps those that only one has.
    pub fn combine(
        self,
        other: Self,
        tokens: fn(u64, u64) -> u64,
        usd: fn(f64, f64) -> f64,
    ) -> Self {
        let both =
            |of: fn(Self) -> Option<u64>| of(self).into_iter().chain(of(other)).reduce(tokens);
        Self {
            input_tokens: both(|it| it.input_tokens),
            output_tokens: both(|it| it.output_tokens),
            cache_read_tokens: both(|it| it.cache_read_tokens),
            cache_write_tokens: both(|it| it.cache_write_tokens),
            usd: self.usd.into_iter().chain(other.usd).reduce(usd),
        }
    }
}

/// The size and digest of a file when its attempt ended, so that loss or damage shows.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Seal {
    pub bytes: u64,
    pub sha256: Digest,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Seals {
    pub stream: Seal,
    pub calls: Seal,
    pub tracker: Seal,
    /// The trace ends with its own seal. This copy shows that there was a trace.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub trace: Option<Digest>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SetupChanges {
    /// The files and links that it made or changed, which the archive keeps among its inputs.
    pub files: Digest,
    pub empty_dirs: Vec<String>,
    pub removed: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Attempt {
    /// A resumed or reused campaign can hold attempts of several formats. Only `legacy` code asks.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub format: Option<u32>,
    pub trial: TrialId,
    pub attempt: u32,
    pub started: Timestamp,
    pub elapsed_ms: u64,
    pub turns: Vec<Turn>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fault: Option<Fault>,
    /// The simulated user still had more to say at its turn limit.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub turn_limit: bool,
    /// What the simulated user's model used, a request at a time.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub user_usage: Vec<Usage>,
    /// What the `setup`s of the scenario and its turns did to the workspace.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub setup: Option<SetupChanges>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub prelude: Option<PreludeSummary>,
    /// How the workspace differs from its start, by path.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub changes: BTreeMap<String, Change>,
    #[serde(default, skip_serializing_if = "FolderChanges::is_empty")]
    pub folders: FolderChanges,
    pub seals: Seals,
    /// For each earlier attempt, how many bytes its logs had. One that was killed has no seals.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub earlier: Vec<u64>,
}

#[cfg(test)]
mod tests {
    use super::*;

    fn dir(scenario: &str, tier: &str) -> Utf8PathBuf {
        TrialId { scenario: scenario.into(), tier: tier.into(), variant: None, index: 7 }.dir(2)
    }

    #[test]
    fn plain_names_are_their_own_folders() {
        assert_eq!(dir("gate", "haiku"), "trials/gate/haiku/007.2");
    }

    #[test]
    fn awkward_names_neither_escape_nor_collide() {
        assert_eq!(dir("../..", "a/b").components().count(), 4);
        assert_ne!(dir("gate", "a/b"), dir("gate", "a|b"));
        assert_ne!(dir("gate", "A").as_str().to_lowercase(), dir("gate", "a").as_str());
    }
}
