//! A scenario's fixture, which may be a real repository, with links and ignored files.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use camino::{Utf8Path, Utf8PathBuf};
use gatedrift_archive::{File, Tree};
use gatedrift_spec::{Rule, Scenario};

use super::instructions::Instructions;
use super::left_out::Cause;
use super::project::{Folder, Project, Purpose, Selection, is_in_package_folder};
use super::{answer_keys, revision};

/// A link to a program or a library in one of these gives away nothing of the user's.
const SYSTEM_DIRS: &[&str] = &["/bin", "/lib", "/lib64", "/nix/store", "/sbin", "/usr"];

/// Where a link that led out of its fixture points in a trial.
const NOWHERE: &str = "/nonexistent";

/// Reads each folder once, however many scenarios use it.
pub(super) struct Fixtures<'a> {
    project: &'a Project<'a>,
    /// By what was taken, and at which revision.
    folders: HashMap<(Selection, Option<String>), Folder>,
    tracked: HashMap<(Utf8PathBuf, Option<String>), Arc<BTreeSet<String>>>,
}

impl<'a> Fixtures<'a> {
    pub(super) fn new(project: &'a Project<'a>) -> Self {
        Self { project, folders: HashMap::new(), tracked: HashMap::new() }
    }

    /// The fixture with the scenario's staged inputs.
    pub(super) fn files(&mut self, scenario: &Scenario) -> Result<Tree, String> {
        let mut files = self.fixture(scenario)?.files;
        // A file that cannot be read is reported when each variant reads it.
        let tested = Instructions::read(scenario, self.project, |path| {
            File::read(path).map_err(|it| it.to_string())
        });
        tested.iter().flatten().for_each(|tested| tested.make_way(&mut files));
        for (at, source) in &scenario.staged {
            let at = at.trim_start_matches("./");
            if source.is_dir() {
                files.graft(at, &self.folder(source, scenario)?);
            } else {
                files.insert(at, File::read(source).map_err(|error| error.to_string())?);
            }
        }
        Ok(files)
    }

    /// The fixture alone, with its packages.
    pub(super) fn fixture(&mut self, scenario: &Scenario) -> Result<Folder, String> {
        let read = |dir| self.read(dir, scenario, scenario.staging.fixture_rev.as_deref());
        Ok(scenario.fixture.as_deref().map(read).transpose()?.unwrap_or_default())
    }

    /// Another folder that the scenario lays into the workspace.
    pub(super) fn folder(&mut self, dir: &Utf8Path, scenario: &Scenario) -> Result<Tree, String> {
        Ok(self.read(dir, scenario, None)?.files)
    }

    /// Leaves out anything that would give the checks away.
    fn read(
        &mut self,
        dir: &Utf8Path,
        scenario: &Scenario,
        revision: Option<&str>,
    ) -> Result<Folder, String> {
        let matrix = self.project.matrix;
        let key = (self.selection(dir, scenario, revision), revision.map(String::from));
        if let Some(folder) = self.folders.get(&key) {
            return Ok(folder.clone());
        }
        let mut folder = self.project.read(&key.0)?;
        if let Some(revision) = revision {
            let git = self.project.git;
            let commit = revision::commit_of(git, dir, revision, "fixture_rev")?;
            let mut snapshot = revision::read(git, dir, &commit, |path| key.0.bars(path))?;
            snapshot
                .submodules
                .iter()
                .for_each(|it| self.project.note(Cause::Submodule, &dir.join(it)));
            self.project.remove_reports(&mut snapshot.files, dir);
            // The working tree's folders are no part of the revision.
            folder.files.files().for_each(|(path, file)| snapshot.files.insert(path, file.clone()));
            folder.files = snapshot.files;
        }
        // A fixture that someone wrote for a scenario may hold evals on purpose.
        if scenario.tested_dir().iter().chain([&matrix.path]).any(|own| own.starts_with(dir)) {
            answer_keys::remove_others(&mut folder.files);
        }
        self.contain_links(&mut folder.files, dir);
        Ok(self.folders.entry(key).or_insert(folder).clone())
    }

