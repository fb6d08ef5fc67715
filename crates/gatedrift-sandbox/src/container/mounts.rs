//! The user's files that the container gets. Each has the same path inside, and so do the symbolic
//! links that lead to it, so that files, flags and messages mean the same on both sides.

use std::collections::{BTreeMap, BTreeSet};
use std::{env, fs};

use camino::{Utf8Path, Utf8PathBuf};

use super::engine::Engine;
use crate::Error;
use crate::system::git::checkout;

/// A path under one of these means the image's file, unless the matrix is there too.
const SYSTEM: &[&str] = &[
    "/bin", "/dev", "/etc", "/lib", "/lib64", "/nix", "/opt", "/proc", "/run", "/sbin", "/sys",
    "/usr",
];
/// These hold far more than one project, and the image may need its own.
const SHARED: &[&str] = &[
    "/home",
    "/private/tmp",
    "/private/var",
    "/tmp",
    "/usr/bin",
    "/usr/lib",
    "/usr/local/bin",
    "/usr/share",
    "/var/lib",
    "/var/tmp",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Access {
    Read,
    Write,
}

#[derive(Debug)]
pub struct Mounts {
    matrix: Utf8PathBuf,
    /// No folder at or above one of these is mounted.
    guarded: Vec<Utf8PathBuf>,
    /// By their real paths.
    places: BTreeMap<Utf8PathBuf, Access>,
    /// The symbolic links on the way to them.
    links: Vec<Utf8PathBuf>,
    /// Declared last, so that it lasts as long as the container.
    made: MadeFolders,
}

/// Folders that were made to be mounted, outermost first. Those that are still empty are removed.
#[derive(Debug, Default)]
struct MadeFolders(Vec<Utf8PathBuf>);

impl Drop for MadeFolders {
    fn drop(&mut self) {
        self.0.iter().rev().for_each(|dir| _ = fs::remove_dir(dir));
    }
}

/// How the container's file system is put together.
#[derive(Debug, Default)]
pub(super) struct Layout {
    pub(super) flags: Vec<String>,
    /// The links that the guest makes, each with its target.
    pub(super) links: BTreeMap<Utf8PathBuf, Utf8PathBuf>,
}

impl Mounts {
    pub fn new(engine: &Engine, matrix: &Utf8Path) -> Self {
        let home = env::var("HOME").ok().and_then(|home| real(home.as_ref()));
        Self::guarding(home.into_iter().chain(engine.socket.clone()), matrix)
    }

    fn guarding(private: impl IntoIterator<Item = Utf8PathBuf>, matrix: &Utf8Path) -> Self {
        Self {
            matrix: real(matrix).unwrap_or_else(|| matrix.into()),
            guarded: SYSTEM.iter().chain(SHARED).map(Into::into).chain(private).collect(),
            places: BTreeMap::new(),
            links: Vec::new(),
            made: MadeFolders::default(),
        }
    }

    /// Adds an input with the project around it, since git's history and rules decide what is staged.
    pub fn add_input(&mut self, path: &Utf8Path) {
        let Some(found) = real(path).filter(|it| it.is_file() || it.is_dir()) else { return };
        let folder = if found.is_dir() { &found } else { found.parent().unwrap_or(&found) };
        let with_matrix = folder.ancestors().find(|dir| self.matrix.starts_with(dir));
        let with_matrix = with_matrix.filter(|dir| !self.is_too_wide(dir));
        let is_system = |path: &Utf8Path| SYSTEM.iter().any(|dir| path.starts_with(dir));
        if with_matrix.is_none() && (is_system(path) || is_system(&found)) {
            return;
        }
        let packages = folder.ancestors().filter(|dir| dir.ends_with("node_modules")).last();
        let around = [checkout(folder), with_matrix, packages, Some(folder), Some(&found)];
        let Some(top) = around.into_iter().flatten().find(|it| !self.is_too_wide(it)) else {
            return;
        };
        let rules = top.ancestors().skip(1).map(|dir| dir.join(".gitignore"));
        let rules = rules.take_while(|_| checkout(folder) != Some(top));
        let git = checkout(folder).map(git_folders).unwrap_or_default();
        for place in rules.chain(git).chain([top.into()]) {
            self.add(&place, Access::Read);
        }
        note_links(path, &mut self.links);
    }

    /// Adds a folder that is read, such as an earlier archive, if it exists.
    pub fn add_read(&mut self, path: &Utf8Path) {
        self.add(path, Access::Read);
    }

    /// Adds a folder that is written to, and makes it if need be.
    pub fn add_written(&mut self, dir: &Utf8Path) -> Result<(), Error> {
        let refuse =
            |why| Error::Refused(format!("cannot write {dir}: {why}; choose another --out"));
        let missing = dir.ancestors().take_while(|it| *it != "" && !it.exists());
        self.made.0.extend(Vec::from_iter(missing).into_iter().rev().map(Into::into));
        fs::create_dir_all(dir).map_err(|error| refuse(error.to_string()))?;
        if real(dir).is_none_or(|it| self.is_too_wide(&it)) {
            return Err(refuse("the container is not given so wide a folder".into()));
        }
        self.add(dir, Access::Write);
        Ok(())
    }

    fn add(&mut self, path: &Utf8Path, access: Access) {
        let Some(found) = real(path).filter(|it| !self.is_too_wide(it)) else { return };
        self.places.entry(found).and_modify(|it| *it = access.max(*it)).or_insert(access);
        note_links(&camino::absolute_utf8(path).unwrap_or_default(), &mut self.links);
    }

    fn is_too_wide(&self, dir: &Utf8Path) -> bool {
        self.guarded.iter().any(|guarded| guarded.starts_with(dir))
    }

    /// The most that a place at or above `path` allows.
    fn access(&self, path: &Utf8Path) -> Option<Access> {
        path.ancestors().filter_map(|dir| self.places.get(dir)).max().copied()
    }

    /// `here` is the folder in which the command runs.
    pub(super) fn layout(&self, here: &Utf8Path) -> Layout {
        let is_needed = |(path, access): &(&Utf8PathBuf, &Access)| {
            path.parent().and_then(|dir| self.access(dir)) < Some(**access)
        };
        let places = self.places.iter().filter(is_needed);
        let mut binds = BTreeMap::from_iter(places.map(|(at, &it)| (at.clone(), (at.clone(), it))));
        let (mut links, mut empty) = (BTreeMap::new(), BTreeSet::new());
        let is_images = |dir: &Utf8Path| {
            SYSTEM.iter().chain(SHARED).any(|it| Utf8Path::new(it).starts_with(dir))
        };
        for link in self.links.iter().filter(|link| self.access(link).is_none()) {
            let (Some(dir), Some(target)) = (link.parent(), real(link)) else { continue };
            if dir.ends_with("tmp") || !is_images(dir) {
                empty.extend((!is_images(dir)).then_some(dir));
                links.insert(link.clone(), target);
                continue;
            }
            // No link can be made here, as for macOS's /tmp, so what it leads to is mounted twice.
            let inner = binds.iter().filter_map(|(at, bind)| {
                let rest = at.strip_prefix(&target).ok()?;
                Some((link.components().chain(rest.components()).collect(), bind.clone()))
            });
            let whole = self.access(&target).map(|it| (link.clone(), (target.clone(), it)));
            binds.extend(Vec::from_iter(inner.chain(whole)));
        }
        let leads_to_a_mount = binds.keys().any(|at| at.starts_with(here));
        if self.access(here).is_none() && !leads_to_a_mount && !is_images(here) {
            empty.insert(here);
        }
        let empty = empty
            .iter()
            .map(|dir| format!("--mount=type=tmpfs,{},tmpfs-mode=1777", field("target", dir)));
        let binds = binds.iter().map(|(at, (source, access))| bind_flag(source, at, *access));
        Layout { flags: empty.chain(binds).collect(), links }
    }
}

/// Unlike `--volume`, this flag takes any path, and fails where the engine cannot see the source.
pub(super) fn bind_flag(source: &Utf8Path, target: &Utf8Path, access: Access) -> String {
    let limit = if access == Access::Read { ",readonly" } else { "" };
    format!("--mount=type=bind,{},{}{limit}", field("source", source), field("target", target))
}

/// Both engines read `--mount` as a line of CSV.
fn field(key: &str, path: &Utf8Path) -> String {
    format!("\"{key}={}\"", path.as_str().replace('"', "\"\""))
}

fn real(path: &Utf8Path) -> Option<Utf8PathBuf> {
    path.canonicalize_utf8().ok()
}

/// A checkout's `.git`, and for a worktree or a submodule the folders that it points to.
fn git_folders(checkout: &Utf8Path) -> Vec<Utf8PathBuf> {
    let named_in = |file: Utf8PathBuf| {
        let text = fs::read_to_string(&file).ok()?;
        Some(file.with_file_name("").join(text.trim_start_matches("gitdir:").trim()))
    };
    let own = named_in(checkout.join(".git"));
    let common = own.as_ref().and_then(|dir| named_in(dir.join("commondir")));
    [Some(checkout.join(".git")), own, common].into_iter().flatten().collect()
}

/// Adds each link that the system follows to reach `path`, innermost first.
fn note_links(path: &Utf8Path, links: &mut Vec<Utf8PathBuf>) {
    for part in path.ancestors() {
        let (Some(dir), Some(name)) = (part.parent(), part.file_name()) else { continue };
        let Ok(target) = dir.join(name).read_link_utf8() else { continue };
        let Some(dir) = real(dir).filter(|dir| !links.contains(&dir.join(name))) else { continue };
        links.push(dir.join(name));
        note_links(&dir.join(target), links);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The flags for a matrix and these inputs, in a home that has the files and an engine's socket.
    fn flags(files: &[&str], inputs: &[&str]) -> Vec<String> {
        let temp = tempfile::tempdir().unwrap();
        let home = real(Utf8Path::from_path(temp.path()).unwrap()).unwrap();
        for file in files.iter().map(|file| home.join(file)) {
            fs::create_dir_all(file.parent().unwrap()).and(fs::write(file, "")).unwrap();
        }
        let mut mounts =
            Mounts::guarding([home.clone(), home.join("engine/sock")], &home.join(inputs[0]));
        inputs.iter().for_each(|input| mounts.add_input(&home.join(input)));
        let short = |flag: &String| {
            let target = flag.split("target=").nth(1).unwrap();
            target.replace(home.as_str(), "~").replace('"', "")
        };
        mounts.layout(&home).flags.iter().map(short).collect()
    }

    #[test]
    fn an_input_comes_with_its_project_and_nothing_of_the_system() {
        let files =
            ["a/.git/HEAD", "a/evals/m.toml", "b/skill/SKILL.md", "b/.gitignore", "b/other"];
        assert_eq!(
            flags(&files, &["a/evals/m.toml", "b/skill", "/bin/sh", "missing"]),
            ["~/a,readonly", "~/b/.gitignore,readonly", "~/b/skill,readonly"]
        );
    }

    #[test]
    fn neither_the_home_nor_the_engines_socket_is_ever_mounted() {
        let files = [".git/HEAD", ".ssh/key", "m.toml", "engine/sock", "engine/data"];
        assert_eq!(
            flags(&files, &["m.toml", ".", "engine", "engine/sock", "engine/data"]),
            ["~/.git,readonly", "~/engine/data,readonly", "~/m.toml,readonly"]
        );
    }
}
