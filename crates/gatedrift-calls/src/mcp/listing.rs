//! Makes a pack from a saved reply to `tools/list`.

use std::collections::BTreeSet;

use serde_json::{Map, Value, json};

use crate::call::Effect;
use crate::pack::{PackSource, is_name};

const HEADER: &str = "\
# Made from a server's `tools/list`. Each `mcp` is served as it stands. Give each action the `stdout`
# that the real tool returns: until then its calls get an empty reply, and are listed as gaps.
";

/// A new pack, and what its author still has to decide.
#[derive(Clone, Debug)]
pub struct PackDraft {
    /// Its TOML.
    pub text: String,
    pub notes: Vec<String>,
}

impl PackDraft {
    /// `listing` holds one or more pages: JSON-RPC responses, their results, or lists of tools.
    pub fn from_mcp_listing(name: &str, listing: &str) -> Result<Self, String> {
        let pages = pages(listing)?;
        let mut text = format!("{HEADER}name = {}\n", toml::Value::from(name));
        let (mut tools_seen, mut actions) = (BTreeSet::new(), BTreeSet::new());
        let (mut unknown, mut structured) = (Vec::new(), Vec::new());
        for (number, tool) in (1..).zip(pages.iter().filter_map(tools_of).flatten()) {
            let named = tool["name"].as_str().filter(|name| !name.is_empty());
            let (Some(tool_name), Some(definition)) = (named, tool.as_object()) else {
                return Err(format!("tool {number} has no `name`; save the reply unchanged"));
            };
            if !tools_seen.insert(tool_name) {
                continue;
            }
            let effect = effect_of(&tool["annotations"]);
            unknown.extend((effect == Effect::Unknown).then_some(tool_name));
            structured.extend(definition.contains_key("outputSchema").then_some(tool_name));
            text += &action(&action_name(tool_name, &mut actions), effect, definition);
        }
        if actions.is_empty() {
            return Err("it lists no tool; save the server's reply to `tools/list`".into());
        }
        PackSource { origin: name.into(), text: text.clone() }
            .check()
            .map_err(|error| format!("its pack would not load: {error}"))?;

        let lists = [
            (
                "No annotation gives these tools' effects, so they are `unknown`. Set each one",
                unknown,
            ),
            ("A pack replies with text, so `outputSchema` was left out of", structured),
        ];
        let listed = lists.into_iter().filter(|(_, tools)| !tools.is_empty());
        let mut notes =
            Vec::from_iter(listed.map(|(why, tools)| format!("{why}: {}.", tools.join(", "))));
        let last_page = pages.iter().rfind(|page| tools_of(page).is_some());
        if last_page.is_some_and(|page| page["nextCursor"].is_string()) {
            notes.push("The server has more tools (`nextCursor`). Append its other pages.".into());
        }
        Ok(Self { text, notes })
    }
}

/// The results in a file of JSON values, or of server-sent events as an HTTP server gives them.
fn pages(listing: &str) -> Result<Vec<Value>, String> {
    let events = Vec::from_iter(listing.lines().filter_map(|line| line.strip_prefix("data:")));
    let json = if events.is_empty() { listing.into() } else { events.join("\n") };
    let values = serde_json::Deserializer::from_str(&json).into_iter::<Value>();
    let page = |value: Result<Value, _>| match value {
        Ok(value) if value.get("error").is_some() => {
            Err(format!("the server answered with an error: {}", value["error"]))
        }
        Ok(mut value) => Ok(value.get_mut("result").map(Value::take).unwrap_or(value)),
        Err(error) => Err(format!("this is not valid JSON: {error}")),
    };
    values.map(page).collect()
}

fn tools_of(page: &Value) -> Option<&Vec<Value>> {
    page.get("tools").unwrap_or(page).as_array()
}

/// A missing hint has a default in the protocol, but servers leave it out of reads too.
fn effect_of(annotations: &Value) -> Effect {
    match (annotations["readOnlyHint"].as_bool(), annotations["destructiveHint"].as_bool()) {
        // `destructiveHint` has no meaning on a tool that only reads.
        (Some(true), _) => Effect::Read,
        (Some(false), _) | (None, Some(true)) => Effect::Write,
        (None, _) => Effect::Unknown,
    }
}

/// The tool's own name, if an action can have it.
fn action_name(tool: &str, taken: &mut BTreeSet<String>) -> String {
    let plain = tool.replace(|c: char| !c.is_ascii_alphanumeric() && !"-.".contains(c), "_");
    let plain = if is_name(&plain) { plain } else { format!("tool{plain}") };
    let mut numbered = (2..).map(|number| format!("{plain}_{number}"));
    let name = match taken.contains(&plain) {
        true => numbered.find(|name| !taken.contains(name)).unwrap_or_default(),
        false => plain.clone(),
    };
    taken.insert(name.clone());
    name
}

fn action(name: &str, effect: Effect, tool: &Map<String, Value>) -> String {
    let mut tool = tool.clone();
    // A client refuses a reply of plain text from a tool that has this.
    tool.shift_remove("outputSchema");
    let schema = tool.entry("inputSchema").or_insert_with(|| json!({"type": "object"}));
    let (mut flags, mut required) = (Vec::new(), Vec::new());
    let properties = schema["properties"].as_object().into_iter().flatten();
    // As a flag, `help` would turn the call into a request for help.
    for (key, property) in properties.filter(|(key, _)| is_name(key) && *key != "help") {
        let kind = property["type"].as_str().unwrap_or_default();
        flags.push(format!("--{key}{}", if kind == "boolean" { "" } else { "=" }));
        let is_required =
            schema["required"].as_array().is_some_and(|all| all.contains(&json!(key)));
        // Only these always fill a field: a list may be empty, and other values may be null.
        if is_required && ["string", "integer", "number"].contains(&kind) {
            required.push(key.clone());
        }
    }
    let mut keys = vec![("effect", toml::Value::from(effect.to_string()))];
    keys.extend((!flags.is_empty()).then(|| ("flags", flags.join(" ").into())));
    keys.extend((!required.is_empty()).then(|| ("required", required.into())));
    keys.push(("mcp", format!("{:#}\n", Value::Object(tool)).into()));
    let lines = keys.iter().map(|(key, value)| format!("{key} = {value}\n"));
    format!("\n[actions.\"{name}\"]\n{}", String::from_iter(lines))
}
