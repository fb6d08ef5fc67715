//! The files of each commit that a workspace's repository starts with.

use std::collections::BTreeSet;

use gatedrift_archive::{Digest, File, Tree};
use gatedrift_calls::Stubs;
use gatedrift_sandbox::Committer;
use gatedrift_spec::{GitChange, Scenario};

use super::fixture::Fixtures;
use super::servers;

#[derive(Clone, Debug)]
pub(super) struct History {
    /// Each commit's message and files. The first is on the trunk, and the rest on `branch`.
    pub(super) commits: Vec<(String, Tree)>,
    /// The working tree.
    pub(super) files: Tree,
    /// The tracker's default branch.
    pub(super) trunk: String,
    /// As the scenario has it; see [`Self::checked_out`].
    branch: String,
    pub(super) committer: Committer,
    pub(super) pushed: bool,
    pub(super) origin: String,
    /// The files from which real MCP servers were taken out.
    pub(super) lost_servers: BTreeSet<String>,
}

impl History {
    pub(super) fn new(
        scenario: &Scenario,
        stubs: &Stubs,
        fixtures: &mut Fixtures,
    ) -> Result<Self, String> {
        let mut files = fixtures.files(scenario)?;
        let mut apply = |edit: &GitChange, files: &mut Tree| {
            if let Some(dir) = &edit.from {
                files.graft("", &fixtures.folder(dir, scenario)?);
            }
            for (path, text) in &edit.files {
                files.insert(path.trim_start_matches("./"), File::plain(text));
            }
            edit.remove.iter().for_each(|path| files.remove(path.trim_start_matches("./")));
            Ok::<_, String>(())
        };
        // A stub takes the place of the real tool that the fixture has there.
        let stubbed: Vec<_> = stubs.tools().into_iter().filter_map(|tool| tool.at).collect();
        let mut lost_servers = BTreeSet::new();
        let mut make_way = |files: &mut Tree| {
            stubbed.iter().for_each(|path| files.remove(&files.resolve(path)));
            lost_servers.extend(servers::remove_from_project(files));
        };
        make_way(&mut files);
        let git = &scenario.git;
        let mut commits = vec![("Initial commit".into(), files.clone())];
        for edit in &git.commit {
            apply(edit, &mut files)?;
            make_way(&mut files);
            commits.push((edit.message.clone().unwrap_or_else(|| "Update".into()), files.clone()));
        }
        git.uncommitted.iter().try_for_each(|edit| apply(edit, &mut files))?;
        make_way(&mut files);
        let origin = format!("https://github.com/{}.git", stubs.repo());
        let (trunk, committer) =
            (scenario.stubs.tracker.default_branch.clone(), Committer::of(stubs));
        Ok(Self {
            commits,
            files,
            trunk,
            committer,
            branch: git.branch.clone(),
            pushed: git.pushed,
            origin,
            lost_servers,
        })
    }

    /// `main` is what a scenario has if it names no branch, so it stands for the default branch.
    pub(super) fn checked_out(&self) -> &str {
        if self.branch == "main" { &self.trunk } else { &self.branch }
    }

    pub(super) fn files(&self) -> &Tree {
        &self.files
    }

    /// The digests of the commits' files, where they are not those of the working tree.
    pub(super) fn earlier_files(&self) -> Vec<Digest> {
        let digests = self.commits.iter().map(|(_, files)| files.digest());
        digests.filter(|digest| *digest != self.files.digest()).collect()
    }

    /// Everything that decides what `.git` holds.
    pub(super) fn digest(&self) -> Digest {
        Digest::of(&(
            self.past(),
            self.commits[0].1.digest(),
            &self.origin,
            &self.trunk,
            self.committer.config(),
        ))
    }

    /// What the scenario's `[git]` table decides, wherever its folders lie.
    pub(super) fn past(&self) -> Digest {
        let later = self.commits[1..].iter().map(|(message, files)| (message, files.digest()));
        Digest::of(&(later.collect::<Vec<_>>(), &self.branch, self.pushed))
    }
}
