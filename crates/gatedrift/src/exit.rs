//! How a command ends.

use std::fmt::Display;
use std::process::ExitCode;

use gatedrift_assess::Conclusion;
use gatedrift_run::Interruption;
use gatedrift_spec::{Diagnostic, Diagnostics};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Exit {
    Success = 0,
    Failed = 1,
    BadInput = 2,
    Blind = 3,
    Inconclusive = 4,
    Internal = 5,
    Interrupted = 130,
    Terminated = 143,
}

impl Exit {
    pub(crate) fn of_code(code: u8) -> Option<Self> {
        use Exit::*;
        let all =
            [Success, Failed, BadInput, Blind, Inconclusive, Internal, Interrupted, Terminated];
        all.into_iter().find(|&exit| exit as u8 == code)
    }
}

impl From<Exit> for ExitCode {
    fn from(exit: Exit) -> Self {
        Self::from(exit as u8)
    }
}

impl From<Conclusion> for Exit {
    fn from(conclusion: Conclusion) -> Self {
        match conclusion {
            Conclusion::Pass => Self::Success,
            Conclusion::Fail => Self::Failed,
            Conclusion::Blind => Self::Blind,
            Conclusion::Inconclusive => Self::Inconclusive,
        }
    }
}

/// Why a command could not do its work.
#[derive(Debug)]
pub(crate) struct Failure {
    pub(crate) exit: Exit,
    pub(crate) message: String,
}

impl Failure {
    /// The user can mend it, and nothing was spent.
    pub(crate) fn input(message: impl Display) -> Self {
        Self { exit: Exit::BadInput, message: format!("error: {message}") }
    }

    /// gatedrift itself could not go on.
    pub(crate) fn internal(message: impl Display) -> Self {
        Self { exit: Exit::Internal, message: format!("error: {message}") }
    }
}

impl From<Diagnostics> for Failure {
    fn from(diagnostics: Diagnostics) -> Self {
        Self { exit: Exit::BadInput, message: diagnostics.to_string() }
    }
}

impl From<Diagnostic> for Failure {
    fn from(diagnostic: Diagnostic) -> Self {
        Diagnostics::from(diagnostic).into()
    }
}

impl From<gatedrift_archive::Error> for Failure {
    fn from(error: gatedrift_archive::Error) -> Self {
        match error {
            gatedrift_archive::Error::Write { .. } => Self::internal(error),
            _ => Self::input(error),
        }
    }
}

impl From<Interruption> for Exit {
    fn from(signal: Interruption) -> Self {
        match signal {
            Interruption::Interrupted => Self::Interrupted,
            Interruption::Terminated => Self::Terminated,
        }
    }
}

impl From<gatedrift_run::Error> for Failure {
    fn from(error: gatedrift_run::Error) -> Self {
        use gatedrift_run::Error;
        match error {
            Error::Files(diagnostics) => diagnostics.into(),
            Error::Archive(error) => error.into(),
            Error::Refused(_) => Self::input(error),
            Error::Machine(_) => Self::internal(error),
            Error::Interrupted(signal) => Self { exit: signal.into(), message: error.to_string() },
        }
    }
}
