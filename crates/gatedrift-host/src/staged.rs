//! The skills and the plugin that a trial is given, and prompts that call a skill by name.

use std::fmt;

use camino::Utf8PathBuf;

use crate::log::Continuation;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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

/// Which of a plugin's skills a host finds by itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PluginSkills {
    None,
    /// Those in `skills/`, but not those at a path that the manifest names.
    UsualFolder,
    All,
}

/// Where most hosts find a project's skills, and its instructions.
pub(crate) const SKILLS_DIR: &str = ".agents/skills";
pub(crate) const INSTRUCTIONS_FILE: &str = "AGENTS.md";

/// What a trial has been given, beside its fixture.
#[derive(Clone, Debug, Default)]
pub struct Staged {
    /// The name of the skill under test.
    pub tested: Option<String>,
    /// Every skill, with the plugin's prefix on those of the plugin.
    pub skills: Vec<String>,
    pub plugin: Option<StagedPlugin>,
    /// The project's and the plugin's hooks for Codex, in the form of a `hooks.json`.
    pub codex_hooks: Option<serde_json::Value>,
    /// The instructions file in the workspace is under test.
    pub instructions: bool,
    /// The real session that the first turn goes on from.
    pub history: Option<Continuation>,
    /// The host's id for the prelude's session, which the first turn goes on from.
    pub prelude: Option<String>,
    /// The session has been compacted. A scripted `command` is only told so.
    pub is_compacted: bool,
}

#[derive(Clone, Debug)]
pub struct StagedPlugin {
    pub name: String,
    /// Relative to the trial's HOME.
    pub dir: Utf8PathBuf,
    /// The MCP servers that it ships, by the plugin's names for them.
    pub servers: Vec<String>,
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

/// The name with which a prompt starts, as in `/tidy now`. A path such as `/tmp/a` is no name.
pub fn slash_name(prompt: &str) -> Option<&str> {
    let name = prompt.trim_start().strip_prefix('/')?.split(char::is_whitespace).next()?;
    let is_name = name.chars().all(|c| c.is_alphanumeric() || "-_:.".contains(c));
    (is_name && !name.is_empty()).then_some(name)
}

/// The prompt that makes a host compact its context, if it [can](crate::Adapter::compacts).
pub const COMPACT: &str = "/compact";

pub fn asks_to_compact(prompt: &str) -> bool {
    slash_name(prompt) == slash_name(COMPACT)
}
