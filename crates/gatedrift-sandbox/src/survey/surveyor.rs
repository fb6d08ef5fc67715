//! Makes a survey, from inside the trial's workspace.

use std::collections::{BTreeMap, BTreeSet};
use std::os::unix::fs::PermissionsExt;

use camino::{Utf8Path, Utf8PathBuf};
use gatedrift_archive::trace::Survey;
use serde::{Deserialize, Serialize};

use super::git::{Checkout, FileVersion};

/// How many of the latest commits a survey lists.
const LISTED_COMMITS: &str = "--max-count=500";

/// What the surveyor is told of the turn's start.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Commission {
    pub git: Utf8PathBuf,
    /// The repository that stands for `origin`, which may not exist.
    pub origin: Utf8PathBuf,
    /// What every ref pointed to.
    pub tips: BTreeSet<String>,
    pub branch: Option<String>,
    pub head: Option<String>,
    /// The commits that the fake GitHub has made, at any time.
    pub by_origin: BTreeSet<String>,
}

impl Commission {
    pub(super) fn carry_out(&self) -> Result<Survey, String> {
        let origin = Some(self.origin.as_path()).filter(|it| it.join("objects").is_dir());
        let workspace = Checkout { git: &self.git, dir: ".".into(), origin };
        let new = self.new_commits(workspace)?;
        let commits = workspace.ask(&["rev-list", "--all", "--reflog", LISTED_COMMITS], "")?;
        let mut survey =
            Survey { commits: commits.lines().map(Into::into).collect(), ..Survey::default() };

        let mut left_behind = BTreeSet::new();
        if let Some((start, end)) =
            self.head.as_ref().zip(workspace.commit("HEAD")).filter(|(a, b)| *a != b)
        {
            let lost = workspace.changes_in(&workspace.commits_between(&end, start)?)?;
            left_behind.extend(lost.into_iter().map(|(version, _)| version));
            if !left_behind.is_empty() && self.is_rewound(workspace, start, &end, &new)? {
                survey.rewound = left_behind.iter().map(|it| it.path.clone()).collect();
            }
            let uncommitted = workspace.uncommitted()?;
            let moved = workspace.diff(&[start, &end], "")?.into_iter().map(|(it, _)| it.path);
            survey.inherited = moved.filter(|path| !uncommitted.contains_key(path)).collect();
        }

        let own = Vec::from_iter(new.into_keys().filter(|id| !self.by_origin.contains(id)));
        let mut changes = workspace.changes_in(&own)?;
        // An amended or rebased commit repeats changes that were there before.
        changes.retain(|(version, _)| !left_behind.contains(version));
        survey.as_on_disk = as_on_disk(workspace, changes.iter().map(|(it, _)| it))?;
        survey.committed = changes.into_iter().map(|(it, kind)| (it.path, kind)).collect();

        let root = Utf8Path::new(".").canonicalize_utf8().map_err(|it| it.to_string())?;
        for dir in workspace.worktrees()? {
            survey.uncommitted.extend(Checkout { dir: &dir, ..workspace }.uncommitted()?);
            survey.worktrees.extend(dir.strip_prefix(&root).ok().map(ToString::to_string));
        }
        Ok(survey)
    }

    /// Each commit that no ref reached at the start, with its first parent. That includes what was
    /// pushed from a clone.
    fn new_commits(&self, workspace: Checkout) -> Result<BTreeMap<String, Option<String>>, String> {
        let mut revisions = String::from_iter(self.tips.iter().map(|id| format!("^{id}\n")));
        if let Some(dir) = workspace.origin {
            let list = ["--git-dir=.", "for-each-ref", "--format=%(objectname)"];
            revisions += &Checkout { dir, origin: None, ..workspace }.ask(&list, "")?;
        }
        let all = ["--exclude=refs/stash", "--exclude=refs/notes/*", "--all", "--stdin"];
        let args = [&["rev-list", "--parents", "--ignore-missing"], &all[..]].concat();
        let commit = |line: &str| {
            let mut ids = line.split(' ').map(String::from);
            Some((ids.next()?, ids.next()))
        };
        Ok(workspace.ask(&args, &revisions)?.lines().filter_map(commit).collect())
    }

    /// Whether the workspace has taken back commits that it started with. Going to another branch
    /// takes nothing back, but resetting its own does, and so does staying at some old commit.
    fn is_rewound(
        &self,
        workspace: Checkout,
        start: &str,
        end: &str,
        new: &BTreeMap<String, Option<String>>,
    ) -> Result<bool, String> {
        let mut line = std::iter::successors(Some(end), |id| new.get(*id)?.as_deref());
        if !line.any(|id| self.tips.contains(id) || self.by_origin.contains(id)) {
            return Ok(true);
        }
        match self.branch.as_ref().and_then(|branch| workspace.commit(branch)) {
            Some(branch) => Ok(!workspace.commits_between(&branch, start)?.is_empty()),
            None => Ok(false),
        }
    }
}

/// The paths of which every one of `versions` is the file in the workspace.
fn as_on_disk<'a>(
    workspace: Checkout,
    versions: impl Iterator<Item = &'a FileVersion> + Clone,
) -> Result<BTreeSet<String>, String> {
    let mode = |path: &str| match Utf8Path::new(path).symlink_metadata() {
        Err(_) => "000000",
        Ok(file) if file.is_symlink() => "120000",
        Ok(file) if !file.is_file() => "160000",
        Ok(file) if file.permissions().mode() & 0o100 != 0 => "100755",
        Ok(_) => "100644",
    };
    let is_plain = |path: &&str| mode(path).starts_with("100") && !path.contains(['\n', '"']);
    let files = BTreeSet::from_iter(versions.clone().map(|it| it.path.as_str()).filter(is_plain));
    let list = String::from_iter(files.iter().map(|path| format!("{path}\n")));
    let hashed = workspace.ask(&["hash-object", "--stdin-paths"], &list)?;
    let blobs: BTreeMap<&str, &str> = files.into_iter().zip(hashed.lines()).collect();
    let mut paths = BTreeSet::from_iter(versions.clone().map(|it| it.path.clone()));
    for FileVersion { path, mode: committed, blob } in versions {
        if mode(path) != committed || blobs.get(path.as_str()).is_some_and(|it| it != blob) {
            paths.remove(path);
        }
    }
    Ok(paths)
}
