//! Makes a plugin's files safe to stage, and loadable by every host.

use std::collections::BTreeMap;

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

/// The hooks of `hooks/hooks.json`, with those that the manifest holds or names.
pub(super) fn hooks(tree: &Tree) -> Option<Value> {
    const USUAL: &str = "hooks/hooks.json";
    let named = json_file(tree, Plugin::MANIFESTS[0]).unwrap_or_default()["hooks"].clone();
    let named = named.as_array().cloned().unwrap_or_else(|| vec![named]);
    let named = named.into_iter().filter_map(|entry| match entry.as_str() {
        Some(path) => {
            json_file(tree, Some(path.trim_start_matches("./")).filter(|it| *it != USUAL)?)
        }
        None => Some(entry),
    });
    let mut events = BTreeMap::<String, Vec<Value>>::new();
    for config in json_file(tree, USUAL).into_iter().chain(named) {
        for (event, hooks) in
            config.get("hooks").unwrap_or(&config).as_object().into_iter().flatten()
        {
            events
                .entry(event.clone())
                .or_default()
                .extend(hooks.as_array().into_iter().flatten().cloned());
        }
    }
    (!events.is_empty()).then(|| json!({"hooks": events}))
}

fn json_file(tree: &Tree, path: &str) -> Option<Value> {
    let text = String::from_utf8_lossy(&tree.get(path)?.bytes);
    serde_json::from_str(text.trim_start_matches('\u{feff}')).ok()
}
