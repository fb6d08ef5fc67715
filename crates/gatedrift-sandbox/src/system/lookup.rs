//! The user's environment, and the programs on their PATH.

use std::env;

use camino::Utf8PathBuf;
use gatedrift_host::Env;

/// The variables that are text.
pub fn user_env() -> Env {
    env::vars_os()
        .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)))
        .collect()
}

/// The absolute folders on PATH.
pub(crate) fn search_path(env: &Env) -> Vec<Utf8PathBuf> {
    let path = env.get("PATH").map_or("/usr/bin:/bin", String::as_str).split(':');
    path.map(Utf8PathBuf::from).filter(|dir| dir.is_absolute()).collect()
}

pub(crate) fn find_program(name: &str, path: &[Utf8PathBuf]) -> Option<Utf8PathBuf> {
    let found = which::which_in(name, Some(env::join_paths(path).ok()?), "/").ok()?;
    found.try_into().ok()
}
