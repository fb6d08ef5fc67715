//! The schemas as a model gets them, with only the keys that it may write.

use gatedrift_spec::Schema;
use serde_json::Value;

use super::keys::{Holds, Keys};

const DEFINITIONS: &str = "/$defs/";

pub(super) fn narrowed(name: &str, keys: Keys) -> String {
    let whole = Schema::ALL.into_iter().find(|schema| schema.name == name).map(|it| it.json());
    let mut schema = serde_json::from_str(&whole.unwrap_or_default()).expect("a schema is JSON");
    keep_only(&mut schema, "", keys);

    let mut definitions = schema["$defs"].take();
    let (mut used, mut waiting) = (serde_json::Map::new(), references(&schema));
    while let Some(name) = waiting.pop() {
        if let Some(definition) = definitions.as_object_mut().and_then(|all| all.remove(&name)) {
            waiting.extend(references(&definition));
            used.insert(name, definition);
        }
    }
    schema["$defs"] = used.into();
    schema.to_string()
}

/// `table` is a JSON pointer into `schema`.
fn keep_only(schema: &mut Value, table: &str, keys: Keys) {
    let pointer = format!("{table}/properties");
    if let Some(properties) = schema.pointer_mut(&pointer).and_then(Value::as_object_mut) {
        properties.retain(|name, _| keys.iter().any(|(key, _)| key == name));
        // A default may spell out keys that are gone.
        properties.values_mut().filter_map(Value::as_object_mut).for_each(|it| {
            it.shift_remove("default");
        });
    }
    for (key, holds) in keys {
        if let (Holds::Tables(inner), Some(property)) =
            (holds, schema.pointer(&format!("{pointer}/{key}")))
        {
            for name in references(property) {
                keep_only(schema, &format!("{DEFINITIONS}{name}"), inner);
            }
        }
    }
}

/// The names of the definitions that a part of a schema refers to.
fn references(part: &Value) -> Vec<String> {
    match part {
        Value::Object(table) => table.values().flat_map(references).collect(),
        Value::Array(items) => items.iter().flat_map(references).collect(),
        Value::String(text) => {
            let name = text.strip_prefix('#').and_then(|it| it.strip_prefix(DEFINITIONS));
            name.map(Into::into).into_iter().collect()
        }
        Value::Null | Value::Bool(_) | Value::Number(_) => Vec::new(),
    }
}

#[cfg(test)]
mod tests {
    use super::super::keys::{PACK, SCENARIO};
    use super::*;

    fn assert_exact(schema: &Value, table: &Value, keys: Keys) {
        let offered = table["properties"].as_object().unwrap();
        assert_eq!(offered.len(), keys.len(), "{table}");
        for (key, holds) in keys {
            let names = references(&offered[*key]);
            assert!(names.iter().all(|name| schema["$defs"][name].is_object()), "{key}");
            if let Holds::Tables(inner) = holds {
                assert_exact(schema, &schema["$defs"][&names[0]], inner);
            }
        }
    }

    #[test]
    fn a_model_is_offered_exactly_the_keys_that_it_may_write() {
        for (name, keys) in [("scenario", SCENARIO), ("pack", PACK)] {
            let schema = serde_json::from_str(&narrowed(name, keys)).unwrap();
            assert_exact(&schema, &schema, keys);
        }
        assert!(!narrowed("scenario", SCENARIO).contains("brief_file"));
    }
}
