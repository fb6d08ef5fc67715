//! The logs that hosts keep of real sessions: the part of reading them that all hosts share.

pub(crate) mod builder;
mod edits;
mod entry;
pub(crate) mod file;
mod format;
pub(crate) mod history;
mod subagents;

pub use self::edits::FileEdit;
pub use self::entry::{Entry, EntryKind, Log, LogHeader, LoggedTool};
pub use self::file::LogError;
pub use self::format::LogFormat;
pub use self::history::{Continuation, History};
