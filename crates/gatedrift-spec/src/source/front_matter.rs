//! The YAML at the top of a Markdown file.

use std::sync::Arc;

use serde_json::{Map, Value};

use super::Diagnostic;
use super::Source;

pub struct FrontMatter<'a> {
    /// Empty if the file has no front matter.
    pub keys: Map<String, Value>,
    pub body: &'a str,
    /// Why a strict reader would refuse it.
    pub flaw: Option<Diagnostic>,
}

impl<'a> FrontMatter<'a> {
    /// Reads it as Claude Code does, which refuses nothing. Text that is not YAML, most often for a
    /// colon in the description, is read line by line.
    pub fn of(source: &'a Arc<Source>) -> Self {
        let none = |flaw| Self { keys: Map::new(), body: &source.text, flaw };
        let mut rules = source.lines().filter(|(_, line)| line.trim_end() == "---");
        let Some((0, opening)) = rules.next() else { return none(None) };
        let Some((end, closing)) = rules.next() else {
            let message = "the front matter is never closed; end it with a line of `---`";
            return none(Some(Diagnostic::at(source, 0..3, message)));
        };
        let (inside, body) = (opening.len()..end, &source.text[end + closing.len()..]);
        match yaml_table(source, inside.clone(), "the front matter") {
            Ok(keys) => Self { keys, body, flaw: None },
            Err(flaw) => Self { keys: key_by_key(&source.text[inside]), body, flaw: Some(flaw) },
        }
    }

    /// For files in which a misread key would change a verdict.
    pub fn strict(source: &'a Arc<Source>) -> Result<Self, Diagnostic> {
        let mut front = Self::of(source);
        front.flaw.take().map_or(Ok(front), Err)
    }
}

/// Each key that starts a line, with its value as YAML if it is that, and otherwise as plain text.
fn key_by_key(text: &str) -> Map<String, Value> {
    let lines = Vec::from_iter(text.lines());
    let entries = lines.chunk_by(|_, next| next.is_empty() || next.starts_with([' ', '\t', '-']));
    let entry = |lines: &[&str]| {
        let entry = lines.join("\n");
        let (key, rest) = entry.split_once(':')?;
        let parsed = serde_saphyr::from_str::<Value>(&entry).ok();
        let plain = || Vec::from_iter(rest.split_whitespace()).join(" ").into();
        Some((key.to_owned(), parsed.and_then(|it| it.get(key).cloned()).unwrap_or_else(plain)))
    };
    entries.filter_map(entry).collect()
}

/// Reads a part of a file as a YAML mapping. `what` names that part in errors.
pub fn yaml_table(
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
