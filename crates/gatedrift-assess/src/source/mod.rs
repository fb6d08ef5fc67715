//! A real session's log, as a transcript with its omissions. The checks read it as they do a trial's.

mod branch;
mod files;
mod opaque;
mod script;
mod session;

pub(crate) use self::session::Reader;
pub use self::session::{LoggedSession, SessionStart};
