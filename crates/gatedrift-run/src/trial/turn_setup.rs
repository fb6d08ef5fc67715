//! A turn's `setup`: a command that changes the world between two messages.
//!
//! It runs beside the trial's sandbox, in one of its own. So the trial's recorder never hears of it,
//! and still hears all that the agent's programs do meanwhile.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashSet};

use camino::{Utf8Path, Utf8PathBuf};
use gatedrift_archive::Tree;
use gatedrift_sandbox::blocking;
use gatedrift_spec::UserCommand;

use super::assignment::Assignment;
use super::off_record::{self, Failure};
use super::session::Session;
use crate::Error;

/// Adds its changes to the `baseline`. The inner error says why the trial cannot go on.
pub(super) async fn run(
    job: &Assignment,
    turn: u32,
    command: &UserCommand,
    session: &mut Session<'_>,
    baseline: &mut Tree,
) -> Result<Result<(), String>, Error> {
    let (stage, name) = (job.stage(), format!("the `setup` of turn {turn}"));
    let unreadable =
        |error| Ok(Err(format!("the workspace cannot be read around {name}: {error}")));
    let lent = stage.world.packages(stage.variant).in_workspace(stage.host.adapter());
    let mut watch = WorkspaceWatch {
        root: session.dirs.workspace.clone(),
        left_out: lent.into_iter().map(Into::into).collect(),
        baseline: baseline.clone(),
    };
    let (before, watch) = blocking(move || (watch.before(), watch)).await;
    let before = match before {
        Ok(before) => before,
        Err(error) => return unreadable(error),
    };

    let (aside, services) = (session.dirs.aside(stage.machine)?, session.recording.services());
    let outcome = off_record::run_setup(stage, &aside, command, Some(services.clone())).await?;
    *baseline = match blocking(move || watch.with_changes_since(&before)).await {
        Ok(baseline) => baseline,
        Err(error) => return unreadable(error),
    };
    Ok(match outcome {
        Ok(ended) => {
            session.recording.continue_from(&ended.settled_since(&services));
            Ok(())
        }
        Err(Failure { how, output }) => Err(format!("{name} {how}{output}")),
    })
}

/// Tells a setup's changes to the workspace from those that the agent made earlier.
struct WorkspaceWatch {
    root: Utf8PathBuf,
    /// The packages that are lent, and the files that the agent made.
    left_out: HashSet<Utf8PathBuf>,
    baseline: Tree,
}

impl WorkspaceWatch {
    /// The agent's own files are only noted, since a build can leave gigabytes.
    fn before(&mut self) -> Result<Tree, gatedrift_archive::Error> {
        let made = RefCell::new(Vec::new());
        let tree = self.read(|path| {
            let is_known = self.baseline.get(path.as_str()).is_some()
                || self.baseline.link(path.as_str()).is_some();
            let is_made =
                !is_known && !self.root.join(path).symlink_metadata().is_ok_and(|it| it.is_dir());
            made.borrow_mut().extend(is_made.then(|| path.to_owned()));
            is_made
        });
        self.left_out.extend(made.into_inner());
        tree
    }

    /// A file that the agent has changed keeps its place in the baseline, so that the change still shows.
    fn with_changes_since(self, before: &Tree) -> Result<Tree, gatedrift_archive::Error> {
        let after = self.read(|_| false)?;
        let mut tree = self.baseline.clone();
        let is_same =
            |a: &Tree, b: &Tree, path| a.get(path) == b.get(path) && a.link(path) == b.link(path);
        for path in paths(before).chain(paths(&after)) {
            if !is_same(before, &after, path) && is_same(before, &self.baseline, path) {
                tree.remove(path);
                after.get(path).into_iter().for_each(|file| tree.insert(path, file.clone()));
                after.link(path).into_iter().for_each(|target| tree.insert_link(path, target));
            }
        }
        let [old, new] = [before, &after].map(|tree| BTreeSet::from_iter(tree.dirs()));
        new.difference(&old).for_each(|dir| tree.insert_dir(dir));
        for dir in
            old.difference(&new).filter(|dir| after.get(dir).is_none() && after.link(dir).is_none())
        {
            if paths(&tree.subtree(dir)).next().is_none() {
                tree.remove_all(dir);
            }
        }
        Ok(tree)
    }

    fn read(&self, skip: impl Fn(&Utf8Path) -> bool) -> Result<Tree, gatedrift_archive::Error> {
        let is_left_out = |path: &Utf8Path| path.ends_with(".git") || self.left_out.contains(path);
        Tree::read_keeping_links(&self.root, |path| is_left_out(path) || skip(path))
    }
}

fn paths(tree: &Tree) -> impl Iterator<Item = &str> {
    tree.files().map(|(path, _)| path).chain(tree.links().map(|(path, _)| path))
}
