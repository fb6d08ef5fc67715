//! A plugin's folder, and the parts that it ships.

use camino::{Utf8Path, Utf8PathBuf};
use serde_json::Value;
use walkdir::WalkDir;

use crate::model::{Plugin, Skill};
use crate::source::path::{absolute, inside_workspace, shown};
use crate::source::spelling::not_one_of;
use crate::source::{Diagnostic, Source};

impl Plugin {
    /// Where each host looks for a plugin's manifest. Claude Code's comes first.
    pub const MANIFESTS: [&str; 5] = [
        ".claude-plugin/plugin.json",
        ".codex-plugin/plugin.json",
        ".github/plugin/plugin.json",
        "plugin.json",
        "gemini-extension.json",
    ];

    /// Reads the plugin in a folder. A manifest is optional, as it is for Claude Code.
    pub fn load(dir: &Utf8Path) -> Result<Self, Diagnostic> {
        let dir = &absolute(dir);
        let manifest_path = Self::MANIFESTS.iter().map(|it| dir.join(it)).find(|it| it.is_file());
        let manifest = manifest_path.as_deref().map(read_json).transpose()?.unwrap_or_default();
        let name = manifest["name"].as_str().or(dir.file_name()).unwrap_or_default();
        if name.is_empty() || name.starts_with('.') || name.contains(['/', '\\', ':', '\0']) {
            let message = format!("a plugin cannot be named {name:?}; use letters, digits and `-`");
            return Err(Diagnostic::about(manifest_path.as_deref().unwrap_or(dir), message));
        }
        // The manifest may name more places for each kind of part.
        let places = |key: &str, usual: &str| {
            let named = one_or_many(&manifest[key]).iter().filter_map(Value::as_str);
            let mut places: Vec<_> =
                named.chain([usual]).map(|it| absolute(&dir.join(it))).collect();
            places.sort();
            places.dedup();
            places.into_iter().filter(|place| place.starts_with(dir) && place.exists())
        };
        let mut servers: Vec<_> =
            one_or_many(&manifest["mcpServers"]).iter().flat_map(keys).collect();
        for file in places("mcpServers", ".mcp.json").filter(|it| it.extension() == Some("json")) {
            let config = read_json(&file)?;
            servers.extend(keys(config.get("mcpServers").unwrap_or(&config)));
        }
        servers.sort();
        servers.dedup();
        let mut skills: Vec<_> = places("skills", "skills").flat_map(|it| skills_in(&it)).collect();
        skills.sort_by(|a, b| a.dir.cmp(&b.dir));
        skills.dedup();
        if skills.is_empty() && dir.join("SKILL.md").is_file() {
            skills.push(Skill::load(dir)?);
        }
        // `commands` may also be a table of names, each with its `source`.
        let by_name =
            manifest["commands"].as_object().into_iter().flatten().filter_map(|(name, it)| {
                let file = absolute(&dir.join(it["source"].as_str()?));
                (file.starts_with(dir) && file.is_file())
                    .then(|| Skill { name: name.clone(), dir: file })
            });
        let by_place = places("commands", "commands").flat_map(|it| markdown_in(&it));
        let commands = by_name.chain(by_place).collect();
        let agents = places("agents", "agents").flat_map(|it| markdown_in(&it));
        let (subagents, subagent_files) = agents.map(|it| (it.name, it.dir)).unzip();
        let plugin = Self {
            name: name.into(),
            dir: dir.clone(),
            skills,
            commands,
            subagents,
            subagent_files,
            has_hooks: !manifest["hooks"].is_null()
                || places("hooks", "hooks/hooks.json").next().is_some(),
            servers,
        };
        if manifest_path.is_none() && plugin.entry_points().next().is_none() && !plugin.has_hooks {
            let remedy = "name the folder that holds `.claude-plugin/`, `skills/` or `commands/`";
            return Err(Diagnostic::about(dir, format!("{} is no plugin; {remedy}", shown(dir))));
        }
        Ok(plugin)
    }

    /// The plugin that has the skill or command at this path among its own.
    pub fn enclosing(path: &Utf8Path) -> Option<Self> {
        let path = absolute(path);
        let has_manifest =
            |dir: &&Utf8Path| Self::MANIFESTS.iter().any(|it| dir.join(it).is_file());
        let plugin = Self::load(path.ancestors().find(has_manifest)?).ok()?;
        let is_own = plugin.entry_points().any(|it| it.dir == path || it.file() == path);
        is_own.then_some(plugin)
    }

    /// The folder of evals that the manifest of the plugin in `dir` names, if it names one.
    pub fn named_evals(dir: &Utf8Path) -> Option<Utf8PathBuf> {
        let manifest = read_json(&dir.join(Self::MANIFESTS[0])).ok()?;
        Some(dir.join(inside_workspace(manifest["experimental"]["evals"].as_str()?)?))
    }

    /// Its skills and its commands.
    pub fn entry_points(&self) -> impl Iterator<Item = &Skill> {
        self.skills.iter().chain(&self.commands)
    }

    /// The skill or command with this name, with or without the plugin's prefix, or at this path.
    pub fn entry_point(&self, name: &str, path: &Utf8Path) -> Result<Skill, String> {
        let bare = name.trim_start_matches('/');
        let bare = bare.strip_prefix(&format!("{}:", self.name)).unwrap_or(bare);
        let is_meant = |it: &&Skill| it.name == bare || it.dir == path || it.file() == path;
        self.entry_points().find(is_meant).cloned().ok_or_else(|| {
            let names = self.entry_points().map(|it| it.name.as_str());
            let unknown = not_one_of("skill or command of the plugin", name, names);
            format!("{unknown} (a skill from elsewhere goes in `neighbours`)")
        })
    }
}

fn read_json(path: &Utf8Path) -> Result<Value, Diagnostic> {
    let text = &Source::read(path)?.text;
    serde_json::from_str(text).map_err(|error| {
        Diagnostic::about(path, format!("it is not valid JSON, so no host would load it: {error}"))
    })
}

fn one_or_many(value: &Value) -> &[Value] {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
}

fn keys(table: &Value) -> impl Iterator<Item = String> + use<'_> {
    let entries = table.as_object().into_iter().flatten();
    entries.filter(|(_, server)| server.is_object()).map(|(name, _)| name.clone())
}

fn paths_under(place: &Utf8Path, depth: usize) -> impl Iterator<Item = Utf8PathBuf> + use<> {
    let walk = WalkDir::new(place).follow_links(true).max_depth(depth).sort_by_file_name();
    walk.into_iter().flatten().filter_map(|entry| entry.into_path().try_into().ok())
}

/// The skills in a folder of skills, or the one that the folder is.
fn skills_in(place: &Utf8Path) -> Vec<Skill> {
    let dirs = paths_under(place, 1).filter(|dir| dir.join("SKILL.md").is_file());
    dirs.map(|dir| Skill { name: dir.file_name().unwrap_or_default().into(), dir }).collect()
}

/// Markdown files, named as Claude Code names commands: `git/ship.md` is `git:ship`.
fn markdown_in(place: &Utf8Path) -> Vec<Skill> {
    let top = place.parent().filter(|_| place.is_file()).unwrap_or(place);
    let files =
        paths_under(place, 4).filter(|file| file.extension() == Some("md") && file.is_file());
    let named = |dir: Utf8PathBuf| {
        let name = dir.strip_prefix(top).ok()?.with_extension("").as_str().replace('/', ":");
        Some(Skill { name, dir })
    };
    files.filter_map(named).collect()
}
