//! The files of a skill, a plugin or instructions in each variant: as in the working tree, as at a
//! revision, or edited.

use std::collections::HashMap;

use camino::{Utf8Path, Utf8PathBuf};
use gatedrift_archive::{File, Tree, VariantPlan};
use gatedrift_sandbox::Git;
use gatedrift_spec::{Matrix, Scenario, Variant, VariantSource};

use super::answer_keys;
use super::fixture::is_left_out;

/// Reads each folder once for each revision, however many scenarios use it.
pub(super) struct Versions<'a> {
    matrix: &'a Matrix,
    /// Without it, only the working tree is read.
    git: Option<&'a Git>,
    trees: HashMap<(Utf8PathBuf, Option<String>), Tree>,
}

impl<'a> Versions<'a> {
    pub(super) fn new(matrix: &'a Matrix, git: Option<&'a Git>) -> Self {
        Self { matrix, git, trees: HashMap::new() }
    }

    /// The matrix's variants, or none if only the working tree is read.
    pub(super) fn variants(&self) -> &'a [Variant] {
        if self.git.is_some() { &self.matrix.variants } else { &[] }
    }

    /// A folder's files, without any eval.
    pub(super) fn folder(
        &mut self,
        dir: &Utf8Path,
        source: &VariantSource,
    ) -> Result<Tree, String> {
        let revision = self.revision(source);
        let key = (dir.to_owned(), revision.map(|(_, revision)| revision.to_owned()));
        if !self.trees.contains_key(&key) {
            let keys = answer_keys::of_matrix(self.matrix, dir);
            let keys = Vec::from_iter(&keys);
            let skip = |path: &Utf8Path| path == "evals" || is_left_out(dir, path, &keys);
            let mut tree = match revision {
                Some((git, revision)) => at_revision(git, dir, revision, skip)?,
                None => Tree::read(dir, |path| skip(path) || is_bad_link(&dir.join(path), &keys))
                    .map_err(|error| error.to_string())?,
            };
            answer_keys::remove_others(&mut tree);
            self.trees.insert(key.clone(), tree);
        }
        let mut tree = self.trees[&key].clone();
        if let Some((path, file)) = edit(source)
            && let Ok(inside) = path.strip_prefix(dir)
        {
            tree.insert(inside.as_str(), file);
        }
        Ok(tree)
    }

    pub(super) fn file(&self, path: &Utf8Path, source: &VariantSource) -> Result<File, String> {
        if let Some((_, file)) = edit(source).filter(|(edited, _)| edited == path) {
            return Ok(file);
        }
        let Some((git, revision)) = self.revision(source) else {
            return File::read(path).map_err(|error| error.to_string());
        };
        let real = path.canonicalize_utf8().unwrap_or_else(|_| path.into());
        let (dir, name) = (real.parent().unwrap_or(&real), real.file_name().unwrap_or_default());
        let tree = at_revision(git, dir, revision, |other| other != name)?;
        tree.get(name).cloned().ok_or_else(|| missing_at(path, revision))
    }

    fn revision<'s>(&self, source: &'s VariantSource) -> Option<(&'a Git, &'s str)> {
        match source {
            VariantSource::Revision(revision) => Some((self.git?, revision)),
            _ => None,
        }
    }
}

pub(super) fn missing_at(path: &Utf8Path, revision: &str) -> String {
    let (dir, name) = (path.parent().unwrap_or(path), path.file_name().unwrap_or_default());
    format!("{dir} has no {name} at `{revision}`; choose a later revision")
}

/// The file that a variant edits, and its new content. The variant names a skill by its folder.
fn edit(source: &VariantSource) -> Option<(Utf8PathBuf, File)> {
    let VariantSource::Edited { dir, text } = source else { return None };
    Some((if dir.is_dir() { dir.join("SKILL.md") } else { dir.clone() }, File::plain(text)))
}

/// Whether a path is a link that dangles, or that leads to an answer key.
fn is_bad_link(path: &Utf8Path, keys: &[&Utf8PathBuf]) -> bool {
    let is_key = |real: Utf8PathBuf| {
        keys.iter().any(|key| key.canonicalize_utf8().is_ok_and(|key| key == real))
    };
    path.is_symlink() && path.canonicalize_utf8().map_or(true, is_key)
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
    Ok(tree)
}

/// The variants as the archive records them.
pub(crate) fn describe_variants(matrix: &Matrix, git: &Git) -> Vec<VariantPlan> {
    let dir = matrix.scenarios.iter().find_map(Scenario::tested_dir);
    let describe = |variant: &Variant| {
        let source = match &variant.source {
            VariantSource::WorkingTree => "working tree".into(),
            VariantSource::NoSkill => "no skill".into(),
            VariantSource::Edited { .. } => "working tree, edited".into(),
            VariantSource::Revision(revision) => {
                match dir.as_ref().and_then(|dir| commit_of(git, dir, revision).ok()) {
                    Some(commit) => format!("{revision} ({commit:.12})"),
                    None => revision.clone(),
                }
            }
        };
        VariantPlan { name: variant.name.clone(), source, advisory: variant.advisory }
    };
    matrix.variants.iter().map(describe).collect()
}
