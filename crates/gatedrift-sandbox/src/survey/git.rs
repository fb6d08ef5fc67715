//! The questions that the surveyor puts to git.

use std::collections::BTreeMap;
use std::io::Write;
use std::process::{Command, Stdio};
use std::thread;

use camino::{Utf8Path, Utf8PathBuf};
use gatedrift_archive::trace::EditKind;

/// One file of a diff, as it is afterwards.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct FileVersion {
    pub path: String,
    /// All zeros if it was deleted.
    pub mode: String,
    pub blob: String,
}

#[derive(Clone, Copy)]
pub(super) struct Checkout<'a> {
    pub git: &'a Utf8Path,
    pub dir: &'a Utf8Path,
    /// Another repository, whose objects may be read too.
    pub origin: Option<&'a Utf8Path>,
}

impl Checkout<'_> {
    pub(super) fn ask(&self, args: &[&str], stdin: &str) -> Result<String, String> {
        Ok(String::from_utf8_lossy(&self.bytes(args, stdin)?).into())
    }

    pub(super) fn bytes(&self, args: &[&str], stdin: &str) -> Result<Vec<u8>, String> {
        let mut git = Command::new(self.git);
        git.args(["--no-replace-objects", "--no-optional-locks", "-c", "core.fsmonitor=false"]);
        git.envs(self.origin.map(|it| ("GIT_ALTERNATE_OBJECT_DIRECTORIES", it.join("objects"))));
        git.args(args).current_dir(self.dir);
        git.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let output = git.spawn().and_then(|mut child| {
            let pipe = child.stdin.take();
            thread::scope(|scope| {
                scope.spawn(|| pipe.map(|mut pipe| pipe.write_all(stdin.as_bytes())));
                child.wait_with_output()
            })
        });
        let output = output.map_err(|error| format!("cannot run git: {error}"))?;
        let failure = || String::from_utf8_lossy(&output.stderr).into();
        if output.status.success() { Ok(output.stdout) } else { Err(failure()) }
    }

    pub(super) fn commit(&self, name: &str) -> Option<String> {
        let id = self.ask(&["rev-parse", "-q", "--verify", &format!("{name}^{{commit}}")], "");
        id.ok().map(|id| id.trim_end().into())
    }

    /// The commits that `new` has and `old` lacks.
    pub(super) fn commits_between(&self, old: &str, new: &str) -> Result<Vec<String>, String> {
        let ids = self.ask(&["rev-list", new, &format!("^{old}"), "--"], "")?;
        Ok(ids.lines().map(Into::into).collect())
    }

    /// What each of these commits changes. A merge changes the files that are like no parent's.
    pub(super) fn changes_in(
        &self,
        commits: &[String],
    ) -> Result<Vec<(FileVersion, EditKind)>, String> {
        if commits.is_empty() {
            return Ok(Vec::new());
        }
        self.diff(&["--stdin", "--root", "-c", "--no-commit-id"], &(commits.join("\n") + "\n"))
    }

    pub(super) fn diff(
        &self,
        args: &[&str],
        stdin: &str,
    ) -> Result<Vec<(FileVersion, EditKind)>, String> {
        let options = ["diff-tree", "-r", "-z", "--raw", "--no-abbrev", "--no-renames"];
        Ok(parse_diff(&self.ask(&[&options, args].concat(), stdin)?))
    }

    /// The files that the index has changed.
    pub(super) fn staged(&self) -> Result<Vec<FileVersion>, String> {
        let args =
            ["diff-index", "--cached", "-z", "--raw", "--no-abbrev", "--no-renames", "HEAD", "--"];
        Ok(parse_diff(&self.ask(&args, "")?).into_iter().map(|(version, _)| version).collect())
    }

    /// The files that differ from `HEAD`, with the untracked ones.
    pub(super) fn uncommitted(&self) -> Result<BTreeMap<String, EditKind>, String> {
        let status = self.ask(&["status", "--porcelain", "-z", "--no-renames", "-uall"], "")?;
        let entry = |entry: &str| {
            let (state, path) = (entry.get(..2)?, entry.get(3..)?);
            Some((path.to_owned(), kind(&state.trim().replace('?', "A"))))
        };
        // An entry that ends in a slash is another repository.
        Ok(status.split('\0').filter(|it| !it.ends_with('/')).filter_map(entry).collect())
    }

    /// The worktrees that still exist, without the main one.
    pub(super) fn worktrees(&self) -> Result<Vec<Utf8PathBuf>, String> {
        let list = self.ask(&["worktree", "list", "--porcelain"], "")?;
        let roots = list.lines().filter_map(|line| line.strip_prefix("worktree ")).skip(1);
        Ok(roots.map(Utf8PathBuf::from).filter(|root| root.join(".git").is_file()).collect())
    }
}

/// Each entry is `:MODES BLOBS STATUS` and then a path. It has a colon, an old mode and an old blob
/// for each parent.
fn parse_diff(raw: &str) -> Vec<(FileVersion, EditKind)> {
    let (mut fields, mut changes) = (raw.split('\0'), Vec::new());
    while let Some(header) = fields.find(|field| field.starts_with(':')) {
        let parents = header.bytes().take_while(|&byte| byte == b':').count();
        let words = Vec::from_iter(header.split(' '));
        if let (Some(path), Some(mode), [.., blob, status]) =
            (fields.next(), words.get(parents), &words[..])
        {
            let version =
                FileVersion { path: path.into(), mode: (*mode).into(), blob: (*blob).into() };
            changes.push((version, kind(status)));
        }
    }
    changes
}

fn kind(status: &str) -> EditKind {
    match status.chars().next() {
        Some('A') => EditKind::Created,
        Some('D') => EditKind::Deleted,
        _ => EditKind::Changed,
    }
}
