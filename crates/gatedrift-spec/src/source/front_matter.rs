//! The YAML at the top of a Markdown file.

use std::sync::Arc;

use serde_json::{Map, Value};

use super::Diagnostic;
use super::Source;

pub(crate) struct FrontMatter<'a> {
    pub keys: Map<String, Value>,
    pub body: &'a str,
}

impl<'a> FrontMatter<'a> {
    /// `None` if the file does not start with a `---` line.
    pub(crate) fn of(source: &'a Arc<Source>) -> Result<Option<Self>, Diagnostic> {
        let mut rules = source.lines().filter(|(_, line)| line.trim_end() == "---");
        let Some((0, opening)) = rules.next() else { return Ok(None) };
        let Some((end, closing)) = rules.next() else {
            let message = "the front matter is never closed; end it with a line of `---`";
            return Err(Diagnostic::at(source, 0..3, message));
        };
        let keys = yaml_table(source, opening.len()..end, "the front matter")?;
        Ok(Some(Self { keys, body: &source.text[end + closing.len()..] }))
    }
}

/// Reads a part of a file as a YAML mapping. `what` names that part in errors.
pub(crate) fn yaml_table(
    source: &Arc<Source>,
    part: std::ops::Range<usize>,
    what: &str,
) -> Result<Map<String, Value>, Diagnostic> {
    let text = &source.text[part.clone()];
    if text.trim().is_empty() {
        return Ok(Map::new());
    }
    match serde_saphyr::from_str(text) {
        Ok(Value::Object(keys)) => Ok(keys),
        Ok(Value::Null) => Ok(Map::new()),
        Ok(_) => {
            let message = format!("{what} has no keys; write each line as `key: value`");
            Err(Diagnostic::at(source, part, message))
        }
        Err(error) => {
            let line = error.location().map_or(0, |at| at.line().saturating_sub(1) as usize);
            let before: usize = text.split_inclusive('\n').take(line).map(str::len).sum();
            let cause = error.without_snippet().to_string();
            let cause = cause.split(" at line ").next().unwrap_or_default();
            let remedy =
                "indent with spaces, and quote a value that holds `: ` or starts with a sign";
            let message = format!("{what} is not valid YAML: {cause}; {remedy}");
            Err(source.parse_error(Some(part.start + before..part.end), &message))
        }
    }
}
