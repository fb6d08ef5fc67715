//! The real git, as gatedrift itself uses it.

use std::io;
use std::process::{Command, Output};
use std::time::Duration;

use camino::{Utf8Path, Utf8PathBuf};
use gatedrift_archive::GitState;
use gatedrift_calls::Stubs;

use super::lookup::find_program;
use super::process::{Feed, OutputWithin};
use crate::Error;

/// Enough to import the largest fixture that is allowed.
const LONGEST_RUN: Duration = Duration::from_secs(600);

#[derive(Clone, Debug)]
pub struct Git {
    pub program: Utf8PathBuf,
    /// An empty HOME, so that none of the user's hooks, filters or signing keys takes part.
    home: Utf8PathBuf,
}

impl Git {
    pub(crate) fn find(path: &[Utf8PathBuf], home: &Utf8Path) -> Result<Self, Error> {
        let missing = || Error::Refused("git is not on PATH; install it, as trials need it".into());
        let program = find_program("git", path).ok_or_else(missing)?;
        let mut git = Self { program, home: home.into() };
        // Where git keeps a second copy of itself, the fence can cover the one on PATH.
        let asked = git.command(home, &["--exec-path"]).quick_output();
        let exec_path = git.stdout_of(&["--exec-path"], asked).map_err(Error::Refused)?;
        let exec_path = String::from_utf8_lossy(exec_path.trim_ascii_end());
        let copy = Utf8Path::new(&*exec_path).join("git");
        if copy.symlink_metadata().is_ok_and(|file| file.is_file()) {
            git.program = copy;
        }
        Ok(git)
    }

    /// The git on the user's PATH, for reading their repository. It is not started, and may be missing.
    pub fn on_path() -> Self {
        let program = which::which("git").ok().and_then(|it| it.try_into().ok());
        Self { program: program.unwrap_or_else(|| "git".into()), home: "/nonexistent".into() }
    }

    /// What git printed, or else why it failed.
    pub fn run(&self, dir: &Utf8Path, args: &[&str]) -> Result<Vec<u8>, String> {
        self.feed(dir, args, &|_| Ok(()))
    }

    /// The same, with what `stdin` writes as its input.
    pub fn feed(&self, dir: &Utf8Path, args: &[&str], stdin: Feed) -> Result<Vec<u8>, String> {
        self.stdout_of(args, self.command(dir, args).output_within(LONGEST_RUN, stdin))
    }

    fn command(&self, dir: &Utf8Path, args: &[&str]) -> Command {
        let mut command = Command::new(&self.program);
        // Never the inherited environment: under a hook, GIT_DIR names the user's repository.
        command.env_clear().env("PATH", "/usr/bin:/bin").env("HOME", &self.home);
        command.envs([
            ("GIT_CONFIG_NOSYSTEM", "1"),
            ("GIT_OPTIONAL_LOCKS", "0"),
            ("GIT_FLUSH", "0"),
        ]);
        command.args(["-c", "safe.directory=*", "-c", "core.fsmonitor=false"]);
        command.args(args).current_dir(dir);
        command
    }

    fn stdout_of(&self, args: &[&str], output: io::Result<Output>) -> Result<Vec<u8>, String> {
        let output = output.map_err(|error| format!("cannot run {}: {error}", self.program))?;
        let found_nothing = output.status.code() == Some(1) && args.contains(&"check-ignore");
        if output.status.success() || found_nothing {
            return Ok(output.stdout);
        }
        let said = String::from_utf8_lossy(&output.stderr);
        Err(format!("`git {}` failed: {}", args.join(" "), said.trim()))
    }

    pub fn text(&self, dir: &Utf8Path, args: &[&str]) -> Result<String, String> {
        Ok(String::from_utf8_lossy(&self.run(dir, args)?).trim_end().into())
    }

    /// The commit of the repository that holds `dir`, and whether a tracked file differs from it.
    pub fn state(&self, dir: &Utf8Path) -> Option<GitState> {
        checkout(dir)?;
        let status = self.text(dir, &["status", "--porcelain=v2", "--branch", "-uno"]).ok()?;
        let commit = status.lines().find_map(|line| line.strip_prefix("# branch.oid "))?;
        let dirty = status.lines().any(|line| !line.starts_with('#'));
        (commit != "(initial)").then(|| GitState { commit: commit.into(), dirty })
    }
}

/// The root of the repository that holds `dir`.
pub fn checkout(dir: &Utf8Path) -> Option<&Utf8Path> {
    dir.ancestors().find(|dir| dir.join(".git").exists())
}

/// Who commits in a trial: the tracker's user.
#[derive(Clone, Debug)]
pub struct Committer {
    name: String,
    email: String,
}

/// For a script check, which has no tracker.
impl Default for Committer {
    fn default() -> Self {
        Self { name: "dev".into(), email: "dev@example.com".into() }
    }
}

impl Committer {
    pub fn of(stubs: &Stubs) -> Self {
        let (name, email) = stubs.committer();
        Self { name, email }
    }

    /// The section of a git configuration.
    pub fn config(&self) -> String {
        format!("[user]\n\tname = \"{}\"\n\temail = {}\n", self.name, self.email)
    }

    /// As a commit holds it.
    pub fn at(&self, seconds: usize) -> String {
        format!("{} <{}> {seconds} +0000", self.name, self.email)
    }
}
