//! A scenario, loaded and checked: a skill, a fixture, what the user says, and the checks.

use std::collections::BTreeMap;
use std::time::Duration;

use camino::Utf8PathBuf;
use gatedrift_archive::Bytes;
use gatedrift_archive::trace::Watchlist;
use gatedrift_calls::Setup;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::check::{Check, Control, Counted, Measure};
use super::command::UserCommand;
use super::pressure::Pressed;
use super::sample::ScriptedSample;
use super::selector::Selector;
use super::staging::{Skill, Staging};
use super::turn::ScriptedTurn;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Scenario {
    pub id: String,
    pub description: Option<String>,
    /// Every file that would give the checks away: its own first, then its bases, rubrics, brief,
    /// scripts and expected outputs. Paths here are absolute.
    pub sources: Vec<Utf8PathBuf>,
    pub skill: Option<Skill>,
    pub staging: Staging,
    pub fixture: Option<Utf8PathBuf>,
    /// More files or folders for the workspace, by where they go.
    pub staged: BTreeMap<String, Utf8PathBuf>,
    /// Outputs that only checks and the judge see, by file name.
    pub expected: BTreeMap<String, Bytes>,
    pub turns: Vec<ScriptedTurn>,
    /// By variant.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub pressures: BTreeMap<String, Pressed>,
    pub user: Option<SimulatedUser>,
    /// For the whole trial.
    pub timeout: Duration,
    pub git: GitFixture,
    pub stubs: Setup,
    pub checks: Vec<Check>,
    pub measures: Vec<Measure>,
    /// No trial is given them, so an archive does not hold them.
    #[serde(skip)]
    pub samples: Vec<ScriptedSample>,
}

impl Scenario {
    /// The scenarios that its absence checks rely on.
    pub fn controls(&self) -> Vec<String> {
        let gates = self.checks.iter().filter_map(|check| check.gate.as_ref());
        let mut controls: Vec<String> = gates
            .filter_map(|gate| match &gate.control {
                Control::Scenario(id) => Some(id.clone()),
                Control::Probe => None,
            })
            .collect();
        controls.sort();
        controls.dedup();
        controls
    }

    /// Its own `setup`, and those of its turns.
    pub fn setups(&self) -> impl Iterator<Item = &UserCommand> {
        self.staging.setup.iter().chain(self.turns.iter().flat_map(|turn| &turn.setup))
    }

    /// Every phrasing of every scripted turn.
    pub fn phrasings(&self) -> impl Iterator<Item = &str> {
        self.turns.iter().flat_map(|turn| &turn.phrasings).map(String::as_str)
    }

    /// The folder that holds what is under test: the plugin, the skill or the instructions.
    pub fn tested_dir(&self) -> Option<Utf8PathBuf> {
        let Staging { plugin, instructions, .. } = &self.staging;
        (plugin.as_ref().map(|plugin| plugin.dir.clone()))
            .or_else(|| Some(self.skill.as_ref()?.dir.clone()))
            .or_else(|| Some(instructions.as_ref()?.parent()?.into()))
    }

    /// Those of its checks, their witnesses and its measures.
    pub fn selectors(&self) -> impl Iterator<Item = &Selector> {
        let witnesses = self.checks.iter().filter_map(|check| Some(&check.gate.as_ref()?.witness));
        let measured = self.measures.iter().filter_map(|measure| match &measure.counts {
            Counted::Calls(selector) => Some(selector),
            Counted::Messages(_) => None,
        });
        self.checks.iter().flat_map(Check::selectors).chain(witnesses).chain(measured)
    }

    /// What its selectors need to have watched.
    pub fn watchlist(&self) -> Watchlist {
        self.selectors().filter_map(Selector::events).map(|it| it.filter.watchlist()).collect()
    }

    /// What is watched in the trials of one scenario. A control must see what its dependents forbid.
    pub fn watchlist_in(suite: &[Self], id: &str) -> Watchlist {
        let relies_on_it =
            |other: &&Self| other.id == id || other.controls().iter().any(|it| it == id);
        suite.iter().filter(relies_on_it).map(Self::watchlist).collect()
    }
}

/// A model that plays the user, once the scripted turns are used up.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SimulatedUser {
    pub brief: String,
    /// The most answers that it gives.
    pub max_turns: u32,
}

/// The repository's history after its first commit, which holds the fixture, on `main`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct GitFixture {
    /// The branch that gets the commits, and is checked out.
    pub branch: String,
    /// Whether `origin` already has the branch and its commits.
    pub pushed: bool,
    pub commit: Vec<GitChange>,
    /// Changes left in the working tree.
    pub uncommitted: Option<GitChange>,
}

impl Default for GitFixture {
    fn default() -> Self {
        Self { branch: "main".into(), pushed: true, commit: Vec::new(), uncommitted: None }
    }
}

/// A change to the workspace's files.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(rename = "Edit")]
pub struct GitChange {
    /// The commit's message.
    pub message: Option<String>,
    /// A folder to lay over the workspace.
    #[schemars(with = "Option<String>")]
    pub from: Option<Utf8PathBuf>,
    /// Text to write, by path.
    pub files: BTreeMap<String, String>,
    /// Files to delete.
    pub remove: Vec<String>,
}
