//! Why a campaign could not start, or could not go on.

use std::fmt::Display;
use std::io;

use gatedrift_spec::{Diagnostic, Diagnostics};

/// The signal that ended a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Interruption {
    /// SIGINT.
    Interrupted,
    /// SIGTERM, or SIGHUP.
    Terminated,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// Faults in the user's files. Nothing was spent.
    #[error(transparent)]
    Files(#[from] Diagnostics),
    /// What was asked cannot be done as asked. Nothing was spent.
    #[error("{0}")]
    Refused(String),
    #[error(transparent)]
    Archive(#[from] gatedrift_archive::Error),
    #[error("interrupted before any trial")]
    Interrupted(Interruption),
    /// This machine let gatedrift down.
    #[error("{0}")]
    Machine(String),
}

impl From<Diagnostic> for Error {
    fn from(diagnostic: Diagnostic) -> Self {
        Self::Files(diagnostic.into())
    }
}

impl Error {
    /// For `map_err`: says what could not be done.
    pub(crate) fn cannot(what: impl Display) -> impl FnOnce(io::Error) -> Self {
        move |error| {
            let remedy = match error.kind() {
                io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => {
                    "; the disk is full: free some space, then run again with --resume"
                }
                _ => "",
            };
            Self::Machine(format!("cannot {what}: {error}{remedy}"))
        }
    }
}
