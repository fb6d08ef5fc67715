//! Tells the formats apart, and finds them in a folder.

use std::collections::BTreeMap;

use camino::{Utf8Path, Utf8PathBuf};
use walkdir::WalkDir;

use super::case::Suite;
use super::{json, markdown, plugin};
use crate::model::Skill;
use crate::source::{Diagnostic, Diagnostics, Source};

const FORMATS: &str = "cases.json, evals.json, a trigger set, Markdown with `### Turn 1` sections, \
                       or `claude plugin eval` cases (prompt.md or case.yaml)";

/// There is at least one.
pub(super) fn suites(path: &Utf8Path, skill: Option<&Skill>) -> Result<Vec<Suite>, Diagnostics> {
    let suites =
        if path.is_dir() { in_folder(path, skill)? } else { Vec::from_iter(file(path, skill)?) };
    if suites.is_empty() {
        let is_labelled = |file: &Utf8PathBuf| file.ends_with("transcript.md");
        let message = match files(path).iter().any(is_labelled) {
            true => "these are labelled transcripts, not evals; `gatedrift calibrate` reads them as they are".into(),
            false => format!("there are no evals here; import reads {FORMATS}"),
        };
        return Err(Diagnostic::about(path, message).into());
    }
    Ok(suites)
}

fn file(path: &Utf8Path, skill: Option<&Skill>) -> Result<Option<Suite>, Diagnostics> {
    let source = Source::read(path)?;
    if let Some(dir) = plugin::case_of(path) {
        plugin::read(dir, &[dir.into()], skill).map(Some)
    } else if markdown::is_scenario(&source) {
        markdown::read(path, &[source], skill).map(Some)
    } else if has_extension(path, "json") || source.text.trim_start().starts_with('{') {
        json::read(&source, skill).map(Some)
    } else {
        Ok(None)
    }
}

fn in_folder(root: &Utf8Path, skill: Option<&Skill>) -> Result<Vec<Suite>, Diagnostics> {
    let files = files(root);
    let mut cases = Vec::from_iter(
        files.iter().filter_map(|path| plugin::case_of(path)).map(Utf8PathBuf::from),
    );
    // Files are in the order of their folders, so what is inside a case follows it.
    cases.sort();
    cases.dedup_by(|inner, outer| inner.starts_with(outer));

    let mut read = Vec::new();
    let mut scenarios: BTreeMap<&Utf8Path, Vec<_>> = BTreeMap::new();
    for path in files.iter().filter(|path| !cases.iter().any(|case| path.starts_with(case))) {
        // A file with one of these names is meant as evals, so its faults are reported.
        if ["cases.json", "evals.json"].iter().any(|name| path.ends_with(name)) {
            read.push(
                Source::read(path)
                    .map_err(Into::into)
                    .and_then(|source| json::read(&source, skill)),
            );
        } else if has_extension(path, "json") {
            let is_evals =
                |source: &_| json::parse(source).is_ok_and(|document| json::is_evals(&document));
            read.extend(
                Source::read(path).ok().filter(is_evals).map(|source| json::read(&source, skill)),
            );
        } else if has_extension(path, "md") {
            let source = Source::read(path)?;
            if markdown::is_scenario(&source) {
                scenarios.entry(path.parent().unwrap_or(root)).or_default().push(source);
            }
        }
    }
    read.extend(scenarios.iter().map(|(dir, sources)| markdown::read(dir, sources, skill)));
    if !cases.is_empty() {
        read.push(plugin::read(root, &cases, skill));
    }
    let mut faults = Diagnostics::default();
    let suites = read
        .into_iter()
        .filter_map(|suite| suite.map_err(|more| faults.append(more)).ok())
        .collect();
    faults.or(suites)
}

fn files(root: &Utf8Path) -> Vec<Utf8PathBuf> {
    let is_searched = |entry: &walkdir::DirEntry| {
        entry.depth() == 0
            || ![".git", "node_modules", "target"].iter().any(|name| entry.file_name() == *name)
    };
    let entries =
        WalkDir::new(root).sort_by_file_name().into_iter().filter_entry(is_searched).flatten();
    let files = entries.filter(|entry| {
        entry.path().is_file() && !entry.file_name().as_encoded_bytes().starts_with(b".")
    });
    files.filter_map(|entry| entry.into_path().try_into().ok()).collect()
}

fn has_extension(path: &Utf8Path, extension: &str) -> bool {
    path.extension().is_some_and(|own| own.eq_ignore_ascii_case(extension))
}
