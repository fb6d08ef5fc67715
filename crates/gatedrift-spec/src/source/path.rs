//! Paths, as users write them and as they are shown.

use std::collections::BTreeSet;
use std::sync::{Mutex, PoisonError};

use camino::{Utf8Component, Utf8Path, Utf8PathBuf};

static NAMED: Mutex<BTreeSet<Utf8PathBuf>> = Mutex::new(BTreeSet::new());

/// Every path that this process has taken from the user or their files, with its links unresolved.
/// All such paths pass through [`absolute`], so no key can be left out of a container's mounts.
pub fn named_so_far() -> BTreeSet<Utf8PathBuf> {
    NAMED.lock().unwrap_or_else(PoisonError::into_inner).clone()
}

/// An absolute path without `.` or `..`. Its folder's links are resolved, but not its own, since a
/// program or a skill can depend on the name that it is reached by.
pub fn absolute(path: &Utf8Path) -> Utf8PathBuf {
    let path = camino::absolute_utf8(path).unwrap_or_else(|_| path.into());
    NAMED.lock().unwrap_or_else(PoisonError::into_inner).insert(path.clone());
    match (path.parent(), path.file_name()) {
        (Some(dir), Some(name)) => {
            dir.canonicalize_utf8().unwrap_or_else(|_| absolute(dir)).join(name)
        }
        _ => path.canonicalize_utf8().unwrap_or(path),
    }
}

/// A path as the user would type it: relative, if it is under the current folder.
pub fn shown(path: &Utf8Path) -> &Utf8Path {
    let relative = std::env::current_dir().ok().and_then(|cwd| path.strip_prefix(cwd).ok());
    relative.filter(|relative| *relative != "").unwrap_or(path)
}

/// The relative path from the folder `from`, which need not exist yet, to `to`.
pub fn relative(from: &Utf8Path, to: &Utf8Path) -> Utf8PathBuf {
    // `..` leaves the folder that a link leads to, so links must be resolved to the end.
    let from = from.canonicalize_utf8().unwrap_or_else(|_| absolute(from));
    let shared = from.components().zip(to.components()).take_while(|(a, b)| a == b).count();
    let up = from.components().skip(shared).map(|_| Utf8Component::ParentDir);
    let path: Utf8PathBuf = up.chain(to.components().skip(shared)).collect();
    if path == "" { ".".into() } else { path }
}

/// `path` without `.` parts, if it is inside a workspace and not in `.git`.
pub fn inside_workspace(path: &str) -> Option<String> {
    let parts = Utf8Path::new(path).components().filter(|part| *part != Utf8Component::CurDir);
    let plain = |part| match part {
        Utf8Component::Normal(name) if !name.eq_ignore_ascii_case(".git") => Some(name),
        _ => None,
    };
    let plain = parts.map(plain).collect::<Option<Vec<_>>>()?.join("/");
    Some(plain).filter(|plain| !plain.is_empty() && !plain.contains('\0'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_plain_relative_paths_are_inside_the_workspace() {
        assert_eq!(inside_workspace("./é t//.gitignore").as_deref(), Some("é t/.gitignore"));
        for path in ["", ".", "/a", "../a", "a/../../b", ".git/config", "a/.GIT/x"] {
            assert_eq!(inside_workspace(path), None, "{path}");
        }
    }
}
