//! A workspace's git repository. It is built once, packed into a few files, and copied to each trial.

use std::collections::{BTreeMap, BTreeSet};

use camino::Utf8Path;
use gatedrift_archive::{File, Tree};

use super::history::History;
use super::import::Importer;
use crate::Error;
use crate::sandbox::dirs::GIT_IDENTITY;
use crate::sandbox::machine::Machine;
use crate::system::scratch;

const TRUNK: &str = "main";

/// Makes the repository, and returns its `.git`. The `tracked` paths are committed though ignored.
pub(super) fn build(
    history: &History,
    tracked: &BTreeSet<String>,
    machine: &Machine,
) -> Result<Tree, Error> {
    let dir = scratch::Dir::create(machine.temp(), "")?;
    let git_dir = dir.path().join("git");
    empty_repository(history).write(&git_dir)?;
    let importer = Importer { git: &machine.git, git_dir: &git_dir, scratch: dir.path() };
    let ids = importer.commit_all(&history.commits, tracked)?;
    let heads: Vec<_> = ids.iter().map(String::as_str).collect();

    let is_needless =
        |path: &Utf8Path| path == "refs/heads" || path == "logs" || path.extension() == Some("rev");
    let mut repository = Tree::read(&git_dir, is_needless)?;
    repository.insert("HEAD", File::plain(format!("ref: refs/heads/{}\n", history.branch)));
    repository.insert("packed-refs", File::plain(refs(history, &heads)));
    Ok(repository)
}

fn empty_repository(history: &History) -> Tree {
    let mut config = format!(
        "[core]\n\trepositoryformatversion = 0\n\tfilemode = true\n\tbare = false\n\
             {GIT_IDENTITY}[remote \"origin\"]\n\turl = {}\n\
             \tfetch = +refs/heads/*:refs/remotes/origin/*\n",
        history.origin
    );
    let own_branch = (history.pushed && history.branch != TRUNK).then_some(history.branch.as_str());
    for branch in [TRUNK].into_iter().chain(own_branch) {
        let branch = branch.replace('"', "\\\"");
        config += &format!(
            "[branch \"{branch}\"]\n\tremote = origin\n\tmerge = \"refs/heads/{branch}\"\n"
        );
    }
    let mut tree = Tree::default();
    tree.insert("HEAD", File::plain(format!("ref: refs/heads/{TRUNK}\n")));
    tree.insert("config", File::plain(config));
    ["objects", "refs"].into_iter().for_each(|dir| tree.insert_dir(dir));
    tree
}

/// The branches and what `origin` has of them, in the format of `packed-refs`.
fn refs(history: &History, heads: &[&str]) -> String {
    let (first, last) = (heads[0], heads[heads.len() - 1]);
    let mut refs = BTreeMap::from([
        (format!("refs/heads/{TRUNK}"), first),
        (format!("refs/remotes/origin/{TRUNK}"), first),
    ]);
    refs.insert(format!("refs/heads/{}", history.branch), last);
    if history.pushed {
        refs.insert(format!("refs/remotes/origin/{}", history.branch), last);
    }
    refs.iter().map(|(name, id)| format!("{id} {name}\n")).collect()
}
