//! Copies the repository out of a trial, and into the workspace of a script check.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fs;

use camino::{Utf8Path, Utf8PathBuf};
use gatedrift_archive::{GitObject, Repository};

use super::git::Checkout;
use crate::system::git::Git;

/// Reads the repository of the working folder, inside the fence.
pub(super) fn take(git: &Utf8Path) -> Result<Repository, String> {
    let workspace = Checkout { git, dir: ".".into(), origin: None };
    let refs = workspace.ask(&["for-each-ref", "--format=%(refname) %(objectname)"], "")?;
    let refs = refs.lines().filter_map(|line| line.split_once(' '));
    let head = fs::read_to_string(".git/HEAD")
        .map_err(|error| format!("cannot read .git/HEAD: {error}"))?;
    let mut repository = Repository {
        head,
        refs: refs.map(|(name, id)| (name.into(), id.into())).collect(),
        ..Repository::default()
    };

    let mut on_disk = HashSet::new();
    if workspace.commit("HEAD").is_some() {
        let staged = workspace.staged()?.into_iter();
        repository.staged =
            staged.map(|it| format!("{} {}\t{}", it.mode, it.blob, it.path)).collect();
        let (uncommitted, tree) = (workspace.uncommitted()?, workspace.ask(&LIST_HEAD, "")?);
        let is_unchanged =
            |path: &str| !uncommitted.contains_key(path) && Utf8Path::new(path).is_file();
        on_disk.extend(
            plain_files(&tree).filter(|(_, path)| is_unchanged(path)).map(|(id, _)| id.to_owned()),
        );
    }
    let ids = workspace
        .ask(&["rev-list", "--objects", "--no-object-names", "--all", "--indexed-objects"], "")?;
    let wanted = String::from_iter(
        ids.lines().filter(|id| !on_disk.contains(*id)).flat_map(|id| [id, "\n"]),
    );
    let batch = workspace.bytes(&["cat-file", "--batch"], &wanted)?;
    repository.objects = parse_batch(&batch).ok_or("git could not print every object")?;
    Ok(repository)
}

const LIST_HEAD: [&str; 4] = ["ls-tree", "-r", "-z", "HEAD"];

/// The id and the path of each file in `ls-tree`'s output that `hash-object` can be asked for.
fn plain_files(listing: &str) -> impl Iterator<Item = (&str, &str)> {
    let entries = listing.split('\0').filter(|entry| entry.starts_with("100"));
    let files = entries.filter_map(|entry| entry.split_once('\t'));
    let is_plain = |path: &str| !path.contains(['\n', '"', char::REPLACEMENT_CHARACTER]);
    files.filter_map(move |(about, path)| {
        Some((about.rsplit(' ').next()?, path)).filter(|_| is_plain(path))
    })
}

/// Each object is a line of its id, type and size, and then its content and a line break.
fn parse_batch(mut batch: &[u8]) -> Option<BTreeMap<String, GitObject>> {
    let mut objects = BTreeMap::new();
    while let Some(end) = batch.iter().position(|&byte| byte == b'\n') {
        let header = Vec::from_iter(str::from_utf8(&batch[..end]).ok()?.split(' '));
        let [id, kind, size] = header[..] else { return None };
        let (content, rest) = batch[end + 1..].split_at_checked(size.parse().ok()?)?;
        objects.insert(id.into(), GitObject { kind: kind.into(), content: content.into() });
        batch = rest.get(1..)?;
    }
    Some(objects)
}

impl Git {
    /// Gives a workspace its `.git` again. It has none of the agent's settings or hooks.
    pub fn restore(&self, repository: &Repository, workspace: &Utf8Path) -> Result<(), String> {
        let cannot_write = |error| format!("cannot write the repository: {error}");
        self.run(workspace, &["init", "-q", "--template="])?;
        let loose = workspace.join(".git/incoming");
        fs::create_dir(&loose).map_err(cannot_write)?;
        let mut by_kind = BTreeMap::<&str, Vec<_>>::new();
        for (index, (id, object)) in repository.objects.iter().enumerate() {
            let path = loose.join(index.to_string());
            fs::write(&path, &object.content.0).map_err(cannot_write)?;
            by_kind.entry(&object.kind).or_default().push((id.as_str(), path));
        }
        by_kind.iter().try_for_each(|(kind, objects)| self.store(workspace, kind, objects))?;
        fs::remove_dir_all(loose).map_err(cannot_write)?;

        // `update-ref` would refuse the id of a commit that has been replaced.
        let refs =
            String::from_iter(repository.refs.iter().map(|(name, id)| format!("{id} {name}\n")));
        fs::write(workspace.join(".git/packed-refs"), refs).map_err(cannot_write)?;
        fs::write(workspace.join(".git/HEAD"), &repository.head).map_err(cannot_write)?;
        let Ok(tree) = self.text(workspace, &LIST_HEAD) else { return Ok(()) };
        let root = workspace.canonicalize_utf8().map_err(cannot_write)?;
        let is_inside = |path: &Utf8PathBuf| {
            path.is_file() && path.canonicalize_utf8().is_ok_and(|it| it.starts_with(&root))
        };
        let left_out = plain_files(&tree).filter(|(id, _)| !repository.objects.contains_key(*id));
        let files = left_out
            .map(|(id, path)| (id, workspace.join(path)))
            .filter(|(_, path)| is_inside(path));
        self.store(workspace, "blob", &Vec::from_iter(files))?;
        self.run(workspace, &["read-tree", "HEAD"])?;
        // A file that has only lost a secret must not look modified.
        let replaced = self.text(workspace, &["replace", "--list"])?;
        let replaced = HashSet::<&str>::from_iter(replaced.lines());
        let redacted = plain_files(&tree)
            .filter(|(id, _)| replaced.contains(id) && !repository.objects.contains_key(*id));
        let redacted = String::from_iter(redacted.flat_map(|(_, path)| [path, "\0"]));
        self.feed(workspace, &["update-index", "--assume-unchanged", "-z", "--stdin"], &|pipe| {
            pipe.write_all(redacted.as_bytes())
        })?;
        let staged = String::from_iter(repository.staged.iter().flat_map(|entry| [entry, "\0"]));
        self.feed(workspace, &["update-index", "-z", "--index-info"], &|pipe| {
            pipe.write_all(staged.as_bytes())
        })
        .map(drop)
    }

    /// Stores files as objects. One that has lost a secret gets another id, and stands in for its own.
    fn store(
        &self,
        workspace: &Utf8Path,
        kind: &str,
        objects: &[(&str, Utf8PathBuf)],
    ) -> Result<(), String> {
        let args = ["hash-object", "-w", "--no-filters", "--stdin-paths", "-t", kind];
        let stored = self.feed(workspace, &args, &|pipe| {
            objects.iter().try_for_each(|(_, path)| writeln!(pipe, "{path}"))
        })?;
        let stored = String::from_utf8_lossy(&stored);
        let changed =
            objects.iter().map(|(id, _)| *id).zip(stored.lines()).filter(|(old, new)| old != new);
        let changed = BTreeSet::from_iter(changed);
        if changed.is_empty() {
            return Ok(());
        }
        self.feed(workspace, &["update-ref", "--stdin"], &|pipe| {
            changed
                .iter()
                .try_for_each(|(old, new)| writeln!(pipe, "update refs/replace/{old} {new}"))
        })
        .map(drop)
    }
}
