//! A folder's files, held in memory so that they are read and hashed once for a campaign.

mod links;
mod read;
mod store;

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::os::unix::fs::symlink;
use std::sync::{Arc, OnceLock};

use camino::Utf8Path;

pub(crate) use self::store::{is_plain_path, stored_name};
use crate::file::STAGING_LIMIT;
use crate::{Digest, Error, File, Listing};

/// Files, folders and symbolic links, by relative path. Clones share their memory until one changes.
#[derive(Clone, Debug, Default)]
pub struct Tree(Arc<Contents>);

#[derive(Clone, Debug, Default)]
struct Contents {
    files: BTreeMap<String, File>,
    /// Every folder, so that empty ones survive and writing needs no lookups.
    dirs: BTreeSet<String>,
    /// Each link's target. Nothing else in the tree lies under a link.
    links: BTreeMap<String, String>,
    hashes: OnceLock<(Digest, Arc<Listing>)>,
}

impl PartialEq for Tree {
    fn eq(&self, other: &Self) -> bool {
        let (ours, theirs) = (&self.0, &other.0);
        (&ours.files, &ours.dirs, &ours.links) == (&theirs.files, &theirs.dirs, &theirs.links)
    }
}

impl Eq for Tree {}

impl Tree {
    /// The most bytes that one read from the user's files may hold.
    pub const SIZE_LIMIT: u64 = STAGING_LIMIT;

    fn edit(&mut self) -> &mut Contents {
        let contents = Arc::make_mut(&mut self.0);
        contents.hashes.take();
        contents
    }

    /// Makes the folders above `path`, removes any link at it, and gives the path to use.
    fn make_room(&mut self, path: &str) -> String {
        let path = self.resolve(path);
        let contents = self.edit();
        for dir in parents(&path) {
            // A link that is left here leads out of the tree, so nothing may be written through it.
            contents.links.remove(dir);
            if !contents.dirs.contains(dir) {
                contents.dirs.insert(dir.into());
            }
        }
        contents.links.remove(&path);
        path
    }

    pub fn insert(&mut self, path: &str, file: File) {
        let path = self.make_room(path);
        self.edit().files.insert(path, file);
    }

    /// Adds a folder, which may stay empty.
    pub fn insert_dir(&mut self, name: &str) {
        if self.0.links.is_empty() || !self.leads_to_folder(name) {
            let path = self.make_room(name);
            self.edit().dirs.insert(path);
        }
    }

    /// Adds a symbolic link, in place of whatever is at `path`.
    pub fn insert_link(&mut self, path: &str, target: &str) {
        let path = self.make_room(path);
        self.remove_all(&path);
        self.edit().links.insert(path, target.into());
    }

    /// Removes a file or a link.
    pub fn remove(&mut self, path: &str) {
        if self.0.files.contains_key(path) || self.0.links.contains_key(path) {
            let contents = self.edit();
            contents.files.remove(path);
            contents.links.remove(path);
        }
    }

    /// Removes a file, a link, or a folder with all that is in it.
    pub fn remove_all(&mut self, path: &str) {
        self.remove(path);
        if self.0.dirs.contains(path) {
            let stays = |other: &String| !Utf8Path::new(other).starts_with(path);
            let contents = self.edit();
            contents.files.retain(|other, _| stays(other));
            contents.links.retain(|other, _| stays(other));
            contents.dirs.retain(stays);
        }
    }

    /// Lays `other` over this tree, in the folder `under`; empty means at the top.
    pub fn graft(&mut self, under: &str, other: &Self) {
        let under = Utf8Path::new(under);
        other.dirs().for_each(|dir| self.insert_dir(under.join(dir).as_str()));
        other.files().for_each(|(path, file)| self.insert(under.join(path).as_str(), file.clone()));
        other.links().for_each(|(path, to)| self.insert_link(under.join(path).as_str(), to));
    }

    pub fn get(&self, path: &str) -> Option<&File> {
        self.0.files.get(path)
    }

