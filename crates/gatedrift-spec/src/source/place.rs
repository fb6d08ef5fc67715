//! A value's place in a TOML file, which diagnostics point at and paths are relative to.

use std::ops::Range;
use std::sync::Arc;

use camino::{Utf8Path, Utf8PathBuf};
use toml::de::{DeTable, DeValue};

use super::path::{absolute, inside_workspace, shown};
use super::spelling::did_you_mean;
use super::{Diagnostic, Source};

/// A value in a TOML file, by the keys that lead to it.
#[derive(Clone, Debug)]
pub struct Place {
    pub(crate) source: Arc<Source>,
    keys: Vec<String>,
}

impl PartialEq for Place {
    fn eq(&self, other: &Self) -> bool {
        self.shares_file(other) && self.keys == other.keys
    }
}

impl Place {
    pub(crate) fn top(source: Arc<Source>) -> Self {
        Self { source, keys: Vec::new() }
    }

    /// The value under a key of this table, or at an index of this array.
    pub fn key(&self, key: impl ToString) -> Self {
        self.keys([key.to_string()])
    }

    pub(crate) fn keys(&self, more: impl IntoIterator<Item = String>) -> Self {
        Self { source: self.source.clone(), keys: self.keys.iter().cloned().chain(more).collect() }
    }

    /// An error that points at this value, or at its table if the file does not set it.
    pub fn error(&self, message: impl Into<String>) -> Diagnostic {
        Diagnostic::at(&self.source, self.span(), message)
    }

    /// Its file as the user would type it, and its line.
    pub fn location(&self) -> (Utf8PathBuf, usize) {
        (shown(&self.source.path).into(), self.error("").line().unwrap_or(1))
    }

    pub(crate) fn shares_file(&self, other: &Self) -> bool {
        self.source.path == other.source.path
    }

    pub(crate) fn is_written(&self) -> bool {
        self.value().is_some()
    }

    /// The keys of this table that the file has.
    pub(crate) fn written_keys(&self) -> Vec<&str> {
        let table = self.value().and_then(toml::Value::as_table);
        table.into_iter().flat_map(|table| table.keys().map(String::as_str)).collect()
    }

    pub(crate) fn value(&self) -> Option<&toml::Value> {
        let (first, rest) = self.keys.split_first()?;
        rest.iter().try_fold(self.source.outline().get(first)?, |value, key| match value {
            toml::Value::Array(items) => items.get(key.parse::<usize>().ok()?),
            _ => value.get(key),
        })
    }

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

    pub(crate) fn dir(&self) -> &Utf8Path {
        self.source.path.parent().unwrap_or("".into())
    }

    /// Makes a path absolute. It is relative to this file, or starts with `~/`.
    pub(crate) fn resolve(&self, path: &str) -> Utf8PathBuf {
        let home = || Utf8PathBuf::try_from(std::env::home_dir()?).ok();
        let in_home = path.strip_prefix("~/").and_then(|rest| Some(home()?.join(rest)));
        absolute(&in_home.unwrap_or_else(|| self.dir().join(path)))
    }

    pub(crate) fn existing(&self, written: &str) -> Result<Utf8PathBuf, Diagnostic> {
        let path = self.resolve(written);
        if written.trim().is_empty() {
            return Err(self.error("the path is empty; fill it in, or remove the key"));
        }
        if path.exists() {
            return Ok(path);
        }
        let entries =
            path.parent().into_iter().flat_map(Utf8Path::read_dir_utf8).flatten().flatten();
        let names = Vec::from_iter(entries.map(|entry| entry.file_name().to_owned()));
        let remedy =
            did_you_mean(path.file_name().unwrap_or(written), names.iter().map(|name| &**name))
                .unwrap_or_else(|| "correct the path, which is relative to this file".into());
        Err(self.error(format!("{} does not exist; {remedy}", shown(&path))))
    }

    pub(crate) fn file(&self, written: &str) -> Result<Utf8PathBuf, Diagnostic> {
        match self.existing(written)? {
            path if path.is_file() => Ok(path),
            path => Err(self.error(format!("{} is not a file; name one", shown(&path)))),
        }
    }

    pub(crate) fn folder(&self, written: &str) -> Result<Utf8PathBuf, Diagnostic> {
        match self.existing(written)? {
            path if path.is_dir() => Ok(path),
            path => Err(self.error(format!("{} is not a folder; name one", shown(&path)))),
        }
    }

    /// Checks that a path stays inside the workspace, and drops its `.` parts.
    pub(crate) fn in_workspace(&self, written: &str) -> Result<String, Diagnostic> {
        inside_workspace(written).ok_or_else(|| {
            let remedy = "give a relative path, without `..` or `.git`";
            self.error(format!("`{written}` is not inside the workspace; {remedy}"))
        })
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

    pub(crate) fn each<I: IntoIterator<Item = T>>(
        values: I,
        table: &Place,
        key: &str,
    ) -> impl Iterator<Item = Self> + use<T, I> {
        let list = table.key(key);
        (0..).zip(values).map(move |(index, value)| Self { value, place: list.key(index) })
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
        assert_eq!(second.written_keys(), ["calls"]);
    }
}
