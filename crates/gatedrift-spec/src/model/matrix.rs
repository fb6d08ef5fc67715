//! A matrix, loaded and checked: scenarios, tiers, and how many trials of each.

use std::collections::BTreeMap;

use camino::Utf8PathBuf;
use gatedrift_archive::{HostName, Prices, ShellAccess};
use gatedrift_host::Settings;
use globset::Glob;

use super::scenario::Scenario;
use super::variant::Variant;

use crate::source::{Diagnostic, Place};

#[derive(Clone, Debug)]
pub struct Matrix {
    /// Absolute.
    pub path: Utf8PathBuf,
    /// Controls come before the scenarios that depend on them.
    pub scenarios: Vec<Scenario>,
    pub trials: u32,
    pub retries: u32,
    pub early_stop: bool,
    pub tiers: Vec<Tier>,
    /// Empty when the working tree is the only version of the skill.
    pub variants: Vec<Variant>,
    pub judge: Option<Judge>,
    pub user: Option<Tier>,
    pub container: Option<Container>,
}

/// Where the image for `--fence container` comes from.
#[derive(Clone, Debug, PartialEq)]
pub enum Container {
    File(Utf8PathBuf),
    Image(String),
}

impl Matrix {
    /// For scenarios whose samples alone are to be run. Its path is that of the first.
    pub fn without_tiers(scenarios: Vec<Scenario>) -> Self {
        Self {
            path: scenarios.first().map(|it| it.sources[0].clone()).unwrap_or_default(),
            scenarios,
            trials: 1,
            retries: 0,
            early_stop: false,
            tiers: Vec::new(),
            variants: Vec::new(),
            judge: None,
            user: None,
            container: None,
        }
    }

    /// The tiers, the judge and the simulated user.
    pub fn all_tiers(&self) -> impl Iterator<Item = &Tier> {
        self.tiers.iter().chain(self.judge.iter().map(|judge| &judge.tier)).chain(&self.user)
    }

    /// These scenarios and the controls that they need, in the matrix's order.
    pub fn with_controls(&self, mut ids: Vec<String>) -> Vec<String> {
        // Backwards, so that a control's own controls are still to come.
        for scenario in self.scenarios.iter().rev() {
            if ids.contains(&scenario.id) {
                ids.extend(scenario.controls());
            }
        }
        self.scenarios.iter().map(|it| it.id.clone()).filter(|id| ids.contains(id)).collect()
    }

    /// Keeps the scenarios and tiers that the filters name, by name or glob, and the controls that
    /// those scenarios need. No filter keeps all.
    pub fn select(&mut self, scenarios: &[String], tiers: &[String]) -> Result<(), Diagnostic> {
        let error = |message| Diagnostic::about(&self.path, message);
        let ids = Vec::from_iter(self.scenarios.iter().map(|scenario| &*scenario.id));
        let names = Vec::from_iter(self.tiers.iter().map(|tier| &*tier.name));
        let ids = self.with_controls(matching("scenario", scenarios, &ids).map_err(error)?);
        let names = matching("tier", tiers, &names).map_err(error)?;
        self.scenarios.retain(|scenario| ids.contains(&scenario.id));
        self.tiers.retain(|tier| names.contains(&tier.name));
        Ok(())
    }
}

/// The names that the filters choose, by name or glob. No filter chooses all.
pub fn matching(kind: &str, filters: &[String], names: &[&str]) -> Result<Vec<String>, String> {
    let mut kept = if filters.is_empty() { names.to_vec() } else { Vec::new() };
    for filter in filters {
        let glob = Glob::new(filter).ok().filter(|_| !names.contains(&&**filter));
        let glob = glob.map(|glob| glob.compile_matcher());
        let fits = |name: &&str| name == filter || glob.as_ref().is_some_and(|g| g.is_match(name));
        if !names.iter().any(fits) {
            return Err(format!("no {kind} matches `{filter}`; use one of: {}", names.join(", ")));
        }
        kept.extend(names.iter().copied().filter(fits));
    }
    Ok(kept.into_iter().map(String::from).collect())
}

/// A named host, model and settings.
#[derive(Clone, Debug)]
pub struct Tier {
    pub name: String,
    pub host: HostName,
    /// The host whose stream it prints; `command` means plain text.
    pub format: HostName,
    /// A path, or a name to find on PATH. `None` is the host's usual program.
    pub program: Option<String>,
    /// For `command`, its `args` start with the rest of the command line.
    pub settings: Settings,
    /// Other names under which its endpoint reports its model.
    pub answers_as: Vec<String>,
    /// Files beside the matrix that the command line names.
    pub files: Vec<Utf8PathBuf>,
    /// More paths that the host may read inside the fence.
    pub mounts: Vec<Utf8PathBuf>,
    pub env: BTreeMap<String, String>,
    pub pass_env: Vec<String>,
    /// `None` leaves it to the containment: unrestricted only inside the fence.
    pub shell: Option<ShellAccess>,
    pub prices: Option<Prices>,
    pub advisory: bool,
    pub scripted: bool,
    /// Whether its trials are traced where that works.
    pub may_trace: bool,
    /// Its table in the matrix file, for errors that only show on the machine that runs it.
    pub place: Place,
}

#[derive(Clone, Debug)]
pub struct Judge {
    pub tier: Tier,
    pub votes: u32,
}
