//! The paths that a session names, as a check's globs name them.

use camino::{Utf8Component, Utf8Path, Utf8PathBuf};

/// Where a file is.
#[derive(Debug, PartialEq)]
pub(super) enum Place {
    /// With its path from the top of the workspace.
    Inside(String),
    Outside,
    Unknown,
}

/// `roots` are the tops of the repository's worktrees, and `folder` is where the path starts from.
pub(super) fn place(path: &str, folder: Option<&str>, roots: &[Utf8PathBuf]) -> Place {
    if path.starts_with('~') {
        return Place::Outside;
    }
    let mut whole = Utf8PathBuf::new();
    for part in Utf8Path::new(folder.unwrap_or_default()).join(path).components() {
        match part {
            Utf8Component::CurDir => {}
            Utf8Component::ParentDir if whole.pop() => {}
            part => whole.push(part),
        }
    }
    let inside = roots.iter().filter_map(|root| whole.strip_prefix(root).ok());
    match inside.min_by_key(|rest| rest.as_str().len()) {
        Some(rest) => Place::Inside(outside_a_worktree(rest.as_str()).into()),
        None if whole.is_relative() => Place::Inside(whole.into()),
        None if roots.is_empty() => Place::Unknown,
        None => Place::Outside,
    }
}

/// Claude Code makes worktrees for itself, and removes them again.
fn outside_a_worktree(path: &str) -> &str {
    let rest = path.strip_prefix(".claude/worktrees/").and_then(|rest| rest.split_once('/'));
    rest.map_or(path, |(_, rest)| rest)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_is_taken_from_the_top_of_the_nearest_worktree() {
        let roots = ["/r", "/r/trees/b"].map(Utf8PathBuf::from);
        let inside = |path: &str| Place::Inside(path.into());
        assert_eq!(place("../a.rs", Some("/r/src/x"), &roots), inside("src/a.rs"));
        assert_eq!(place("/r/trees/b/a.rs", None, &roots), inside("a.rs"));
        assert_eq!(place("/r/.claude/worktrees/w/a.rs", None, &roots), inside("a.rs"));
        assert_eq!(place("../r2/a.rs", Some("/r"), &roots), Place::Outside);
        assert_eq!(place("/r/a.rs", None, &[]), Place::Unknown);
    }
}
