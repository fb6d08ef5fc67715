//! Makes a plugin's files safe to stage, and loadable by every host.

use std::collections::BTreeMap;

use gatedrift_archive::{File, Tree};
use gatedrift_spec::Plugin;
use serde_json::{Value, json};

/// Files, and keys of a manifest, that make a host start a program or reach a service.
const SERVER_FILES: &[&str] =
    &[".mcp.json", "mcp.json", ".github/mcp.json", ".lsp.json", ".app.json"];
const SERVER_KEYS: &[&str] = &["mcpServers", "lspServers", "apps"];
/// The same in a subagent's front matter, on Claude Code, Copilot and Gemini CLI.
const SUBAGENT_SERVER_KEYS: &[&str] = &["mcpServers:", "mcp-servers:", "mcp_servers:"];

/// Takes out every definition of a real server, so that none can start on any host, and adds the
/// manifests that a host would miss.
pub(super) fn prepare(tree: &mut Tree, name: &str) {
    SERVER_FILES.iter().for_each(|path| tree.remove(path));
    let [claude, .., gemini] = Plugin::MANIFESTS;
    for path in Plugin::MANIFESTS {
        match json_file(tree, path) {
            Some(Value::Object(mut keys))
                if SERVER_KEYS.iter().any(|key| keys.contains_key(*key)) =>
            {
                keys.retain(|key, _| !SERVER_KEYS.contains(&key.as_str()));
                tree.insert(path, File::plain(format!("{:#}\n", Value::from(keys))));
            }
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
    let subagents =
        tree.files().filter(|(path, _)| path.contains("agents/") && path.ends_with(".md"));
    let cleaned = subagents.filter_map(|(path, file)| {
        Some((path.to_owned(), without_servers(&String::from_utf8_lossy(&file.bytes))?))
    });
    for (path, text) in cleaned.collect::<Vec<_>>() {
        tree.insert(&path, File::plain(text));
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

/// `None` if the subagent defines no server.
fn without_servers(subagent: &str) -> Option<String> {
    let (mut rules, mut in_servers) = (0, false);
    let kept = subagent.split_inclusive('\n').filter(|line| {
        rules += usize::from(line.trim_start_matches('\u{feff}').trim_end() == "---");
        let is_nested = line.starts_with([' ', '\t', '\r', '\n', '#']) || line.starts_with("- ");
        let starts = SUBAGENT_SERVER_KEYS.iter().any(|key| line.starts_with(key));
        in_servers = rules == 1 && (starts || in_servers && is_nested);
        !in_servers
    });
    Some(kept.collect::<String>()).filter(|kept| kept != subagent)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_subagent_loses_its_servers_and_nothing_else() {
        let text =
            "---\nname: a\nmcp-servers:\n  db:\n    command: real\ntools: x\n---\nmcp-servers: b\n";
        assert_eq!(without_servers(text).unwrap(), "---\nname: a\ntools: x\n---\nmcp-servers: b\n");
        assert_eq!(without_servers("---\nname: a\n---\n"), None);
    }
}
