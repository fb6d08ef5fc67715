//! Reads and parses a user's file.

use std::ops::Range;
use std::sync::Arc;

use camino::Utf8Path;
use gatedrift_archive::read_at_most;
use serde::de::DeserializeOwned;

use super::path::absolute;
use super::spelling::did_you_mean;
use super::{Diagnostic, Place, Source};

/// The most that is read of a scenario, a prompt, an attachment or any other single input.
const INPUT_LIMIT: u64 = 16 << 20;

pub(crate) fn read_input(path: &Utf8Path) -> Result<Vec<u8>, Diagnostic> {
    read_at_most(path, INPUT_LIMIT).map_err(|error| Diagnostic::unreadable(path, &error))
}

impl Source {
    pub fn read(path: &Utf8Path) -> Result<Arc<Self>, Diagnostic> {
        let path = absolute(path);
        let bytes = read_input(&path)?;
        match str::from_utf8(&bytes) {
            Ok(text) => Ok(Self::new(&path, text)),
            Err(error) => {
                let line = bytes[..error.valid_up_to()].split(|&byte| byte == b'\n').count();
                let message = format!("line {line} is not UTF-8; save the file as UTF-8");
                Err(Diagnostic::about(&path, message))
            }
        }
    }

    pub(crate) fn parse<T: DeserializeOwned>(self: &Arc<Self>) -> Result<T, Diagnostic> {
        toml::from_str(&self.text).map_err(|error| self.parse_error(error.span(), error.message()))
    }

    pub(crate) fn parse_error(
        self: &Arc<Self>,
        span: Option<Range<usize>>,
        message: &str,
    ) -> Diagnostic {
        let span = span.unwrap_or(0..0);
        let line = self.lines().take_while(|(start, _)| *start <= span.start).last();
        // It looks just like a space, so the parser's own words would mislead.
        let has_hard_space = line.is_some_and(|(_, line)| line.contains('\u{a0}'));
        let hint = if has_hard_space { " (this line has a no-break space; retype it)" } else { "" };
        Diagnostic::at(self, span, in_users_terms(message) + hint)
    }

    pub(crate) fn top(self: &Arc<Self>) -> Place {
        Place::top(self.clone())
    }
}

/// Rewords serde's message, and turns its list of what was expected into a suggestion if it can.
fn in_users_terms(message: &str) -> String {
    let terms = [
        ("unknown field", "unknown key"),
        ("unknown variant", "unknown value"),
        ("expected u32", "expected a whole number"),
        ("expected a nonzero u32", "expected a whole number above 0"),
        ("expected f64", "expected a number"),
        ("expected a sequence", "expected a list: [a, b], or [[tables]] in double brackets"),
    ];
    let message =
        terms.iter().fold(message.to_owned(), |text, (old, new)| text.replacen(old, new, 1));
    if let Some(key) = message.strip_prefix("missing field ") {
        return format!("the key {key} is missing; add it");
    }
    if let Some((found, _rust_type)) = message.split_once(", expected struct ") {
        return format!("{found}, expected a table: {{ key = value }}");
    }
    let Some((unknown, expected)) = message.split_once(", expected") else { return message };
    let typed = unknown.split('`').nth(1).filter(|_| unknown.starts_with("unknown"));
    match typed.and_then(|typed| did_you_mean(typed, expected.split('`').skip(1).step_by(2))) {
        Some(suggestion) => format!("{unknown}; {suggestion}"),
        None => message,
    }
}

/// Whether a file that may be any TOML is one of gatedrift's scenarios or matrices.
pub fn is_scenario_or_matrix(bytes: &[u8]) -> bool {
    let text = String::from_utf8_lossy(bytes);
    let table = text.trim_start_matches('\u{feff}').parse::<toml::Table>().unwrap_or_default();
    let has = |keys: &[&str]| keys.iter().any(|key| table.contains_key(*key));
    has(&["scenarios"]) && has(&["tier"])
        || has(&["check", "rubrics"])
            && has(&["prompt", "prompt_file", "turn", "extends", "skill", "plugin"])
}
