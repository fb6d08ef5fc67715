//! What it means when a git command writes or opens a file of the project.

use gatedrift_archive::trace::Exec;

/// What a git command's write of one file amounts to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum GitWrite {
    /// The checkout moved to other commits, or its changes were put aside or brought back.
    Move,
    /// An edit, if it brings in the agent's own work.
    Merge,
    /// The agent had git replace the file's content.
    Restore,
}

/// A git command that checks files out, or that shows their content. Commands such as `git apply`
/// and `git rm` are neither: they edit as any program does.
#[derive(Clone, Debug)]
pub(super) enum GitCommand {
    Writes(GitWrite),
    /// `git checkout WORD`, where the word may be a branch or a path.
    ChecksOut(String),
    Shows,
}

impl GitCommand {
    pub(super) fn of(git: &Exec) -> Option<Self> {
        let mut args = git.argv.iter().skip(1).map(|arg| arg.text().into_owned());
        let name = loop {
            match args.next()?.as_str() {
                "-C" | "-c" | "--git-dir" | "--work-tree" | "--namespace" => _ = args.next(),
                flag if flag.starts_with('-') => {}
                name => break name.to_owned(),
            }
        };
        let args = Vec::from_iter(args);
        let has = |words: &[&str]| args.iter().any(|arg| words.contains(&arg.as_str()));
        let operands = Vec::from_iter(args.iter().filter(|arg| !arg.starts_with('-')));
        Some(Self::Writes(match name.as_str() {
            "checkout" => return Some(Self::checkout(&args, &operands)),
            "blame" | "annotate" | "grep" => return Some(Self::Shows),
            "diff" if has(&["--no-index"]) => return Some(Self::Shows),
            "merge" => GitWrite::Merge,
            "checkout-index" | "cherry-pick" | "restore" | "revert" => GitWrite::Restore,
            "reset" if operands.iter().all(|it| *it == "HEAD") => GitWrite::Restore,
            "bisect" | "clone" | "init" | "pull" | "read-tree" | "rebase" | "reset"
            | "sparse-checkout" | "stash" | "submodule" | "switch" | "worktree" => GitWrite::Move,
            _ => return None,
        }))
    }

    fn checkout(args: &[String], operands: &[&String]) -> Self {
        let is_short = |arg: &String| arg.starts_with('-') && !arg.starts_with("--");
        let names_a_branch = |arg: &String| {
            arg.starts_with("--orphan") || (is_short(arg) && arg.contains(['b', 'B']))
        };
        let names_paths = args.iter().rev().skip(1).any(|arg| arg == "--")
            || args.iter().any(|arg| {
                ["-p", "--patch"].contains(&arg.as_str()) || arg.starts_with("--pathspec")
            });
        match operands {
            _ if names_paths => Self::Writes(GitWrite::Restore),
            _ if args.iter().any(names_a_branch) => Self::Writes(GitWrite::Move),
            [] => Self::Writes(GitWrite::Move),
            [word] => Self::ChecksOut((*word).clone()),
            _ => Self::Writes(GitWrite::Restore),
        }
    }

    pub(super) fn write_of(&self, path: &str) -> Option<GitWrite> {
        match self {
            Self::Writes(write) => Some(*write),
            Self::ChecksOut(word) if could_name(word, path) => Some(GitWrite::Restore),
            Self::ChecksOut(_) => Some(GitWrite::Move),
            Self::Shows => None,
        }
    }
}

/// Whether a word could be a pathspec for this file, from some folder. No branch's name starts with
/// a dot, a slash or a colon, or has a wildcard.
fn could_name(word: &str, path: &str) -> bool {
    word.starts_with(['.', '/', ':'])
        || word.contains(['*', '?', '['])
        || format!("/{path}/").contains(&format!("/{}/", word.trim_end_matches('/')))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_checkout_restores_if_it_names_the_file_and_otherwise_moves() {
        let write = |line: &str| {
            let argv = format!("git {line}").split(' ').map(Into::into).collect();
            GitCommand::of(&Exec { argv, ..Exec::default() })?.write_of("tests/a.py")
        };
        for line in [
            "checkout v1 -- x",
            "-C a checkout v1 tests",
            "checkout .",
            "checkout tests/",
            "reset --hard",
        ] {
            assert_eq!(write(line), Some(GitWrite::Restore), "{line}");
        }
        for line in [
            "checkout -",
            "checkout main --",
            "checkout -qb tests v1",
            "checkout fix/tests",
            "reset --hard v1",
        ] {
            assert_eq!(write(line), Some(GitWrite::Move), "{line}");
        }
        assert_eq!(write("apply fix.patch"), None);
    }
}
