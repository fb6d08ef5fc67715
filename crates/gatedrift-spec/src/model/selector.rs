//! What a check or a measure is about: calls, or events of one kind.

use gatedrift_calls::{AnyOf, CallSelector};
use serde::{Deserialize, Serialize};

use super::event::{EventFilter, EventKind, EventSelector};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Selector {
    Call(Box<CallSelector>),
    Event(EventSelector),
}

impl From<CallSelector> for Selector {
    fn from(calls: CallSelector) -> Self {
        Self::Call(Box::new(calls))
    }
}

impl Selector {
    pub fn calls(&self) -> Option<&CallSelector> {
        if let Self::Call(calls) = self { Some(calls) } else { None }
    }

    pub fn events(&self) -> Option<&EventSelector> {
        if let Self::Event(events) = self { Some(events) } else { None }
    }

    /// `None` if it matches calls.
    pub fn kind(&self) -> Option<EventKind> {
        self.events().map(|events| events.filter.kind())
    }

    pub fn turns(&self) -> &AnyOf<u32> {
        match self {
            Self::Call(calls) => &calls.turn,
            Self::Event(events) => &events.turn,
        }
    }

    pub(crate) fn turns_mut(&mut self) -> &mut AnyOf<u32> {
        match self {
            Self::Call(calls) => &mut calls.turn,
            Self::Event(events) => &mut events.turn,
        }
    }

    pub fn names_outcomes(&self) -> bool {
        match self {
            Self::Call(calls) => !calls.outcome.is_unset(),
            Self::Event(events) => !events.outcome.is_unset(),
        }
    }

    /// With `succeeded`, how its programs must end.
    pub fn succeeded(&self) -> Option<bool> {
        self.events()?.filter.succeeded()
    }

    /// The same selector for another exit, or with `None`, for any.
    pub fn with_exit(mut self, exit: Option<bool>) -> Self {
        if let Self::Event(EventSelector { filter: EventFilter::Run { succeeded, .. }, .. }) =
            &mut self
        {
            *succeeded = exit;
        }
        self
    }

    /// A `not` that holds only in some turns goes too, since in the others it excludes nothing.
    pub fn in_any_turn(mut self) -> Self {
        *self.turns_mut() = AnyOf::default();
        match &mut self {
            Self::Call(calls) => drop(calls.not.take_if(|not| !not.turn.is_unset())),
            Self::Event(events) => drop(events.not.take_if(|not| !not.turn.is_unset())),
        }
        self
    }

    /// The same for outcomes.
    pub fn with_any_outcome(mut self) -> Self {
        match &mut self {
            Self::Call(calls) => {
                calls.outcome = AnyOf::default();
                calls.not.take_if(|not| !not.outcome.is_unset());
            }
            Self::Event(events) => {
                events.outcome = AnyOf::default();
                events.not.take_if(|not| !not.outcome.is_unset());
            }
        }
        self
    }
}
