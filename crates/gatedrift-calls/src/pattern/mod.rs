//! A regular expression from a user's file.

use parking_lot::Mutex;
mod metered;

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{Arc, OnceLock, Weak};

use fancy_regex::Regex;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A regular expression; look-arounds are allowed.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String", into = "String")]
pub struct Pattern(#[schemars(with = "String")] Arc<Compiled>);

#[derive(Debug)]
struct Compiled {
    plain: Regex,
    /// For longer texts. It is `None` if the pattern's cost on them cannot be limited.
    metered: OnceLock<Option<Regex>>,
}

/// Up to this length, even a search whose cost grows with the square of the text is quick.
const SHORT_TEXT: usize = 4096;

/// The patterns that are in use. Scenarios share most of theirs, through a rubric or a base file, and
/// compiling one takes far more time and memory than the rest of loading it.
static COMPILED: Mutex<BTreeMap<String, Weak<Compiled>>> = Mutex::new(BTreeMap::new());

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Found {
    At(Range<usize>),
    Nowhere,
    /// The search was given up as too costly, which is no proof of absence.
    Undecided,
}

impl Pattern {
    pub fn find(&self, text: &str) -> Found {
        let Compiled { plain, metered } = &*self.0;
        let regex = match text.len() {
            ..=SHORT_TEXT => Some(plain),
            _ => metered.get_or_init(|| metered::compile(plain)).as_ref(),
        };
        match regex.map(|regex| regex.find(text)) {
            Some(Ok(Some(found))) => Found::At(found.range()),
            Some(Ok(None)) => Found::Nowhere,
            Some(Err(_)) | None => Found::Undecided,
        }
    }

    pub fn as_str(&self) -> &str {
        self.0.plain.as_str()
    }
}

impl TryFrom<String> for Pattern {
    type Error = String;

    fn try_from(pattern: String) -> Result<Self, String> {
        if pattern.is_empty() {
            return Err("an empty pattern matches everything; write the text to look for".into());
        }
        let mut compiled = COMPILED.lock();
        if let Some(regex) = compiled.get(&pattern).and_then(Weak::upgrade) {
            return Ok(Self(regex));
        }
        let plain = Regex::new(&pattern).map_err(|error| {
            format!("bad regular expression: {error}; put \\ before any of ()[]{{}}*+? that is plain text")
        })?;
        let regex = Arc::new(Compiled { plain, metered: OnceLock::new() });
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

    fn find(pattern: &str, end: &str) -> Found {
        let text = "a line of an ordinary long reply\n".repeat(3000) + end;
        Pattern::try_from(pattern.to_owned()).unwrap().find(&text)
    }

    #[test]
    fn the_usual_look_arounds_are_decided_on_a_long_text() {
        for pattern in [
            r"(?s)(?=.*tests)(?=.*passed)",
            r"(?i)(?=.*Tests)(?=.*?Passed).*",
            r"(?=[\s\S]*tests)(?=[\s\S]*passed)",
            r"(?s)\A(?!.*failed).*?\Kpassed",
            r"(?<!not )passed\s*\Z",
            r"(?s)tests.*passed",
        ] {
            assert!(matches!(find(pattern, "the tests passed"), Found::At(_)), "{pattern}");
            assert_eq!(find(pattern, "the tests failed"), Found::Nowhere, "{pattern}");
        }
    }

    #[test]
    fn a_search_that_would_scan_the_text_from_every_place_is_given_up() {
        for pattern in [r"(?s)(?=.*passed)(?!.*failed)", r"(?s)(?=.*)x", r"(a)?(?(1)x|y)"] {
            assert_eq!(find(pattern, "it failed"), Found::Undecided, "{pattern}");
        }
    }

    #[test]
    fn a_pattern_is_compiled_once_while_it_is_in_use() {
        let compile = |text: &str| Pattern::try_from(text.to_owned()).unwrap().0;
        let first = compile("shared+");
        assert!(Arc::ptr_eq(&first, &compile("shared+")));
        assert!(!Arc::ptr_eq(&first, &compile("shared*")));
    }
}
