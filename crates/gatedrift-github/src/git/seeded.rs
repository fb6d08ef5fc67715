//! The branches and tags that a scenario's pull requests and releases start with.

use gatedrift_calls::setup::tracker::is_ref_name;

use super::{FileEdit, ObjectStore, Refs, Signature, Start, branch_ref, pull_ref, tag_ref};
use crate::diff;

#[derive(Debug)]
pub(crate) struct SeededPull {
    pub number: u64,
    pub title: String,
    pub author: Signature,
    pub head: String,
    pub base: String,
    pub diff: String,
    pub is_merged: bool,
}

pub(super) fn refs(objects: &ObjectStore, start: &Start) -> Refs {
    let workspace = objects.workspace_refs();
    let pushed = workspace.iter().filter_map(|(name, id)| {
        let branch = name.strip_prefix("refs/remotes/origin/").filter(|name| *name != "HEAD")?;
        Some((branch_ref(branch), id.clone()))
    });
    let mut refs: Refs = pushed.collect();
    let default = branch_ref(&start.default_branch);
    let trunk = refs.get(&default).or(refs.values().next()).cloned();
    let Some(trunk) = trunk.or_else(|| empty_commit(objects)) else { return refs };
    refs.insert(default, trunk.clone());
    refs.extend(start.tags.iter().map(|tag| (tag_ref(tag), trunk.clone())));

    // A pull request may be based on the head of one that is listed after it.
    let is_stacked = |pull: &&SeededPull| start.pulls.iter().any(|other| other.head == pull.base);
    let (stacked, plain): (Vec<_>, Vec<_>) = start.pulls.iter().partition(is_stacked);
    for pull in plain.into_iter().chain(stacked) {
        let base = refs.entry(branch_ref(&pull.base)).or_insert_with(|| trunk.clone()).clone();
        let branch = branch_ref(&pull.head);
        let head = refs.get(&branch).cloned().or_else(|| commit(objects, pull, &base));
        let Some(head) = head else { continue };
        // A branch that the workspace has yet to push must stay free for that push.
        if !pull.is_merged && !workspace.contains_key(&branch) {
            refs.insert(branch, head.clone());
        }
        refs.insert(pull_ref(pull.number), head);
    }
    refs.retain(|name, _| is_ref_name(name));
    refs
}

fn empty_commit(objects: &ObjectStore) -> Option<String> {
    let someone = Signature {
        name: "GitHub".into(),
        email: "noreply@github.com".into(),
        ..Signature::default()
    };
    objects.make_commit(&objects.edit(None, &[])?, &[], "Initial commit", [&someone; 2])
}

fn commit(objects: &ObjectStore, pull: &SeededPull, base: &str) -> Option<String> {
    let tree = match pull.diff.trim() {
        "" => None,
        _ => objects.apply(base, &pull.diff).or_else(|| approximate(objects, base, &pull.diff)),
    };
    objects.make_commit(tree.as_deref().unwrap_or(base), &[base], &pull.title, [&pull.author; 2])
}

/// A scenario's diff need not fit its fixture. A file that the fixture lacks gets the lines that
/// the diff shows of its new version, and one that it has gets the added lines at its end.
fn approximate(objects: &ObjectStore, base: &str, diff: &str) -> Option<String> {
    let edit = |file: diff::FileChange| {
        let old = objects.file(base, &file.path);
        let marks: &[char] = if old.is_some() { &['+'] } else { &['+', ' '] };
        let lines = file.patch.lines().filter_map(|line| line.strip_prefix(marks));
        let text = lines.fold(old.unwrap_or_default(), |text, line| text + line + "\n");
        let is_kept = file.status != diff::FileStatus::Removed;
        FileEdit::new(&file.path, is_kept.then(|| objects.store("blob", text.as_bytes())).flatten())
    };
    objects.edit(Some(base), &diff::files(diff).into_iter().map(edit).collect::<Vec<_>>())
}
