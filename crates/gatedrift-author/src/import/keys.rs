//! A JSON or YAML object whose keys are taken one by one, so that the rest can be named.

use std::sync::Arc;

use serde_json::{Map, Value};

use super::case::Notes;
use gatedrift_spec::Diagnostic;
use gatedrift_spec::Source;

pub(super) struct Keys {
    source: Arc<Source>,
    /// For errors, such as `case 3`.
    name: String,
    map: Map<String, Value>,
}

impl Keys {
    pub(super) fn new(
        source: &Arc<Source>,
        name: impl Into<String>,
        map: Map<String, Value>,
    ) -> Self {
        Self { source: source.clone(), name: name.into(), map }
    }

    /// An object inside this one.
    pub(super) fn inner(&self, name: impl Into<String>, value: Value) -> Result<Self, Diagnostic> {
        let name = name.into();
        match value {
            Value::Object(map) => Ok(Self::new(&self.source, name, map)),
            other => {
                Err(self
                    .error_at(&other.to_string(), format!("{name} is not an object; give it keys")))
            }
        }
    }

    /// Lays `other` over these keys.
    pub(super) fn extend(&mut self, other: Self) {
        self.map.extend(other.map);
    }

    pub(super) fn take(&mut self, key: &str) -> Option<Value> {
        self.map.shift_remove(key).filter(|value| !value.is_null())
    }

    /// The value of the first of these keys that `wanted` accepts. Any other stays.
    pub(super) fn take_if(&mut self, keys: &[&str], wanted: fn(&Value) -> bool) -> Option<Value> {
        let key = keys.iter().find(|key| self.map.get(**key).is_some_and(wanted))?;
        self.take(key)
    }

    /// As `text`, but a key with another kind of value is passed over.
    pub(super) fn any_text(&mut self, keys: &[&str]) -> Option<String> {
        let is_text = |value: &Value| value.as_str().is_some_and(|text| !text.trim().is_empty());
        self.take_if(keys, is_text)?.as_str().map(Into::into)
    }

    /// The first of these keys that has text or a number.
    pub(super) fn text(&mut self, keys: &[&str]) -> Result<Option<String>, Diagnostic> {
        for key in keys {
            match self.take(key) {
                None => {}
                Some(Value::String(text)) if text.trim().is_empty() => {}
                Some(Value::String(text)) => return Ok(Some(text)),
                Some(Value::Number(number)) => return Ok(Some(number.to_string())),
                Some(_) => return Err(self.mistyped(key, "text")),
            }
        }
        Ok(None)
    }

    pub(super) fn required(&mut self, keys: &[&str]) -> Result<String, Diagnostic> {
        self.text(keys)?.ok_or_else(|| self.error(format!("it has no `{}`; add one", keys[0])))
    }

    pub(super) fn flag(&mut self, key: &str) -> Result<Option<bool>, Diagnostic> {
        let value = self.take(key);
        value
            .map(|value| value.as_bool().ok_or_else(|| self.mistyped(key, "true or false")))
            .transpose()
    }

    pub(super) fn number(&mut self, key: &str) -> Result<Option<u64>, Diagnostic> {
        let value = self.take(key);
        value
            .map(|value| value.as_u64().ok_or_else(|| self.mistyped(key, "a whole number")))
            .transpose()
    }

    /// One value is a list of one.
    pub(super) fn list(&mut self, key: &str) -> Vec<Value> {
        match self.take(key) {
            Some(Value::Array(items)) => items,
            one => Vec::from_iter(one),
        }
    }

    /// Names the keys that nothing took. `whose` is such as `an assertion's`.
    pub(super) fn leave_rest(self, whose: &str, notes: &mut Notes) {
        for (key, value) in self.map.into_iter().filter(|(_, value)| !value.is_null()) {
            let text = value.as_str().map_or_else(|| value.to_string(), Into::into);
            notes.leave_out(format!("{whose} key `{key}`"), text);
        }
    }

    pub(super) fn error(&self, message: impl std::fmt::Display) -> Diagnostic {
        Diagnostic::about(&self.source.path, format!("{}: {message}", self.name))
    }

    /// Points at the first place that has `text`, if there is one.
    pub(super) fn error_at(&self, text: &str, message: impl std::fmt::Display) -> Diagnostic {
        match self.source.text.find(text).filter(|_| text.len() > 2) {
            Some(at) => Diagnostic::at(
                &self.source,
                at..at + text.len(),
                format!("{}: {message}", self.name),
            ),
            None => self.error(message),
        }
    }

    fn mistyped(&self, key: &str, expected: &str) -> Diagnostic {
        self.error(format!("`{key}` must be {expected}"))
    }
}

impl std::fmt::Display for Keys {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.map.iter().try_for_each(|(key, value)| writeln!(f, "{key}: {value}"))
    }
}
