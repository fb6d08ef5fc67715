//! Finds the scenario files that a path, a folder or a glob stands for.

use camino::{Utf8Path, Utf8PathBuf};
use toml::{Table, Value};

use super::rubric;
use crate::source::Source;
use crate::source::path::{absolute, shown};

/// A file that is taken for a scenario, before it has been loaded.
pub(super) struct Candidate {
    pub path: Utf8PathBuf,
    pub id: String,
}

/// The scenario files that `written`, relative to `base`, names. There is at least one.
pub(crate) fn scenario_files(base: &Utf8Path, written: &str) -> Result<Vec<Utf8PathBuf>, String> {
    let path = absolute(&base.join(written));
    let name = shown(&path);
    let found: Vec<_> = if path.is_dir() {
        scan(&path).into_iter().map(|candidate| candidate.path).collect()
    } else if path.exists() && is_passed_over(&path) {
        return Err(format!(
            "{name} is not a scenario, since its name starts with `_` or `.`; name a file that extends it"
        ));
    } else if path.exists() {
        vec![path.clone()]
    } else if written.contains(['*', '?', '[']) {
        matching(base, written)?
    } else {
        return Err(format!("{name} does not exist; name a scenario, a folder of them, or a glob"));
    };
    if found.is_empty() {
        let remedy = "name the folder that holds their .toml files, or use a glob for subfolders";
        return Err(format!("there are no scenarios in {name}; {remedy}"));
    }
    Ok(found)
}

/// Whether `written`, relative to `base`, would name scenarios in `dir` if it had any.
pub(super) fn takes_in(base: &Utf8Path, written: &str, dir: &Utf8Path) -> bool {
    let (named, dir) = (absolute(&base.join(written)), absolute(dir));
    let fits = |glob: glob::Pattern| {
        [dir.join("a.toml"), dir.clone()].iter().any(|it| glob.matches(it.as_str()))
    };
    named == dir || glob::Pattern::new(named.as_str()).is_ok_and(fits)
}

fn matching(base: &Utf8Path, written: &str) -> Result<Vec<Utf8PathBuf>, String> {
    let pattern = Utf8PathBuf::from(glob::Pattern::escape(base.as_str())).join(written);
    let paths = glob::glob(pattern.as_str()).map_err(|error| format!("bad glob: {}", error.msg))?;
    let paths = paths.filter_map(|path| Utf8PathBuf::try_from(path.ok()?).ok());
    let paths: Vec<_> = paths.map(|path| absolute(&path)).collect();
    let mut dirs = Vec::from_iter(
        paths.iter().filter_map(|path| if path.is_dir() { Some(&**path) } else { path.parent() }),
    );
    dirs.sort();
    dirs.dedup();
    let is_named =
        |file: &Utf8PathBuf| paths.iter().any(|p| p == file || Some(&**p) == file.parent());
    Ok(dirs.into_iter().flat_map(scan).map(|candidate| candidate.path).filter(is_named).collect())
}

/// The scenarios directly in a folder, by name. A file that cannot be read is among them, so that
/// its fault is reported and its checks are not quietly left out.
pub(super) fn scan(dir: &Utf8Path) -> Vec<Candidate> {
    let entries = dir.read_dir_utf8().into_iter().flatten().flatten();
    let mut paths = Vec::from_iter(entries.map(|entry| absolute(entry.path())));
    paths.retain(|path| {
        path.extension().is_some_and(|e| e.eq_ignore_ascii_case("toml")) && !path.is_dir()
    });
    paths.sort();
    let outlines = Vec::from_iter(paths.iter().map(|path| outline(path)));
    let used = Vec::from_iter(outlines.iter().flat_map(uses).map(|path| absolute(&dir.join(path))));

    let candidate = |(path, outline): (Utf8PathBuf, &Table)| {
        let is_scenario = match kind(outline) {
            FileKind::Scenario => true,
            FileKind::Matrix | FileKind::Pack | FileKind::Pressure => false,
            FileKind::Rubric | FileKind::Other => !used.contains(&path),
        };
        if is_passed_over(&path) || !is_scenario {
            return None;
        }
        let id = outline.get("id").and_then(Value::as_str).or(path.file_stem())?.into();
        Some(Candidate { path, id })
    };
    paths.into_iter().zip(&outlines).filter_map(candidate).collect()
}

fn outline(path: &Utf8Path) -> Table {
    Source::read(path).map(|source| source.outline().clone()).unwrap_or_default()
}

fn is_passed_over(path: &Utf8Path) -> bool {
    path.file_name().is_some_and(|name| name.starts_with(['_', '.']))
}

/// What a file looks like, by its top-level keys.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum FileKind {
    Scenario,
    Matrix,
    Pack,
    Pressure,
    /// Or a scenario that lacks its prompt.
    Rubric,
    Other,
}

impl FileKind {
    pub fn of(path: &Utf8Path) -> Self {
        kind(&outline(path))
    }

    pub fn of_text(text: &str) -> Self {
        kind(Source::new("", text).outline())
    }
}

fn kind(outline: &Table) -> FileKind {
    let signs: [(FileKind, &[&str]); 4] = [
        (
            FileKind::Scenario,
            &["extends", "prompt", "prompt_file", "turn", "skill", "fixture", "control"],
        ),
        (FileKind::Rubric, &["check"]),
        (FileKind::Matrix, &["scenarios", "tier"]),
        (FileKind::Pack, &["actions", "effects"]),
    ];
    let found =
        signs.into_iter().find(|(_, keys)| keys.iter().any(|key| outline.contains_key(*key)));
    // A scenario that has `say` in place of `prompt` has other keys too, and so gets its error.
    let pressure = ["description", "prelude", "say", "inject", "inject_file", "fault"];
    let is_pressure = outline.keys().any(|key| key != "description")
        && outline.keys().all(|key| pressure.contains(&key.as_str()));
    found.map_or(if is_pressure { FileKind::Pressure } else { FileKind::Other }, |(kind, _)| kind)
}

/// Whether a folder plainly holds scenarios, and not just some project's TOML files.
pub(crate) fn holds_scenarios(dir: &Utf8Path) -> bool {
    scan(dir).iter().any(|candidate| FileKind::of(&candidate.path) == FileKind::Scenario)
}

/// The files that a scenario uses as packs, rubrics or inputs.
fn uses(outline: &Table) -> impl Iterator<Item = &str> {
    let items = |key| outline.get(key).and_then(Value::as_array).into_iter().flatten();
    let rubrics = items("rubrics").filter_map(Value::as_str).map(|name| rubric::split(name).0);
    let inputs = items("input").filter_map(|input| input.get("path")?.as_str());
    items("stubs").filter_map(Value::as_str).chain(rubrics).chain(inputs)
}
