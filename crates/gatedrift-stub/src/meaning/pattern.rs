//! A regular expression from a user's file.

use std::ops::Range;

use fancy_regex::Regex;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A regular expression; look-arounds are allowed.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String", into = "String")]
pub struct Pattern(#[schemars(with = "String")] Regex);

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Found {
    At(Range<usize>),
    Nowhere,
    /// The search backtracked too much to finish, which is no proof of absence.
    Undecided,
}

impl Pattern {
    pub fn find(&self, text: &str) -> Found {
        match self.0.find(text) {
            Ok(Some(found)) => Found::At(found.range()),
            Ok(None) => Found::Nowhere,
            Err(_) => Found::Undecided,
        }
    }

    pub fn as_str(&self) -> &str {
        self.0.as_str()
    }
}

impl TryFrom<String> for Pattern {
    type Error = String;

    fn try_from(pattern: String) -> Result<Self, String> {
        if pattern.is_empty() {
            return Err("an empty pattern matches everything; write the text to look for".into());
        }
        Regex::new(&pattern).map(Self).map_err(|error| {
            format!("bad regular expression: {error}; put \\ before any of ()[]{{}}*+? that is plain text")
        })
    }
}

impl From<Pattern> for String {
    fn from(pattern: Pattern) -> Self {
        pattern.as_str().into()
    }
}

impl PartialEq for Pattern {
    fn eq(&self, other: &Self) -> bool {
        self.as_str() == other.as_str()
    }
}
