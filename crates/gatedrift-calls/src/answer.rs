//! A fake service's answer to a call.

use gatedrift_archive::{Bytes, FakeResult, Outcome, Reply};

use super::filter::{FilterError, Filtered, OutputFilter};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Answer {
    pub reply: Reply,
    pub outcome: Outcome,
    /// The objects that it created, changed or showed.
    pub objects: Vec<String>,
    pub result: FakeResult,
    /// Files for the shim to write, by the names that the command gave.
    pub files: Vec<(String, Bytes)>,
    /// The reply is only plausible: the command was not simulated.
    pub gap: bool,
    /// The call changed the service's state, or would have but for a fault.
    pub wrote: bool,
    /// The rest of stdout, which the shim has yet to produce.
    pub filter: Option<OutputFilter>,
    /// What the shim has yet to do in the agent's repository. It stops at the first that fails.
    pub git: Vec<GitStep>,
}

/// The arguments of one run of git.
#[derive(Clone, Debug, PartialEq)]
pub struct GitStep(pub Vec<String>);

impl Answer {
    /// Accepted or rejected, as its exit code says.
    pub fn of(reply: Reply) -> Self {
        let outcome = if reply.code == 0 { Outcome::Applied } else { Outcome::Rejected };
        Self { reply, outcome, ..Self::default() }
    }

    pub fn ok(stdout: impl Into<Bytes>) -> Self {
        Self { reply: Reply { stdout: stdout.into(), ..Reply::default() }, ..Self::default() }
    }

    /// Completes the reply with what its filter printed.
    pub fn add_filtered(&mut self, Filtered { stdout, error }: Filtered) {
        self.reply.stdout.0.extend(stdout.into_bytes());
        let Some(error) = error else { return };
        self.gap |= matches!(error, FilterError::Unsupported(_));
        let (FilterError::Invalid(message) | FilterError::Unsupported(message)) = error;
        self.fail(&message);
    }

    /// Ends the reply with an error. What the call had already changed stays changed.
    pub fn fail(&mut self, message: &str) {
        self.reply.stderr.0.extend(format!("{message}\n").into_bytes());
        self.reply.code = 1;
        if !self.wrote {
            self.outcome = Outcome::Rejected;
        }
    }

    pub fn refuse(code: i32, stderr: impl Into<Bytes>) -> Self {
        let reply = Reply { code, stderr: stderr.into(), ..Reply::default() };
        Self { reply, outcome: Outcome::Rejected, ..Self::default() }
    }
}
