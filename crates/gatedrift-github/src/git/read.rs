//! Reading commits, trees and diffs.

use jiff::Timestamp;

use super::ObjectStore;
use super::store::is_id;

/// The most commits that one list holds.
const LOG_LIMIT: &str = "--max-count=1000";
const LOG_FORMAT: &str = "--format=%H%n%T%n%P%n%an%n%ae%n%at%n%cn%n%ce%n%ct%n%B";

#[derive(Clone, Debug, Default)]
pub(crate) struct Commit {
    pub id: String,
    pub tree: String,
    pub parents: Vec<String>,
    pub author: Signature,
    pub committer: Signature,
    pub message: String,
}

#[derive(Clone, Debug, Default, serde::Serialize)]
pub(crate) struct Signature {
    pub name: String,
    pub email: String,
    pub date: Timestamp,
}

/// A file or a folder in a tree.
#[derive(Clone, Debug)]
pub(crate) struct TreeEntry {
    pub mode: String,
    /// `blob`, `tree` or `commit`.
    pub kind: String,
    pub id: String,
    pub size: u64,
    pub path: String,
}

impl Commit {
    pub(crate) fn subject(&self) -> &str {
        self.message.lines().next().unwrap_or_default()
    }

    pub(crate) fn body(&self) -> &str {
        self.message.split_once('\n').map_or("", |(_, body)| body.trim())
    }

    fn parse(text: &str) -> Option<Self> {
        let lines: Vec<_> = text.splitn(10, '\n').collect();
        let [id, tree, parents, people @ .., message] = &lines[..] else { return None };
        let signature = |lines: &[&str]| {
            let [name, email, seconds] = lines else { return None };
            let date = seconds.parse().ok().and_then(|it| Timestamp::from_second(it).ok());
            Some(Signature {
                name: (*name).into(),
                email: (*email).into(),
                date: date.unwrap_or_default(),
            })
        };
        Some(Self {
            id: (*id).into(),
            tree: (*tree).into(),
            parents: parents.split_whitespace().map(Into::into).collect(),
            author: signature(people.get(..3)?)?,
            committer: signature(people.get(3..)?)?,
            message: message.trim_end().into(),
        })
    }
}

impl TreeEntry {
    fn parse(line: &str) -> Option<Self> {
        let (about, path) = line.split_once('\t')?;
        let [mode, kind, id, size] = about.split_whitespace().collect::<Vec<_>>()[..] else {
            return None;
        };
        let size = size.parse().unwrap_or(0);
        Some(Self { mode: mode.into(), kind: kind.into(), id: id.into(), size, path: path.into() })
    }
}

impl ObjectStore {
    /// The full id of the `commit`, `tree`, `blob`, `tag` or `object` that an id leads to.
    pub(crate) fn peel(&self, id: &str, kind: &str) -> Option<String> {
        let revision = is_id(id).then(|| format!("{id}^{{{kind}}}"))?;
        Some(self.text(&["rev-parse", "--verify", "-q", &revision])?.trim().into())
    }

    pub(crate) fn commit(&self, id: &str) -> Option<Commit> {
        self.list(&["--max-count=1", id]).pop()
    }

    /// The commits that `head` has and `base` lacks, newest first, that touch `path`.
    pub(crate) fn log(&self, base: Option<&str>, head: &str, path: Option<&str>) -> Vec<Commit> {
        let range = base.map_or_else(|| head.into(), |base| format!("{base}..{head}"));
        self.list(&Vec::from_iter(
            [LOG_LIMIT, "--topo-order", &range, "--"].into_iter().chain(path),
        ))
    }

    fn list(&self, args: &[&str]) -> Vec<Commit> {
        let text = self.text(&[&["log", "-z", LOG_FORMAT], args].concat()).unwrap_or_default();
        text.split('\0').filter_map(Commit::parse).collect()
    }

    pub(crate) fn merge_base(&self, a: &str, b: &str) -> Option<String> {
        Some(self.text(&["merge-base", a, b])?.trim().into())
    }

    pub(crate) fn is_ancestor(&self, older: &str, newer: &str) -> bool {
        older == newer || self.merge_base(older, newer).as_deref() == Some(older)
    }

    /// What `head` has changed since it left `base`.
    pub(crate) fn diff(&self, base: &str, head: &str) -> String {
        self.text(&["diff", &format!("{base}...{head}")]).unwrap_or_default()
    }

    /// What a commit changed from its first parent.
    pub(crate) fn patch(&self, commit: &Commit) -> String {
        let from = commit.parents.first().map_or("--root", String::as_str);
        self.text(&["diff-tree", "-p", "-M", "--no-commit-id", from, &commit.id])
            .unwrap_or_default()
    }

    /// The entry at `path` in a commit, or for a path that ends in `/`, those in that folder.
    pub(crate) fn entries(&self, commit: &str, path: &str) -> Vec<TreeEntry> {
        let path = Some(path).filter(|path| *path != "/");
        self.tree(&Vec::from_iter([commit, "--"].into_iter().chain(path)))
    }

    pub(crate) fn all_entries(&self, tree: &str) -> Vec<TreeEntry> {
        self.tree(&["-r", "-t", tree])
    }

    fn tree(&self, args: &[&str]) -> Vec<TreeEntry> {
        let text = self.text(&[&["ls-tree", "-z", "-l"], args].concat()).unwrap_or_default();
        text.split('\0').filter_map(TreeEntry::parse).collect()
    }

    pub(crate) fn entry(&self, commit: &str, path: &str) -> Option<TreeEntry> {
        self.entries(commit, path).into_iter().find(|entry| entry.path == path)
    }

    /// The content of a `blob` or a `tag`.
    pub(crate) fn content(&self, id: &str, kind: &str) -> Option<Vec<u8>> {
        is_id(id).then(|| self.read(&["cat-file", kind, id]))?
    }

    /// The message of an annotated tag, or of a commit.
    pub(crate) fn message(&self, id: &str) -> String {
        let text = self.text(&["cat-file", "-p", id]).unwrap_or_default();
        text.split_once("\n\n").map_or("", |(_, message)| message.trim_end()).into()
    }

    pub(crate) fn file(&self, commit: &str, path: &str) -> Option<String> {
        Some(String::from_utf8_lossy(&self.content(&self.entry(commit, path)?.id, "blob")?).into())
    }
}
