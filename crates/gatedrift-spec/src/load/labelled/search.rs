//! Finds the labelled folders. A root that yields none is an error, since it would prove nothing.

use camino::{Utf8Path, Utf8PathBuf};
use gatedrift_archive::Archive;
use gatedrift_calls::AnyOf;
use serde::Deserialize;
use walkdir::WalkDir;

use super::{LABEL, TRANSCRIPT, archive_of};
use crate::load::discover::FileKind;
use crate::source::path::{absolute, shown};
use crate::source::{Diagnostic, Diagnostics, Placed, Source};

/// It may be another tool's file too, so other keys are no fault.
#[derive(Deserialize)]
struct ConfigFile {
    fixture_paths: AnyOf<String>,
}

#[derive(Default)]
pub(super) struct Found {
    pub labelled: Vec<Utf8PathBuf>,
    pub unlabelled: Vec<Utf8PathBuf>,
}

pub(super) fn has_labels(dir: &Utf8Path) -> bool {
    let mut found = Found::default();
    // Finding no label is an error there, and here only an answer.
    let _ = found.under(dir);
    !found.labelled.is_empty() || !found.unlabelled.is_empty()
}

/// Another tool's file may have keys that look like a scenario's, so `fixture_paths` comes first.
pub(super) fn is_about_labels(file: &Utf8Path) -> bool {
    matches!(file.file_name(), Some(LABEL | TRANSCRIPT))
        || Source::read(file).is_ok_and(|source| source.outline().contains_key("fixture_paths"))
        || !matches!(FileKind::of(file), FileKind::Matrix | FileKind::Scenario)
}

pub(super) fn all(paths: &[Utf8PathBuf], faults: &mut Diagnostics) -> Found {
    let mut found = Found::default();
    for path in paths {
        let about = |message| Diagnostic::about(path, message);
        let searched = match (path.file_name(), absolute(path).parent()) {
            _ if !path.exists() => Err(about(
                "it does not exist; name a matrix, a scenario, or a folder of labelled transcripts"
                    .into(),
            )),
            _ if path.is_dir() => found.under(path).map_err(about),
            (Some(LABEL | TRANSCRIPT), Some(dir)) => found.under(dir).map_err(about),
            _ => found.listed_in(path, faults),
        };
        faults.note(searched);
    }
    found
}

impl Found {
    fn listed_in(&mut self, path: &Utf8Path, faults: &mut Diagnostics) -> Result<(), Diagnostic> {
        let source = Source::read(path)?;
        let config: ConfigFile = source.parse()?;
        let roots = Placed::each(config.fixture_paths.iter(), &source.top(), "fixture_paths");
        for Placed { value, place } in roots {
            let search = |root: Utf8PathBuf| self.under(&root).map_err(|why| place.error(why));
            faults.note(place.folder(value).and_then(search));
        }
        Ok(())
    }

    fn under(&mut self, root: &Utf8Path) -> Result<(), String> {
        let mut is_empty = true;
        let walk = WalkDir::new(root).follow_links(true).sort_by_file_name().into_iter();
        for entry in walk.filter_entry(|it| it.depth() == 0 || may_hold_labels(it.path())) {
            let dir = match entry {
                Ok(entry) => entry.into_path().canonicalize(),
                Err(error) if error.loop_ancestor().is_some() => continue,
                Err(error) => Err(error.into()),
            };
            let dir = dir.map_err(|error| format!("cannot search it: {error}"))?;
            let dir = Utf8PathBuf::try_from(dir).map_err(|error| {
                format!("{} is not UTF-8; rename it", error.as_path().display())
            })?;
            let (list, path) = match dir.join(TRANSCRIPT) {
                _ if dir.join(LABEL).exists() => {
                    is_empty = false;
                    (&mut self.labelled, dir)
                }
                transcript if transcript.exists() => {
                    (&mut self.unlabelled, shown(&transcript).into())
                }
                _ => continue,
            };
            // Roots may overlap.
            if !list.contains(&path) {
                list.push(path);
            }
        }
        let remedy = format!("a sample is a folder with a {LABEL} and a {TRANSCRIPT}");
        if is_empty { Err(format!("there is nothing labelled in it; {remedy}")) } else { Ok(()) }
    }
}

/// In an archive, what an agent was given or wrote is no label of the user's.
fn may_hold_labels(path: &std::path::Path) -> bool {
    let Some(dir) = Utf8Path::from_path(path) else { return path.is_dir() };
    let (name, parent) = (dir.file_name().unwrap_or_default(), dir.parent().unwrap_or(dir));
    let is_input = name == "inputs" && Archive::exists(parent);
    dir.is_dir() && !name.starts_with('.') && !is_input && archive_of(parent).is_none()
}