    pub fn files(&self) -> impl Iterator<Item = (&str, &File)> {
        self.0.files.iter().map(|(path, file)| (path.as_str(), file))
    }

    pub fn dirs(&self) -> impl Iterator<Item = &str> {
        self.0.dirs.iter().map(String::as_str)
    }

    /// The target of the symbolic link at `path`.
    pub fn link(&self, path: &str) -> Option<&str> {
        self.0.links.get(path).map(String::as_str)
    }

    /// Each symbolic link's path and target.
    pub fn links(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.links.iter().map(|(path, target)| (path.as_str(), target.as_str()))
    }

    /// The same tree, but each text file and link that names the path `old` names `new` instead.
    pub fn relocated(&self, old: &str, new: &str) -> Self {
        let mut tree = self.clone();
        for (path, file) in self.files() {
            if let Some(text) = str::from_utf8(&file.bytes).ok().filter(|text| text.contains(old)) {
                tree.insert(
                    path,
                    File { executable: file.executable, ..File::plain(text.replace(old, new)) },
                );
            }
        }
        let links = self.links().filter(|(_, target)| target.contains(old));
        links.for_each(|(path, target)| tree.insert_link(path, &target.replace(old, new)));
        tree
    }

    /// The files and links in the folder `dir`, as a tree of their own.
    pub fn subtree(&self, dir: &str) -> Self {
        let (mut tree, prefix) = (Self::default(), format!("{dir}/"));
        for (path, file) in self.files() {
            path.strip_prefix(&prefix).into_iter().for_each(|it| tree.insert(it, file.clone()));
        }
        for (path, target) in self.links() {
            path.strip_prefix(&prefix).into_iter().for_each(|it| tree.insert_link(it, target));
        }
        tree
    }

    /// Covers the files' names, modes and content, and the links if there are any.
    pub fn digest(&self) -> Digest {
        self.hashes().0.clone()
    }

    pub(crate) fn listing(&self) -> Arc<Listing> {
        self.hashes().1.clone()
    }

    fn hashes(&self) -> &(Digest, Arc<Listing>) {
        self.0.hashes.get_or_init(|| {
            let entry =
                |(path, file): (_, &File)| (path, file.executable, Digest::of_bytes(&file.bytes));
            let (files, links) = (Vec::from_iter(self.files().map(entry)), &self.0.links);
            let mode = |executable: bool| if executable { "x" } else { "" };
            let listed = files.iter().map(|(path, executable, content)| {
                (String::from(*path), format!("{}{}", content.short(), mode(*executable)))
            });
            let listing = Listing(listed.chain(links.clone()).collect());
            let digest =
                if links.is_empty() { Digest::of(&files) } else { Digest::of(&(files, links)) };
            (digest, Arc::new(listing))
        })
    }

    pub fn write(&self, root: &Utf8Path) -> Result<(), Error> {
        self.write_files(root, |path| path.into())?;
        self.links().try_for_each(|(path, target)| {
            let path = root.join(path);
            symlink(target, &path).map_err(Error::write(&path))
        })
    }

    /// Writes the folders and files, each under the name that `rename` gives it.
    fn write_files(&self, root: &Utf8Path, rename: fn(&str) -> String) -> Result<(), Error> {
        fs::create_dir_all(root).map_err(Error::write(root))?;
        for dir in self.dirs().map(|dir| root.join(rename(dir))) {
            fs::create_dir_all(&dir).map_err(Error::write(&dir))?;
        }
        self.files().try_for_each(|(path, file)| {
            let path = root.join(rename(path));
            file.write(&path).map_err(Error::write(&path))
        })
    }
}

/// The folders above a relative path, from the top down.
pub(crate) fn parents(path: &str) -> impl Iterator<Item = &str> {
    path.match_indices('/').map(|(slash, _)| &path[..slash])
}

pub(crate) fn is_gits(path: &str) -> bool {
    path.split('/').any(|part| part == ".git")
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
        assert_eq!(copy.dirs().collect::<Vec<_>>(), ["empty", "é t"]);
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
