//! Environment variables, and programs on PATH.

use std::collections::BTreeMap;
use std::env;

use camino::Utf8PathBuf;

pub type Env = BTreeMap<String, String>;

pub(crate) fn find_program(name: &str, path: &[Utf8PathBuf]) -> Option<Utf8PathBuf> {
    let found = which::which_in(name, Some(env::join_paths(path).ok()?), "/").ok()?;
    found.try_into().ok()
}
