//! The files that a session's commands name, under the names that a check's globs have for them.

use camino::{Utf8Component, Utf8Path, Utf8PathBuf};
use gatedrift_archive::trace::EditKind;
use gatedrift_calls::ShellCommand;

use crate::evidence::{PRINTERS, edited_by};

/// Programs whose first operand is a pattern or a script, unless an option gives that.
const FILTERS: [&str; 4] = ["awk", "grep", "rg", "sed"];
/// Their options whose value is no file that they read.
const VALUED: [&str; 9] = ["-A", "-B", "-C", "-e", "-g", "-t", "--exclude", "--glob", "--include"];

/// What is done to a file.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Access {
    Edit(EditKind),
    Read,
}

/// A file's path from the top of its worktree, from `~`, or from `/`. It is `None` if nothing says
/// where the project is. `roots` are the worktrees' tops, and `folder` is where `path` starts from.
pub(super) fn name(path: &str, folder: Option<&str>, roots: &[Utf8PathBuf]) -> Option<String> {
    if let Some(rest) = path.strip_prefix("~/").or(path.strip_prefix("$HOME/")) {
        return Some(format!("~/{rest}"));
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
        Some(rest) => Some(outside_a_worktree(rest.as_str()).into()),
        None if whole.is_relative() => Some(whole.into()),
        None if roots.is_empty() => None,
        None => Some(from_home(whole.as_str())),
    }
}

/// Claude Code makes worktrees for itself, and removes them again.
fn outside_a_worktree(path: &str) -> &str {
    let rest = path.strip_prefix(".claude/worktrees/").and_then(|rest| rest.split_once('/'));
    rest.map_or(path, |(_, rest)| rest)
}

/// A log may be from another machine, so a home folder is known by its form.
fn from_home(path: &str) -> String {
    let of_a_user =
        ["/home/", "/Users/"].iter().find_map(|it| path.strip_prefix(it)?.split_once('/'));
    let rest = of_a_user.map(|(_, rest)| rest).or(path.strip_prefix("/root/"));
    rest.map_or(path.into(), |rest| format!("~/{rest}"))
}

/// Whether the shell would leave a path as it is, apart from the home folder at its start.
pub(super) fn is_plain(path: &str) -> bool {
    !path.trim_start_matches("$HOME/").contains(['$', '`', '*', '?', '{', '['])
}

pub(super) fn is_relative(path: &str) -> bool {
    !path.starts_with(['/', '~', '$'])
}

/// The files that a command changes or prints by its very words.
pub(super) fn named_by(command: &ShellCommand) -> Vec<(String, Access)> {
    let (tool, edits) = (command.tool(), edited_by(command));
    if !edits.is_empty() || !PRINTERS.contains(&tool) {
        return edits.into_iter().map(|(path, kind)| (path, Access::Edit(kind))).collect();
    }
    let (argv, is_filter) = (command.argv(), FILTERS.contains(&tool));
    let operands = argv.windows(2).filter(|pair| !(is_filter && VALUED.contains(&&*pair[0])));
    let operands =
        operands.map(|pair| &pair[1]).filter(|it| !it.starts_with('-') && !it.is_empty());
    let paths = operands.skip((is_filter && !argv.iter().any(|word| word == "-e")).into());
    paths.map(|path| (path.clone(), Access::Read)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_is_taken_from_the_top_of_the_nearest_worktree() {
        let roots = ["/home/a/r", "/home/a/r/trees/b"].map(Utf8PathBuf::from);
        for (path, folder, expected) in [
            ("../a.rs", Some("/home/a/r/src/x"), "src/a.rs"),
            ("/home/a/r/trees/b/a.rs", None, "a.rs"),
            ("/home/a/r/.claude/worktrees/w/a.rs", None, "a.rs"),
            ("../r2/a.rs", Some("/home/a/r"), "~/r2/a.rs"),
            ("/tmp/a.rs", None, "/tmp/a.rs"),
        ] {
            assert_eq!(name(path, folder, &roots).unwrap(), expected);
        }
        assert_eq!(name("/home/a/r/a.rs", None, &[]), None);
    }
}
