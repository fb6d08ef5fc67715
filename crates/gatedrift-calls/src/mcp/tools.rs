//! A pack's actions, described as MCP tools.

use serde_json::{Map, Value, json};

use super::{github, placeholder, tool_name};
use crate::Effect;
use crate::pack::{Action, Args, Pack, RouteTool, Takes};
use crate::template::variable;

pub fn list(pack: &Pack) -> Vec<Value> {
    if pack.api.mcp.is_empty() {
        pack.actions.iter().map(|(name, action)| of_action(pack, name, action)).collect()
    } else {
        let older = pack.api.mcp.iter().filter(|(name, _)| !github::has(name));
        older.map(|(name, tool)| of_route(name, tool)).chain(github::list()).collect()
    }
}

fn of_action(pack: &Pack, name: &str, action: &Action) -> Value {
    if let Some(tool) = &action.mcp {
        return tool.definition.clone();
    }
    let mut input = Input::default();
    input.add_args(&action.args, |_| "string");
    for flag in pack.flags_of(Some(action)) {
        let schema = match &flag.takes {
            Takes::Nothing => json!({"type": "boolean"}),
            Takes::Integer => json!({"type": "integer"}),
            Takes::List => list_of_text(),
            Takes::OneOf(choices) => json!({"type": "string", "enum": choices}),
            Takes::Text | Takes::File(_) | Takes::Attached => json!({"type": "string"}),
        };
        let name = flag.field().unwrap_or(&flag.long);
        input.add(name, schema, action.required.iter().any(|field| field == name));
    }
    if let Some(field) = &action.stdin {
        input.add(field, json!({"type": "string"}), action.required.contains(field));
    }
    let about = action.about.clone().unwrap_or_else(|| format!("Runs `{} {name}`.", pack.name));
    input.into_tool(&tool_name(name, action), &about, action.effect == Effect::Read)
}

fn of_route(name: &str, tool: &RouteTool) -> Value {
    let kind = |name: &str| match name {
        "draft" => "boolean",
        _ if name == "milestone" || name.ends_with("_number") => "integer",
        _ => "string",
    };
    let mut input = Input::default();
    for name in tool.route.split('/').filter_map(placeholder) {
        input.add(name, json!({"type": kind(name)}), true);
    }
    input.add_args(&tool.args, kind);
    input.into_tool(name, &tool.about, tool.route.starts_with("GET "))
}

fn list_of_text() -> Value {
    json!({"type": "array", "items": {"type": "string"}})
}

#[derive(Default)]
struct Input {
    properties: Map<String, Value>,
    required: Vec<String>,
}

impl Input {
    fn add(&mut self, name: &str, schema: Value, is_required: bool) {
        let name = variable(name);
        if is_required && !self.required.contains(&name) {
            self.required.push(name.clone());
        }
        self.properties.entry(name).or_insert(schema);
    }

    fn add_args(&mut self, args: &Args, kind: impl Fn(&str) -> &'static str) {
        for arg in args.iter() {
            let schema = if arg.many { list_of_text() } else { json!({"type": kind(&arg.name)}) };
            self.add(&arg.name, schema, !arg.optional);
        }
    }

    fn into_tool(self, name: &str, about: &str, only_reads: bool) -> Value {
        json!({
            "name": name,
            "description": about,
            "inputSchema": {"type": "object", "properties": self.properties, "required": self.required},
            "annotations": {"readOnlyHint": only_reads},
        })
    }
}
