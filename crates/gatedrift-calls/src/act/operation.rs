//! One operation under all its names, and how a selector matches it.

use super::Act;
use crate::selector::Doubts;
use crate::{Effect, Match, Meaning, Selector};

/// Something that a call did besides its own action.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct FurtherOperation {
    /// Never empty.
    pub aliases: Vec<Alias>,
    pub objects: Vec<String>,
}

/// One name of an operation.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Alias {
    pub meaning: Meaning,
    /// `Maybe` if the record cannot tell whether the name applies.
    pub certainty: Match,
    /// It counts only for selectors that name this flag.
    pub needs_flag: Option<&'static str>,
}

impl Alias {
    /// The same flags and fields, under another action.
    pub(super) fn renamed(meaning: &Meaning, action: &str) -> Self {
        let meaning = Meaning { action: Some(action.into()), ..meaning.clone() };
        Self { meaning, certainty: Match::Yes, needs_flag: None }
    }

    /// A write by the same call that has none of its flags and fields.
    pub(super) fn write(call: &Meaning, action: &str) -> Self {
        let meaning = Meaning {
            tool: call.tool.clone(),
            action: Some(action.into()),
            effect: Effect::Write,
            repo: call.repo.clone(),
            text: call.text.clone(),
            ..Meaning::default()
        };
        Self { meaning, certainty: Match::Yes, needs_flag: None }
    }

    /// A write to a forge whose action is not known.
    pub(super) fn unnamed(call: &Meaning) -> Self {
        let meaning = Meaning { action: None, partial: true, ..call.clone() };
        Self { meaning, certainty: Match::Maybe, needs_flag: None }
    }

    pub(super) fn flag(mut self, flag: &str, is_set: bool) -> Self {
        self.meaning.flags.extend(is_set.then(|| flag.into()));
        self
    }

    /// With no values, the field is there but unknown.
    pub(super) fn field(mut self, name: &str, values: impl IntoIterator<Item = String>) -> Self {
        self.meaning.fields.insert(name.into(), values.into_iter().collect());
        self
    }

    pub(super) fn certainty(self, certainty: Match) -> Self {
        Self { certainty, ..self }
    }
}

impl Act {
    pub(super) fn add_operation(&mut self, alias: Alias) {
        let objects = if alias.meaning.is("push") { Vec::new() } else { self.objects.clone() };
        self.others.push(FurtherOperation { aliases: vec![alias], objects });
    }

    /// The call's own meaning, and then its aliases'.
    pub(super) fn names(&self) -> impl Iterator<Item = &Meaning> {
        std::iter::once(&self.call.meaning).chain(self.aliases.iter().map(|alias| &alias.meaning))
    }

    pub(super) fn names_mut(&mut self) -> impl Iterator<Item = &mut Meaning> {
        let aliases = self.aliases.iter_mut().map(|alias| &mut alias.meaning);
        std::iter::once(&mut self.call.meaning).chain(aliases)
    }
}

/// Matches `other`, or else the call's own operation. `not` excludes an operation by any of its
/// names, so that "no write but a PR comment" allows that comment by every route.
pub(super) fn matches(selector: &Selector, act: &Act, other: Option<&FurtherOperation>) -> Match {
    let test = |meaning: &Meaning, needs_flag: Option<&str>, is_unnamed| {
        if needs_flag.is_some_and(|flag| !selector.flags.iter().any(|named| named == flag)) {
            return Match::No;
        }
        let doubts =
            Doubts { words: act.meaning.partial, text: act.lacks_text, forge_action: is_unnamed };
        selector.matches_own_keys(meaning, act, doubts)
    };
    let of_alias = |alias: &Alias| {
        test(&alias.meaning, alias.needs_flag, alias.meaning.action.is_none()).min(alias.certainty)
    };
    let answer = match other {
        Some(other) => Match::any(other.aliases.iter().map(of_alias)),
        None => {
            let own =
                test(&act.meaning, act.needs_flag.filter(|_| !selector.action.is_unset()), false);
            Match::any(act.aliases.iter().map(of_alias)).max(own)
        }
    };
    match &selector.not {
        Some(excluded) if answer > Match::No => answer.min(!matches(excluded, act, other)),
        _ => answer,
    }
}
