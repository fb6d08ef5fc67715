//! The files of a skill, a plugin or instructions in each variant: as in the working tree, as at a
//! revision, or edited.

use std::collections::HashMap;
use std::sync::Arc;

use camino::{Utf8Path, Utf8PathBuf};
use gatedrift_archive::{File, PressurePlan, Tree, VariantPlan};
use gatedrift_sandbox::{Git, PackageFolder};
use gatedrift_spec::{Matrix, Scenario, Skill, Variant, VariantSource};

use super::instructions::Instructions;
use super::project::{Folder, Project, Purpose, Selection};
use super::{answer_keys, revision};

/// Reads each folder once for each revision, however many scenarios use it.
pub(super) struct Versions<'a> {
    project: &'a Project<'a>,
    folders: HashMap<(Selection, Option<String>), Folder>,
}

impl<'a> Versions<'a> {
    pub(super) fn new(project: &'a Project<'a>) -> Self {
        Self { project, folders: HashMap::new() }
    }

    /// A folder's files, without any eval.
    pub(super) fn folder(
        &mut self,
        dir: &Utf8Path,
        scenario: &Scenario,
        source: &VariantSource,
    ) -> Result<Tree, String> {
        let mut tree = self.read(dir, scenario, revision_of(source))?.files;
        if let Some((path, file)) = edit(source)
            && let Ok(inside) = path.strip_prefix(dir)
        {
            tree.insert(inside.as_str(), file);
        }
        Ok(tree)
    }

    pub(super) fn packages(
        &mut self,
        dir: &Utf8Path,
        scenario: &Scenario,
    ) -> Result<Vec<Arc<PackageFolder>>, String> {
        Ok(self.read(dir, scenario, None)?.packages)
    }

    fn read(
        &mut self,
        dir: &Utf8Path,
        scenario: &Scenario,
        revision: Option<&str>,
    ) -> Result<Folder, String> {
        let mut answer_keys = answer_keys::of_matrix(self.project.matrix, dir);
        answer_keys.push(dir.join("evals"));
        let skills = scenario.skill.iter().chain(&scenario.staging.neighbours);
        let selection = Selection {
            dir: dir.into(),
            purpose: Purpose::Shipped,
            include: scenario.staging.include.clone(),
            named: skills.map(Skill::file).filter(|file| file.starts_with(dir)).collect(),
            answer_keys,
        };
        let key = (selection, revision.map(String::from));
        if let Some(folder) = self.folders.get(&key) {
            return Ok(folder.clone());
        }
        let mut folder = match revision {
            Some(revision) => {
                let mut files =
                    revision::read_following_links(self.project.git, dir, revision, |it| {
                        key.0.bars(it)
                    })?;
                self.project.remove_reports(&mut files, dir);
                Folder { files, packages: Vec::new() }
            }
            None => self.project.read(&key.0)?,
        };
        answer_keys::remove_others(&mut folder.files);
        Ok(self.folders.entry(key).or_insert(folder).clone())
    }

    pub(super) fn instructions(
        &self,
        scenario: &Scenario,
        source: &VariantSource,
    ) -> Result<Option<Instructions>, String> {
        Instructions::read(scenario, self.project, |path| self.file(path, source))
    }

    pub(super) fn file(&self, path: &Utf8Path, source: &VariantSource) -> Result<File, String> {
        if let Some((_, file)) = edit(source).filter(|(edited, _)| edited == path) {
            return Ok(file);
        }
        let Some(revision) = revision_of(source) else {
            return File::read(path).map_err(|error| error.to_string());
        };
        let real = path.canonicalize_utf8().unwrap_or_else(|_| path.into());
        let (dir, name) = (real.parent().unwrap_or(&real), real.file_name().unwrap_or_default());
        let tree =
            revision::read_following_links(self.project.git, dir, revision, |other| other != name)?;
        tree.get(name).cloned().ok_or_else(|| missing_at(path, revision))
    }
}

fn revision_of(source: &VariantSource) -> Option<&str> {
    if let VariantSource::Revision(revision) = source { Some(revision) } else { None }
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

/// The variants as the archive records them.
pub(crate) fn describe_variants(matrix: &Matrix, git: &Git) -> Vec<VariantPlan> {
    let dir = matrix.scenarios.iter().find_map(Scenario::tested_dir);
    let describe = |variant: &Variant| {
        let source = match &variant.source {
            VariantSource::WorkingTree => "working tree".into(),
            VariantSource::NoSkill => "no skill".into(),
            VariantSource::Edited { .. } => "working tree, edited".into(),
            VariantSource::Revision(revision) => {
                match dir
                    .as_ref()
                    .and_then(|dir| revision::commit_of(git, dir, revision, "rev").ok())
                {
                    Some(commit) => format!("{revision} ({commit:.12})"),
                    None => revision.clone(),
                }
            }
        };
        let source =
            if variant.replace.is_empty() { source } else { format!("{source}, reworded") };
        let pressed = matrix.scenarios.iter().filter(|it| it.pressures.contains_key(&variant.name));
        let pressure = variant.pressure.as_ref().map(|pressure| PressurePlan {
            name: pressure.name.clone(),
            scenarios: pressed.map(|scenario| scenario.id.clone()).collect(),
            plain: variant.plain(&matrix.variants).map(|plain| plain.name.clone()),
        });
        VariantPlan {
            name: variant.name.clone(),
            source,
            advisory: variant.advisory,
            pressure,
            scenarios: variant.scenarios.clone(),
        }
    };
    matrix.variants.iter().map(describe).collect()
}
