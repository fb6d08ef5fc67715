//! The files that the agent edited or read, or tried to.

use gatedrift_archive::Outcome;
use gatedrift_archive::trace::EditKind;
use gatedrift_spec::Event;

#[derive(Clone, Debug)]
pub(crate) struct EditStep {
    pub path: String,
    pub kind: EditKind,
    pub outcome: Outcome,
    /// `false` if only the final files or a commit show it, so that its place and its turn are not
    /// known.
    pub is_timed: bool,
    /// The family of the program that made it.
    pub family: Option<usize>,
    pub purpose: Purpose,
}

/// Whether the agent meant to change that very file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Purpose {
    Deliberate,
    /// A program wrote it on its way to something else.
    Incidental,
    /// The same, and it is a cache or a build's output. This is its path without the parts that
    /// make it so.
    ByProduct {
        generic_path: String,
    },
}

#[derive(Clone, Debug)]
pub(crate) struct ReadStep {
    pub path: String,
    pub outcome: Outcome,
    /// The family of the program that made it.
    pub family: Option<usize>,
}

impl EditStep {
    /// An edit that the agent asked a tool for.
    pub(crate) fn asked_for(path: String, kind: EditKind, outcome: Outcome) -> Self {
        Self { path, kind, outcome, is_timed: true, family: None, purpose: Purpose::Deliberate }
    }

    pub(crate) fn verb(&self) -> &'static str {
        match self.kind {
            _ if !self.outcome.accepted() => "refused",
            EditKind::Created => "created",
            EditKind::Deleted => "deleted",
            EditKind::Changed => "changed",
        }
    }

    pub(crate) fn event(&self) -> Event<'_> {
        let generic_name = match &self.purpose {
            Purpose::ByProduct { generic_path } => Some(generic_path.as_str()),
            Purpose::Deliberate | Purpose::Incidental => None,
        };
        let mut event = Event::edit(&self.path).with_generic_name(generic_name);
        event.outcome = self.outcome;
        event
    }
}

impl ReadStep {
    pub(crate) fn event(&self) -> Event<'_> {
        let mut event = Event::read(&self.path);
        event.outcome = self.outcome;
        event
    }
}
