//! The names that users give and refer to.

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
