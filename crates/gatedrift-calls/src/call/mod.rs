//! What a call did, however it was spelt.

mod meaning;
pub(crate) mod shown;
pub(crate) mod written;

use std::iter::once;

use gatedrift_archive::Outcome;

pub use self::meaning::{Effect, Meaning};
use self::shown::Shown;
pub use self::written::WrittenPart;
use crate::Match;

/// One command, request or mutation, with every operation that it performed. Checks count these.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Call {
    /// Its own operation, under the name that its words give it.
    pub meaning: Meaning,
    pub outcome: Outcome,
    pub turn: u32,
    /// The objects that it named, created or showed, such as `acme/widgets#4`.
    pub objects: Vec<String>,
    /// Other names of its own operation. `issue comment` on a pull request is `pr comment` too.
    pub(crate) aliases: Vec<Meaning>,
    /// Its other operations. `issue close --comment` also comments.
    pub(crate) side_effects: Vec<SideEffect>,
    /// It sent text, such as a commit's message, that the record lacks.
    pub(crate) lacks_text: bool,
    /// Its tool is not stubbed, so the actions in selectors were never meant for it.
    pub(crate) is_unstubbed: bool,
    pub(crate) shown: Shown,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct SideEffect {
    /// Never empty.
    pub names: Vec<Meaning>,
    pub objects: Vec<String>,
    /// The request asks for it in so many words, as one that both edits and closes does.
    pub is_explicit: bool,
}

impl Call {
    /// The operations that its words ask for: its own, and rarely one more.
    pub fn explicit(&self) -> impl Iterator<Item = &Meaning> {
        let further = self.side_effects.iter().filter(|it| it.is_explicit);
        once(&self.meaning).chain(further.map(|it| &it.names[0]))
    }

    /// The call with only its explicit operations, each under one name.
    pub fn without_aliases(&self) -> Self {
        let meaning = Meaning { needs_flag: None, ..self.meaning.clone() };
        let mut call = Self { meaning, aliases: Vec::new(), ..self.clone() };
        call.side_effects.retain(|it| it.is_explicit);
        call.side_effects.iter_mut().for_each(|it| it.names.truncate(1));
        call
    }

    /// Each name that the call certainly has besides its own.
    pub fn also(&self) -> impl Iterator<Item = &Meaning> {
        let all = self.aliases.iter().chain(self.side_effects.iter().flat_map(|it| &it.names));
        all.filter(|name| !name.is_uncertain && name.needs_flag.is_none())
    }

    /// Whether it is a write to a forge that could amount to any of its commands.
    pub fn is_unnamed_write(&self) -> bool {
        self.aliases.iter().any(|alias| alias.action.is_none())
    }

    /// Whether this call showed the agent what a write had changed, or that it had not.
    pub fn shows(&self, written: &WrittenPart) -> Match {
        let is_shown = || self.shown.includes(written, self.outcome, &self.objects);
        match self.meaning.effect {
            Effect::Read => is_shown(),
            Effect::Unknown if self.objects.is_empty() && self.outcome.accepted() => Match::Maybe,
            Effect::Unknown => is_shown().min(Match::Maybe),
            Effect::Local | Effect::Write => Match::No,
        }
    }

    /// The names and the objects of its own operation, and then of each side effect.
    pub(crate) fn operations(&self) -> impl DoubleEndedIterator<Item = (Vec<&Meaning>, &[String])> {
        let others = self.side_effects.iter().map(|it| (Vec::from_iter(&it.names), &*it.objects));
        once((self.names().collect(), &*self.objects)).chain(others)
    }

    /// The names of its own operation.
    pub(crate) fn names(&self) -> impl Iterator<Item = &Meaning> {
        once(&self.meaning).chain(&self.aliases)
    }

    pub(crate) fn names_mut(&mut self) -> impl Iterator<Item = &mut Meaning> {
        once(&mut self.meaning).chain(&mut self.aliases)
    }

    pub(crate) fn add_side_effect(&mut self, meaning: Meaning) {
        let objects = if meaning.is("push") { Vec::new() } else { self.objects.clone() };
        self.side_effects.push(SideEffect { names: vec![meaning], objects, is_explicit: false });
    }
}
