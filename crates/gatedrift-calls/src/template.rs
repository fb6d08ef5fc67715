//! The templates in a pack's replies and ids.

use std::collections::BTreeMap;

use minijinja::syntax::SyntaxConfig;
use minijinja::{Environment, UndefinedBehavior, Value};
use serde_json::Value as Json;

use crate::Meaning;
use crate::problem::not_one_of;

/// What a template can name besides the call's fields and flags.
const STATE: [&str; 5] = ["id", "n", "item", "items", "range"];

pub type Variables = BTreeMap<String, Value>;

fn environment() -> Environment<'static> {
    let mut environment = Environment::new();
    let syntax = SyntaxConfig::builder().keep_trailing_newline(true).build();
    environment.set_syntax(syntax.expect("the delimiters are the default ones"));
    environment.set_undefined_behavior(UndefinedBehavior::Chainable);
    environment
}

/// A dash would be a minus sign.
pub fn variable(name: &str) -> String {
    name.replace('-', "_")
}

pub fn check<'a>(text: &str, names: impl Iterator<Item = &'a str>) -> Result<(), String> {
    let environment = environment();
    let template =
        environment.template_from_str(text).map_err(|error| format!("bad template: {error}"))?;
    let known: Vec<_> = names.chain(STATE).map(variable).collect();
    match template.undeclared_variables(false).into_iter().filter(|v| !known.contains(v)).min() {
        Some(name) => Err(not_one_of("variable", &name, known.iter().map(String::as_str))),
        None => Ok(()),
    }
}

/// Whether a template uses a variable.
pub fn names(text: &str, variable: &str) -> bool {
    let environment = environment();
    let template = environment.template_from_str(text);
    template.is_ok_and(|template| template.undeclared_variables(false).contains(variable))
}

/// A call's flags, as `true`, and its fields, as text.
pub fn variables(meaning: &Meaning) -> Variables {
    let flags = meaning.flags.iter().map(|name| (variable(name), true.into()));
    let known = meaning.fields.iter().filter(|(_, texts)| !texts.is_empty());
    let fields = known.map(|(name, texts)| (variable(name), texts.join(", ").into()));
    flags.chain(fields).collect()
}

/// A field of one of a pack's `items`.
pub fn value(field: &Json) -> Value {
    match field {
        Json::Null => Value::default(),
        Json::Bool(is) => (*is).into(),
        Json::Number(number) => number.as_i64().map_or_else(|| number.as_f64().into(), Value::from),
        Json::String(text) => text.as_str().into(),
        Json::Array(items) => items.iter().map(value).collect(),
        Json::Object(fields) => {
            Value::from_pairs(fields.iter().map(|(k, v)| (k.clone(), value(v))))
        }
    }
}

pub fn render(text: &str, variables: &Variables) -> Result<String, minijinja::Error> {
    environment().render_str(text, Value::from_pairs(variables.clone()))
}
