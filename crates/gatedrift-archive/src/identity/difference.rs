//! One thing that changed between two campaigns.

use std::fmt::{self, Display};

use serde::Serialize;

/// A longer list of changed files is cut.
const SHOWN_PARTS: usize = 3;

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Difference {
    /// Such as `the model of tier haiku`.
    pub what: String,
    pub before: String,
    pub after: String,
    /// The files or variables in it that were changed, added or removed.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub parts: Vec<String>,
}

impl Difference {
    /// `None` if the two read the same.
    pub fn of(what: impl Display, [before, after]: [impl Display; 2]) -> Option<Self> {
        let (before, after) = (before.to_string(), after.to_string());
        (before != after).then(|| Self { what: what.to_string(), before, after, parts: Vec::new() })
    }

    /// The first of some changed parts in brackets, after a space; empty if there are none.
    pub fn name_parts(parts: &[String]) -> String {
        let (shown, rest) = parts.split_at(parts.len().min(SHOWN_PARTS));
        match (shown.join(", "), rest.len()) {
            (shown, _) if shown.is_empty() => shown,
            (shown, 0) => format!(" ({shown})"),
            (shown, more) => format!(" ({shown} and {more} more)"),
        }
    }
}

impl Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{}: {} → {}{}",
            self.what,
            self.before,
            self.after,
            Self::name_parts(&self.parts)
        )
    }
}
