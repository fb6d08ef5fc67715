//! Reads the user's folders as git would ship them: without the files that it ignores.

use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use camino::{Utf8Path, Utf8PathBuf};
use gatedrift_archive::{Archive, Tree};
use gatedrift_sandbox::{Git, PackageFolder, checkout};
use gatedrift_spec::Matrix;
use globset::{GlobBuilder, GlobSet};

use super::ignores::Ignores;
use super::left_out::{Cause, LeftOut};
use super::own_output;

/// An ignored folder with one of these names is lent to each trial, and not left out.
const PACKAGE_FOLDERS: [&str; 6] =
    [".venv", "Pods", "bower_components", "node_modules", "vendor", "venv"];

pub(super) struct Project<'a> {
    pub(super) matrix: &'a Matrix,
    pub(super) git: &'a Git,
    on_file: &'a dyn Fn(),
    /// By what holds them and their path there, so that each is read once.
    packages: RefCell<HashMap<(Utf8PathBuf, Utf8PathBuf), Arc<PackageFolder>>>,
    pub(super) left_out: RefCell<LeftOut>,
}

/// A folder as a trial gets it.
#[derive(Clone, Debug, Default)]
pub(super) struct Folder {
    pub(super) files: Tree,
    pub(super) packages: Vec<Arc<PackageFolder>>,
}

/// What to take from a folder.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Selection {
    pub(super) dir: Utf8PathBuf,
    pub(super) purpose: Purpose,
    /// Globs of ignored files to take all the same.
    pub(super) include: Vec<String>,
    /// Paths that the scenario itself names, which are taken too.
    pub(super) named: Vec<Utf8PathBuf>,
    /// Paths that would give the checks away.
    pub(super) answer_keys: Vec<Utf8PathBuf>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Purpose {
    /// Links stay links.
    Workspace,
    /// A skill or a plugin is staged in another place, so it gets a copy of what each link leads to.
    Shipped,
    /// Only what no revision holds: packages, and what `include` names.
    BesideRevision,
}

impl<'a> Project<'a> {
    pub(super) fn new(matrix: &'a Matrix, git: &'a Git, on_file: &'a dyn Fn()) -> Self {
        Self { matrix, git, on_file, packages: RefCell::default(), left_out: RefCell::default() }
    }

    pub(super) fn note(&self, cause: Cause, path: &Utf8Path) {
        self.left_out.borrow_mut().note(cause, path);
    }

    pub(super) fn read(&self, selection: &Selection) -> Result<Folder, String> {
        let dir = &selection.dir;
        let root =
            dir.canonicalize_utf8().map_err(|error| format!("cannot read {dir}: {error}"))?;
        let top = self.top(&root);

        let walk = Walk {
            selection,
            project: self,
            ignores: Ignores::new(&top, &root),
            include: globs(&selection.include).map_err(|error| error.to_string())?,
            tracked: OnceCell::new(),
            found: RefCell::default(),
            root,
            top,
        };
        let skip = |path: &Utf8Path| {
            (self.on_file)();
            !walk.takes(path)
        };
        let files = match selection.purpose {
            Purpose::Shipped => Tree::read(dir, skip),
            Purpose::Workspace | Purpose::BesideRevision => Tree::read_keeping_links(dir, skip),
        };
        let Found { packages, ignored_dirs } = walk.found.into_inner();

        let mut files = files.map_err(|error| error.to_string())?;
        for ignored in &ignored_dirs {
            let holds = |path: &str| Utf8Path::new(path).starts_with(ignored);
            if !files.files().any(|(path, _)| holds(path))
                && !files.links().any(|(path, _)| holds(path))
            {
                files.remove_all(ignored.as_str());
            }
        }
        self.remove_reports(&mut files, dir);
        let packages = packages.iter().map(|path| self.package_folder(dir, path));
        Ok(Folder { files, packages: packages.collect::<Result<_, _>>()? })
    }

    /// Whether a file that an instructions file in `dir` imports is staged too.
    pub(super) fn ships(&self, path: &Utf8Path, dir: &Utf8Path, include: &[String]) -> bool {
        let (Ok(real), Ok(root)) = (path.canonicalize_utf8(), dir.canonicalize_utf8()) else {
            return true;
        };
        let top = self.top(&root);
        let is_included = |inside: &Utf8Path| {
            globs(include).is_ok_and(|globs| inside.ancestors().any(|it| globs.is_match(it)))
        };
        let is_tracked =
            || self.git.text(&top, &["ls-files", "--error-unmatch", "--", real.as_str()]).is_ok();
        let is_shipped = !real.starts_with(&top)
            || !Ignores::new(&top, &root).ignore_with_parents(&real)
            || path.strip_prefix(dir).is_ok_and(is_included)
            || is_tracked();
        if !is_shipped {
            self.note(Cause::Ignored, path);
        }
        is_shipped
    }

    pub(super) fn remove_reports(&self, files: &mut Tree, dir: &Utf8Path) {
        for (path, file) in files.clone().files() {
            let is_log = || file.bytes.is_empty() && own_output::is_this_runs_log(&dir.join(path));
            if own_output::is_report(&file.bytes) || is_log() {
                files.remove(path);
                self.note(Cause::Report, &dir.join(path));
            }
        }
    }

    /// The repository that holds a folder, or else the folder that holds both it and the matrix.
    fn top(&self, dir: &Utf8Path) -> Utf8PathBuf {
        let shared =
            || dir.ancestors().find(|above| self.matrix.path.starts_with(above) && *above != "/");
        checkout(dir).or_else(shared).unwrap_or(dir).into()
    }

