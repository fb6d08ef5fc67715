//! Applies checks to the logs that agent CLIs keep of real sessions, and counts the results.
//!
//! `find` gathers the logs into sessions, `auditor` has each graded, and `tally` adds them up.
//! Nothing here opens a connection, writes a file, or runs anything that a log names.

mod auditor;
mod find;
mod privacy;
mod repository;
mod result;
mod rules;
mod session;
mod tally;

pub use auditor::{Auditor, Context, Judging};
pub use find::{Logs, SessionLogs, Unreadable};
pub use privacy::Privacy;
pub use repository::Repository;
pub use result::{Audit, CheckCount, Depth, Finding, Loaded, Share, Undecided};
pub use rules::{AuditRule, Rules};
pub use session::SessionResult;
