//! The keys that say what a trial is given: `skill`, `plugin`, `instructions`, `neighbours`,
//! `fixture_rev`, `include`, `setup`, `[env]` and `untrusted`.

use std::collections::BTreeMap;

use super::file::{PathOrFalse, ScenarioFile};
use super::history;
use super::layers::Layers;
use super::selector;
use crate::model::{Plugin, Skill, Staging, UserCommand};
use crate::source::{Diagnostic, Diagnostics, Placed, Source};

pub(super) fn load(layers: &Layers, faults: &mut Diagnostics) -> (Option<Skill>, Staging) {
    let plugin = path(layers, "plugin", |file| &file.plugin)
        .map(|Placed { value, place }| Plugin::load(&place.folder(value)?));
    let has_broken_plugin = matches!(plugin, Some(Err(_)));
    let plugin = plugin.and_then(|plugin| faults.note(plugin));
    let skill = path(layers, "skill", |file| &file.skill).filter(|_| !has_broken_plugin);
    let skill = skill.and_then(|Placed { value, place }| {
        let path = place.resolve(value);
        faults.note(match &plugin {
            Some(plugin) => plugin.entry_point(value, &path).map_err(|why| place.error(why)),
            None => Skill::find(&path, |message| place.error(message)),
        })
    });
    let instructions = path(layers, "instructions", |file| &file.instructions)
        .map(|Placed { value, place }| Ok(Source::read(&place.file(value)?)?.path.clone()));
    let setup = layers.nearest_first().find_map(|it| Some((it.file.setup.as_ref()?, &it.top)));
    // An empty list drops a base's setup.
    let setup = setup.filter(|(words, _)| !words.is_empty());
    let setup = setup.and_then(|(words, top)| faults.note(UserCommand::load(words, top, "setup")));
    let include = layers.all("include", |file| &file.include).into_iter();
    let staging = Staging {
        instructions: instructions.and_then(|file| faults.note(file)),
        neighbours: neighbours(layers, skill.as_ref(), plugin.as_ref(), faults),
        fixture_rev: faults.note(fixture_rev(layers)).flatten(),
        include: include
            .filter_map(|it| faults.note(selector::glob(it.value, &it.place)))
            .collect(),
        history: faults.note(history::load(layers)).flatten(),
        env: env(layers, faults),
        is_untrusted: layers.one("untrusted", |file| &file.untrusted).is_some_and(|it| *it.value),
        plugin,
        setup,
    };
    (skill, staging)
}

fn fixture_rev(layers: &Layers) -> Result<Option<String>, Diagnostic> {
    let Some(Placed { value, place }) = layers.one("fixture_rev", |file| &file.fixture_rev) else {
        return Ok(None);
    };
    if value.trim().is_empty() || value.starts_with('-') {
        Err(place.error("give a git revision, such as a tag or a commit"))
    } else if layers.one("fixture", |file| &file.fixture).is_none() {
        Err(place.error("there is no fixture to take at this revision; add `fixture`"))
    } else {
        Ok(Some(value.clone()))
    }
}

/// The nearest value of a key, unless that is `false`.
fn path<'a>(
    layers: &'a Layers,
    key: &str,
    get: impl Fn(&ScenarioFile) -> &Option<PathOrFalse>,
) -> Option<Placed<&'a str>> {
    let Placed { value, place } = layers.one(key, get)?;
    Some(Placed { value: value.0.as_deref()?, place })
}

fn neighbours(
    layers: &Layers,
    tested: Option<&Skill>,
    plugin: Option<&Plugin>,
    faults: &mut Diagnostics,
) -> Vec<Skill> {
    let mut neighbours: Vec<Skill> = Vec::new();
    for Placed { value, place } in layers.all("neighbours", |file| &file.neighbours) {
        let found = Skill::find(&place.resolve(value), |message| place.error(message));
        let Some(skill) = faults.note(found) else { continue };
        let others = tested.into_iter().chain(plugin.into_iter().flat_map(Plugin::entry_points));
        let namesake = others.chain(&neighbours).find(|other| other.name == skill.name);
        match namesake.map(|other| other.dir == skill.dir) {
            None => neighbours.push(skill),
            // A base may list every skill, the one under test included.
            Some(true) => {}
            Some(false) => {
                let message = format!("another staged skill is named `{}`; rename one", skill.name);
                faults.push(place.error(message));
            }
        }
    }
    neighbours
}

fn env(layers: &Layers, faults: &mut Diagnostics) -> BTreeMap<String, String> {
    let mut env = BTreeMap::new();
    for layer in layers.base_first() {
        for (name, value) in &layer.file.env {
            let error = |message: &str| layer.top.key("env").key(name).error(message);
            faults.note(check_variable(name, value, error));
            env.insert(name.clone(), value.clone());
        }
    }
    env
}

fn check_variable(
    name: &str,
    value: &str,
    error: impl Fn(&str) -> Diagnostic,
) -> Result<(), Diagnostic> {
    if name.is_empty() || !name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_') {
        Err(error("this cannot name a variable; use letters, digits and `_`"))
    } else if value.contains('\0') {
        Err(error("a variable cannot hold a NUL; remove it"))
    } else {
        Ok(())
    }
}
