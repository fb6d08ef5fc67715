//! Makes a plugin's files safe to stage, and loadable by every host, and finds its hooks.

use std::collections::{BTreeMap, BTreeSet};

use gatedrift_archive::{File, Tree};
use gatedrift_spec::Plugin;
use serde_json::{Value, json};

use super::servers;

/// Takes out the plugin's real servers, and adds the manifests that a host would miss.
pub(super) fn prepare(tree: &mut Tree, name: &str) {
    servers::remove_from_plugin(tree);
    let [claude, .., gemini] = Plugin::MANIFESTS;
    for path in Plugin::MANIFESTS {
        match json_file(tree, path) {
            Some(_) => {}
            None if [claude, gemini].contains(&path) => {
                tree.insert(
                    path,
                    File::plain(json!({"name": name, "version": "0.0.0"}).to_string()),
                );
            }
            None => tree.remove(path),
        }
    }
}

/// The hooks that Codex would run, if it trusted the project and loaded plugins itself.
pub(super) fn codex_hooks(project: &Tree, plugin: Option<&Tree>) -> Option<Value> {
    let config =
        project.get(".codex/config.toml").and_then(|file| toml::from_slice(&file.bytes).ok());
    let inline = config.and_then(|config: Value| config.get("hooks").cloned());
    let of_project = json_file(project, ".codex/hooks.json").into_iter().chain(inline);
    let mut events = BTreeMap::<String, Vec<Value>>::new();
    for config in of_project.chain(plugin.into_iter().flat_map(hooks_of)) {
        for (event, hooks) in config
            .get("hooks")
            .unwrap_or(&config)
            .as_object()
            .into_iter()
            .flatten()
            .filter(|(_, hooks)| hooks.is_array())
        {
            events
                .entry(event.clone())
                .or_default()
                .extend(hooks.as_array().into_iter().flatten().cloned());
        }
    }
    (!events.is_empty()).then(|| json!({"hooks": events}))
}

/// Codex's own manifest names all of a plugin's hooks. Claude Code's adds to the usual file.
fn hooks_of(plugin: &Tree) -> Vec<Value> {
    let [claude, codex, ..] = Plugin::MANIFESTS;
    let named = |manifest| {
        let hooks = json_file(plugin, manifest)?.get("hooks")?.clone();
        Some(hooks.as_array().cloned().unwrap_or_else(|| vec![hooks]))
    };
    let usual = || [vec!["hooks/hooks.json".into()], named(claude).unwrap_or_default()].concat();
    let mut read = BTreeSet::new();
    let entries = named(codex).unwrap_or_else(usual).into_iter();
    let config = |entry: Value| match entry.as_str().map(|path| path.trim_start_matches("./")) {
        Some(path) => json_file(plugin, path).filter(|_| read.insert(path.to_owned())),
        None => Some(entry),
    };
    entries.filter_map(config).collect()
}

fn json_file(tree: &Tree, path: &str) -> Option<Value> {
    let text = String::from_utf8_lossy(&tree.get(path)?.bytes);
    serde_json::from_str(text.trim_start_matches('\u{feff}')).ok()
}
