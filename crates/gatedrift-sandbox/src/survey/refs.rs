//! A repository's refs, read without git, so that a turn that moved none costs no process.

use std::collections::{BTreeMap, BTreeSet};

use camino::{Utf8Path, Utf8PathBuf};
use gatedrift_archive::read_at_most;
use walkdir::WalkDir;

use crate::dirs::TrialDirs;

const FILE_LIMIT: u64 = 64 << 20;

/// The text of each file that holds refs, by its path in its repository.
type RefFiles = BTreeMap<String, String>;

#[derive(Debug, PartialEq)]
pub(crate) struct Refs {
    /// The repository that stands for `origin` inside the trial.
    pub(super) origin: Utf8PathBuf,
    in_workspace: RefFiles,
    in_origin: RefFiles,
}

impl Refs {
    pub(crate) fn read(dirs: &TrialDirs, origin: &Utf8Path) -> Self {
        let in_workspace = ref_files(&dirs.workspace.join(".git"));
        Self { origin: origin.into(), in_workspace, in_origin: ref_files(origin) }
    }

    pub(super) fn has_worktrees(&self) -> bool {
        self.in_workspace.keys().any(|path| path.starts_with("worktrees/"))
    }

    pub(super) fn tips(&self) -> BTreeSet<String> {
        let texts = self.in_workspace.values().chain(self.in_origin.values());
        let words = texts.flat_map(|text| text.split([' ', '\n', '^']));
        words.filter(|word| is_id(word)).map(Into::into).collect()
    }

    /// The full name of the branch that is checked out.
    pub(super) fn branch(&self) -> Option<&str> {
        self.in_workspace.get("HEAD")?.trim_end().strip_prefix("ref: ")
    }

    pub(super) fn head(&self) -> Option<&str> {
        let name = self.branch().unwrap_or("HEAD");
        let packed = || {
            let lines = self.in_workspace.get("packed-refs")?.lines();
            lines.filter_map(|line| line.split_once(' ')).find(|it| it.1 == name).map(|it| it.0)
        };
        self.in_workspace
            .get(name)
            .map(|text| text.trim_end())
            .or_else(packed)
            .filter(|it| is_id(it))
    }
}

fn is_id(word: &str) -> bool {
    word.len() >= 40 && word.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// The agent could write here, so only plain files are opened, and no link is followed.
fn ref_files(git_dir: &Utf8Path) -> RefFiles {
    let name = |entry: &walkdir::DirEntry| {
        entry.path().strip_prefix(git_dir).unwrap_or(entry.path()).to_string_lossy().into_owned()
    };
    let holds_refs = |entry: &walkdir::DirEntry| {
        let name = name(entry);
        let parts = Vec::from_iter(name.split('/'));
        matches!(
            parts[..],
            ["" | "HEAD" | "packed-refs" | "worktrees"]
                | ["refs", ..]
                | ["worktrees", _]
                | ["worktrees", _, "HEAD"]
        )
    };
    let walk = WalkDir::new(git_dir).follow_root_links(false).into_iter().filter_entry(holds_refs);
    let read = |entry: walkdir::DirEntry| {
        let bytes = read_at_most(entry.path(), FILE_LIMIT).ok()?;
        Some((name(&entry), String::from_utf8_lossy(&bytes).into_owned()))
    };
    walk.flatten().filter(|entry| entry.file_type().is_file()).filter_map(read).collect()
}
