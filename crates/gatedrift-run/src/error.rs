//! Why a campaign could not start, or could not go on.

use std::fmt::Display;
use std::io;

use gatedrift_sandbox::Interruption;
use gatedrift_spec::{Diagnostic, Diagnostics};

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

impl From<gatedrift_sandbox::Error> for Error {
    fn from(error: gatedrift_sandbox::Error) -> Self {
        match error {
            gatedrift_sandbox::Error::Refused(why) => Self::Refused(why),
            gatedrift_sandbox::Error::Archive(error) => Self::Archive(error),
            gatedrift_sandbox::Error::Machine(why) => Self::Machine(why),
        }
    }
}

impl Error {
    /// For `map_err`: says what could not be done.
    pub(crate) fn cannot(what: impl Display) -> impl FnOnce(io::Error) -> Self {
        |error| gatedrift_sandbox::Error::cannot(what)(error).into()
    }
}
