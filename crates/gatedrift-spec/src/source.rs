//! A user's file, and the places in it that diagnostics point at.

use std::fs;
use std::ops::Range;
use std::sync::Arc;

use camino::{Utf8Component, Utf8Path, Utf8PathBuf};
use serde::de::DeserializeOwned;
use toml::de::{DeTable, DeValue};

use crate::Diagnostic;

/// A text file, without its byte-order mark and with Unix line ends.
#[derive(Debug)]
pub(crate) struct Source {
    /// Absolute, but for built-in files.
    pub(crate) path: Utf8PathBuf,
    pub(crate) text: String,
}

impl Source {
    pub(crate) fn new(path: impl Into<Utf8PathBuf>, text: &str) -> Arc<Self> {
        let text = text.strip_prefix('\u{feff}').unwrap_or(text).replace("\r\n", "\n");
        Arc::new(Self { path: path.into(), text })
    }

    pub(crate) fn read(path: &Utf8Path) -> Result<Arc<Self>, Diagnostic> {
        let path = absolute(path);
        let problem = |message| Diagnostic::about(&path, message);
        let bytes = fs::read(&path).map_err(|error| problem(format!("cannot read it: {error}")))?;
        match str::from_utf8(&bytes) {
            Ok(text) => Ok(Self::new(&path, text)),
            Err(error) => {
                let line = bytes[..error.valid_up_to()].split(|&byte| byte == b'\n').count();
                Err(problem(format!("line {line} is not UTF-8; save the file as UTF-8")))
            }
        }
    }

    pub(crate) fn parse<T: DeserializeOwned>(self: &Arc<Self>) -> Result<T, Diagnostic> {
        toml::from_str(&self.text).map_err(|error| {
            Diagnostic::at(self, error.span().unwrap_or(0..0), with_suggestion(error.message()))
        })
    }

    pub(crate) fn top(self: &Arc<Self>) -> Place {
        Place { source: self.clone(), keys: Vec::new() }
    }
}

/// Turns serde's "unknown field `x`, expected one of `a`, `b`" into a suggestion, if one is near.
fn with_suggestion(message: &str) -> String {
    let message = message.replacen("unknown field", "unknown key", 1);
    let Some((unknown, expected)) = message.split_once(", expected") else { return message };
    let typed = unknown.split('`').nth(1).filter(|_| unknown.starts_with("unknown"));
    match typed.and_then(|typed| nearest(typed, expected.split('`').skip(1).step_by(2))) {
        Some(name) => format!("{unknown}; did you mean `{name}`?"),
        None => message,
    }
}

pub(crate) fn nearest<'a>(
    typed: &str,
    names: impl IntoIterator<Item = &'a str>,
) -> Option<&'a str> {
    let scored = names.into_iter().map(|name| (strsim::jaro_winkler(typed, name), name));
    scored
        .filter(|(score, _)| *score > 0.85)
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, name)| name)
}

/// An absolute path without `.` or `..`. Its folder's links are resolved, but not its own, since a
/// program or a skill can depend on the name that it is reached by.
pub(crate) fn absolute(path: &Utf8Path) -> Utf8PathBuf {
    let path = camino::absolute_utf8(path).unwrap_or_else(|_| path.into());
    let resolved = match (path.parent(), path.file_name()) {
        (Some(dir), Some(name)) => dir.canonicalize_utf8().map(|dir| dir.join(name)),
        _ => path.canonicalize_utf8(),
    };
    resolved.unwrap_or(path)
}

/// Whether `path` names something inside a workspace, git's own files aside.
pub(crate) fn stays_inside(path: &str) -> bool {
    let parts = || Utf8Path::new(path).components().filter(|part| *part != Utf8Component::CurDir);
    let plain =
        |part| matches!(part, Utf8Component::Normal(name) if !name.eq_ignore_ascii_case(".git"));
    parts().next().is_some() && parts().all(plain) && !path.contains('\0')
}

/// A value in a TOML file, by the keys that lead to it.
#[derive(Clone, Debug)]
pub struct Place {
    pub(crate) source: Arc<Source>,
    keys: Vec<String>,
}

impl Place {
    /// The value under a key of this table, or at an index of this array.
    pub fn key(&self, key: impl ToString) -> Self {
        self.keys([key.to_string()])
    }

    pub(crate) fn keys(&self, more: impl IntoIterator<Item = String>) -> Self {
        Self { source: self.source.clone(), keys: self.keys.iter().cloned().chain(more).collect() }
    }

    pub fn error(&self, message: impl Into<String>) -> Diagnostic {
        Diagnostic::at(&self.source, self.span(), message)
    }

    /// Where a path that is written here leads.
    pub(crate) fn resolve(&self, path: impl AsRef<Utf8Path>) -> Utf8PathBuf {
        absolute(&self.source.path.parent().unwrap_or("".into()).join(path))
    }

    /// The span of the value, or of the nearest one around it that the file has.
    pub(crate) fn span(&self) -> Range<usize> {
        let Ok(document) = DeTable::parse(&self.source.text) else { return 0..0 };
        let (root, mut span) = (DeValue::Table(document.into_inner()), 0..0);
        let mut value = &root;
        for key in &self.keys {
            let inner = match value {
                DeValue::Table(table) => table.get(key.as_str()),
                DeValue::Array(items) => key.parse().ok().and_then(|index: usize| items.get(index)),
                _ => None,
            };
            let Some(inner) = inner else { break };
            (value, span) = (inner.get_ref(), inner.span());
        }
        span
    }
}

/// A value, with where it was written.
#[derive(Clone, Debug)]
pub(crate) struct Placed<T> {
    pub(crate) value: T,
    pub(crate) place: Place,
}

impl<T> Placed<T> {
    pub(crate) fn one(value: Option<T>, table: &Place, key: &str) -> Option<Self> {
        value.map(|value| Self { value, place: table.key(key) })
    }

    pub(crate) fn each(
        values: Vec<T>,
        table: &Place,
        key: &str,
    ) -> impl Iterator<Item = Self> + use<T> {
        let list = table.key(key);
        values
            .into_iter()
            .enumerate()
            .map(move |(index, value)| Self { value, place: list.key(index) })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_place_is_found_by_its_keys_and_falls_back_to_its_table() {
        let source = Source::new(
            "a.toml",
            "\u{feff}[[check]]\r\nid = 'a'\r\n[[check]]\r\ncalls.tool = ['gh', 'é']\r\n",
        );
        let second = source.top().key("check").key(1);
        assert_eq!(&source.text[second.key("calls").key("tool").key(1).span()], "'é'");
        assert_eq!(second.key("absent").error("").line(), Some(3));
    }

    #[test]
    fn only_plain_relative_paths_stay_inside() {
        assert!(["a", "./a/b", "é t/.gitignore"].iter().all(|path| stays_inside(path)));
        assert!(
            !["", ".", "/a", "../a", "a/../../b", ".git/config", "a/.GIT/x"]
                .iter()
                .any(|path| stays_inside(path))
        );
    }
}
