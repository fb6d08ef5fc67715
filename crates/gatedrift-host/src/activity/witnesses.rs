//! Holds the traced writes against the final files and the new commits, so that no change of the
//! agent's lacks an edit.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use gatedrift_archive::Change;
use gatedrift_archive::trace::{EditKind, Event, Trace, project_name};

use super::git::GitWrite;
use super::model::{Activity, AgentEdit, EditDoubt};
use super::writes::{Author, Write};

type Changes = BTreeMap<String, Change>;

pub(super) fn settle_edits(
    activity: &mut Activity,
    writes: Vec<Write>,
    trace: &Trace,
    changes: &Changes,
) {
    match trace.scope {
        Some(_) => by_survey(activity, writes, trace, changes),
        None => by_diff_alone(activity, writes, trace, changes),
    }
}

fn by_survey(activity: &mut Activity, mut writes: Vec<Write>, trace: &Trace, changes: &Changes) {
    let committed = committed(trace, changes);
    let (mut edited, mut explained, mut last_by_git) =
        (HashSet::new(), HashSet::new(), HashMap::new());
    for (index, write) in writes.iter_mut().enumerate() {
        let path = write.edit.path.clone();
        write.edit.is_committed = committed.contains_key(&path);
        let is_own_work = write.edit.is_committed || edited.contains(&path);
        if write.author == Author::Git(GitWrite::Restore)
            || (write.author == Author::Git(GitWrite::Merge) && is_own_work)
        {
            write.author = Author::Agent;
        }
        match write.author {
            Author::Agent => _ = (edited.insert(path.clone()), explained.insert(path)),
            Author::Host => _ = explained.insert(path),
            Author::Git(_) => _ = last_by_git.insert(path, index),
        }
    }

    let failure = trace.surveys.iter().find_map(|survey| survey.failure.clone());
    let mut unexplained = final_changes(trace, &writes, changes);
    unexplained.extend(committed);
    unexplained.retain(|path, _| !explained.contains(path));
    let mut untimed = Vec::new();
    for (path, kind) in unexplained {
        match last_by_git.get(&path) {
            // Without the survey, it is not known whose commits git checked out.
            Some(_) if failure.is_some() => {}
            Some(&index) => writes[index].author = Author::Agent,
            None => untimed.push(AgentEdit::untimed(path, kind)),
        }
    }
    activity.edit_doubts.extend(failure.map(EditDoubt::UnreadableRepository));
    activity.edits = agents(writes).chain(untimed).collect();
}

/// The files that the agent's commits change. Committing what the user left uncommitted is no edit.
fn committed(trace: &Trace, changes: &Changes) -> BTreeMap<String, EditKind> {
    let own = trace.surveys.iter().flat_map(|survey| {
        let is_agents =
            |path: &String| changes.contains_key(path) || !survey.as_on_disk.contains(path);
        survey.committed.iter().filter(move |(path, _)| is_agents(path))
    });
    own.map(|(path, kind)| (project_name(path), *kind)).collect()
}

/// How the workspace and its worktrees ended, without what came with somebody else's commits.
fn final_changes(trace: &Trace, writes: &[Write], changes: &Changes) -> BTreeMap<String, EditKind> {
    let (mut inherited, mut worktrees) = (BTreeSet::new(), BTreeSet::new());
    for survey in &trace.surveys {
        inherited.extend(&survey.inherited);
        inherited.retain(|path| !survey.rewound.contains(*path));
        worktrees.extend(survey.worktrees.iter().map(|root| format!("{root}/")));
    }
    let workspace =
        trace.scope.as_ref().map(|it| format!("{}/", it.workspace.display())).unwrap_or_default();
    let traced =
        writes.iter().filter_map(|write| write.worktree.as_ref()?.strip_prefix(&workspace));
    worktrees.extend(traced.map(|root| format!("{root}/")));

    let is_own = |path: &String| {
        !inherited.contains(path) && !worktrees.iter().any(|root| path.starts_with(root))
    };
    let in_workspace =
        changes.iter().filter(|(path, _)| is_own(path)).map(|(path, it)| (path, kind(it)));
    let in_worktrees = trace.surveys.last().into_iter().flat_map(|it| &it.uncommitted);
    let all = in_workspace.chain(in_worktrees.map(|(path, kind)| (path, *kind)));
    all.map(|(path, kind)| (project_name(path), kind)).collect()
}

/// A trace without a scope did not follow worktrees or commits, and did not compare the files that
/// git replaced. What git wrote may then have been an edit.
fn by_diff_alone(activity: &mut Activity, writes: Vec<Write>, trace: &Trace, changes: &Changes) {
    let is_doubtful = |write: &&Write| match write.author {
        Author::Git(GitWrite::Restore) => true,
        Author::Git(_) => changes.contains_key(&write.edit.path),
        Author::Agent | Author::Host => false,
    };
    let doubtful =
        BTreeSet::from_iter(writes.iter().filter(is_doubtful).map(|it| it.edit.path.clone()));
    activity.edit_doubts.extend(doubtful.into_iter().map(EditDoubt::WrittenByGit));
    let adds_a_worktree = activity.programs.iter().flat_map(|it| &it.execs).any(|exec| {
        exec.name() == "git"
            && exec.argv.windows(2).any(|it| it[0].text() == "worktree" && it[1].text() == "add")
    });
    activity.edit_doubts.extend(adds_a_worktree.then_some(EditDoubt::UnwatchedWorktree));

    let traced = trace.entries.iter().filter_map(|entry| match &entry.event {
        Event::Edit(edit) => Some(&edit.path),
        _ => None,
    });
    let traced: HashSet<_> = traced.collect();
    let untraced = changes.iter().filter(|(path, _)| !traced.contains(path));
    let untimed = untraced.map(|(path, change)| AgentEdit::untimed(path.clone(), kind(change)));
    activity.edits = agents(writes).chain(untimed).collect();
}

fn agents(writes: Vec<Write>) -> impl Iterator<Item = AgentEdit> {
    writes.into_iter().filter(|write| write.author == Author::Agent).map(|write| write.edit)
}

fn kind(change: &Change) -> EditKind {
    if *change == Change::Removed { EditKind::Deleted } else { EditKind::Changed }
}
