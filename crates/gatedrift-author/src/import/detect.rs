//! Tells the formats apart, and finds them in a folder.

use std::collections::BTreeMap;

use camino::{Utf8Path, Utf8PathBuf};
use walkdir::WalkDir;

use super::case::EvalSet;
use super::faults::sift;
use super::{json, markdown, plugin};
use gatedrift_spec::Skill;
use gatedrift_spec::{Diagnostic, Diagnostics, Source};

const FORMATS: &str = "cases.json, evals.json, a trigger set, Markdown with `### ImportedTurn 1` sections, \
                       or `claude plugin eval` cases (prompt.md or case.yaml)";

/// The suites, and why other files could not be read.
type SetsAndFaults = (Vec<EvalSet>, Vec<Diagnostic>);

/// There is at least one suite.
pub(super) fn suites(path: &Utf8Path, skill: Option<&Skill>) -> Result<SetsAndFaults, Diagnostics> {
    let (suites, skipped) = match path.is_dir() {
        true => in_folder(path, skill)?,
        false => (Vec::from_iter(file(path, skill)?), Vec::new()),
    };
    if suites.is_empty() {
        let is_labelled = |file: &Utf8PathBuf| file.ends_with("transcript.md");
        let message = match files(path).iter().any(is_labelled) {
            true => "these are labelled transcripts, not evals; `gatedrift calibrate` reads them as they are".into(),
            false => format!("there are no evals here; import reads {FORMATS}"),
        };
        return Err(Diagnostic::about(path, message).into());
    }
    Ok((suites, skipped))
}

fn file(path: &Utf8Path, skill: Option<&Skill>) -> Result<Option<EvalSet>, Diagnostics> {
    let source = Source::read(path)?;
    if let Some(dir) = plugin::case_of(path) {
        plugin::read(dir, &[dir.into()], skill).map(Some)
    } else if markdown::is_scenario(&source) {
        markdown::read(path, &[source], skill).map(Some)
    } else if is_json(path) || source.text.trim_start().starts_with('{') {
        json::read(&source, skill).map(Some)
    } else {
        Ok(None)
    }
}

fn in_folder(root: &Utf8Path, skill: Option<&Skill>) -> Result<SetsAndFaults, Diagnostics> {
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
        } else if is_json(path) {
            let source = Source::read(path).ok().filter(json::is_evals);
            read.extend(source.map(|source| json::read(&source, skill)));
        } else if has_extension(path, "md")
            && let Some(source) = Source::read(path).ok().filter(|it| markdown::is_scenario(it))
        {
            scenarios.entry(path.parent().unwrap_or(root)).or_default().push(source);
        }
    }
    read.extend(scenarios.iter().map(|(dir, sources)| markdown::read(dir, sources, skill)));
    // A marketplace holds several plugins, each with its own evals.
    let suites = Vec::from_iter(cases.chunk_by(|a, b| plugin::suite_of(a) == plugin::suite_of(b)));
    for cases in &suites {
        let dir = if suites.len() == 1 { root.into() } else { plugin::suite_of(&cases[0]) };
        read.push(plugin::read(&dir, cases, skill));
    }
    sift(read)
}

fn is_json(path: &Utf8Path) -> bool {
    has_extension(path, "json") || has_extension(path, "jsonl")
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