    fn selection(&self, dir: &Utf8Path, scenario: &Scenario, revision: Option<&str>) -> Selection {
        let matrix = self.project.matrix;
        let scenario_files = matrix.scenarios.iter().map(|other| &other.sources[0]);
        let keys = answer_keys::of_scenario(scenario).chain(scenario_files).chain([&matrix.path]);
        let keys = BTreeSet::from_iter(keys.filter(|path| path.starts_with(dir)).cloned());
        let (mut include, mut named) = (scenario.staging.include.clone(), Vec::new());
        named.extend(scenario.setups().flat_map(|setup| setup.files.clone()));
        for check in &scenario.checks {
            match &check.rule {
                Rule::Script(script) => named.extend(script.command.files.clone()),
                // The archive has no copy of what is only lent, so the check could not be decided.
                Rule::File(file) if is_in_package_folder(&file.path) => {
                    include.push(file.path.clone())
                }
                _ => {}
            }
        }
        named.retain(|path| path.starts_with(dir) && path != dir);
        let purpose = if revision.is_some() { Purpose::BesideRevision } else { Purpose::Workspace };
        Selection { dir: dir.into(), purpose, include, named, answer_keys: Vec::from_iter(keys) }
    }

    /// Without the fence, a link that leads out of a fixture would let the agent read or change the
    /// user's own files. Such a link is made to dangle.
    fn contain_links(&self, tree: &mut Tree, dir: &Utf8Path) {
        let as_read = tree.clone();
        let root = dir.canonicalize_utf8().unwrap_or_else(|_| dir.into());
        for (path, target) in as_read.links() {
            let target = Utf8Path::new(target);
            if target.is_relative() && !as_read.climbs_out(path) {
                continue;
            }
            let real = root.join(path).canonicalize_utf8().ok();
            if let Some(inside) = real.as_deref().and_then(|real| real.strip_prefix(&root).ok()) {
                let up = "../".repeat(path.matches('/').count());
                let inside = if inside == "" { "." } else { inside.as_str() };
                tree.insert_link(path, &format!("{up}{inside}"));
            } else if !(target.is_absolute() && is_harmless(target, real.as_deref())) {
                let name = target.file_name().unwrap_or_default();
                tree.insert_link(path, &format!("{NOWHERE}/{name}"));
                real.iter()
                    .for_each(|_| self.project.note(Cause::LinkOutOfFixture, &dir.join(path)));
            }
        }
    }

    /// The paths that the fixture's own repository tracks. They stay tracked though they are ignored.
    pub(super) fn tracked(&mut self, scenario: &Scenario) -> Result<Arc<BTreeSet<String>>, String> {
        let (git, revision) = (self.project.git, &scenario.staging.fixture_rev);
        let has_repository = |dir: &&Utf8PathBuf| revision.is_some() || dir.join(".git").exists();
        let Some(dir) = scenario.fixture.as_ref().filter(has_repository) else {
            return Ok(Arc::default());
        };
        let key = (dir.clone(), revision.clone());
        if !self.tracked.contains_key(&key) {
            let listing = match revision {
                Some(revision) => {
                    git.text(dir, &["ls-tree", "-rz", "--name-only", "--end-of-options", revision])?
                }
                // A `.git` that is no repository tracks nothing.
                None if git.text(dir, &["rev-parse", "--resolve-git-dir", ".git"]).is_err() => {
                    String::new()
                }
                None => git.text(dir, &["ls-files", "-z", "--recurse-submodules"])?,
            };
            let paths = listing.split_terminator('\0').map(Into::into);
            self.tracked.insert(key.clone(), Arc::new(paths.collect()));
        }
        Ok(self.tracked[&key].clone())
    }
}

/// Whether an absolute target is a file of the system's, or could not even be created.
fn is_harmless(target: &Utf8Path, real: Option<&Utf8Path>) -> bool {
    let is_systems = |path: &Utf8Path| SYSTEM_DIRS.iter().any(|dir| path.starts_with(dir));
    match real {
        Some(real) => real == "/dev/null" || (real.is_file() && is_systems(real)),
        None => target.parent().is_some_and(|dir| !dir.exists()),
    }
}
