//! A command line from a user's file, which runs in another folder than the file's.

use camino::Utf8PathBuf;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct UserCommand {
    /// Words that name the user's files are absolute paths here.
    pub argv: Vec<String>,
    /// Those files.
    pub files: Vec<Utf8PathBuf>,
}
