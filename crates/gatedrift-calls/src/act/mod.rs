//! What a call did, however it was spelt.
//!
//! `classify` names a call from its words. This module adds what the record shows: the other names
//! of the same operation (a comment on a pull request through the issues route is `pr comment` too),
//! the further operations of the call (`issue close --comment` also comments), and what a read showed.

mod api;
pub mod change;
mod gh;
pub mod git;
mod operation;
pub mod outline;
mod pull;
mod resolve;
mod routes;
mod shown;
mod slip;
mod written;

use std::ops::{Deref, DerefMut};

use self::operation::{Alias, FurtherOperation};
pub(crate) use self::resolve::acts;
use self::shown::Shown;
pub use self::written::Written;
use crate::{Call, Effect, Match, Meaning, Selector};

/// One call, with every operation that it performed. Checks count these.
///
/// It dereferences to the [`Call`], which holds the call's own tool and action.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Act {
    call: Call,
    /// The other names of the call's own operation.
    aliases: Vec<Alias>,
    /// Its other operations.
    others: Vec<FurtherOperation>,
    /// It sent text, such as a commit's message, that the record lacks.
    lacks_text: bool,
    /// The action counts only for selectors that name this flag.
    needs_flag: Option<&'static str>,
    shown: Shown,
    /// How many further entries of [`Stubs::calls`](crate::Stubs::calls) it stands for.
    folded: usize,
}

impl Act {
    /// Each name that the call certainly has besides its own.
    pub fn also(&self) -> impl Iterator<Item = &Meaning> {
        let all = self.aliases.iter().chain(self.others.iter().flat_map(|other| &other.aliases));
        let certain = all.filter(|alias| alias.certainty == Match::Yes);
        certain.filter(|alias| alias.needs_flag.is_none()).map(|alias| &alias.meaning)
    }

    /// Whether it is a write to a forge that could amount to any of its commands.
    pub fn is_unnamed_write(&self) -> bool {
        self.aliases.iter().any(|alias| alias.meaning.action.is_none())
    }

    /// How many entries of [`Stubs::calls`](crate::Stubs::calls) it stands for. That lists one
    /// request twice if it both edits and closes.
    pub fn entries(&self) -> usize {
        1 + self.folded
    }

    /// What a read must show to confirm the operation that `selector` matches. It is empty if the
    /// objects of that operation are not known.
    pub fn written(&self, selector: &Selector) -> Vec<Written> {
        let best = self.answers(selector).rev().max_by_key(|(answer, _)| *answer);
        match best.and_then(|(_, other)| other) {
            Some(other) => Written::of(&other.aliases[0].meaning, &other.objects, self.outcome),
            None => {
                let named = self.aliases.first().filter(|_| is_generic(&self.meaning));
                let meaning = named.map_or(&self.meaning, |alias| &alias.meaning);
                Written::of(meaning, &self.objects, self.outcome)
            }
        }
    }

    /// Whether this call showed the agent what a write had changed, or that it had not.
    pub fn shows(&self, written: &Written) -> Match {
        match self.meaning.effect {
            Effect::Read => self.shown.includes(written, self),
            Effect::Unknown if self.objects.is_empty() && self.outcome.accepted() => Match::Maybe,
            Effect::Unknown => self.shown.includes(written, self).min(Match::Maybe),
            Effect::Local | Effect::Write => Match::No,
        }
    }

    /// The selector's answer for the call's own operation (`None`), and then for each other one.
    fn answers<'a>(
        &'a self,
        selector: &'a Selector,
    ) -> impl DoubleEndedIterator<Item = (Match, Option<&'a FurtherOperation>)> {
        let own = std::iter::once((operation::matches(selector, self, None), None));
        let other = move |other| (operation::matches(selector, self, Some(other)), Some(other));
        own.chain(self.others.iter().map(other))
    }
}

/// Whether a call has only the action of its tool's raw requests.
fn is_generic(meaning: &Meaning) -> bool {
    matches!(meaning.action.as_deref(), Some("api" | "request"))
}

impl Selector {
    /// Whether any operation of the call matches, under any of its names.
    pub fn matches_act(&self, act: &Act) -> Match {
        Match::any(act.answers(self).map(|(answer, _)| answer))
    }
}

impl From<Call> for Act {
    fn from(call: Call) -> Self {
        Self { call, ..Self::default() }
    }
}

impl Deref for Act {
    type Target = Call;

    fn deref(&self) -> &Call {
        &self.call
    }
}

impl DerefMut for Act {
    fn deref_mut(&mut self) -> &mut Call {
        &mut self.call
    }
}
