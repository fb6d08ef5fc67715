//! A workspace's git repository. It is built once, packed into a few files, and copied to each trial.

use std::collections::{BTreeMap, BTreeSet};

use camino::Utf8Path;
use gatedrift_archive::{File, Tree};
use gatedrift_sandbox::{Machine, scratch};

use super::history::History;
use super::import::Importer;
use crate::Error;

/// Makes the repository, and returns its `.git`. The `tracked` paths are committed though ignored.
pub(super) fn build(
    history: &History,
    tracked: &BTreeSet<String>,
    machine: &Machine,
) -> Result<Tree, Error> {
    let dir = scratch::Dir::create(machine.temp(), "")?;
    let git_dir = dir.path().join("git");
    // The importer commits to `main`. This also adds the sample hooks, and the other files that every checkout has.
    machine
        .git
        .run(
            dir.path(),
            &[
                "--git-dir",
                git_dir.as_str(),
                "--work-tree",
                ".",
                "init",
                "-q",
                "--initial-branch=main",
            ],
        )
        .map_err(Error::Machine)?;
    let committer = &history.committer;
    let importer =
        Importer { git: &machine.git, git_dir: &git_dir, committer, scratch: dir.path() };
    let ids = importer.commit_all(&history.commits, tracked)?;
    let heads: Vec<_> = ids.iter().map(String::as_str).collect();

    let is_needless =
        |path: &Utf8Path| path == "refs/heads" || path == "logs" || path.extension() == Some("rev");
    let mut repository = Tree::read(&git_dir, is_needless)?;
    repository.insert("HEAD", File::plain(format!("ref: refs/heads/{}\n", history.checked_out())));
    repository.insert("config", File::plain(config(history)));
    let default = format!("ref: refs/remotes/origin/{}\n", history.trunk);
    repository.insert("refs/remotes/origin/HEAD", File::plain(default));
    repository.insert("packed-refs", File::plain(refs(history, &heads)));
    Ok(repository)
}

fn config(history: &History) -> String {
    let (trunk, branch) = (history.trunk.as_str(), history.checked_out());
    let mut config = format!(
        "[core]\n\trepositoryformatversion = 0\n\tfilemode = true\n\tbare = false\n\
             \tlogallrefupdates = true\n{}[remote \"origin\"]\n\turl = {}\n\
             \tfetch = +refs/heads/*:refs/remotes/origin/*\n",
        history.committer.config(),
        history.origin
    );
    let own_branch = (history.pushed && branch != trunk).then_some(branch);
    for branch in [trunk].into_iter().chain(own_branch) {
        let branch = branch.replace('"', "\\\"");
        config += &format!(
            "[branch \"{branch}\"]\n\tremote = origin\n\tmerge = \"refs/heads/{branch}\"\n"
        );
    }
    config
}

/// The branches and what `origin` has of them, in the format of `packed-refs`.
fn refs(history: &History, heads: &[&str]) -> String {
    let (trunk, branch) = (&history.trunk, history.checked_out());
    let (first, last) = (heads[0], heads[heads.len() - 1]);
    let mut refs = BTreeMap::from([
        (format!("refs/heads/{trunk}"), first),
        (format!("refs/remotes/origin/{trunk}"), first),
    ]);
    refs.insert(format!("refs/heads/{branch}"), last);
    if history.pushed {
        refs.insert(format!("refs/remotes/origin/{branch}"), last);
    }
    refs.iter().map(|(name, id)| format!("{id} {name}\n")).collect()
}
