//! The folders around an eval, in which its skill and its files may be.

use camino::{Utf8Path, Utf8PathBuf};
use gatedrift_spec::Plugin;

/// How far above a file the root of its project is looked for.
const DEEPEST: usize = 6;

/// The folder of `file` and those above it, up to its repository's root; never a home or `/`.
pub(super) fn enclosing(file: &Utf8Path) -> Vec<Utf8PathBuf> {
    let home = std::env::home_dir().and_then(|home| home.canonicalize().ok());
    let mut dirs = Vec::new();
    for dir in file.ancestors().skip(1).take(DEEPEST) {
        if dir.parent().is_none() || home.as_ref().is_some_and(|home| home.starts_with(dir)) {
            break;
        }
        dirs.push(dir.to_owned());
        if dir.join(".git").exists() {
            break;
        }
    }
    dirs
}

/// Whether a folder is a suite of plugin evals, by its name or by its plugin's manifest.
pub(super) fn is_suite(dir: &Utf8Path) -> bool {
    dir.ends_with("evals")
        || enclosing(dir).iter().any(|it| Plugin::named_evals(it).as_deref() == Some(dir))
}
