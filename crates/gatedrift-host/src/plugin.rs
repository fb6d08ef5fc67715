//! What hosts make of a plugin, and of a prompt that calls a skill by name.

use std::fmt;

use camino::{Utf8Path, Utf8PathBuf};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum PluginPart {
    Commands,
    Subagents,
    Hooks,
}

impl fmt::Display for PluginPart {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Commands => "commands",
            Self::Subagents => "subagents",
            Self::Hooks => "hooks",
        })
    }
}

/// How a host takes a plugin. Every host gets its skills.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct PluginSupport {
    /// Where the plugin goes, under the trial's HOME.
    pub dir: Utf8PathBuf,
    /// The host knows nothing of plugins, so each skill is linked into its folder of skills.
    pub links_skills: bool,
    /// The other parts that it loads.
    pub loads: &'static [PluginPart],
}

impl PluginSupport {
    pub(crate) fn skills_only(name: &str) -> Self {
        Self { dir: Utf8Path::new("plugins").join(name), links_skills: true, loads: &[] }
    }

    pub(crate) fn loading(name: &str, loads: &'static [PluginPart]) -> Self {
        Self { links_skills: false, loads, ..Self::skills_only(name) }
    }
}

/// What a trial has been given, beside its fixture.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Staged {
    /// The plugin's name.
    pub plugin: Option<String>,
    /// The MCP servers that it ships, by the plugin's names for them.
    pub plugin_servers: Vec<String>,
    /// All of its hooks, in the form of a `hooks.json`.
    pub plugin_hooks: Option<serde_json::Value>,
    /// Every skill, with the plugin's prefix on those of the plugin.
    pub skills: Vec<String>,
    /// The instructions file in the workspace is under test.
    pub instructions: bool,
}

impl Staged {
    /// The full name of the skill that a prompt calls `name`.
    pub(crate) fn skill(&self, name: &str) -> Option<&str> {
        let is_meant = |full: &&String| *full == name || bare_name(full) == name;
        self.skills.iter().find(is_meant).map(String::as_str)
    }
}

pub(crate) fn bare_name(skill: &str) -> &str {
    skill.split_once(':').map_or(skill, |(_, name)| name)
}

/// The name with which a prompt starts, as in `/tidy now`. A path such as `/tmp/a` is none.
pub fn slash_name(prompt: &str) -> Option<&str> {
    let name = prompt.trim_start().strip_prefix('/')?.split(char::is_whitespace).next()?;
    let is_name = name.chars().all(|c| c.is_alphanumeric() || "-_:.".contains(c));
    (is_name && !name.is_empty()).then_some(name)
}
