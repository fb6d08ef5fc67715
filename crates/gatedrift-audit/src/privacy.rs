//! Keeps secrets out of what an audit prints, sends or writes.

use std::sync::LazyLock;

use gatedrift_archive::{Redactor, names_a_secret};
use gatedrift_host::log::{EntryKind, Log};
use gatedrift_host::{Env, ToolKind, ToolResult};
use regex::{Captures, Regex};
use serde_json::Value;

/// `NAME=value`, `"name": "value"`, `Name: Bearer value` and `--name value`. Group 1 or 2 is the name,
/// and group 3 the value.
static NAMED: LazyLock<Regex> = LazyLock::new(|| {
    let name = r"[\w-]*(?:key|token|secret|pass|auth|credential|pat)[\w-]*";
    let value = r#"(?:\\*["'])?(?:(?:bearer|basic|token) )?([^\s"'\\$<{(\[][^\s"'\\&;,]{5,})"#;
    Regex::new(&format!(r#"(?i)(?:({name})(?:\\*["'])?(?:=|: ?| = )|--({name}) ){value}"#))
        .expect("a valid regex")
});

/// A trial's secrets are known beforehand. A log's are not, so they are also found by their names.
pub struct Privacy(Redactor);

impl Privacy {
    /// `env` is the user's environment, whose secrets a session may have printed.
    pub fn new(env: &Env) -> Self {
        Self(Redactor::with_variables([], env.iter().map(|(name, value)| (&**name, &**value))))
    }

    pub fn text(&self, text: &str) -> String {
        let hide = |found: &Captures| {
            let (whole, name) =
                (&found[0], found.get(1).or(found.get(2)).map_or("", |it| it.as_str()));
            match names_a_secret(name) {
                true => format!("{}{}", &whole[..whole.len() - found[3].len()], Redactor::MARK),
                false => whole.into(),
            }
        };
        NAMED.replace_all(&self.0.text(text), hide).into()
    }

    pub fn json(&self, value: &mut Value) {
        match value {
            Value::String(text) => *text = self.text(text),
            Value::Array(items) => items.iter_mut().for_each(|item| self.json(item)),
            Value::Object(fields) => {
                for (name, field) in fields {
                    match field {
                        Value::String(text) if names_a_secret(name) => {
                            *text = Redactor::MARK.into()
                        }
                        _ => self.json(field),
                    }
                }
            }
            _ => {}
        }
    }

    pub(crate) fn log(&self, log: &mut Log) {
        let hide = |text: &mut String| *text = self.text(text);
        for entry in &mut log.entries {
            let tool = match &mut entry.kind {
                EntryKind::Tool(logged) => &mut logged.tool,
                EntryKind::Prompt(text)
                | EntryKind::Reply(text)
                | EntryKind::Said(text)
                | EntryKind::Damaged(text) => {
                    hide(text);
                    continue;
                }
            };
            self.json(&mut tool.input);
            if let ToolKind::Shell(text) | ToolKind::Web(text) = &mut tool.kind {
                hide(text);
            }
            match &mut tool.result {
                ToolResult::Done { output, .. }
                | ToolResult::Failed(output)
                | ToolResult::Denied(output) => hide(output),
                ToolResult::Pending => {}
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_is_hidden_by_its_name_and_ordinary_words_are_not() {
        let privacy = Privacy::new(&Env::from([("DB_PASSWORD".into(), "correct-horse".into())]));
        for (text, shown) in [
            ("API_KEY=abc123xyz make", "API_KEY=[redacted] make"),
            ("-H 'Authorization: Bearer abc123xyz'", "-H 'Authorization: Bearer [redacted]'"),
            ("login --password abc123xyz -v", "login --password [redacted] -v"),
            (r#"{"clientSecret": "abc123xyz"}"#, r#"{"clientSecret": "[redacted]"}"#),
            ("echo correct-horse", "echo [redacted]"),
            (
                "TOKEN=$OTHER_NAME PATH=/usr/bin --author someone",
                "TOKEN=$OTHER_NAME PATH=/usr/bin --author someone",
            ),
        ] {
            assert_eq!(privacy.text(text), shown);
        }
    }
}
