//! A pack's actions, described as MCP tools.

use serde_json::{Map, Value, json};

use super::{github, tool_name};
use crate::Effect;
use crate::pack::{Action, Pack, Takes};
use crate::template::variable;

pub fn list(pack: &Pack) -> Vec<Value> {
    match pack.name.as_str() {
        "gh" => github::list().collect(),
        _ => pack.actions.iter().map(|(name, action)| of_action(pack, name, action)).collect(),
    }
}

fn of_action(pack: &Pack, name: &str, action: &Action) -> Value {
    if let Some(tool) = &action.mcp {
        return tool.definition.clone();
    }
    let (mut properties, mut required) = (Map::new(), Vec::new());
    let mut add = |name: &str, schema: &Value, is_required: bool| {
        let key = variable(name);
        if (is_required || action.required.iter().any(|it| it == name)) && !required.contains(&key)
        {
            required.push(key.clone());
        }
        properties.entry(key).or_insert(schema.clone());
    };
    let text = json!({"type": "string"});
    let list = json!({"type": "array", "items": text});
    for arg in action.args.iter() {
        add(&arg.name, if arg.many { &list } else { &text }, !arg.optional);
    }
    for flag in pack.flags_of(Some(action)) {
        let schema = match &flag.takes {
            Takes::Nothing => &json!({"type": "boolean"}),
            Takes::Integer => &json!({"type": "integer"}),
            Takes::List => &list,
            Takes::OneOf(choices) => &json!({"type": "string", "enum": choices}),
            Takes::Text | Takes::File(_) | Takes::Document(_) | Takes::Attached => &text,
        };
        add(flag.field().unwrap_or(&flag.long), schema, false);
    }
    action.stdin.iter().for_each(|field| add(field, &text, false));
    json!({
        "name": tool_name(name, action),
        "description": action.about.clone().unwrap_or_else(|| format!("Runs `{} {name}`.", pack.name)),
        "inputSchema": {"type": "object", "properties": properties, "required": required},
        "annotations": {"readOnlyHint": action.effect == Effect::Read},
    })
}
