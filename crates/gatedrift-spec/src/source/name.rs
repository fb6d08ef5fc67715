//! The names that users give and refer to, and what to say when one is wrong.

use std::collections::BTreeSet;

use super::{Diagnostic, Diagnostics, Place};

/// An id or a name may be any text that is not blank.
pub(crate) fn named(name: &str, place: &Place) -> Result<String, Diagnostic> {
    match name.trim() {
        "" => Err(place.error("the name is empty; give one that reports can show")),
        _ => Ok(name.into()),
    }
}

pub(crate) fn check_unique<'a>(
    kind: &str,
    names: impl Iterator<Item = (&'a str, Place)>,
    faults: &mut Diagnostics,
) {
    let mut seen = BTreeSet::new();
    for (name, place) in names.filter(|(name, _)| !seen.insert(*name)) {
        faults.push(place.error(format!("there is a {kind} `{name}` already; rename one")));
    }
}

/// Whether a pack or a rubric is named by its file, as opposed to being built in.
pub(crate) fn is_path(name: &str) -> bool {
    name.contains('/') || name.ends_with(".toml")
}

pub(crate) fn did_you_mean<'a>(
    typed: &str,
    names: impl IntoIterator<Item = &'a str>,
) -> Option<String> {
    let scored = names.into_iter().map(|name| (strsim::jaro_winkler(typed, name), name));
    let (_, nearest) =
        scored.filter(|(score, _)| *score > 0.85).max_by(|a, b| a.0.total_cmp(&b.0))?;
    Some(format!("did you mean `{nearest}`?"))
}

/// Says that `typed` is no known `kind`, and what could be written in its place.
pub(crate) fn not_one_of<'a>(
    kind: &str,
    typed: &str,
    known: impl IntoIterator<Item = &'a str>,
) -> String {
    let known = Vec::from_iter(BTreeSet::from_iter(known));
    let remedy = did_you_mean(typed, known.iter().copied()).unwrap_or_else(|| match &*known {
        [] => format!("there is no {kind} here, so remove it"),
        _ => format!("use one of: {}", known.join(", ")),
    });
    format!("unknown {kind} `{typed}`; {remedy}")
}
