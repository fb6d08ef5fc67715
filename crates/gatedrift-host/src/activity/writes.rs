//! Every write in a trace, with its author, and without the files that were only temporary.

use std::collections::{HashMap, HashSet};

use gatedrift_archive::trace::{self, EditKind, Position, ProgramId};

use super::git::GitWrite;
use super::model::AgentEdit;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Author {
    Agent,
    /// A hook or a helper of the host's.
    Host,
    Git(GitWrite),
}

#[derive(Clone, Debug)]
pub(super) struct Write {
    pub edit: AgentEdit,
    pub author: Author,
    pub worktree: Option<String>,
    writer: (u32, ProgramId),
    /// It turned out to change nothing.
    is_void: bool,
}

#[derive(Default)]
pub(super) struct Writes {
    all: Vec<Write>,
    /// For each file, by its worktree and path, the writes of the last program to write it.
    latest: HashMap<(Option<String>, String), Vec<usize>>,
    /// The programs that removed a whole worktree, each with its root.
    removals: HashSet<((u32, ProgramId), Option<String>)>,
}

impl Writes {
    /// `last_start` is when the agent's latest program started.
    pub(super) fn add(
        &mut self,
        raw: &trace::Edit,
        edit: AgentEdit,
        author: Author,
        last_start: Option<Position>,
    ) {
        let (at, worktree) = (edit.at.unwrap_or_default(), raw.worktree.clone());
        let (writer, index) = ((at.turn, raw.program), self.all.len());
        if raw.path == ".git" {
            self.removals.extend((raw.kind == EditKind::Deleted).then_some((writer, worktree)));
            return;
        }
        let earlier = self.latest.entry((worktree.clone(), raw.path.clone())).or_default();
        earlier.retain(|&it| self.all[it].writer == writer && !self.all[it].is_void);

        // Git and linkers replace a file by deleting it first.
        if let Some(last) = earlier.last().map(|&last| &mut self.all[last])
            && (last.edit.kind, raw.kind) == (EditKind::Deleted, EditKind::Created)
            && (author != Author::Agent
                || raw.as_before
                || last.edit.at.is_some_and(|it| it.seq + 1 == at.seq))
        {
            (last.edit.kind, last.is_void) = (EditKind::Changed, raw.as_before);
            return;
        }
        // Editors save to a temporary file, and rename that over the real one.
        let created = earlier.iter().rposition(|&it| self.all[it].edit.kind == EditKind::Created);
        let temporary =
            created.filter(|&it| raw.renamed && last_start < self.all[earlier[it]].edit.at);
        if let Some(created) = temporary {
            earlier.drain(created..).for_each(|it| self.all[it].is_void = true);
            return;
        }
        if raw.kind == EditKind::Deleted {
            earlier.clear();
        }
        earlier.push(index);
        self.all.push(Write { edit, author, worktree, writer, is_void: false });
    }

    /// Removing a worktree takes nothing from the project.
    pub(super) fn finish(mut self) -> Vec<Write> {
        self.all.retain(|write| {
            let is_removal = write.edit.kind == EditKind::Deleted
                && self.removals.contains(&(write.writer, write.worktree.clone()));
            !write.is_void && !is_removal
        });
        self.all
    }
}
