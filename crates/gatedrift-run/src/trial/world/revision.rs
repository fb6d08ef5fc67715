//! A folder's files as they are at a git revision.

use std::io::Write;

use camino::Utf8Path;
use gatedrift_archive::{File, Tree};
use gatedrift_sandbox::Git;

/// The modes that `git ls-tree` prints.
const EXECUTABLE: &str = "100755";
const LINK: &str = "120000";
const SUBMODULE: &str = "160000";

#[derive(Default)]
pub(super) struct Snapshot {
    /// Its links are links.
    pub(super) files: Tree,
    pub(super) submodules: Vec<String>,
}

/// `key` is the one that names the revision in the user's file.
pub(super) fn commit_of(
    git: &Git,
    dir: &Utf8Path,
    revision: &str,
    key: &str,
) -> Result<String, String> {
    let commit = format!("{revision}^{{commit}}");
    git.text(dir, &["rev-parse", "--verify", "--end-of-options", &commit]).map_err(|_| {
        format!(
            "no repository at {dir} has the revision `{revision}`; fetch it, or correct `{key}`"
        )
    })
}

/// Leaves out the relative paths that `skip` names.
pub(super) fn read(
    git: &Git,
    dir: &Utf8Path,
    commit: &str,
    skip: impl Fn(&Utf8Path) -> bool,
) -> Result<Snapshot, String> {
    let (listing, mut snapshot) =
        (git.text(dir, &["ls-tree", "-rzl", commit])?, Snapshot::default());
    let mut blobs = Vec::new();
    for (about, path) in listing.split('\0').filter_map(|entry| entry.split_once('\t')) {
        match Vec::from_iter(about.split_whitespace())[..] {
            _ if Utf8Path::new(path).ancestors().any(|part| part != "" && skip(part)) => {}
            [SUBMODULE, ..] => snapshot.submodules.push(path.into()),
            [mode, _, id, size] => blobs.push((path, mode, id, size.parse().unwrap_or(0))),
            _ => {}
        }
    }
    if blobs.iter().map(|(.., size)| *size as u64).sum::<u64>() > Tree::SIZE_LIMIT {
        return Err(gatedrift_archive::Error::TooLarge {
            path: dir.into(),
            limit: Tree::SIZE_LIMIT,
        }
        .to_string());
    }
    let ask =
        |out: &mut dyn Write| blobs.iter().try_for_each(|(_, _, id, _)| writeln!(out, "{id}"));
    // With an empty header, each blob comes between two line ends.
    let contents = git.feed(dir, &["cat-file", "--batch="], &ask)?;
    let mut rest = contents.as_slice();
    for &(path, mode, _, size) in &blobs {
        let cut_short = || format!("git lacks the content of {path} at {commit:.12}; fetch it");
        let (blob, after) = rest.split_at_checked(size + 2usize).ok_or_else(cut_short)?;
        let bytes = &blob[1..=size];
        match mode {
            LINK => snapshot.files.insert_link(path, &String::from_utf8_lossy(bytes)),
            _ => snapshot
                .files
                .insert(path, File { bytes: bytes.into(), executable: mode == EXECUTABLE }),
        }
        rest = after;
    }
    Ok(snapshot)
}

/// The same, with a copy of the file that each link leads to in that commit.
pub(super) fn read_following_links(
    git: &Git,
    dir: &Utf8Path,
    revision: &str,
    skip: impl Fn(&Utf8Path) -> bool,
) -> Result<Tree, String> {
    let commit = commit_of(git, dir, revision, "rev")?;
    let mut files = read(git, dir, &commit, skip)?.files;
    for (path, target) in files.clone().links() {
        let target = Utf8Path::new(path).with_file_name(target);
        let bytes = git.run(dir, &["cat-file", "blob", &format!("{commit}:./{target}")]);
        let bytes = bytes
            .map_err(|_| format!("at `{revision}`, {path} links to no file of the repository"))?;
        files.insert(path, File::plain(bytes));
    }
    Ok(files)
}
