//! One thing that changed between two campaigns.

use std::fmt::{self, Display};

use serde::Serialize;

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Difference {
    /// Such as `the model of tier haiku`.
    pub what: String,
    pub before: String,
    pub after: String,
}

impl Difference {
    /// `None` if the two read the same.
    pub fn of(what: impl Display, [before, after]: [impl Display; 2]) -> Option<Self> {
        let (before, after) = (before.to_string(), after.to_string());
        (before != after).then(|| Self { what: what.to_string(), before, after })
    }
}

impl Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {} → {}", self.what, self.before, self.after)
    }
}
