//! Programs on PATH.

use std::env;

use camino::Utf8PathBuf;

pub(crate) fn find_program(name: &str, path: &[Utf8PathBuf]) -> Option<Utf8PathBuf> {
    let found = which::which_in(name, Some(env::join_paths(path).ok()?), "/").ok()?;
    found.try_into().ok()
}
