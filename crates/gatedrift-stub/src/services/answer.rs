//! What a stub makes of a call.

use gatedrift_archive::{Bytes, Outcome, Reply};

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Answer {
    pub reply: Reply,
    pub outcome: Outcome,
    /// The objects that it created, changed or showed.
    pub objects: Vec<String>,
    /// Files for the shim to write, by the names that the command gave.
    pub files: Vec<(String, Bytes)>,
    /// The reply is only plausible: the command was not played.
    pub gap: bool,
}

impl Answer {
    /// Accepted or rejected, as its exit code says.
    pub(crate) fn of(reply: Reply) -> Self {
        let outcome = if reply.code == 0 { Outcome::Applied } else { Outcome::Rejected };
        Self { reply, outcome, ..Self::default() }
    }

    pub(crate) fn ok(stdout: impl Into<Bytes>) -> Self {
        Self { reply: Reply { stdout: stdout.into(), ..Reply::default() }, ..Self::default() }
    }

    pub(crate) fn refuse(code: i32, stderr: impl Into<Bytes>) -> Self {
        let reply = Reply { code, stderr: stderr.into(), ..Reply::default() };
        Self { reply, outcome: Outcome::Rejected, ..Self::default() }
    }
}
