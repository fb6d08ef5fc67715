//! One of the user's package folders, such as `node_modules`.

use std::collections::BTreeMap;
use std::fs;
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use camino::{Utf8Path, Utf8PathBuf};
use gatedrift_archive::{Digest, File, Listing, Tree};
use walkdir::WalkDir;

use crate::platform::Platform;

/// The kinds of file in which a Python environment names its own place, beside those in `bin`.
const SELF_NAMING: [&str; 3] = ["cfg", "egg-link", "pth"];

/// A longer file is no script or setting.
const LONGEST_SCRIPT: u64 = 1 << 20;

#[derive(Debug)]
pub struct PackageFolder {
    /// Its path from the top of the fixture, skill or plugin that holds it.
    pub path: String,
    /// Each file and link, by its path from that same top.
    pub listing: Listing,
    pub dir: Utf8PathBuf,
    /// That top.
    project: Utf8PathBuf,
    /// The scripts and settings that name the project by its full path.
    self_naming: Tree,
    pub(super) takes_overlay: OnceLock<bool>,
}

impl PackageFolder {
    /// Reads every file once, to fingerprint it. `on_file` is called for each.
    pub fn read(project: &Utf8Path, path: &str, on_file: &dyn Fn()) -> io::Result<Self> {
        let project = project.canonicalize_utf8()?;
        let dir = project.join(path);
        let (mut listing, mut self_naming) = (Listing::default(), Tree::default());
        let is_python = dir.join("pyvenv.cfg").exists();
        // These change whenever the user runs the tests.
        let is_cache =
            |name: &str| ["__pycache__", ".cache", ".vite", ".vite-temp"].contains(&name);
        let walk = WalkDir::new(&dir).into_iter();
        for entry in walk.filter_entry(|it| !it.file_name().to_str().is_some_and(is_cache)) {
            let entry = entry?;
            let inside = entry.path().strip_prefix(&dir).map_err(io::Error::other)?;
            let (name, kind) = (inside.to_string_lossy(), entry.file_type());
            if kind.is_symlink() {
                let target =
                    entry.path().read_link()?.to_string_lossy().replace(project.as_str(), "");
                listing.insert(format!("{path}/{name}"), &Digest::of_bytes(target.as_bytes()));
            } else if kind.is_file() {
                on_file();
                let may_name = is_python
                    && may_name_itself(inside)
                    && entry.metadata()?.len() < LONGEST_SCRIPT;
                let text = may_name.then(|| fs::read_to_string(entry.path()).ok()).flatten();
                let digest = match text.filter(|text| text.contains(project.as_str())) {
                    Some(text) => {
                        let executable = entry.path().metadata()?.permissions().mode() & 0o100 != 0;
                        self_naming.insert(&name, File { executable, ..File::plain(&text) });
                        Digest::of_bytes(text.replace(project.as_str(), "").as_bytes())
                    }
                    None => Digest::of_reader(fs::File::open(entry.path())?)?,
                };
                listing.insert(format!("{path}/{name}"), &digest);
            }
        }
        Ok(Self {
            path: path.into(),
            listing,
            dir,
            project,
            self_naming,
            takes_overlay: OnceLock::new(),
        })
    }

    /// The files that name the project, as they must read once it is at `place`. Otherwise a trial
    /// would run the user's own environment, or find none.
    pub(super) fn moved_to(&self, place: &Utf8Path) -> Tree {
        let mut moved = Tree::default();
        for (path, file) in self.self_naming.files() {
            let text =
                String::from_utf8_lossy(&file.bytes).replace(self.project.as_str(), place.as_str());
            moved.insert(path, File { executable: file.executable, ..File::plain(text) });
        }
        moved
    }

    /// The target for a copy of a link. One that leads to another folder of the user's is left out,
    /// since without the fence the agent could write there.
    pub(super) fn link_in_copy(&self, target: PathBuf, place: &Utf8Path) -> Option<PathBuf> {
        match target.strip_prefix(&self.project) {
            Ok(inside) => Some(place.as_std_path().join(inside)),
            Err(_) => (target.is_relative() || target.is_file()).then_some(target),
        }
    }

    /// What shows that it was installed for another platform, if anything does.
    pub fn foreign_part(&self) -> Option<String> {
        let is_python = self.dir.join("pyvenv.cfg").exists();
        if is_python && !self.dir.join("bin/python").exists() {
            return Some("the Python that made it is not here".into());
        }
        // A package may carry a binary for each platform, so it is foreign only if none is ours.
        let mut packages: BTreeMap<&Utf8Path, Vec<Platform>> = BTreeMap::new();
        for path in self.listing.0.keys().map(Utf8Path::new) {
            let is_compiled =
                matches!(path.extension(), None | Some("dylib" | "exe" | "node" | "so"));
            if let Some(platform) =
                is_compiled.then(|| Platform::of(&self.project.join(path))).flatten()
            {
                packages.entry(package_of(path)).or_default().push(platform);
            }
        }
        let foreign = packages.iter().find(|(_, found)| !found.iter().any(|it| it.is_ours()));
        foreign.map(|(package, found)| format!("{package} is for {}", found[0]))
    }

    /// The installation of Python that a virtual environment was made from.
    pub(crate) fn interpreter(&self) -> Option<Utf8PathBuf> {
        let python = self.dir.join("bin/python").canonicalize_utf8().ok();
        python.filter(|it| !it.starts_with(&self.dir) && self.dir.join("pyvenv.cfg").exists())
    }
}

/// The npm or Python package that holds a file, or else the file's folder.
fn package_of(file: &Utf8Path) -> &Utf8Path {
    let is_package = |dir: &&Utf8Path| {
        let holder = dir.parent().and_then(Utf8Path::file_name).unwrap_or_default();
        ["node_modules", "site-packages"].contains(&holder) || holder.starts_with('@')
    };
    file.ancestors().find(is_package).or(file.parent()).unwrap_or(file)
}

fn may_name_itself(inside: &Path) -> bool {
    let name = inside.file_name().unwrap_or_default().to_string_lossy();
    inside.starts_with("bin")
        || name.starts_with("__editable__")
        || inside.extension().is_some_and(|kind| SELF_NAMING.iter().any(|it| kind == *it))
}
