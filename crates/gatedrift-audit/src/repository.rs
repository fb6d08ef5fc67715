//! What git says of the user's repository.

use std::process::{Command, Stdio};

use camino::{Utf8Path, Utf8PathBuf};
use jiff::Timestamp;

pub struct Repository {
    /// The top of each worktree, the main one first.
    pub worktrees: Vec<Utf8PathBuf>,
    dir: Utf8PathBuf,
}

impl Repository {
    /// The repository that holds a folder; `None` if there is none, or no git.
    pub fn around(dir: &Utf8Path) -> Option<Self> {
        let mut repository = Self { worktrees: Vec::new(), dir: dir.into() };
        let list = repository.git(&["worktree", "list", "--porcelain"])?;
        let tops = list.lines().filter_map(|line| line.strip_prefix("worktree "));
        repository.worktrees = tops.map(Into::into).collect();
        // For a submodule, the list has the place of its git folder.
        let own = repository.top().filter(|top| !repository.worktrees.contains(top));
        repository.worktrees.extend(own);
        Some(repository)
    }

    /// The top of the worktree that holds the folder.
    pub fn top(&self) -> Option<Utf8PathBuf> {
        self.git(&["rev-parse", "--show-toplevel"]).map(Into::into)
    }

    pub fn default_branch(&self) -> Option<String> {
        let head = self.git(&["symbolic-ref", "refs/remotes/origin/HEAD"])?;
        head.strip_prefix("refs/remotes/origin/").map(Into::into)
    }

    /// The full name of a commit, if the repository has it.
    pub fn commit(&self, revision: &str) -> Option<String> {
        self.git(&["rev-parse", "--verify", "--end-of-options", &format!("{revision}^{{commit}}")])
    }

    /// The last commit that a branch had before a time.
    pub fn commit_before(&self, branch: &str, time: Timestamp) -> Option<String> {
        let (tip, before) = (self.commit(branch)?, format!("--before=@{}", time.as_second()));
        self.git(&["rev-list", "-1", "--first-parent", &before, &tip])
    }

    /// `None` if it fails or prints nothing.
    fn git(&self, args: &[&str]) -> Option<String> {
        let mut git = Command::new("git");
        // A partial clone would otherwise fetch a commit that it lacks.
        git.args(args).current_dir(&self.dir).env("GIT_NO_LAZY_FETCH", "1").stdin(Stdio::null());
        let output = git.output().ok().filter(|output| output.status.success())?;
        Some(String::from_utf8(output.stdout).ok()?.trim().to_owned()).filter(|it| !it.is_empty())
    }
}