    fn package_folder(
        &self,
        dir: &Utf8Path,
        path: &Utf8Path,
    ) -> Result<Arc<PackageFolder>, String> {
        let (key, full) = ((dir.to_owned(), path.to_owned()), dir.join(path));
        if let Some(known) = self.packages.borrow().get(&key) {
            return Ok(known.clone());
        }
        let folder = PackageFolder::read(dir, path.as_str(), self.on_file);
        let folder = Arc::new(folder.map_err(|error| format!("cannot read {full}: {error}"))?);
        self.packages.borrow_mut().insert(key, folder.clone());
        Ok(folder)
    }
}

impl Selection {
    /// A repository of its own could have a real remote, and an archive holds the checks.
    pub(super) fn bars(&self, relative: &Utf8Path) -> bool {
        let path = self.dir.join(relative);
        relative.file_name() == Some(".git")
            || self.answer_keys.contains(&path)
            || Archive::exists(&path)
    }
}

/// One reading of a folder.
struct Walk<'a> {
    selection: &'a Selection,
    project: &'a Project<'a>,
    /// The folder, and the top of its project, with their links resolved.
    root: Utf8PathBuf,
    top: Utf8PathBuf,
    ignores: Ignores,
    include: GlobSet,
    /// By their real paths. Git is asked only once something is found to be ignored.
    tracked: OnceCell<BTreeSet<Utf8PathBuf>>,
    found: RefCell<Found>,
}

/// Paths here are relative to the folder.
#[derive(Default)]
struct Found {
    packages: Vec<Utf8PathBuf>,
    /// Those that were entered, since a file in them may be wanted.
    ignored_dirs: BTreeSet<Utf8PathBuf>,
}

impl Walk<'_> {
    fn takes(&self, relative: &Utf8Path) -> bool {
        let (Selection { dir, purpose, named, .. }, mut found) =
            (self.selection, self.found.borrow_mut());
        let (shown, mut real) = (dir.join(relative), self.root.join(relative));
        let is_named = named.iter().any(|it| shown.starts_with(it));
        if self.selection.bars(relative) {
            return false;
        }
        let is_link = *purpose == Purpose::Shipped && shown.is_symlink();
        if *purpose == Purpose::Shipped {
            let Ok(target) = shown.canonicalize_utf8() else { return false };
            let is_key = |key: &Utf8PathBuf| {
                key.canonicalize_utf8().is_ok_and(|key| target.starts_with(key))
            };
            if is_link && self.selection.answer_keys.iter().any(is_key) {
                return false;
            }
            if !is_named && !target.starts_with(&self.top) {
                self.project.note(Cause::LinkOutOfProject, &shown);
                return false;
            }
            real = target;
        }

        let is_dir = real.symlink_metadata().is_ok_and(|it| it.is_dir());
        let is_in_ignored = relative.parent().is_some_and(|it| found.ignored_dirs.contains(it));
        let has_package_name = is_dir && PACKAGE_FOLDERS.iter().any(|it| relative.ends_with(it));
        let is_ignored = is_in_ignored
            || self.ignores.ignore(&real, is_dir)
            || is_link && self.ignores.ignore_with_parents(&real)
            || has_package_name && self.ignores.ignore_all_in(&real);
        if !is_ignored {
            return is_dir || *purpose != Purpose::BesideRevision;
        }

        let is_included = is_named || relative.ancestors().any(|it| self.include.is_match(it));
        let is_lent = has_package_name && !is_included && !is_in_ignored;
        found.packages.extend(is_lent.then(|| relative.into()));
        let holds_wanted = || {
            named.iter().any(|it| it.starts_with(&shown))
                || self.selection.include.iter().any(|glob| may_reach_into(glob, relative, is_lent))
        };
        let is_taken = is_included || self.is_tracked(&real) || is_dir && holds_wanted();
        if is_taken && is_dir {
            found.ignored_dirs.insert(relative.into());
        } else if !is_taken && !is_lent && !found.packages.iter().any(|it| relative.starts_with(it))
        {
            self.project.note(Cause::Ignored, &shown);
        }
        is_taken
    }

    /// Whether git tracks a file, or any file in a folder.
    fn is_tracked(&self, real: &Utf8Path) -> bool {
        let list = || {
            let listing =
                self.project.git.text(&self.top, &["ls-files", "-z", "--recurse-submodules"]);
            listing.unwrap_or_default().split_terminator('\0').map(|it| self.top.join(it)).collect()
        };
        self.selection.purpose != Purpose::BesideRevision
            && self.top.join(".git").exists()
            && self
                .tracked
                .get_or_init(list)
                .range(real.to_owned()..)
                .next()
                .is_some_and(|it| it.starts_with(real))
    }
}

fn globs(patterns: &[String]) -> Result<GlobSet, globset::Error> {
    GlobSet::new(
        patterns.iter().flat_map(|it| GlobBuilder::new(it).literal_separator(true).build()),
    )
}

/// Whether a glob may match something in a folder. A wildcard does not reach into packages.
fn may_reach_into(glob: &str, dir: &Utf8Path, is_lent: bool) -> bool {
    let is_plain = |part: &&str| !part.contains(['*', '?', '[', '{']);
    let plain: Utf8PathBuf = glob.split('/').take_while(is_plain).collect();
    let is_deeper = glob.contains("**") || glob.split('/').count() > dir.components().count();
    plain.starts_with(dir) || !is_lent && plain != glob && is_deeper && dir.starts_with(plain)
}

/// Whether a relative path goes through a folder that may be lent.
pub(super) fn is_in_package_folder(path: &str) -> bool {
    path.split('/').any(|part| PACKAGE_FOLDERS.contains(&part))
}
