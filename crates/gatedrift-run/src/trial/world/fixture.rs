//! A scenario's fixture, which may be a real repository, with links and ignored files.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use camino::{Utf8Path, Utf8PathBuf};
use gatedrift_archive::{Archive, Error, File, Tree};
use gatedrift_sandbox::Git;
use gatedrift_spec::{Matrix, Rule, Scenario};

use super::instructions::Instructions;

/// A link to a program or a library in one of these gives away nothing of the user's.
const SYSTEM_DIRS: &[&str] = &["/bin", "/lib", "/lib64", "/nix/store", "/sbin", "/usr"];

/// Where a link that led out of its fixture points in a trial.
const NOWHERE: &str = "/nonexistent";

/// Reads each folder once, however many scenarios use it.
pub(super) struct Fixtures<'a> {
    matrix: &'a Matrix,
    on_file: &'a dyn Fn(),
    /// By folder, and by the paths in it that were left out.
    trees: HashMap<(Utf8PathBuf, Vec<Utf8PathBuf>), Tree>,
    tracked: HashMap<Utf8PathBuf, Arc<BTreeSet<String>>>,
    /// The links that were made to dangle.
    pub(super) cut_links: BTreeSet<Utf8PathBuf>,
}

impl<'a> Fixtures<'a> {
    pub(super) fn new(matrix: &'a Matrix, on_file: &'a dyn Fn()) -> Self {
        let (trees, tracked, cut_links) = Default::default();
        Self { matrix, on_file, trees, tracked, cut_links }
    }

    /// The fixture with the scenario's staged inputs.
    pub(super) fn files(&mut self, scenario: &Scenario) -> Result<Tree, Error> {
        let fixture = scenario.fixture.as_deref().map(|dir| self.folder(dir, scenario));
        let mut files = fixture.transpose()?.unwrap_or_default();
        // A file that cannot be read is reported when each variant reads it.
        let tested =
            Instructions::read(scenario, |path| File::read(path).map_err(|it| it.to_string()));
        tested.iter().flatten().for_each(|tested| tested.make_way(&mut files));
        for (at, source) in &scenario.staged {
            let at = at.trim_start_matches("./");
            if source.is_dir() {
                files.graft(at, &self.folder(source, scenario)?);
            } else {
                files.insert(at, File::read(source)?);
            }
        }
        Ok(files)
    }

    /// A folder's files, without anything that would give the checks away.
    pub(super) fn folder(&mut self, dir: &Utf8Path, scenario: &Scenario) -> Result<Tree, Error> {
        let scenario_files = self.matrix.scenarios.iter().map(|other| &other.sources[0]);
        let secret = giveaways(scenario).chain(scenario_files).chain([&self.matrix.path]);
        let secret: BTreeSet<_> = secret.filter(|path| path.starts_with(dir)).collect();
        let secret = Vec::from_iter(secret);
        let key = (dir.to_owned(), secret.iter().copied().cloned().collect());
        if let Some(tree) = self.trees.get(&key) {
            return Ok(tree.clone());
        }
        let mut tree = Tree::read_keeping_links(dir, |path| {
            (self.on_file)();
            is_left_out(dir, path, &secret)
        })?;
        self.contain_links(&mut tree, dir);
        Ok(self.trees.entry(key).or_insert(tree).clone())
    }

    /// Without the fence, a link that leads out of a fixture would let the agent read or change the
    /// user's own files. Such a link is made to dangle.
    fn contain_links(&mut self, tree: &mut Tree, dir: &Utf8Path) {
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
                self.cut_links.extend(real.map(|_| dir.join(path)));
            }
        }
    }

    /// The paths that the fixture's own repository tracks. They stay tracked though they are ignored.
    pub(super) fn tracked(
        &mut self,
        scenario: &Scenario,
        git: &Git,
    ) -> Result<Arc<BTreeSet<String>>, String> {
        let Some(dir) = scenario.fixture.as_ref().filter(|dir| dir.join(".git").exists()) else {
            return Ok(Arc::default());
        };
        if !self.tracked.contains_key(dir) {
            // A `.git` that is no repository tracks nothing.
            let listing = match git.text(dir, &["rev-parse", "--resolve-git-dir", ".git"]) {
                Ok(_) => git.text(dir, &["ls-files", "-z", "--recurse-submodules"])?,
                Err(_) => String::new(),
            };
            let paths = listing.split_terminator('\0').map(Into::into);
            self.tracked.insert(dir.clone(), Arc::new(paths.collect()));
        }
        Ok(self.tracked[dir].clone())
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

/// A scenario's sources, but for the programs of its script checks: one that lies in the fixture
/// or the skill belongs to it.
pub(super) fn giveaways(scenario: &Scenario) -> impl Iterator<Item = &Utf8PathBuf> {
    let is_script = |path: &Utf8PathBuf| {
        let mut rules = scenario.checks.iter().map(|check| &check.rule);
        rules
            .any(|rule| matches!(rule, Rule::Script(script) if script.command.files.contains(path)))
    };
    scenario.sources.iter().filter(move |path| !is_script(path))
}

/// A repository of its own could have a real remote, and an archive holds the checks.
pub(super) fn is_left_out(root: &Utf8Path, relative: &Utf8Path, secret: &[&Utf8PathBuf]) -> bool {
    let path = root.join(relative);
    relative.file_name() == Some(".git") || secret.contains(&&path) || Archive::exists(&path)
}
