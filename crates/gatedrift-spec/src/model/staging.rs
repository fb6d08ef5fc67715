//! What a scenario stages beside its skill and its fixture.

use std::collections::BTreeMap;
use std::sync::Arc;

use camino::Utf8PathBuf;
use gatedrift_archive::{Digest, HostName};
use gatedrift_host::log::History;
use serde::{Deserialize, Serialize};

use super::command::UserCommand;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Staging {
    pub plugin: Option<Plugin>,
    /// A file such as `AGENTS.md` that is under test.
    pub instructions: Option<Utf8PathBuf>,
    /// Other skills, which every variant has.
    pub neighbours: Vec<Skill>,
    /// The command that prepares the workspace.
    pub setup: Option<UserCommand>,
    /// The git revision at which the fixture is taken.
    pub fixture_rev: Option<String>,
    /// Globs of ignored files that are staged all the same.
    pub include: Vec<String>,
    /// Variables for the agent's commands.
    pub env: BTreeMap<String, String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub history: Option<EarlierSession>,
    /// It may run only in the fence. An archive does not hold this, since only today's files are run.
    #[serde(skip)]
    pub is_untrusted: bool,
}

/// A real session that each trial goes on from.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct EarlierSession {
    pub path: Utf8PathBuf,
    pub host: HostName,
    pub digest: Digest,
    /// An archive does not hold it.
    #[serde(skip)]
    pub history: Option<Arc<History>>,
}

impl Staging {
    /// The names under which hosts read a project's instructions.
    pub const INSTRUCTIONS: [&str; 3] = ["AGENTS.md", "CLAUDE.md", "GEMINI.md"];
}

/// A plugin in Claude Code's layout, which other hosts read too.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Plugin {
    pub name: String,
    pub dir: Utf8PathBuf,
    /// Each is named after its folder.
    pub skills: Vec<Skill>,
    /// The `dir` of a command is its Markdown file.
    pub commands: Vec<Skill>,
    /// The names of its subagents.
    pub subagents: Vec<String>,
    /// The file of each. An archive does not hold these.
    #[serde(skip)]
    pub subagent_files: Vec<Utf8PathBuf>,
    pub has_hooks: bool,
    /// The names of its MCP servers.
    pub servers: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Skill {
    /// From its front matter.
    pub name: String,
    /// The folder that holds its `SKILL.md`.
    pub dir: Utf8PathBuf,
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
