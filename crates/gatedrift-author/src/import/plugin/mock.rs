//! `mocks/SERVER/TOOL.md`: fixed replies of MCP tools, as packs.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use camino::Utf8Path;
use gatedrift_calls::{PackDraft, PackSource};
use regex::Regex;
use serde_json::json;

use super::{entries, markdown, read_beside};
use crate::emit::{can_name_a_pack, comment, guess_effect, quoted};
use crate::import::case::Notes;
use crate::import::enclosing::{enclosing, is_suite};
use gatedrift_spec::Diagnostic;

static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\{\{\s*input\.([A-Za-z]\w*)\s*\}\}").expect("the pattern is valid")
});

pub(super) struct MockServer {
    name: String,
    tools: BTreeMap<String, MockTool>,
    /// The actions made from its saved `tools/list`, if it has one.
    listed: toml::Table,
}

struct MockTool {
    reply: String,
    is_error: bool,
    inputs: BTreeSet<String>,
}

/// The mocks of the suite around a case, and the case's own over them.
pub(super) fn servers(case: &Utf8Path, notes: &mut Notes) -> Result<Vec<MockServer>, Diagnostic> {
    let above = enclosing(case);
    let suite = above.iter().position(|dir| is_suite(dir)).unwrap_or(0);
    let dirs = above.iter().take(suite + 1).rev().map(|dir| &**dir).chain([case]);
    let mut servers: BTreeMap<String, BTreeMap<String, MockTool>> = BTreeMap::new();
    let mut listings = BTreeMap::new();
    for dir in dirs.flat_map(|dir| entries(&dir.join("mocks"))) {
        let server = dir.file_name().unwrap_or_default();
        for path in entries(&dir) {
            let name = path.file_stem().unwrap_or_default();
            if let Some(actions) = path.ends_with("_tools.json").then(|| listing(&path)).flatten() {
                listings.insert(server.to_owned(), actions);
                continue;
            }
            let label = format!("the mock `{server}/{}`", path.file_name().unwrap_or_default());
            match (path.extension() == Some("md") && !name.starts_with('_'))
                .then(|| tool(&path, &label, notes))
            {
                Some(tool) => servers
                    .entry(server.into())
                    .or_default()
                    .extend(tool?.map(|tool| (name.into(), tool))),
                None => notes.leave_out(format!("{label}, which is no fixed reply"), ""),
            }
        }
    }
    let mut servers = Vec::from_iter(servers.into_iter().map(|(name, tools)| MockServer {
        listed: listings.remove(&name).unwrap_or_default(),
        name,
        tools,
    }));
    servers.retain(|server| {
        let fault = PackSource { text: server.pack(), ..PackSource::default() }.check().err();
        let what = format!("the mocks of `{}`, which make no pack", server.name);
        fault.map(|fault| notes.leave_out(what, fault.message)).is_none()
    });
    Ok(servers)
}

fn listing(path: &Utf8Path) -> Option<toml::Table> {
    let draft = PackDraft::from_mcp_listing("mock", &read_beside(path).ok()?.text).ok()?;
    draft.text.parse::<toml::Table>().ok()?.get("actions")?.as_table().cloned()
}

fn tool(path: &Utf8Path, label: &str, notes: &mut Notes) -> Result<Option<MockTool>, Diagnostic> {
    let (mut keys, reply) = markdown(path, "the mock")?;
    if keys.text(&["type"])?.is_some_and(|kind| kind != "fixed") {
        notes.leave_out(format!("{label}, which is no fixed reply"), reply);
        return Ok(None);
    }
    if PLACEHOLDER.replace_all(&reply, "").contains("{{") {
        notes.fill_in(format!(
            "{label} has a `{{{{…}}}}` that is now plain text; edit its pack in files/"
        ));
    }
    let inputs = PLACEHOLDER.captures_iter(&reply).map(|found| found[1].to_owned()).collect();
    let is_error = keys.flag("error")?.unwrap_or(false);
    keys.leave_rest("a mock's", notes);
    Ok(Some(MockTool { reply, is_error, inputs }))
}

impl MockServer {
    /// A server may bear the name of a tool that is always stubbed.
    pub(super) fn pack_name(&self) -> String {
        if can_name_a_pack(&self.name) { self.name.clone() } else { format!("{}-mcp", self.name) }
    }

    pub(super) fn pack(&self) -> String {
        let mut text = comment(
            "Imported from fixed MCP mocks. Where no _tools.json gave them, each effect is guessed \
             from the tool's name, and its inputs from its reply: correct them.",
        );
        text += &format!("name = {}\n", quoted(&self.pack_name()));
        for (name, tool) in &self.tools {
            let listed = |key: &str| self.listed.get(name)?.get(key)?.as_str();
            let mut flags = Vec::from_iter(
                listed("flags").unwrap_or_default().split_whitespace().map(String::from),
            );
            let is_new =
                |input: &&String| !flags.iter().any(|it| it.trim_matches(['-', '=']) == *input);
            let more =
                Vec::from_iter(tool.inputs.iter().filter(is_new).map(|it| format!("--{it}=")));
            flags.extend(more);
            let effect = listed("effect").filter(|effect| *effect != "unknown");
            let reply = if tool.is_error { "code = 1\nstderr" } else { "stdout" };
            // With a definition, the tool keeps its exact name, and takes any input.
            let open = || {
                let text = |input: &String| (input.clone(), json!({"type": "string"}));
                let properties = serde_json::Map::from_iter(tool.inputs.iter().map(text));
                json!({"name": name, "inputSchema": {"type": "object", "properties": properties}})
                    .to_string()
            };
            text += &format!(
                "\n[actions.{}]\neffect = \"{}\"\nflags = \"{}\"\n{reply} = {}\nmcp = {}\n",
                quoted(name),
                effect.map_or_else(|| guess_effect(name).to_string(), Into::into),
                flags.join(" "),
                quoted(&template(&tool.reply)),
                quoted(&listed("mcp").map_or_else(open, Into::into)),
            );
        }
        text
    }

    /// For a tool as Claude Code names it: `mcp__SERVER__TOOL` or `mcp__plugin_NAME_SERVER__TOOL`.
    pub(super) fn selector_keys(&self, tool: &str) -> Option<String> {
        let (server, action) = tool.strip_prefix("mcp__")?.split_once("__")?;
        let is_ours = server == self.name || server.ends_with(&format!("_{}", self.name));
        let keys = || format!("tool = {}, action = {}", quoted(&self.pack_name()), quoted(action));
        (is_ours && self.tools.contains_key(action)).then(keys)
    }
}

/// Everything but the placeholders stays text, even where it looks like a template.
fn template(reply: &str) -> String {
    let mut names = PLACEHOLDER.captures_iter(reply);
    let piece = |text: &str| {
        let is_plain =
            !(["{{", "{%", "{#"].iter().any(|sign| text.contains(sign)) || text.ends_with('{'));
        let text = if is_plain { text.into() } else { text.replace('{', "{{ '{' }}") };
        names.next().map_or(text.clone(), |name| format!("{text}{{{{ {} }}}}", &name[1]))
    };
    PLACEHOLDER.split(reply).map(piece).collect()
}
