//! The names of the files that tools and commands mention, as the trace would give them.

use std::collections::BTreeSet;
use std::path::{Component, Path, PathBuf};

use gatedrift_archive::trace::{Event, Scope, Trace};

pub(super) struct PathNames<'a> {
    pub scope: &'a Scope,
    worktrees: Vec<PathBuf>,
}

impl<'a> PathNames<'a> {
    /// `None` for a trace that does not say where the trial's folders were.
    pub(super) fn new(trace: &'a Trace) -> Option<Self> {
        let roots = trace.entries.iter().filter_map(|entry| match &entry.event {
            Event::Edit(edit) => edit.worktree.as_deref(),
            _ => None,
        });
        let worktrees = BTreeSet::from_iter(roots).into_iter().map(PathBuf::from).collect();
        Some(Self { scope: trace.scope.as_ref()?, worktrees })
    }

    /// A relative path is taken from the workspace. `None` for a device, for one of git's own
    /// files, and for a path that the shell had yet to expand.
    pub(super) fn of(&self, written: &str) -> Option<String> {
        let start = match written.strip_prefix("~/").or(written.strip_prefix("$HOME/")) {
            Some(rest) => self.scope.home.join(rest),
            None => self.scope.workspace.join(written),
        };
        let mut path = PathBuf::new();
        for part in start.components() {
            if part == Component::ParentDir { _ = path.pop() } else { path.push(part) }
        }
        let is_a_file =
            !path.starts_with(Path::new("/dev")) && path.iter().all(|part| part != ".git");
        let (name, _) = self.scope.name(&path, &self.worktrees);
        Some(name).filter(|name| is_a_file && !name.is_empty() && !name.contains(['$', '`']))
    }
}
