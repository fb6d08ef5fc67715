//! How what is under test in one variant differs from another's, by the archive's copies.

use std::collections::{BTreeSet, HashSet};

use gatedrift_archive::Tree;
use gatedrift_assess::Assessment;
use itertools::Itertools;
use serde::Serialize;

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct FileEdit {
    pub path: String,
    /// The lines that only the baseline has.
    pub removed: Vec<String>,
    pub added: Vec<String>,
}

impl FileEdit {
    /// A scenario is left out if either variant has nothing under test, or its copy is unreadable.
    pub(crate) fn between(assessment: &Assessment, variants: [&str; 2]) -> Vec<Self> {
        let scenarios = assessment.campaign.scenarios.iter();
        let pairs = scenarios.filter_map(|plan| {
            let [before, after] = variants.map(|name| plan.skill(Some(name)).map(|it| &it.tree));
            before.zip(after).filter(|(before, after)| before != after)
        });
        let read = |digest| assessment.archive.tree(digest).ok();
        let trees = pairs.unique().filter_map(|(before, after)| read(before).zip(read(after)));
        trees.flat_map(|(before, after)| of_trees(&before, &after)).unique().collect()
    }
}

fn of_trees(before: &Tree, after: &Tree) -> Vec<FileEdit> {
    let paths = BTreeSet::from_iter(before.files().chain(after.files()).map(|(path, _)| path));
    let edit = |path: &str| {
        let text =
            |tree: &Tree| tree.get(path).and_then(|it| String::from_utf8(it.bytes.to_vec()).ok());
        let [old, new] = [before, after].map(|tree| text(tree).unwrap_or_default());
        FileEdit {
            path: path.into(),
            removed: lines_only_in(&old, &new),
            added: lines_only_in(&new, &old),
        }
    };
    paths.into_iter().filter(|path| before.get(path) != after.get(path)).map(edit).collect()
}

fn lines_only_in(text: &str, other: &str) -> Vec<String> {
    let shared: HashSet<_> = other.lines().map(str::trim).chain([""]).collect();
    text.lines().map(str::trim).filter(|line| !shared.contains(line)).map(Into::into).collect()
}
