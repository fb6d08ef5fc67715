//! What a starter or a draft is for: a skill, a part of a plugin, or an instructions file.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use camino::{Utf8Path, Utf8PathBuf};
use gatedrift_archive::{File, Tree, read_at_most};
use regex::Regex;
use walkdir::WalkDir;

use super::commands::{self, Mention};
use super::mentions::Mentions;
use crate::emit::{quoted, slug};
use gatedrift_spec::path::{absolute, relative};
use gatedrift_spec::rules::rule_files;
use gatedrift_spec::{Diagnostic, Source};
use gatedrift_spec::{Plugin, Skill, Staging};

/// A larger file is data, and holds no commands for the agent.
const FILE_LIMIT: u64 = 1 << 20;

/// Folders that hold nothing that the agent is told to do.
const PASSED_OVER: [&str; 6] =
    ["evals", "node_modules", "scenarios", "matrices", "campaigns", "target"];

/// A plugin's folders that any of its skills may use.
const SHARED: [&str; 4] = ["agents", "bin", "hooks", "scripts"];

static MCP_TOOL: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\bmcp__([\w-]+?)__").expect("a valid regex"));

/// The paths of what a starter is to measure. With none, it has a built-in example.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct UnderTest {
    /// A skill's folder or SKILL.md, or a plugin's command. With `plugin`, its name will do.
    pub skill: Option<Utf8PathBuf>,
    pub plugin: Option<Utf8PathBuf>,
    /// A file such as AGENTS.md.
    pub instructions: Option<Utf8PathBuf>,
}

pub(crate) struct Target {
    pub skill: Option<Skill>,
    pub plugin: Option<Plugin>,
    pub instructions: Option<Utf8PathBuf>,
    /// The text files that the agent may read or run.
    pub files: Tree,
}

impl UnderTest {
    /// Reads what it names, with any plugin around that, and says what is wrong with it.
    pub fn check(&self) -> Result<(), Diagnostic> {
        Target::load(self).map(drop)
    }
}

impl Target {
    /// `None` if no path is given.
    pub(crate) fn load(paths: &UnderTest) -> Result<Option<Self>, Diagnostic> {
        let (skill, plugin) = match (&paths.skill, &paths.plugin) {
            (None, None) if paths.instructions.is_none() => return Ok(None),
            (None, None) => (None, None),
            (Some(name), Some(dir)) => {
                let plugin = Plugin::load(dir)?;
                let entry = plugin.entry_point(name.as_str(), &absolute(name));
                (Some(entry.map_err(|message| Diagnostic::about(dir, message))?), Some(plugin))
            }
            (None, Some(dir)) => first_of(Plugin::load(dir)?),
            (Some(path), None) => around(&absolute(path))?,
        };
        let source = paths.instructions.as_deref().map(Source::read).transpose()?;
        let mut files = skill.as_ref().map(|skill| text_files(&skill.dir)).unwrap_or_default();
        plugin.iter().for_each(|plugin| add_used_parts(plugin, &mut files));
        source.iter().for_each(|source| files.insert("instructions.md", File::plain(&source.text)));
        let instructions = source.map(|source| source.path.clone());
        Ok(Some(Self { skill, plugin, instructions, files }))
    }

    /// For its suite's folder.
    pub(super) fn name(&self) -> String {
        let name =
            self.skill.as_ref().map(|it| &it.name).or(self.plugin.as_ref().map(|it| &it.name));
        let name = name.map_or("instructions".into(), |name| slug(name));
        if name.is_empty() { "skill".into() } else { name }
    }

    pub(super) fn commands(&self) -> Vec<Mention> {
        commands_in(&self.files)
    }

    pub(super) fn mentions(&self, word: &str) -> bool {
        self.files.files().any(|(_, file)| String::from_utf8_lossy(&file.bytes).contains(word))
    }

    /// The MCP servers that its plugin ships, or whose tools it names.
    pub(super) fn servers(&self) -> BTreeSet<String> {
        let mut servers = BTreeSet::from_iter(self.plugin.iter().flat_map(|it| it.servers.clone()));
        for (_, file) in self.files.files() {
            let text = String::from_utf8_lossy(&file.bytes);
            let named = MCP_TOOL.captures_iter(&text).map(|found| found[1].to_owned());
            servers.extend(named.filter(|name| !name.starts_with("plugin_")));
        }
        servers
    }

