//! How an event selector is stored in a [`Selector`].
//!
//! `Selector` and `Rule` are released types that cannot gain fields or variants. An event selector
//! is therefore a selector of a reserved tool, such as `@run`, which no call has. Only this file
//! knows that encoding.

use gatedrift_calls::{AnyOf, CallSelector as Selector, Pattern};

use crate::model::check::Speaker;

const SUCCEEDED: &str = "succeeded";
const FAILED: &str = "failed";
const FOLLOWER: &str = "@followed_by";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum EventKind {
    Run,
    Edit,
    HostTool,
    Skill,
    Message(Speaker),
}

impl EventKind {
    const ALL: [Self; 6] = [
        Self::Run,
        Self::Edit,
        Self::HostTool,
        Self::Skill,
        Self::Message(Speaker::Agent),
        Self::Message(Speaker::User),
    ];

    /// The kind of event that a selector matches; `None` if it matches calls.
    pub fn of(selector: &Selector) -> Option<Self> {
        let [tool] = &selector.tool[..] else { return None };
        Self::ALL.into_iter().find(|kind| kind.tool() == tool)
    }

    /// The reserved tool's name. The self-test lists it once it has seen such an event.
    pub fn tool(self) -> &'static str {
        match self {
            Self::Run => "@run",
            Self::Edit => "@edit",
            Self::HostTool => "@host_tool",
            Self::Skill => "@skill",
            Self::Message(Speaker::Agent) => "@said",
            Self::Message(Speaker::User) => "@user_said",
        }
    }

    /// The key that selects it in a scenario file.
    pub fn key(self) -> &'static str {
        &self.tool()[1..]
    }

    /// Whether such events come from the observer, and not from the host's stream.
    pub fn needs_observer(self) -> bool {
        matches!(self, Self::Run | Self::Edit)
    }
}

/// The keys that only event selectors have. `outcome`, `turn` and `not` are stored as for calls.
pub(crate) struct EventKeys {
    pub kind: EventKind,
    /// Globs for edits, and names for tools and skills.
    pub names: AnyOf<String>,
    /// Patterns over a command line, a tool's input or a message.
    pub patterns: AnyOf<Pattern>,
    pub succeeded: Option<bool>,
}

impl EventKeys {
    pub(crate) fn of(selector: &Selector) -> Option<Self> {
        Some(Self {
            kind: EventKind::of(selector)?,
            names: selector.action.clone(),
            patterns: selector.text.clone(),
            succeeded: selector.flags.first().map(|flag| flag == SUCCEEDED),
        })
    }

    pub(crate) fn into_selector(self) -> Selector {
        let flag = self.succeeded.map(|well| if well { SUCCEEDED } else { FAILED }.into());
        Selector {
            tool: AnyOf(vec![self.kind.tool().into()]),
            action: self.names,
            text: self.patterns,
            flags: AnyOf(Vec::from_iter(flag)),
            ..Selector::default()
        }
    }
}

/// What an `each` check requires around every match.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Neighbours<'a> {
    pub preceded_by: Option<&'a Selector>,
    pub followed_by: Option<&'a Selector>,
}

impl<'a> Neighbours<'a> {
    /// Reads the `preceded_by` field of `Rule::Each`, which holds both.
    pub fn of(stored: &'a Selector) -> Self {
        let mut chain = std::iter::successors(Some(stored), |link| link.not.as_deref());
        Self {
            preceded_by: Some(stored).filter(|first| !is_marker(first)),
            followed_by: chain.find(|link| is_marker(link)).and_then(|link| link.not.as_deref()),
        }
    }
}

fn is_marker(selector: &Selector) -> bool {
    *selector.tool == [FOLLOWER]
}

/// Stores `followed_by` behind a marker at the end of the chain of `not`s in `preceded_by`. The
/// marker matches nothing, so it excludes nothing.
pub(crate) fn with_follower(preceded_by: Option<Selector>, followed_by: Selector) -> Selector {
    match preceded_by {
        Some(mut selector) => {
            let rest = selector.not.take().map(|rest| *rest);
            Selector { not: Some(Box::new(with_follower(rest, followed_by))), ..selector }
        }
        None => Selector {
            tool: AnyOf(vec![FOLLOWER.into()]),
            not: Some(Box::new(followed_by)),
            ..Selector::default()
        },
    }
}

#[cfg(test)]
mod tests {
    use gatedrift_calls::{Call, Match};

    use super::*;

    #[test]
    fn a_follower_is_found_again_and_leaves_its_precedent_as_it_was() {
        let parse = |text| toml::from_str::<Selector>(text).unwrap();
        let (before, after) = (parse("not.turn = 2"), parse("tool = 'gh'\nnot.turn = 1"));

        let both = with_follower(Some(before.clone()), after.clone());
        let Neighbours { preceded_by, followed_by } = Neighbours::of(&both);
        let in_turn = |turn| {
            let mut call = Call::default();
            call.turn = turn;
            preceded_by.unwrap().matches(&call)
        };
        assert_eq!(([1, 2].map(in_turn), followed_by), ([Match::Yes, Match::No], Some(&after)));

        assert!(Neighbours::of(&with_follower(None, after)).preceded_by.is_none());
        assert!(Neighbours::of(&before).followed_by.is_none());
    }
}
