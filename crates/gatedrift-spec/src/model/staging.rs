//! What a scenario stages beside its skill and its fixture.

use std::collections::BTreeMap;

use camino::{Utf8Path, Utf8PathBuf};
use serde::{Deserialize, Serialize};

use super::{Scenario, Skill};

/// `Scenario` is released with public fields, so it can gain none. Its staging is kept as JSON in
/// `staged`, under this key, which no path in a workspace can equal.
const KEY: &str = "/staging";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Staging {
    pub plugin: Option<Plugin>,
    /// A file such as `AGENTS.md` that is under test.
    pub instructions: Option<Utf8PathBuf>,
    /// Other skills, which every variant has.
    pub neighbours: Vec<Skill>,
    /// The command that prepares the workspace; empty if there is none.
    pub setup: Vec<String>,
    /// The user's files that it names.
    pub setup_files: Vec<Utf8PathBuf>,
    /// Variables for the agent's commands.
    pub env: BTreeMap<String, String>,
}

impl Staging {
    /// The names under which hosts read a project's instructions.
    pub const INSTRUCTIONS: [&str; 3] = ["AGENTS.md", "CLAUDE.md", "GEMINI.md"];
}

/// A plugin in Claude Code's layout, which other hosts read too.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Plugin {
    pub name: String,
    pub dir: Utf8PathBuf,
    /// Each is named after its folder.
    pub skills: Vec<Skill>,
    /// The `dir` of a command is its Markdown file.
    pub commands: Vec<Skill>,
    /// The names of its subagents.
    pub subagents: Vec<String>,
    pub has_hooks: bool,
    /// The names of its MCP servers.
    pub servers: Vec<String>,
}

impl Scenario {
    pub fn staging(&self) -> Staging {
        let json = self.staged.get(KEY);
        json.and_then(|json| serde_json::from_str(json.as_str()).ok()).unwrap_or_default()
    }

    pub(crate) fn set_staging(&mut self, staging: &Staging) {
        if *staging != Staging::default() {
            self.staged.insert(KEY.into(), serde_json::json!(staging).to_string().into());
        }
    }

    /// The files and folders of `[[input]]` tables that go into the workspace, by where they go.
    pub fn staged_inputs(&self) -> impl Iterator<Item = (&str, &Utf8Path)> {
        let inputs = self.staged.iter().filter(|(at, _)| *at != KEY);
        inputs.map(|(at, path)| (at.as_str(), path.as_path()))
    }

    /// The folder that holds what is under test: the plugin, the skill or the instructions.
    pub fn tested_dir(&self) -> Option<Utf8PathBuf> {
        let Staging { plugin, instructions, .. } = self.staging();
        (plugin.map(|plugin| plugin.dir))
            .or_else(|| Some(self.skill.as_ref()?.dir.clone()))
            .or_else(|| Some(instructions?.parent()?.into()))
    }
}

impl Skill {
    /// The file that holds its text: its `SKILL.md`, or a command's own file.
    pub fn file(&self) -> Utf8PathBuf {
        if self.dir.is_file() { self.dir.clone() } else { self.dir.join("SKILL.md") }
    }

    /// Whether a `SKILL.md` with this text can be started only by the user, with `/name`.
    pub fn is_manual_only(text: &str) -> bool {
        let mut lines = text.trim_start_matches('\u{feff}').lines().map(str::trim_end);
        lines.next() == Some("---")
            && lines.take_while(|line| *line != "---").any(|line| {
                let value = line.strip_prefix("disable-model-invocation:").unwrap_or_default();
                let value =
                    value.split('#').next().unwrap_or_default().trim().trim_matches(['"', '\'']);
                ["true", "yes", "on", "1"].iter().any(|yes| value.eq_ignore_ascii_case(yes))
            })
    }
}
