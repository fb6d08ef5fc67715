//! A mistake in what a scenario asks of the stubs.

use std::collections::BTreeSet;

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{message}")]
pub struct Problem {
    /// The path of keys to the offending value, such as `["fault", "0", "on", "action"]`.
    pub key: Vec<String>,
    pub message: String,
}

impl Problem {
    pub fn at(key: &[&str], message: impl Into<String>) -> Self {
        Self { key: Vec::new(), message: message.into() }.under(key)
    }

    pub fn under(mut self, parents: &[&str]) -> Self {
        self.key.splice(..0, parents.iter().map(|&part| part.into()));
        self
    }
}

pub fn nearest<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let scored = known.into_iter().map(|other| (strsim::damerau_levenshtein(name, other), other));
    scored.min().filter(|(distance, _)| *distance <= 1 + name.len() / 5).map(|(_, other)| other)
}

/// Says that `name` is no known `kind`, and what could be written in its place.
pub(crate) fn not_one_of<'a>(
    kind: &str,
    name: &str,
    known: impl Iterator<Item = &'a str>,
) -> String {
    const SHOWN: usize = 20;
    let known: BTreeSet<_> = known.collect();
    let remedy = match nearest(name, known.iter().copied()) {
        Some(near) => format!("did you mean `{near}`?"),
        None if known.is_empty() => format!("there is no {kind} here, so remove it"),
        None if known.len() > SHOWN => {
            "`gatedrift classify -- COMMAND` shows the names for a command line".into()
        }
        None => format!("use one of: {}", Vec::from_iter(known).join(", ")),
    };
    format!("unknown {kind} `{name}`; {remedy}")
}
