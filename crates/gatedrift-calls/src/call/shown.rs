//! What a read showed the agent: which parts of its objects, and what a filter left of them.

use gatedrift_archive::Outcome;

use super::written::{ObjectPart, WrittenPart};
use crate::Match;

/// Words with which a filter looks for something, so that even a count or `false` is an answer.
const SEARCHES: [&str; 8] = ["select", "any", "contains", "test", "index", "IN", "eq", "if"];

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Shown {
    /// Besides these, it showed that its objects exist.
    pub parts: Vec<ObjectPart>,
    /// The branches whose commits it showed; `*` is all of them.
    pub branches: Vec<String>,
    /// It found its objects by listing, and did not ask for them by name.
    pub is_list: bool,
    /// The whole reply is the part, so that a filter need not name it.
    pub is_bare: bool,
    pub filter: Option<FilterView>,
    /// The reply was only plausible, so the real one may have shown more.
    pub is_guess: bool,
    /// gh failed before it asked GitHub, as it does for a bad flag.
    pub never_asked: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct FilterView {
    pub program: String,
    pub output: String,
}

impl Shown {
    /// Whether a read with this outcome and these objects showed what was written.
    pub(crate) fn includes(
        &self,
        written: &WrittenPart,
        outcome: Outcome,
        objects: &[String],
    ) -> Match {
        // After a write that was dropped, or a deletion, "not found" is the answer that was sought.
        let expects_nothing = !written.was_applied || written.is_deletion;
        let is_missing = outcome == Outcome::Rejected && expects_nothing;
        if !outcome.accepted() && !is_missing {
            return Match::No;
        }
        if written.part == ObjectPart::Branch {
            return self.branches.iter().any(|it| it == "*" || *it == written.object).into();
        }
        if !objects.iter().any(|object| object.eq_ignore_ascii_case(&written.object)) {
            return Match::No;
        }
        if is_missing && self.never_asked {
            return Match::No;
        }
        let is_proof = is_missing && written.part == ObjectPart::Existence;
        let answer = if is_proof { Match::Yes } else { self.has(written) };
        if self.is_guess { answer.min(Match::Maybe) } else { answer }
    }

    /// Whether the part was in the reply, and got past the filter.
    pub(crate) fn has(&self, written: &WrittenPart) -> Match {
        match (written.part, &self.filter) {
            (ObjectPart::Existence, _) if !self.is_list => Match::Yes,
            (part, _) if part != ObjectPart::Existence && !self.parts.contains(&part) => Match::No,
            (_, None) => Match::Yes,
            (_, Some(filter)) => filter.passes(written, self.is_bare).into(),
        }
    }
}

impl FilterView {
    fn passes(&self, written: &WrittenPart, is_bare: bool) -> bool {
        let uses = |word: &str| words(&self.program).any(|used| used == word);
        let searches = SEARCHES.into_iter().any(uses) || self.program.contains("==");
        if !searches && (uses("length") || uses("len") || uses("total_count") || uses("totalCount"))
        {
            return false;
        }
        let needle = written.text.as_deref().map(needle).filter(|needle| !needle.is_empty());
        if needle.is_some_and(|needle| self.output.contains(needle)) {
            return true;
        }
        let is_on_topic =
            is_bare || words(&self.program).next().is_none() || written.part.keys().any(uses);
        if !is_on_topic || searches || needle.is_none() || !written.was_applied {
            return is_on_topic;
        }
        // The text was there to be shown and was not, but an id would confirm it as well.
        match written.object.rsplit_once('#').filter(|_| written.part == ObjectPart::Existence) {
            Some((_, number)) => {
                self.output.split(|c: char| !c.is_ascii_digit()).any(|it| it == number)
            }
            None => ["id", "url", "html_url"].into_iter().any(uses),
        }
    }
}

fn words(program: &str) -> impl Iterator<Item = &str> {
    let words = program.split(|c: char| !c.is_alphanumeric() && c != '_');
    words.filter(|word| word.starts_with(char::is_alphabetic))
}

/// The start of a text, up to the first character that JSON or a table would change.
fn needle(text: &str) -> &str {
    let text = text.trim_start();
    let end = text.find(['"', '\\', '\n', '\r', '\t', '<', '>', '&']).unwrap_or(text.len());
    &text[..text.floor_char_boundary(end.min(16))]
}
