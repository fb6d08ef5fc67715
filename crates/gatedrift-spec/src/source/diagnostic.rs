//! Errors that point at the offending text.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet, Title};
use camino::{Utf8Path, Utf8PathBuf};
use serde::{Serialize, Serializer};
use serde_json::json;

use super::Source;
use super::path::shown;

/// A fault in a user's file, with its place and its remedy.
#[derive(Clone, Debug)]
pub struct Diagnostic {
    path: Utf8PathBuf,
    excerpt: Option<(Arc<Source>, Range<usize>)>,
    message: String,
    /// The rule of `lint` that it breaks.
    pub rule: Option<&'static str>,
    note: Option<Box<str>>,
}

impl Diagnostic {
    pub fn at(source: &Arc<Source>, span: Range<usize>, message: impl Into<String>) -> Self {
        let text = &source.text;
        let start = text.floor_char_boundary(span.start);
        // Only the first line is shown, since a whole table would bury the message.
        let line_end = text[start..].find('\n').map_or(text.len(), |length| start + length);
        let span = start..text.ceil_char_boundary(span.end).clamp(start, line_end);
        Self {
            path: source.path.clone(),
            excerpt: Some((source.clone(), span)),
            message: message.into(),
            rule: None,
            note: None,
        }
    }

    /// A fault of a file as a whole.
    pub fn about(path: &Utf8Path, message: impl Into<String>) -> Self {
        Self { path: path.into(), excerpt: None, message: message.into(), rule: None, note: None }
    }

    pub fn unreadable(path: &Utf8Path, error: &std::io::Error) -> Self {
        let remedy = match error.kind() {
            std::io::ErrorKind::FileTooLarge => "; shorten it, or keep the data in a fixture",
            _ => "",
        };
        Self::about(path, format!("cannot read it: {error}{remedy}"))
    }

    pub fn message(&self) -> &str {
        &self.message
    }

    pub fn found_by(self, rule: &'static str) -> Self {
        Self { rule: Some(rule), ..self }
    }

    pub(crate) fn with_note(self, note: String) -> Self {
        Self { note: Some(note.into()), ..self }
    }

    pub(crate) fn line(&self) -> Option<usize> {
        let (source, span) = self.excerpt.as_ref()?;
        Some(source.text[..span.start].matches('\n').count() + 1)
    }
}

impl PartialEq for Diagnostic {
    fn eq(&self, other: &Self) -> bool {
        (&self.path, self.line(), &self.message) == (&other.path, other.line(), &other.message)
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let path = shown(&self.path);
        let Some((source, span)) = &self.excerpt else {
            return write!(f, "error: {path}: {}", self.message);
        };
        let snippet = Snippet::source(&source.text)
            .path(path.as_str())
            .annotation(AnnotationKind::Primary.span(span.clone()));
        let title = Level::ERROR.primary_title(&self.message);
        let title = self.rule.into_iter().fold(title, Title::id);
        let note = self.note.as_deref().map(|note| Level::NOTE.message(note));
        f.write_str(&Renderer::plain().render(&[title.element(snippet).elements(note)]))
    }
}

impl Serialize for Diagnostic {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self { path, message, rule, .. } = self;
        json!({ "rule": rule, "file": shown(path), "line": self.line(), "message": message })
            .serialize(serializer)
    }
}

/// Every fault that was found, so that one round of edits can mend them all.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Diagnostics(Vec<Diagnostic>);

impl Diagnostics {
    /// Adds a fault once, however many scenarios share the file that has it.
    pub fn push(&mut self, diagnostic: Diagnostic) {
        if !self.0.contains(&diagnostic) {
            self.0.push(diagnostic);
        }
    }

    /// The value, or else `None` with the fault noted.
    pub fn note<T>(&mut self, result: Result<T, Diagnostic>) -> Option<T> {
        result.map_err(|diagnostic| self.push(diagnostic)).ok()
    }

    pub fn append(&mut self, others: Self) {
        others.0.into_iter().for_each(|diagnostic| self.push(diagnostic));
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The value, unless there were faults.
    pub fn or<T>(self, value: T) -> Result<T, Self> {
        if self.0.is_empty() { Ok(value) } else { Err(self) }
    }
}

impl IntoIterator for Diagnostics {
    type Item = Diagnostic;
    type IntoIter = std::vec::IntoIter<Diagnostic>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}

impl From<Diagnostic> for Diagnostics {
    fn from(diagnostic: Diagnostic) -> Self {
        Self(vec![diagnostic])
    }
}

impl fmt::Display for Diagnostics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let rendered: Vec<String> = self.0.iter().map(ToString::to_string).collect();
        f.write_str(&rendered.join("\n\n"))
    }
}

impl std::error::Error for Diagnostics {}
