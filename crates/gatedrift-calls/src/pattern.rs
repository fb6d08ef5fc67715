//! A regular expression from a user's file.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError, Weak};

use fancy_regex::Regex;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A regular expression; look-arounds are allowed.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String", into = "String")]
pub struct Pattern(#[schemars(with = "String")] Arc<Regex>);

/// The patterns that are in use. Scenarios share most of theirs, through a rubric or a base file, and
/// compiling one takes far more time and memory than the rest of loading it.
static COMPILED: Mutex<BTreeMap<String, Weak<Regex>>> = Mutex::new(BTreeMap::new());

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
        let mut compiled = COMPILED.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(regex) = compiled.get(&pattern).and_then(Weak::upgrade) {
            return Ok(Self(regex));
        }
        let regex = Regex::new(&pattern).map(Arc::new).map_err(|error| {
            format!("bad regular expression: {error}; put \\ before any of ()[]{{}}*+? that is plain text")
        })?;
        compiled.insert(pattern, Arc::downgrade(&regex));
        Ok(Self(regex))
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pattern_is_compiled_once_while_it_is_in_use() {
        let compile = |text: &str| Pattern::try_from(text.to_owned()).unwrap().0;
        let first = compile("shared+");
        assert!(Arc::ptr_eq(&first, &compile("shared+")));
        assert!(!Arc::ptr_eq(&first, &compile("shared*")));
    }
}
