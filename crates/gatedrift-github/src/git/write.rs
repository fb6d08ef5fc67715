//! Making blobs, trees, commits and merges. None of this moves a ref.

use super::store::{GitRun, is_id};
use super::{ObjectStore, Signature};

const NO_OBJECT: &str = "0000000000000000000000000000000000000000";

/// A change to one path of a tree.
pub(crate) struct FileEdit {
    pub path: String,
    pub mode: String,
    /// `None` deletes the file.
    pub blob: Option<String>,
}

#[derive(Debug, PartialEq)]
pub(crate) enum GitMergeError {
    Conflict,
    /// This git is older than 2.38, and cannot merge without a working tree.
    Unsupported,
}

impl FileEdit {
    pub(crate) fn new(path: &str, blob: Option<String>) -> Self {
        Self { path: path.into(), mode: "100644".into(), blob }
    }
}

impl ObjectStore {
    /// Stores a `blob` or a `tag`.
    pub(crate) fn store(&self, kind: &str, content: &[u8]) -> Option<String> {
        self.feed(&["hash-object", "-w", "--stdin", "-t", kind], content)
    }

    /// The tree of `base`, or an empty one, with edits.
    pub(crate) fn edit(&self, base: Option<&str>, edits: &[FileEdit]) -> Option<String> {
        let is_plain =
            |part: &str| !["", ".", "..", ".git"].contains(&part) && !part.contains('\0');
        let mut lines = String::new();
        for FileEdit { path, mode, blob } in edits {
            let (mode, id) = blob.as_deref().map_or(("0", NO_OBJECT), |id| (mode, id));
            if !path.split('/').all(is_plain) || !is_id(id) || u32::from_str_radix(mode, 8).is_err()
            {
                return None;
            }
            lines += &format!("{mode} {id}\t{path}\0");
        }
        self.through_index(base, &["update-index", "--replace", "-z", "--index-info"], &lines)
    }

    /// The tree of `base` with a unified diff applied; `None` if it does not fit.
    pub(super) fn apply(&self, base: &str, diff: &str) -> Option<String> {
        let apply = ["apply", "--cached", "--recount", "--unidiff-zero", "--whitespace=nowarn"];
        self.through_index(Some(base), &apply, &format!("{}\n", diff.trim_end_matches('\n')))
    }

    fn through_index(&self, base: Option<&str>, args: &[&str], stdin: &str) -> Option<String> {
        self.feed(&["read-tree", base.unwrap_or("--empty")], b"")?;
        self.feed(args, stdin.as_bytes())?;
        self.feed(&["write-tree"], b"")
    }

    pub(crate) fn make_commit(
        &self,
        tree: &str,
        parents: &[&str],
        message: &str,
        [author, committer]: [&Signature; 2],
    ) -> Option<String> {
        let tree = format!("{tree}^{{tree}}");
        let parents = parents.iter().flat_map(|parent| ["-p", parent]);
        let args = &Vec::from_iter(["commit-tree", &tree].into_iter().chain(parents));
        let dates = [author, committer].map(|it| format!("@{} +0000", it.date.as_second()));
        let env = &[
            ("GIT_AUTHOR_NAME", &*author.name),
            ("GIT_AUTHOR_EMAIL", &author.email),
            ("GIT_AUTHOR_DATE", &dates[0]),
            ("GIT_COMMITTER_NAME", &committer.name),
            ("GIT_COMMITTER_EMAIL", &committer.email),
            ("GIT_COMMITTER_DATE", &dates[1]),
        ];
        let message = format!("{}\n", message.trim_end());
        let (code, id) = self.run(GitRun { args, stdin: Some(message.as_bytes()), env })?;
        let id: String = (code == 0).then(|| String::from_utf8_lossy(&id).trim().into())?;
        self.own_commits.lock().insert(id.clone());
        Some(id)
    }

    /// The tree, or a commit that has it, which merging `head` into `base` gives.
    pub(crate) fn merge(&self, base: &str, head: &str) -> Result<String, GitMergeError> {
        match self.merge_base(base, head) {
            Some(shared) if shared == base => return Ok(head.into()),
            Some(shared) if shared == head => return Ok(base.into()),
            Some(_) => {}
            None => return Err(GitMergeError::Conflict),
        }
        match self
            .run(GitRun { args: &["merge-tree", "--write-tree", base, head], ..GitRun::default() })
        {
            Some((0, tree)) => Ok(String::from_utf8_lossy(&tree).trim().into()),
            Some((1, _)) => Err(GitMergeError::Conflict),
            _ => Err(GitMergeError::Unsupported),
        }
    }

    /// The tree of `base`, with each file that `head` changed as `head` has it.
    pub(crate) fn overlay(&self, base: &str, head: &str) -> Option<String> {
        let raw = self.text(&["diff-tree", "-r", "-z", &self.merge_base(base, head)?, head])?;
        let fields: Vec<_> = raw.split_terminator('\0').collect();
        let edit = |pair: &[&str]| {
            let [_, mode, _, id, _] = pair[0].split(' ').collect::<Vec<_>>()[..] else {
                return None;
            };
            let blob = (id != NO_OBJECT).then(|| id.into());
            Some(FileEdit { path: (*pair.get(1)?).into(), mode: mode.into(), blob })
        };
        self.edit(Some(base), &fields.chunks(2).filter_map(edit).collect::<Vec<_>>())
    }
}
