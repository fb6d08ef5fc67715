//! Takes the definitions of real MCP servers out of what is staged, so that no host can start one.
//!
//! Flags are not enough. A project's server outranks a stub of the same name on Gemini CLI, and
//! Copilot has no switch for a subagent's servers.

use gatedrift_archive::{File, Tree};
use jsonc_parser::cst::CstRootNode;
use serde_json::{Map, Value};

/// The project files from which a host starts servers unasked, with the keys that define them.
/// Claude Code, Codex and Copilot are started in a way that leaves their own such files unread.
const PROJECT_FILES: &[(&str, &[&str])] = &[
    (".gemini/settings.json", &["mcpServers", "mcp"]),
    ("opencode.json", &["mcp"]),
    ("opencode.jsonc", &["mcp"]),
    (".opencode/opencode.json", &["mcp"]),
    (".opencode/opencode.jsonc", &["mcp"]),
];

/// A plugin's files, and keys of its manifests, that make a host start a program or reach a service.
const PLUGIN_FILES: &[&str] =
    &[".mcp.json", "mcp.json", ".github/mcp.json", ".lsp.json", ".app.json"];
const MANIFEST_KEYS: &[&str] = &["mcpServers", "lspServers", "apps"];

/// The same in a subagent's front matter, on Claude Code, Copilot and Gemini CLI.
const SUBAGENT_KEYS: &[&str] = &["mcpServers", "mcp-servers", "mcp_servers"];

/// Gives the paths of the files that it changed.
pub(super) fn remove_from_project(tree: &mut Tree) -> Vec<String> {
    let settings =
        PROJECT_FILES.iter().filter_map(|(path, keys)| Some((tree.follow(path)?, *keys)));
    remove(tree, settings.collect())
}

pub(super) fn remove_from_plugin(tree: &mut Tree) {
    PLUGIN_FILES.iter().for_each(|path| tree.remove(path));
    let is_manifest =
        |path: &&str| path.ends_with("plugin.json") || *path == "gemini-extension.json";
    let manifests = tree.files().map(|(path, _)| path).filter(is_manifest);
    remove(tree, manifests.map(|path| (path.into(), MANIFEST_KEYS)).collect());
}

/// Cleans these JSON files, and every Markdown file, since a manifest may put subagents anywhere.
fn remove(tree: &mut Tree, json_files: Vec<(String, &[&str])>) -> Vec<String> {
    let text = |file: &File| {
        String::from_utf8_lossy(&file.bytes).trim_start_matches('\u{feff}').to_owned()
    };
    let settings = json_files
        .into_iter()
        .filter_map(|(path, keys)| Some((without_keys(&text(tree.get(&path)?), keys)?, path)));
    let markdown = tree.files().filter(|(path, _)| path.ends_with(".md"));
    let subagents =
        markdown.filter_map(|(path, file)| Some((without_servers(&text(file))?, path.into())));
    let cleaned: Vec<(String, String)> = settings.chain(subagents).collect();
    cleaned.iter().for_each(|(text, path)| tree.insert(path, File::plain(text)));
    cleaned.into_iter().map(|(_, path)| path).collect()
}

/// Keeps the comments and the layout. `None` if the file has none of the keys.
fn without_keys(json: &str, keys: &[&str]) -> Option<String> {
    let root = CstRootNode::parse(json, &Default::default()).ok()?;
    for key in keys {
        while let Some(property) = root.object_value()?.get(key) {
            property.remove();
        }
    }
    Some(root.to_string()).filter(|cleaned| cleaned != json)
}

/// `None` if the text is not that of a subagent with servers.
fn without_servers(subagent: &str) -> Option<String> {
    let (front_matter, body) = subagent.trim_start().strip_prefix("---")?.split_once("\n---")?;
    SUBAGENT_KEYS.iter().find(|key| front_matter.contains(*key))?;
    let kept: String = match serde_saphyr::from_str::<Map<String, Value>>(front_matter) {
        Ok(mut fields) => {
            SUBAGENT_KEYS.iter().filter_map(|key| fields.shift_remove(*key)).last()?;
            format!("\n{}", serde_saphyr::to_string(&fields).ok()?)
        }
        // Hosts also load front matter that is not quite YAML.
        Err(_) => {
            let mut in_servers = false;
            let lines = front_matter.split_inclusive('\n').filter(|line| {
                let key = line.split(':').next().unwrap_or_default().trim_matches(['"', '\'', ' ']);
                let is_nested = line.starts_with([' ', '\t', '\r', '\n', '#', '-']);
                in_servers = SUBAGENT_KEYS.contains(&key) || in_servers && is_nested;
                !in_servers
            });
            Some(lines.collect()).filter(|kept| kept != front_matter)?
        }
    };
    Some(format!("---{}\n---{body}", kept.trim_end()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_subagent_loses_its_servers_and_nothing_else() {
        for front_matter in [
            "name: a\nmcp-servers:\n  db:\n    command: real\ntools: x",
            "{name: a, 'mcpServers': [{db: {command: real}}], tools: x}",
        ] {
            let text = format!("---\n{front_matter}\n---\nmcp-servers: b\n");
            assert_eq!(
                without_servers(&text).unwrap(),
                "---\nname: a\ntools: x\n---\nmcp-servers: b\n"
            );
        }
        let loose = "---\nabout: use: it\nmcp_servers:\n- db\n---\nHelp.";
        assert_eq!(without_servers(loose).unwrap(), "---\nabout: use: it\n---\nHelp.");
        assert_eq!(without_servers("---\nname: a\n---\n"), None);
        assert_eq!(without_servers("---\nabout: sets up mcpServers\n---\n"), None);
    }

    #[test]
    fn settings_keep_their_comments_and_other_keys() {
        let settings = "// Ours.\n{\n  \"mcp\": {\"db\": {}},\n  \"theme\": \"dark\",\n}\n";
        let cleaned = without_keys(settings, &["mcp"]).unwrap();
        assert_eq!(cleaned, "// Ours.\n{\n  \"theme\": \"dark\",\n}\n");
        assert_eq!(without_keys(&cleaned, &["mcp"]), None);
    }
}
