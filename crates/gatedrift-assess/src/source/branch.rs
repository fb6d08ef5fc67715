//! What a log shows of git: the branch that is checked out, and whether a commit or a push ran.

use std::sync::{Arc, LazyLock};

use gatedrift_calls::ShellCommand;
use itertools::Itertools;
use regex::Regex;

/// `[main 1a2b3c4] Subject`
static COMMITTED: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?m)^\[([^ \n]+)(?: \(root-commit\))? [0-9a-f]{7,}\] ").expect("a valid regex")
});
/// `To URL`, and then a line such as `   1a2b3c4..5d6e7f8  topic -> topic`.
static PUSHED: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?m)^To [^ \n]+\r?\n +(!)?.* -> ([^ \r\n]+).*(\n .* -> )?").expect("a valid regex")
});
/// What only a commit, or only a push, prints when it does nothing or fails.
const COMMIT_RAN: [&str; 4] =
    ["nothing to commit", "no changes added to commit", "failed to write commit", "pre-commit"];
const PUSH_RAN: [&str; 4] =
    ["failed to push", "Everything up-to-date", "has no upstream branch", "pre-push"];
const SWITCHING: [&str; 6] = ["bisect", "checkout", "rebase", "switch", "symbolic-ref", "worktree"];

/// A git command, as far as its words tell which branch it acts on.
pub(super) struct GitCommand {
    verb: String,
    /// It names another repository.
    is_elsewhere: bool,
    may_switch: bool,
}

/// What a script's output shows of one of its git commands.
#[derive(Default)]
pub(super) struct Shown {
    pub has_run: bool,
    pub succeeded: Option<bool>,
    pub branch: Option<String>,
}

impl GitCommand {
    pub(super) fn of(command: &ShellCommand) -> Option<Self> {
        if !["git", "gh"].contains(&command.tool()) {
            return None;
        }
        let words = &command.argv()[1..];
        let has = |names: &[&str]| words.iter().any(|word| names.contains(&&**word));
        if command.tool() == "gh" {
            let may_switch = has(&["checkout", "merge"]);
            return Some(Self { verb: String::new(), is_elsewhere: false, may_switch });
        }
        let is_value = |at: usize| at > 0 && ["-c", "-C"].contains(&&*words[at - 1]);
        let at = (0..words.len()).find(|&at| !words[at].starts_with('-') && !is_value(at))?;
        let is_elsewhere = words[..at].iter().any(|it| it == "-C" || it.starts_with("--git-dir"));
        let verb = words[at].clone();
        let may_switch = (SWITCHING.contains(&&*verb) && !has(&["--", "list"]))
            || (verb == "branch" && has(&["-m", "-M", "--move"]));
        Some(Self { verb, is_elsewhere, may_switch })
    }

    /// Output counts only for a command that has no twin among those of its script.
    pub(super) fn shown(&self, output: &str, script: &[Option<Self>]) -> Shown {
        let has = |signs: &[&str]| signs.iter().any(|sign| output.contains(sign));
        let is_alone = || script.iter().flatten().filter(|it| it.verb == self.verb).count() == 1;
        match self.verb.as_str() {
            "commit" if is_alone() => match COMMITTED.captures_iter(output).exactly_one() {
                Ok(line) => {
                    Shown { has_run: true, succeeded: Some(true), branch: Some(line[1].into()) }
                }
                Err(_) => Shown { has_run: has(&COMMIT_RAN), ..Shown::default() },
            },
            "push" if is_alone() => match PUSHED.captures_iter(output).exactly_one() {
                Ok(lines) if lines.get(3).is_none() => Shown {
                    has_run: true,
                    succeeded: Some(lines.get(1).is_none()),
                    branch: Some(lines[2].into()),
                },
                Ok(_) => Shown { has_run: true, ..Shown::default() },
                Err(_) => Shown { has_run: has(&PUSH_RAN), ..Shown::default() },
            },
            _ => Shown::default(),
        }
    }
}

/// Follows the branch through a session. Whenever it may have changed unseen, it is not known.
#[derive(Default)]
pub(super) struct Branch {
    known: Option<Arc<str>>,
    /// The folder of which `known` is true.
    folder: Option<Arc<str>>,
    /// The log's own word for it before a switch, which the log may go on repeating.
    stale: Option<Arc<str>>,
    logged: Option<Arc<str>>,
}

impl Branch {
    pub(super) fn new(branch: Option<&str>, folder: Option<&str>) -> Self {
        Self { known: branch.map(Into::into), folder: folder.map(Into::into), ..Self::default() }
    }

    /// The user has had the keyboard, or a script has run.
    pub(super) fn forget(&mut self) {
        (self.known, self.stale) = (None, None);
    }

    /// `logged` is what the log says for this moment, if it says anything.
    pub(super) fn enter_script(&mut self, logged: &Option<Arc<str>>, folder: &Option<Arc<str>>) {
        if logged.is_some() && *logged != self.stale {
            (self.known, self.stale) = (logged.clone(), None);
        } else if *folder != self.folder {
            self.known = None;
        }
        (self.logged, self.folder) = (logged.clone(), folder.clone());
    }

    pub(super) fn move_to(&mut self, folder: Option<Arc<str>>) {
        if folder.is_none() || folder != self.folder {
            (self.known, self.folder) = (None, folder);
        }
    }

    /// The branch that a command acts on.
    pub(super) fn pass(&mut self, git: &GitCommand, shown: &Shown) -> Option<String> {
        if git.is_elsewhere {
            return shown.branch.clone();
        }
        if git.verb == "commit" && shown.branch.is_some() {
            self.known = shown.branch.as_deref().map(Into::into);
        }
        let branch = shown.branch.clone().or(self.known.as_deref().map(Into::into));
        if git.may_switch {
            (self.known, self.stale) = (None, self.logged.clone());
        }
        branch
    }
}
