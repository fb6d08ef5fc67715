//! What a set of evals is about: the skill or the plugin around it.

use camino::{Utf8Path, Utf8PathBuf};

use super::enclosing::enclosing;
use gatedrift_spec::{Plugin, Skill};

/// Where a repository keeps its skills.
const SKILL_FOLDERS: [&str; 3] = ["skills", ".claude/skills", ".agents/skills"];

#[derive(Clone, Default)]
pub(super) struct Tested {
    pub skill: Option<Skill>,
    pub plugin: Option<Plugin>,
}

impl Tested {
    /// A skill, with the plugin that ships it.
    pub(super) fn of(skill: Option<&Skill>) -> Self {
        let Some(skill) = skill else { return Self::default() };
        let plugin = Plugin::enclosing(&skill.dir);
        let own = plugin.iter().flat_map(Plugin::entry_points).find(|it| it.dir == skill.dir);
        Self { skill: Some(own.unwrap_or(skill).clone()), plugin }
    }

    /// For the evals at `path`. `given` is the user's choice, and `name` is the one that they state.
    pub(super) fn around(path: &Utf8Path, given: Option<&Skill>, name: Option<&str>) -> Self {
        let dirs = enclosing(path);
        let holder = || dirs.iter().take(3).find_map(|dir| Skill::load(dir).ok());
        let named = || {
            let name = name.filter(|name| !name.contains(['/', '\\']) && !name.starts_with('.'))?;
            let places =
                dirs.iter().flat_map(|dir| SKILL_FOLDERS.map(|it| dir.join(it).join(name)));
            places.into_iter().find_map(|dir| Skill::load(&dir).ok())
        };
        if let Some(skill) = given.cloned().or_else(holder).or_else(named) {
            return Self::of(Some(&skill));
        }
        let plugin = plugin_among(&dirs);
        let only = plugin.as_ref().and_then(|plugin| match &plugin.skills[..] {
            [only] => Some(only.clone()),
            _ => None,
        });
        Self { skill: only, plugin }
    }
}

/// A manifest is optional, but without one only a folder close by is taken for the plugin.
fn plugin_among(dirs: &[Utf8PathBuf]) -> Option<Plugin> {
    let has_manifest =
        |dir: &&Utf8PathBuf| Plugin::MANIFESTS.iter().any(|it| dir.join(it).is_file());
    let mut candidates = dirs.iter().find(has_manifest).into_iter().chain(dirs.iter().take(3));
    candidates.find_map(|dir| Plugin::load(dir).ok())
}
