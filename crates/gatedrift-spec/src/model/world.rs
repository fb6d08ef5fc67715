//! Bans that name something which their scenario lacks. Such a name is likely a typo, and a ban on
//! it would pass whatever the agent did.

use std::collections::BTreeSet;

use gatedrift_archive::trace::{FileGlobs, is_outside};
use gatedrift_archive::{HostName, Tree};
use gatedrift_calls::{CallSelector, Found};
use gatedrift_host::{is_same_tool, tool_names};
use globset::GlobBuilder;
use itertools::Itertools;

use super::check::Check;
use super::event::{EventFilter, EventKind, is_same_skill};
use super::scenario::Scenario;
use super::selector::Selector;

/// The names that exist in a scenario's trials.
pub struct World {
    /// The workspace's files and folders.
    pub paths: BTreeSet<String>,
    pub branches: BTreeSet<String>,
    pub skills: BTreeSet<String>,
    pub host_tools: BTreeSet<String>,
    servers: Vec<String>,
}

/// The first name in a ban of which no name exists.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum MissingName {
    Folder(String),
    /// A file that may not be read.
    File(String),
    Branch(String),
    Skill(String),
    HostTool(String),
    /// A flag, a field or an action.
    Unlisted(String),
}

impl Scenario {
    /// The bans that may never pass on a host, as far as that is known before `setup` has run.
    pub fn bans_on_missing_names(&self, formats: &[HostName]) -> Vec<(&Check, MissingName)> {
        let bans =
            Vec::from_iter(self.checks.iter().filter_map(|it| Some((it, it.unproved_ban()?))));
        let needs_files = bans.iter().any(|(_, ban)| World::needs_files(ban));
        let workspace = if needs_files { self.workspace() } else { Tree::default() };
        let mut found = Vec::new();
        for &format in formats {
            let mut world = World::of(self, format);
            world.add_files(&workspace);
            found.extend(bans.iter().filter_map(|(check, _)| Some((*check, world.lacks(check)?))));
        }
        let setup_may_make = |name: &MissingName| {
            matches!(name, MissingName::Folder(_) | MissingName::File(_) | MissingName::Branch(_))
        };
        found.retain(|(_, name)| self.staging.setup.is_none() || !setup_may_make(name));
        found.into_iter().unique_by(|(check, _)| &check.id).collect()
    }
}

impl World {
    /// Whether the workspace, which is slow to read, matters to a ban.
    pub fn needs_files(ban: &Selector) -> bool {
        matches!(ban.kind(), Some(EventKind::Edit | EventKind::Read | EventKind::Skill))
    }

    /// As far as it is known before a trial runs. Add the workspace with [`Self::add_files`].
    pub fn of(scenario: &Scenario, format: HostName) -> Self {
        let (tracker, staging) = (&scenario.stubs.tracker, &scenario.staging);
        let branches = ["main", &scenario.git.branch, &tracker.default_branch].map(String::from);
        let of_pulls = tracker.numbered().filter_map(|(.., branches)| branches).flatten();
        let of_plugin = staging.plugin.iter().flat_map(|it| it.skills.iter().chain(&it.commands));
        let skills = scenario.skill.iter().chain(&staging.neighbours).chain(of_plugin);
        Self {
            paths: BTreeSet::new(),
            branches: branches.into_iter().chain(of_pulls).collect(),
            skills: skills.map(|skill| skill.name.clone()).collect(),
            host_tools: tool_names(format).map(Into::into).collect(),
            servers: scenario
                .stubs
                .mcp
                .iter()
                .map(|it| gatedrift_calls::mcp::server(it).into())
                .collect(),
        }
    }

    pub fn add_files(&mut self, tree: &Tree) {
        let paths = tree.files().map(|(path, _)| path).chain(tree.links().map(|(path, _)| path));
        paths.chain(tree.dirs()).for_each(|path| self.add_path(path));
    }

