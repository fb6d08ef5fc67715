//! A skill's files, in each variant: as in the working tree, as at a revision, or edited.

use std::collections::HashMap;
use std::sync::Arc;

use camino::{Utf8Path, Utf8PathBuf};
use gatedrift_archive::{File, Tree, VariantPlan};
use gatedrift_spec::{Diagnostic, Matrix, Scenario, Variant, VariantSource};

use super::fixture::{giveaways, is_left_out};
use crate::sandbox::machine::Machine;
use crate::system::git::Git;

const PLAYBOOK: &str = "SKILL.md";

type Versions = Vec<(Option<String>, Arc<Tree>)>;

/// Reads each skill once, however many scenarios use it.
pub(super) struct Shelf<'a> {
    matrix: &'a Matrix,
    /// Without it, variants are left out.
    git: Option<&'a Git>,
    read: HashMap<Utf8PathBuf, Versions>,
}

impl<'a> Shelf<'a> {
    pub(super) fn new(matrix: &'a Matrix, git: Option<&'a Git>) -> Self {
        Self { matrix, git, read: HashMap::new() }
    }

    pub(super) fn versions(&mut self, scenario: &Scenario) -> Result<Versions, Diagnostic> {
        let Some(skill) = &scenario.skill else { return Ok(Vec::new()) };
        if !self.read.contains_key(&skill.dir) {
            self.read.insert(skill.dir.clone(), self.read_versions(&skill.dir)?);
        }
        Ok(self.read[&skill.dir].clone())
    }

    fn read_versions(&self, dir: &Utf8Path) -> Result<Versions, Diagnostic> {
        let secret = self.secrets_in(dir);
        let secret: Vec<_> = secret.iter().collect();
        let skip = |path: &Utf8Path| path == "evals" || is_left_out(dir, path, &secret);
        let working = Tree::read(dir, skip).map_err(|it| Diagnostic::about(dir, it.to_string()))?;
        let Some(git) = self.git.filter(|_| !self.matrix.variants.is_empty()) else {
            return Ok(vec![(None, Arc::new(working))]);
        };
        let mut versions = Vec::new();
        for variant in &self.matrix.variants {
            let about = |why| {
                Diagnostic::about(&self.matrix.path, format!("variant `{}`: {why}", variant.name))
            };
            let tree = match &variant.source {
                VariantSource::NoSkill => continue,
                VariantSource::Revision(revision) => {
                    at_revision(git, dir, revision, skip).map_err(about)?
                }
                VariantSource::Edited { dir: edited, text } if edited == dir => {
                    let mut tree = working.clone();
                    tree.insert(PLAYBOOK, File::plain(text));
                    tree
                }
                VariantSource::WorkingTree | VariantSource::Edited { .. } => working.clone(),
            };
            versions.push((Some(variant.name.clone()), Arc::new(tree)));
        }
        Ok(versions)
    }

    /// The evals that lie in a skill's folder, as they do when a repository is one skill.
    fn secrets_in(&self, skill: &Utf8Path) -> Vec<Utf8PathBuf> {
        let scenarios = &self.matrix.scenarios;
        let own_files = scenarios.iter().map(|it| &it.sources[0]).chain([&self.matrix.path]);
        let folders = own_files.filter_map(|file| file.parent()).filter(|dir| *dir != skill);
        let fixtures = scenarios.iter().filter_map(|scenario| scenario.fixture.as_deref());
        let files = scenarios.iter().flat_map(giveaways).chain([&self.matrix.path]);
        folders.chain(fixtures).map(Into::into).chain(files.cloned()).collect()
    }
}

fn commit_of(git: &Git, dir: &Utf8Path, revision: &str) -> Result<String, String> {
    let commit = format!("{revision}^{{commit}}");
    git.text(dir, &["rev-parse", "--verify", "--end-of-options", &commit]).map_err(|_| {
        format!("no repository at {dir} has the revision `{revision}`; fetch it, or correct `rev`")
    })
}

fn at_revision(
    git: &Git,
    dir: &Utf8Path,
    revision: &str,
    skip: impl Fn(&Utf8Path) -> bool,
) -> Result<Tree, String> {
    let commit = commit_of(git, dir, revision)?;
    let blob = |path: &Utf8Path| git.run(dir, &["cat-file", "blob", &format!("{commit}:./{path}")]);
    let mut tree = Tree::default();
    for entry in git.text(dir, &["ls-tree", "-rz", &commit])?.split('\0') {
        let Some((about, path)) = entry.split_once('\t') else { continue };
        let path = Utf8Path::new(path);
        if !about.contains(" blob ") || path.ancestors().any(|part| part != "" && skip(part)) {
            continue;
        }
        let mut bytes = blob(path)?;
        if about.starts_with("120000") {
            let target = path.with_file_name(&*String::from_utf8_lossy(&bytes));
            bytes = blob(&target).map_err(|_| {
                format!("at `{revision}`, {path} links to no file of the repository")
            })?;
        }
        let executable = about.starts_with("100755");
        tree.insert(path.as_str(), File { bytes: bytes.into(), executable });
    }
    match tree.get(PLAYBOOK) {
        Some(_) => Ok(tree),
        None => Err(format!("{dir} has no {PLAYBOOK} at `{revision}`; choose a later revision")),
    }
}

/// The variants as the archive records them.
pub(crate) fn describe_variants(matrix: &Matrix, machine: &Machine) -> Vec<VariantPlan> {
    let skill = matrix.scenarios.iter().find_map(|scenario| scenario.skill.as_ref());
    let describe = |variant: &Variant| {
        let source = match &variant.source {
            VariantSource::WorkingTree => "working tree".into(),
            VariantSource::NoSkill => "no skill".into(),
            VariantSource::Edited { .. } => "working tree, edited".into(),
            VariantSource::Revision(revision) => {
                match skill.and_then(|skill| commit_of(&machine.git, &skill.dir, revision).ok()) {
                    Some(commit) => format!("{revision} ({commit:.12})"),
                    None => revision.clone(),
                }
            }
        };
        VariantPlan { name: variant.name.clone(), source, advisory: variant.advisory }
    };
    matrix.variants.iter().map(describe).collect()
}
