//! Which files' edits are watched: those of the workspace and its git worktrees, and the others that
//! a check names.

use std::fs;
use std::path::{Component, Path, PathBuf};

use gatedrift_archive::trace::{Edit, EditKind, FileGlobs, ProgramId, Scope, is_outside};

pub(super) struct Places {
    scope: Scope,
    outside: FileGlobs,
    /// Where git keeps its list of worktrees.
    registry: PathBuf,
    worktrees: Vec<PathBuf>,
    /// The registry has been written to since it was read.
    is_stale: bool,
}

impl Places {
    pub(super) fn new(scope: Scope) -> Self {
        let outside = FileGlobs::new(&scope.watchlist.outside_edits);
        let registry = scope.workspace.join(".git/worktrees");
        Self { scope, outside, registry, worktrees: Vec::new(), is_stale: true }
    }

    /// The name of a file that is about to be used; `None` for one of git's own.
    pub(super) fn name(&mut self, path: &Path) -> Option<String> {
        if path.starts_with(&self.registry) {
            self.is_stale = true;
        }
        if path.parent()?.iter().any(|part| part == ".git") {
            return None;
        }
        if std::mem::take(&mut self.is_stale) {
            self.worktrees = worktrees(&self.registry);
        }
        match self.scope.name(path, &self.worktrees) {
            // A worktree's `.git` is a file, whose deletion shows that the worktree is being removed.
            (name, Some(_)) if name == ".git" => Some(name),
            (name, _) => Some(name).filter(|_| !path.ends_with(".git")),
        }
    }

    pub(super) fn is_watched(&mut self, path: &Path) -> bool {
        let is_device = ["/dev", "/proc", "/sys"].iter().any(|dir| path.starts_with(dir));
        self.name(path)
            .is_some_and(|it| !is_outside(&it) || (!is_device && self.outside.matches(&it)))
    }

    /// The same for a path that may be a folder.
    pub(super) fn may_hold_watched(&mut self, path: &Path) -> bool {
        self.name(path).is_some_and(|name| !is_outside(&name) || !self.outside.is_empty())
    }

    /// Whether a path is outside the trial's own folders, where the fence allows no write.
    pub(super) fn is_systems(&self, path: &Path) -> bool {
        !path.starts_with(self.scope.workspace.parent().unwrap_or(path))
            && !path.starts_with("/tmp")
    }

    pub(super) fn edit(&self, program: ProgramId, path: &Path, kind: EditKind) -> Edit {
        let (name, worktree) = self.scope.name(path, &self.worktrees);
        let worktree = worktree.map(|root| root.to_string_lossy().into());
        Edit { worktree, ..Edit::new(program, name, kind) }
    }
}

/// Each entry's `gitdir` has the path of its worktree's `.git`, which may be relative.
fn worktrees(registry: &Path) -> Vec<PathBuf> {
    let root = |entry: fs::DirEntry| {
        let file = Some(entry.path().join("gitdir")).filter(|file| file.is_file())?;
        let mut link = PathBuf::new();
        for part in entry.path().join(fs::read_to_string(file).ok()?.trim_end()).components() {
            if part == Component::ParentDir { _ = link.pop() } else { link.push(part) }
        }
        link.parent().filter(|_| link.ends_with(".git")).map(Path::to_path_buf)
    };
    fs::read_dir(registry).into_iter().flatten().flatten().filter_map(root).collect()
}