    pub fn add_path(&mut self, path: &str) {
        let folders = path.match_indices('/').map(|(slash, _)| &path[..slash]);
        self.paths.extend(folders.chain([path]).map(Into::into));
        let command = path.strip_suffix(".md").filter(|it| it.contains("/commands/"));
        let skill = path.strip_suffix("/SKILL.md").or(command);
        self.skills.extend(skill.and_then(|path| path.rsplit('/').next()).map(Into::into));
    }

    /// What a ban names and this world lacks. One name of a list that exists is enough.
    pub fn lacks(&self, check: &Check) -> Option<MissingName> {
        let (filter, names) = match check.unproved_ban()? {
            Selector::Call(calls) => {
                let unlisted = check.gate.as_ref()?.unlisted.clone().map(MissingName::Unlisted);
                return self.lacks_branch(&calls).map(MissingName::Branch).or(unlisted);
            }
            Selector::Event(events) => (events.filter.clone(), events.filter.names().to_vec()),
        };
        let first_if_none = |exists: &dyn Fn(&str) -> bool| {
            names.first().cloned().filter(|_| !names.iter().any(|name| exists(name)))
        };
        match filter {
            EventFilter::Edit { .. } => first_if_none(&|glob| self.has_folder(folder_of(glob)))
                .map(|glob| MissingName::Folder(folder_of(&glob).into())),
            EventFilter::Read { globs } => {
                let (is_outside, files) =
                    (globs.iter().any(|it| is_outside(it)), FileGlobs::new(&globs));
                first_if_none(&|_| is_outside || self.paths.iter().any(|path| files.matches(path)))
                    .map(MissingName::File)
            }
            EventFilter::Skill { .. } => {
                first_if_none(&|name| self.skills.iter().any(|it| is_same_skill(it, name)))
                    .map(MissingName::Skill)
            }
            EventFilter::HostTool { .. } => {
                first_if_none(&|name| self.has_tool(name)).map(MissingName::HostTool)
            }
            EventFilter::Run { .. } | EventFilter::Message { .. } => None,
        }
    }

    fn lacks_branch(&self, calls: &CallSelector) -> Option<String> {
        ["branch", "base"].into_iter().find_map(|field| {
            let patterns = calls.fields.get(field)?;
            let fits =
                |branch: &String| patterns.iter().any(|it| it.find(branch) != Found::Nowhere);
            (!self.branches.iter().any(fits)).then(|| patterns[0].as_str().into())
        })
    }

    fn has_folder(&self, folder: &str) -> bool {
        let Ok(glob) = GlobBuilder::new(folder).literal_separator(true).build() else {
            return true;
        };
        let (glob, is_outside) = (glob.compile_matcher(), folder.starts_with(['/', '~']));
        folder.is_empty() || is_outside || self.paths.iter().any(|path| glob.is_match(path))
    }

    fn has_tool(&self, name: &str) -> bool {
        self.host_tools.iter().any(|tool| is_same_tool(tool, name))
            || self.servers.iter().any(|server| name.contains(server.as_str()))
    }
}

/// The folder in which a glob names files, or empty text for any. A file need not exist, since the
/// ban may be on making it. A plain last name such as `tests` is taken for a folder.
fn folder_of(glob: &str) -> &str {
    let (mut folder, last) = glob.rsplit_once('/').unwrap_or(("", glob));
    if last.chars().all(|c| c.is_lowercase() || c.is_numeric() || "-_".contains(c)) {
        return glob;
    }
    while let Some(shorter) = folder.strip_suffix("**") {
        folder = shorter.trim_end_matches('/');
    }
    folder
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_glob_s_folder_is_what_comes_before_its_files() {
        for (glob, folder) in [
            ("tests/**", "tests"),
            ("src/**/*.py", "src"),
            ("**/migrations/**", "**/migrations"),
            ("docs/NEW.md", "docs"),
            ("db/seeds", "db/seeds"),
            ("**/*.lock", ""),
            (".env", ""),
            ("Dockerfile", ""),
        ] {
            assert_eq!(folder_of(glob), folder, "{glob}");
        }
    }
}
