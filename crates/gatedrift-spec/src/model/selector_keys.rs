//! A selector, taken apart into the keys that a scenario writes.

use std::fmt;

use gatedrift_calls::{AnyOf, CallSelector};
use serde::Serialize;
use serde_json::{Value, json};

use super::event::{EventFilter, EventSelector};
use super::selector::Selector;

/// One key of a selector.
pub struct SelectorKey {
    /// Such as `action` or `fields.title`.
    pub name: String,
    value: Value,
    /// As it is written.
    text: String,
    /// The selector with this key alone. One of events also keeps the key that names its kind.
    pub alone: Selector,
}

impl SelectorKey {
    fn new(name: &str, value: impl Serialize, alone: Selector) -> Self {
        let value = json!(value);
        Self { name: name.into(), text: written(&value), value, alone }
    }

    fn excluding(excluded: Selector, alone: Selector) -> Self {
        Self { name: "not".into(), value: Value::Null, text: excluded.to_string(), alone }
    }

    /// Whether it names the action, the program or the file.
    pub fn is_main(&self) -> bool {
        self.name == self.alone.kind().map_or("action", |kind| kind.key())
    }

    /// Whether meeting it alone makes a step like those that the selector is about.
    pub fn is_telling(&self) -> bool {
        !["not", "outcome", "remote", "turn"].contains(&self.name.as_str())
    }

    /// How much a name is like what the main key wants, from 0 to 1.
    pub fn likeness(&self, name: &str) -> f64 {
        let wanted = self.value.as_array().filter(|_| self.is_main()).into_iter().flatten();
        let likeness = |wanted: &str| {
            let start: String = name.chars().take(2 * wanted.len()).collect();
            strsim::jaro_winkler(wanted, &start)
        };
        wanted.filter_map(Value::as_str).map(likeness).fold(0.0, f64::max)
    }
}

impl Selector {
    pub fn keys(&self) -> Vec<SelectorKey> {
        let mut keys = match self {
            Self::Call(calls) => call_keys(calls),
            Self::Event(events) => event_keys(events),
        };
        keys.sort_by_key(|key| (!key.is_main(), !key.is_telling()));
        keys
    }
}

/// A selector of calls is stored under the keys that it is written with.
fn call_keys(calls: &CallSelector) -> Vec<SelectorKey> {
    let Value::Object(stored) = json!(calls) else { return Vec::new() };
    let alone = |stored| serde_json::from_value::<CallSelector>(stored).unwrap_or_default().into();
    let keys =
        stored.into_iter().flat_map(|(name, value)| match (name.as_str(), &value, &calls.not) {
            ("fields", Value::Object(fields), _) => {
                Vec::from_iter(fields.iter().map(|(field, value)| {
                    SelectorKey::new(
                        &format!("fields.{field}"),
                        value,
                        alone(json!({"fields": {field: value}})),
                    )
                }))
            }
            ("not", _, Some(not)) => vec![SelectorKey::excluding(
                Selector::Call(not.clone()),
                alone(json!({"not": value})),
            )],
            _ => vec![SelectorKey::new(&name, &value, alone(json!({&name: value})))],
        });
    keys.collect()
}

fn event_keys(EventSelector { filter, outcome, turn, not }: &EventSelector) -> Vec<SelectorKey> {
    let of = |filter| EventSelector {
        filter,
        outcome: AnyOf::default(),
        turn: AnyOf::default(),
        not: None,
    };
    let key = |name, value: Value, alone| SelectorKey::new(name, value, Selector::Event(alone));
    let (plain, mut keys) = match filter {
        EventFilter::Run { patterns, succeeded, typed } => {
            let run = |succeeded, typed| {
                of(EventFilter::Run { patterns: patterns.clone(), succeeded, typed })
            };
            let by_exit = key("succeeded", json!(succeeded), run(*succeeded, None));
            (run(None, None), vec![by_exit, key("typed", json!(typed), run(None, *typed))])
        }
        EventFilter::HostTool { names, input } => {
            let any_input = of(EventFilter::HostTool { names: names.clone(), input: Vec::new() });
            (any_input, vec![key("text", json!(input), of(filter.clone()))])
        }
        EventFilter::Edit { .. }
        | EventFilter::Read { .. }
        | EventFilter::Skill { .. }
        | EventFilter::Message { .. } => (of(filter.clone()), Vec::new()),
    };
    let main = match plain.filter.patterns() {
        [] => json!(plain.filter.names()),
        patterns => json!(patterns),
    };
    keys.extend([
        key(filter.kind().key(), main, plain.clone()),
        key("outcome", json!(outcome), EventSelector { outcome: outcome.clone(), ..plain.clone() }),
        key("turn", json!(turn), EventSelector { turn: turn.clone(), ..plain.clone() }),
    ]);
    keys.retain(|key| !key.value.is_null() && key.value != json!([]));
    keys.extend(not.as_deref().map(|excluded| {
        let alone = Selector::Event(EventSelector { not: not.clone(), ..plain });
        SelectorKey::excluding(Selector::Event(excluded.clone()), alone)
    }));
    keys
}

/// As TOML, where a list of one is written as its item.
fn written(value: &Value) -> String {
    let value = if let Some([only]) = value.as_array().map(Vec::as_slice) { only } else { value };
    toml::Value::try_from(value).map(|it| it.to_string()).unwrap_or_default()
}

impl fmt::Display for SelectorKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} = {}", self.name, self.text)
    }
}

impl fmt::Display for Selector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{{ {} }}",
            Vec::from_iter(self.keys().iter().map(ToString::to_string)).join(", ")
        )
    }
}
