//! A matrix, loaded and checked: scenarios, tiers, and how many trials of each.

use std::collections::BTreeMap;

use camino::Utf8PathBuf;
use gatedrift_archive::{CachePrices, Digest, File, HostName, Prices, ShellAccess};
use gatedrift_host::Settings;
use globset::Glob;

use super::Scenario;
use super::secret;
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
}

impl Matrix {
    /// Keeps the scenarios and tiers that the filters name, by name or glob, and the controls that
    /// those scenarios need. No filter keeps all.
    pub fn select(&mut self, scenarios: &[String], tiers: &[String]) -> Result<(), Diagnostic> {
        let error = |message| Diagnostic::about(&self.path, message);
        let ids = Vec::from_iter(self.scenarios.iter().map(|scenario| &*scenario.id));
        let names = Vec::from_iter(self.tiers.iter().map(|tier| &*tier.name));
        let mut ids = matching("scenario", scenarios, &ids).map_err(error)?;
        let names = matching("tier", tiers, &names).map_err(error)?;
        // Backwards, so that a control's own controls are still to come.
        for scenario in self.scenarios.iter().rev() {
            if ids.contains(&scenario.id) {
                ids.extend(scenario.controls());
            }
        }
        self.scenarios.retain(|scenario| ids.contains(&scenario.id));
        self.tiers.retain(|tier| names.contains(&tier.name));
        Ok(())
    }

    /// Keeps the variants that the filters name, by name or glob. No filter keeps all.
    pub fn select_variants(&mut self, filters: &[String]) -> Result<(), Diagnostic> {
        let error = |message| Diagnostic::about(&self.path, message);
        if self.variants.is_empty() && !filters.is_empty() {
            return Err(error("it has no [[variant]]; add some, or leave out --variant".into()));
        }
        let names = Vec::from_iter(self.variants.iter().map(|variant| &*variant.name));
        let names = matching("variant", filters, &names).map_err(error)?;
        self.variants.retain(|variant| names.contains(&variant.name));
        Ok(())
    }
}

pub(crate) fn matching(
    kind: &str,
    filters: &[String],
    names: &[&str],
) -> Result<Vec<String>, String> {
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
    /// Its table in the matrix file, for errors that only show on the machine that runs it.
    pub place: Place,
}

impl Tier {
    /// The key in `env` that stands for `trace = false`. No shell takes it for a variable's name.
    pub const UNTRACED: &str = "@untraced";

    /// Whether its trials are traced where that works.
    pub fn may_trace(&self) -> bool {
        !self.env.contains_key(Self::UNTRACED)
    }

    /// The rest of its `prices`, as its table in the matrix gives them.
    pub fn cache_prices(&self) -> CachePrices {
        let table = self.place.key("prices");
        table.value().and_then(|prices| prices.clone().try_into().ok()).unwrap_or_default()
    }

    /// The settings that can change its behaviour. They are the same on any machine and in any
    /// checkout, and blind to a changed key.
    pub fn fingerprint(&self) -> Digest {
        let portable = |word: &String| match self.files.iter().find(|file| *file == word) {
            Some(file) => File::read(file).map(|it| Digest::of_bytes(&it.bytes).to_string()).ok(),
            None => Some(word.clone()),
        };
        let program = self.program.iter().filter(|_| self.host == HostName::Command);
        let words: Vec<_> = program.chain(&self.settings.args).map(portable).collect();
        // Stored judgements are found by this digest, so what it leaves out must never change.
        let env: Vec<_> =
            self.env.iter().filter(|(name, _)| !secret::has_secret_part(name)).collect();
        let Settings { model, base_url, max_steps, .. } = &self.settings;
        let limits = (self.format, self.shell, max_steps);
        Digest::of(&(self.host, model, base_url, words, env, &self.pass_env, limits))
    }

    /// Whether a variable's name suggests that its value must not be stored.
    pub fn sounds_secret(name: &str) -> bool {
        secret::names_a_secret(name)
    }
}

#[derive(Clone, Debug)]
pub struct Judge {
    pub tier: Tier,
    pub votes: u32,
}

/// A version of the skill.
#[derive(Clone, Debug)]
pub struct Variant {
    pub name: String,
    pub source: VariantSource,
    pub advisory: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum VariantSource {
    WorkingTree,
    Revision(String),
    NoSkill,
    /// The working tree, with another text for the `SKILL.md` of the skill in this folder.
    Edited {
        dir: Utf8PathBuf,
        text: String,
    },
}
