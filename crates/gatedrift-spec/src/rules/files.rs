//! The files in which a scenario's agent can find rules.

use std::sync::LazyLock;

use camino::{Utf8Path, Utf8PathBuf};
use itertools::Itertools;
use regex::Regex;

use crate::model::{Plugin, Scenario, Skill, Staging};
use crate::source::Source;
use crate::source::imports::{IMPORT_DEPTH, imports};
use crate::source::path::absolute;

/// A skill names these to have the agent edit the project's, and not to give its own rules.
const PROJECT_FILES: [&str; 3] = ["README.md", "CHANGELOG.md", "CONTRIBUTING.md"];

/// What is under test, and then the files that it refers to or imports.
pub fn rule_files(skill: Option<&Skill>, staging: &Staging) -> Vec<Utf8PathBuf> {
    let [tested, referred] = tested_and_referred(skill, staging);
    tested.into_iter().chain(referred).unique().collect()
}

/// Where a quote is looked for, the likeliest files first. The last are not under test, but staged.
pub(super) fn search_order(Scenario { skill, staging, .. }: &Scenario) -> [Vec<Utf8PathBuf>; 3] {
    let [tested, referred] = tested_and_referred(skill.as_ref(), staging);
    let mut others = Vec::from_iter(staging.neighbours.iter().map(Skill::file));
    if let Some(plugin) = staging.plugin.as_ref().filter(|_| skill.is_some()) {
        let own = of_plugin(plugin);
        others.extend(references(&own, &plugin.dir).into_iter().chain(own));
    }
    [tested, referred, others]
}

fn tested_and_referred(skill: Option<&Skill>, staging: &Staging) -> [Vec<Utf8PathBuf>; 2] {
    let plugin = staging.plugin.as_ref();
    let mut tested = match skill {
        Some(skill) => vec![skill.file()],
        None => plugin.map(of_plugin).unwrap_or_default(),
    };
    let root = plugin.map(|plugin| &plugin.dir).or(skill.map(|skill| &skill.dir));
    let mut referred = root.map(|root| references(&tested, root)).unwrap_or_default();
    if let Some(instructions) = &staging.instructions {
        tested.push(instructions.clone());
        referred.extend(reached(std::slice::from_ref(instructions), IMPORT_DEPTH, imported));
    }
    [tested, referred]
}

fn of_plugin(plugin: &Plugin) -> Vec<Utf8PathBuf> {
    plugin.entry_points().map(Skill::file).chain(plugin.subagent_files.clone()).collect()
}

/// The files that `follow` leads to from `starts`, in at most `depth` steps.
fn reached(
    starts: &[Utf8PathBuf],
    depth: usize,
    follow: impl Fn(&Source) -> Vec<Utf8PathBuf>,
) -> Vec<Utf8PathBuf> {
    let (mut files, mut done) = (starts.to_vec(), 0);
    for _ in 0..depth {
        let sources = files[done..].iter().filter_map(|file| Source::read(file).ok());
        let named = Vec::from_iter(sources.flat_map(|source| follow(&source)));
        done = files.len();
        for file in named {
            if !files.contains(&file) && file.is_file() {
                files.push(file);
            }
        }
    }
    files.split_off(starts.len())
}

/// An import such as `@package.json` is data.
fn imported(source: &Source) -> Vec<Utf8PathBuf> {
    let files = imports(&source.path, &source.text).into_iter().map(|(_, file)| file);
    files.filter(|file| matches!(file.extension(), Some("md" | "mdc" | "txt"))).collect()
}

/// The Markdown files under `root` that `starts` lead to. A skill may name a whole folder of its own.
fn references(starts: &[Utf8PathBuf], root: &Utf8Path) -> Vec<Utf8PathBuf> {
    static PATH: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"[\w.][\w./-]*\.md\b|(\w[\w./-]*/)(?:[^\w.]|\.\W|$)").expect("a valid regex")
    });
    let is_reference = |file: &Utf8PathBuf| {
        let name = file.file_name().unwrap_or_default();
        file.extension() == Some("md")
            && !PROJECT_FILES.contains(&name)
            && !Staging::INSTRUCTIONS.contains(&name)
            && file.strip_prefix(root).is_ok_and(|inside| !inside.iter().contains(&"evals"))
    };
    reached(starts, IMPORT_DEPTH, |source| {
        let folders = source.path.ancestors().skip(1).take_while(|dir| dir.starts_with(root));
        let named = PATH.captures_iter(&source.text).filter_map(|it| it.get(1).or(it.get(0)));
        let found = named.map(|path| path.as_str()).unique().filter_map(|path| {
            folders.clone().map(|dir| absolute(&dir.join(path))).find(|path| path.exists())
        });
        let own_dir = source.path.parent().filter(|_| source.path.ends_with("SKILL.md"));
        let is_meant =
            |path: &Utf8PathBuf| path.is_file() || own_dir.is_some_and(|dir| path.starts_with(dir));
        found.filter(is_meant).flat_map(file_or_entries).filter(is_reference).collect()
    })
}

fn file_or_entries(path: Utf8PathBuf) -> Vec<Utf8PathBuf> {
    match path.read_dir_utf8() {
        Ok(entries) => entries.flatten().map(|entry| entry.into_path()).sorted().collect(),
        Err(_) => vec![path],
    }
}
