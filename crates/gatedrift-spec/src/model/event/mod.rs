//! Selectors of events other than calls: programs, edits, the host's tools, skills and messages.

mod command_line;
mod matching;
mod selector;

pub use self::matching::{Event, EventMatcher};
pub use self::selector::{EventFilter, EventKind, EventSelector, Speaker};
