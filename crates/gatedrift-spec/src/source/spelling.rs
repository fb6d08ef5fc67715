//! What to say about a name that is not known.

use std::collections::BTreeSet;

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
