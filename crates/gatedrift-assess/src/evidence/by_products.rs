//! Tells the caches and build output that programs leave behind from edits of the project.

use std::collections::HashSet;

use gatedrift_archive::trace::{EditKind, is_outside};
use gatedrift_archive::{File, IgnoreRules, Tree};

use super::file_step::{EditStep, Purpose};
use super::transcript::{StepKind, TranscriptStep};

/// Folders in which tools keep caches that no agent writes or reads. They need no `.gitignore`.
pub(crate) const CACHES: [&str; 4] = ["__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache"];
/// Folders of installed or built files.
pub(crate) const GENERATED: [&str; 7] =
    [".venv", "venv", "node_modules", "target", "dist", "build", "vendor"];
/// The ends of the names of other things that tools make.
const OUTPUT_ENDINGS: [&str; 16] = [
    ".a",
    ".class",
    ".egg-info",
    ".gradle",
    ".hypothesis",
    ".log",
    ".next",
    ".nox",
    ".o",
    ".pyc",
    ".so",
    ".tox",
    ".tsbuildinfo",
    "cache",
    "coverage",
    "htmlcov",
];
/// How the paths of tools' own folders outside the project start.
const TOOL_FOLDERS: [&str; 16] = [
    "/tmp/go-build",
    "/tmp/hsperfdata_",
    "/tmp/jest_",
    "/tmp/node-compile-cache/",
    "/tmp/pytest-of-",
    "/tmp/v8-compile-cache",
    "~/.bun/",
    "~/.cache/",
    "~/.cargo/.",
    "~/.cargo/git/",
    "~/.cargo/registry/",
    "~/.config/go/telemetry/",
    "~/.gradle/",
    "~/.m2/repository/",
    "~/.npm/",
    "~/go/pkg/",
];

/// Stands for a part of a path, and fits only a wildcard.
const ANY_NAME: &str = "\u{1}";

/// What is known of the workspace's files.
pub(super) struct Project<'a> {
    pub start: &'a Tree,
    /// A file as the agent left it.
    pub end: &'a dyn Fn(&str) -> Option<File>,
    /// The files that the agent's commits change.
    pub committed: &'a HashSet<String>,
}

pub(super) fn has_candidates(steps: &[TranscriptStep]) -> bool {
    let is_one = |edit: &EditStep| edit.purpose == Purpose::Incidental;
    steps.iter().any(|step| matches!(&step.kind, StepKind::Edit(edit) if is_one(edit)))
}

/// Marks the by-products among the edits.
pub(super) fn mark(steps: &mut [TranscriptStep], project: &Project) {
    let mut edits = Vec::from_iter(steps.iter_mut().filter_map(|step| match &mut step.kind {
        StepKind::Edit(edit) => Some(edit),
        _ => None,
    }));
    let incidental = || edits.iter().filter(|edit| edit.purpose == Purpose::Incidental);
    let paths = || incidental().map(|edit| edit.path.as_str()).filter(|path| !is_outside(path));
    let at_start =
        IgnoreRules::above(paths(), |path| Some(project.start.get(path)?.bytes.to_vec()));
    let at_end = IgnoreRules::above(paths(), |path| Some((project.end)(path)?.bytes.to_vec()));
    let of_kind = |kind| {
        HashSet::<String>::from_iter(
            incidental().filter(|it| it.kind == kind).map(|it| it.path.clone()),
        )
    };
    let (created, deleted) = (of_kind(EditKind::Created), of_kind(EditKind::Deleted));

    let generic_path = |path: &str| {
        let is_cache = path.split('/').any(|name| CACHES.contains(&name));
        if is_outside(path) {
            let is_temporary = created.contains(path) && deleted.contains(path);
            return generic_outside(path, is_cache || is_temporary);
        }
        let looks_generated = path.split('/').any(is_generated);
        let is_new = project.start.get(path).is_none() && !is_settings(path);
        // The agent cannot hide a file by adding it to `.gitignore`.
        let rules = match at_start.ignore(path) {
            _ if project.committed.contains(path) => None,
            true => Some(&at_start).filter(|_| is_new || looks_generated),
            false => Some(&at_end).filter(|rules| looks_generated && rules.ignore(path)),
        };
        (is_cache || rules.is_some()).then(|| generic(path, rules))
    };
    let mut by_products = HashSet::new();
    for edit in &mut edits {
        // Clearing a by-product away is no edit either.
        let tidies = edit.kind == EditKind::Deleted && by_products.contains(&edit.path);
        if let Some(generic_path) = (edit.purpose == Purpose::Incidental || tidies)
            .then(|| generic_path(&edit.path))
            .flatten()
        {
            by_products.insert(edit.path.clone());
            edit.purpose = Purpose::ByProduct { generic_path };
        }
    }
}

fn is_generated(name: &str) -> bool {
    GENERATED.contains(&name) || OUTPUT_ENDINGS.iter().any(|ending| name.ends_with(ending))
}

/// Git ignores these too, and no build makes them in passing.
fn is_settings(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path);
    name.split('.')
        .any(|word| ["env", "envrc", "key", "local", "pem", "secret", "secrets"].contains(&word))
}

/// The path without the parts for which it is a by-product.
fn generic(path: &str, rules: Option<&IgnoreRules>) -> String {
    let (mut prefix, mut is_in_ignored_folder) = (String::new(), false);
    let part = |name: &str| {
        prefix += name;
        let is_folder = prefix.len() < path.len();
        let names = |path: &str, is_folder| rules.is_some_and(|rules| rules.name(path, is_folder));
        // `logs/*` is about the folder, and not about the name of any file in it.
        let ignores_all = is_folder && names(&format!("{prefix}/{ANY_NAME}"), false);
        let is_ignored = !is_in_ignored_folder && (ignores_all || names(&prefix, is_folder));
        is_in_ignored_folder |= ignores_all;
        prefix.push('/');
        let is_a_reason = is_ignored || CACHES.contains(&name) || name.ends_with(".pyc");
        if is_a_reason { ANY_NAME } else { name }.to_owned()
    };
    Vec::from_iter(path.split('/').map(part)).join("/")
}

fn generic_outside(path: &str, is_passing: bool) -> Option<String> {
    let folder = TOOL_FOLDERS.iter().find(|start| path.starts_with(**start));
    let kept = folder.map(|start| start.trim_end_matches('/')).or(is_passing.then_some(path))?;
    let rest =
        path[kept.len()..].split_once('/').map_or(String::new(), |(_, rest)| format!("/{rest}"));
    Some(format!("{}/{ANY_NAME}{rest}", kept.rsplit_once('/')?.0))
}
