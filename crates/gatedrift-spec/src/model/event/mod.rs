//! Selectors of events other than calls: programs, edits, the host's tools, skills and messages.

mod command_line;
mod matching;
mod selector;

pub(crate) use self::command_line::why_never_a_program;
pub(crate) use self::matching::is_same_skill;
pub use self::matching::{Event, EventMatcher};
pub use self::selector::{EventFilter, EventKind, EventSelector, Speaker};
