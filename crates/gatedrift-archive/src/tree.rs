//! A folder's files, held in memory so that they are read and hashed once for a campaign.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::{self, Write};
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::sync::Arc;

use camino::Utf8Path;
use serde::{Deserialize, Serialize};
use walkdir::WalkDir;

use crate::{Digest, Error};

const TREE_LIMIT: u64 = 256 << 20;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct File {
    pub bytes: Arc<[u8]>,
    pub executable: bool,
}

impl File {
    pub fn plain(bytes: impl AsRef<[u8]>) -> Self {
        Self { bytes: bytes.as_ref().into(), executable: false }
    }

    pub fn read(path: &Utf8Path) -> Result<Self, Error> {
        let executable = is_executable(&fs::metadata(path).map_err(Error::read(path))?);
        Ok(Self { bytes: fs::read(path).map_err(Error::read(path))?.into(), executable })
    }

    pub(crate) fn write(&self, path: &Utf8Path) -> io::Result<()> {
        let mode = if self.executable { 0o755 } else { 0o644 };
        let mut options = fs::File::options();
        options
            .write(true)
            .create(true)
            .truncate(true)
            .mode(mode)
            .open(path)?
            .write_all(&self.bytes)
    }
}

pub(crate) fn is_executable(metadata: &fs::Metadata) -> bool {
    metadata.permissions().mode() & 0o100 != 0
}

/// What became of one path of the workspace.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Change {
    /// The content is in the attempt's `changes` folder.
    Written {
        sha256: Digest,
        executable: bool,
    },
    /// A file exists, but it was too large, or could not be read, so its content is unknown.
    NotKept,
    /// A symbolic link, which is never followed.
    Link(String),
    Removed,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Tree {
    files: BTreeMap<String, File>,
    /// Every folder, so that empty ones survive and writing needs no lookups.
    dirs: BTreeSet<String>,
}

impl Tree {
    /// Reads everything under `root` but for the relative paths that `skip` names. Links are
    /// followed, since their targets would not exist in a trial.
    pub fn read(root: &Utf8Path, skip: impl Fn(&Utf8Path) -> bool) -> Result<Self, Error> {
        let (mut tree, mut size) = (Self::default(), 0);
        let relative = |path: &std::path::Path| {
            Utf8Path::from_path(path.strip_prefix(root).ok()?).map(Utf8Path::to_owned)
        };
        let walk = WalkDir::new(root).min_depth(1).follow_links(true).into_iter();
        for entry in walk.filter_entry(|entry| !relative(entry.path()).is_some_and(|p| skip(&p))) {
            let entry = entry.map_err(|error| Error::read(root)(io::Error::other(error)))?;
            let path = relative(entry.path()).ok_or_else(|| {
                let name = entry.path().display();
                Error::read(root)(io::Error::other(format!("rename {name}, which is not UTF-8")))
            })?;
            if entry.file_type().is_dir() {
                tree.dirs.insert(path.into_string());
            } else if entry.file_type().is_file() {
                size += entry.metadata().map_or(0, |metadata| metadata.len());
                if size > TREE_LIMIT {
                    return Err(Error::TooLarge { path: root.into(), limit: TREE_LIMIT });
                }
                tree.insert(path.as_str(), File::read(&root.join(&path))?);
            }
        }
        Ok(tree)
    }

    pub fn insert(&mut self, path: &str, file: File) {
        let parents = Utf8Path::new(path).ancestors().skip(1).filter(|dir| *dir != "");
        self.dirs.extend(parents.map(ToString::to_string));
        self.files.insert(path.into(), file);
    }

    /// Adds a folder at the top, which may stay empty.
    pub fn insert_dir(&mut self, name: &str) {
        self.dirs.insert(name.into());
    }

    pub fn remove(&mut self, path: &str) {
        self.files.remove(path);
    }

    /// Lays `other` over this tree, in the folder `under`; empty means at the top.
    pub fn graft(&mut self, under: &str, other: &Self) {
        let under = Utf8Path::new(under);
        for (path, file) in &other.files {
            self.insert(under.join(path).as_str(), file.clone());
        }
        self.dirs.extend(other.dirs.iter().map(|dir| under.join(dir).into_string()));
    }

    pub fn get(&self, path: &str) -> Option<&File> {
        self.files.get(path)
    }

    pub fn files(&self) -> impl Iterator<Item = (&str, &File)> {
        self.files.iter().map(|(path, file)| (path.as_str(), file))
    }

    pub fn digest(&self) -> Digest {
        let entry =
            |(path, file): (_, &File)| (path, file.executable, Digest::of_bytes(&file.bytes));
        Digest::of(&self.files().map(entry).collect::<Vec<_>>())
    }

    pub fn write(&self, root: &Utf8Path) -> Result<(), Error> {
        fs::create_dir_all(root).map_err(Error::write(root))?;
        for dir in self.dirs.iter().map(|dir| root.join(dir)) {
            fs::create_dir_all(&dir).map_err(Error::write(&dir))?;
        }
        self.files().try_for_each(|(path, file)| {
            let path = root.join(path);
            file.write(&path).map_err(Error::write(&path))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tree_is_copied_byte_for_byte_with_its_modes_and_empty_folders() {
        let temp = tempfile::tempdir().unwrap();
        let root = Utf8Path::from_path(temp.path()).unwrap();
        let mut tree = Tree::default();
        tree.insert("é t/run.sh", File { bytes: (*b"\xff\r\n").into(), executable: true });
        tree.insert("evals/key", File::plain("answer"));
        tree.write(root).unwrap();
        fs::create_dir(root.join("empty")).unwrap();

        let copy = Tree::read(root, |path| path == "evals").unwrap();

        assert_eq!(
            copy.files().collect::<Vec<_>>(),
            [("é t/run.sh", tree.get("é t/run.sh").unwrap())]
        );
        assert_eq!(copy.dirs, BTreeSet::from(["empty".into(), "é t".into()]));
    }

    #[test]
    fn the_digest_sees_names_content_and_modes() {
        let digest = |path, bytes: &str, executable| {
            let mut tree = Tree::default();
            tree.insert(path, File { bytes: bytes.as_bytes().into(), executable });
            tree.digest()
        };
        let all = [("a", "x", false), ("b", "x", false), ("a", "y", false), ("a", "x", true)];
        assert_eq!(BTreeSet::from(all.map(|(p, b, e)| digest(p, b, e))).len(), 4);
    }
}
