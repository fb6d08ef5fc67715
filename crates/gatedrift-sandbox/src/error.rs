//! Why a sandbox could not be made, or could not go on.

use std::fmt::Display;
use std::io;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// This machine lacks something that the user can supply.
    #[error("{0}")]
    Refused(String),
    #[error(transparent)]
    Archive(#[from] gatedrift_archive::Error),
    /// The operating system failed.
    #[error("{0}")]
    Machine(String),
}

impl Error {
    /// For `map_err`: says what could not be done.
    pub fn cannot(what: impl Display) -> impl FnOnce(io::Error) -> Self {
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
