//! The variants of a campaign: versions of what is under test, and pressures on the scenarios.

use camino::Utf8PathBuf;
use regex::{NoExpand, Regex};

use super::pressure::Pressure;
use crate::source::Place;

#[derive(Clone, Debug)]
pub struct Variant {
    pub name: String,
    pub source: VariantSource,
    pub replace: Vec<Replacement>,
    pub pressure: Option<Pressure>,
    pub advisory: bool,
    /// The only scenarios that it runs, with their controls. `None` is all.
    pub scenarios: Option<Vec<String>>,
}

impl Variant {
    /// With no other wording and no pressure.
    pub fn new(name: impl Into<String>, source: VariantSource, advisory: bool) -> Self {
        Self {
            name: name.into(),
            source,
            replace: Vec::new(),
            pressure: None,
            advisory,
            scenarios: None,
        }
    }

    /// The variant that is this one without its pressure.
    pub fn plain<'a>(&self, variants: &'a [Self]) -> Option<&'a Self> {
        self.pressure.as_ref()?;
        let is_alike = |it: &&Self| it.source == self.source && it.replace == self.replace;
        variants.iter().filter(|it| it.pressure.is_none()).find(is_alike)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum VariantSource {
    WorkingTree,
    Revision(String),
    NoSkill,
    /// The working tree, with another text for the `SKILL.md` of the skill in this folder.
    Edited {
        dir: Utf8PathBuf,
        text: String,
    },
}

/// Other words in place of some of those under test.
#[derive(Clone, Debug)]
pub struct Replacement {
    old: Regex,
    new: String,
    /// Where `old` is written.
    pub place: Place,
}

impl PartialEq for Replacement {
    fn eq(&self, other: &Self) -> bool {
        self.old.as_str() == other.old.as_str() && self.new == other.new
    }
}

impl Replacement {
    /// `None` if `old` is too long to search for. Words match however their lines are wrapped.
    pub(crate) fn new(old: &str, new: &str, place: Place) -> Option<Self> {
        let (before, after) = old.split_once(old.trim())?;
        let [before, after] = [before, after].map(|space| space.replace('\n', r"\r?\n"));
        let words = Vec::from_iter(old.split_whitespace().map(regex::escape)).join(r"\s+");
        let old = Regex::new(&format!("{before}{words}{after}")).ok()?;
        Some(Self { old, new: new.into(), place })
    }

    /// `None` if the text does not have the words.
    pub fn apply(&self, text: &str) -> Option<String> {
        self.old.is_match(text).then(|| self.old.replace_all(text, NoExpand(&self.new)).into())
    }
}

#[test]
fn words_are_replaced_wherever_they_stand_and_however_they_wrap() {
    let place = || Place::top(crate::Source::new("m.toml", ""));
    let apply = |old, new, text| Replacement::new(old, new, place()).unwrap().apply(text);
    assert_eq!(apply("ask (é)", "$1", "Do ask\r\n  (é), ask (é).").unwrap(), "Do $1, $1.");
    assert_eq!(apply("- b\n", "", "- a\r\n- b\r\n\r\nc").unwrap(), "- a\r\n\r\nc");
    assert_eq!(apply("a.c", "", "abc"), None);
}