    /// The keys that stage it, for a scenario in `dir`.
    pub(crate) fn keys(&self, dir: &Utf8Path) -> String {
        let path = |path: &Utf8Path| relative(dir, path).into_string();
        let skill = self.skill.as_ref().map(|skill| match self.plugin {
            Some(_) => skill.name.clone(),
            None => path(&skill.dir),
        });
        let keys = [
            ("plugin", self.plugin.as_ref().map(|plugin| path(&plugin.dir))),
            ("skill", skill),
            ("instructions", self.instructions.as_deref().map(path)),
        ];
        let line =
            |(key, value): (_, Option<String>)| Some(format!("{key} = {}\n", quoted(&value?)));
        keys.into_iter().filter_map(line).collect()
    }

    /// Those under test, and then those that they refer to.
    pub(crate) fn rule_files(&self) -> Vec<Utf8PathBuf> {
        let (plugin, instructions) = (self.plugin.clone(), self.instructions.clone());
        rule_files(self.skill.as_ref(), &Staging { plugin, instructions, ..Staging::default() })
    }

    /// The `/name` of a command or a manual-only skill, which loads in no other way.
    pub(crate) fn slash_command(&self) -> Option<String> {
        let skill = self.skill.as_ref()?;
        let is_manual =
            || Source::read(&skill.file()).is_ok_and(|it| Skill::is_manual_only(&it.text));
        let prefix = self.plugin.as_ref().map(|it| format!("{}:", it.name)).unwrap_or_default();
        (skill.dir.is_file() || is_manual()).then(|| format!("/{prefix}{}", skill.name))
    }

    /// What the user says to set it to work.
    pub(super) fn request(&self) -> String {
        match (self.slash_command(), &self.skill) {
            (Some(command), _) => format!("{command} Work on this project."),
            (None, Some(skill)) => format!("Use the {} skill on this project.", skill.name),
            (None, None) => "Finish the open work on this project.".into(),
        }
    }
}

/// What is at `path`, with the plugin that ships it.
fn around(path: &Utf8Path) -> Result<(Option<Skill>, Option<Plugin>), Diagnostic> {
    if let Some(plugin) = Plugin::enclosing(path) {
        return Ok((plugin.entry_point("", path).ok(), Some(plugin)));
    }
    match Skill::load(path) {
        Ok(skill) => Ok((Some(skill), None)),
        Err(error) => Plugin::load(path).map(first_of).map_err(|_| error),
    }
}

/// A gate is of most use on a part that writes.
fn first_of(plugin: Plugin) -> (Option<Skill>, Option<Plugin>) {
    let writes = |entry: &&Skill| {
        let files = text_files(&entry.dir);
        Mentions::of(&commands_in(&files), &files).writer().is_some()
    };
    let entry = plugin.entry_points().find(writes).or(plugin.entry_points().next()).cloned();
    (entry, Some(plugin))
}

/// Adds the plugin's shared folders, and the other skills and commands that `files` name.
fn add_used_parts(plugin: &Plugin, files: &mut Tree) {
    let text = String::from_iter(files.files().map(|(_, it)| String::from_utf8_lossy(&it.bytes)));
    let named = plugin.entry_points().filter(|it| text.contains(&it.name)).map(|it| it.dir.clone());
    for (index, dir) in named.chain(SHARED.map(|name| plugin.dir.join(name))).enumerate() {
        files.graft(&format!(".part-{index}"), &text_files(&dir));
    }
}

fn commands_in(files: &Tree) -> Vec<Mention> {
    let of_file = |(path, file): (&str, &File)| {
        commands::in_file(path, &String::from_utf8_lossy(&file.bytes).replace("\r\n", "\n"))
    };
    files.files().flat_map(of_file).collect()
}

/// The files at or under `root`. One that cannot be read only mentions nothing.
fn text_files(root: &Utf8Path) -> Tree {
    let is_searched = |entry: &walkdir::DirEntry| {
        let name = entry.file_name().to_string_lossy();
        entry.depth() == 0 || !(name.starts_with('.') || PASSED_OVER.contains(&&*name))
    };
    let mut files = Tree::default();
    let top = root.parent().filter(|_| root.is_file()).unwrap_or(root);
    for entry in WalkDir::new(root).into_iter().filter_entry(is_searched).flatten() {
        let path = entry.path().strip_prefix(top).ok().and_then(|path| path.to_str());
        if let Some(path) = path.filter(|_| entry.path().is_file()) {
            let text = read_at_most(entry.path(), FILE_LIMIT).ok().map(String::from_utf8);
            files.insert(path, File::plain(text.and_then(Result::ok).unwrap_or_default()));
        }
    }
    files
}
