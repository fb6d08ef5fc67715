//! Selectors of events other than calls: programs, edits, the host's tools, skills and messages.

mod command_line;
mod matching;
mod stored;

pub use self::matching::{Event, EventSelector};
pub(crate) use self::stored::{EventKeys, with_follower};
pub use self::stored::{EventKind, Neighbours};
