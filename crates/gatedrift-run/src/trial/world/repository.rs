//! A workspace's git repository. It is built once, packed into a few files, and copied to each trial.

use std::collections::BTreeMap;
use std::fs;

use camino::Utf8Path;
use gatedrift_archive::{Digest, File, Tree};
use gatedrift_spec::{Edit, Scenario};
use gatedrift_stub::Stubs;

use crate::Error;
use crate::sandbox::dirs::GIT_IDENTITY;
use crate::sandbox::machine::Machine;
use crate::system::scratch;

const TRUNK: &str = "main";

#[derive(Debug)]
pub(super) struct History {
    /// Each commit's message and files. The first is on the trunk, and the rest on `branch`.
    commits: Vec<(String, Tree)>,
    /// The working tree.
    files: Tree,
    branch: String,
    pushed: bool,
    origin: String,
}

impl History {
    pub(super) fn new(
        mut files: Tree,
        scenario: &Scenario,
        stubs: &Stubs,
    ) -> Result<Self, gatedrift_archive::Error> {
        // A stub takes the place of the real tool that the fixture has there.
        let stubbed: Vec<_> = stubs.tools().into_iter().filter_map(|tool| tool.at).collect();
        let make_way = |files: &mut Tree| stubbed.iter().for_each(|path| files.remove(path));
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
        Ok(Self { commits, files, branch: git.branch.clone(), pushed: git.pushed, origin })
    }

    pub(super) fn files(&self) -> &Tree {
        &self.files
    }

    /// Everything that decides what `.git` holds.
    pub(super) fn digest(&self) -> Digest {
        Digest::of(&(self.past(), self.commits[0].1.digest(), &self.origin))
    }

    /// What the scenario's `[git]` table decides, wherever its folders lie.
    pub(super) fn past(&self) -> Digest {
        let later = self.commits[1..].iter().map(|(message, files)| (message, files.digest()));
        Digest::of(&(later.collect::<Vec<_>>(), &self.branch, self.pushed))
    }

    /// Makes the repository, and returns its `.git`.
    pub(super) fn commit(&self, machine: &Machine) -> Result<Tree, Error> {
        let dir = scratch::Dir::create(machine.temp(), "")?;
        let git_dir = dir.path().join("git");
        self.empty_repository().write(&git_dir)?;
        let mut heads = Vec::new();
        for (index, (message, files)) in self.commits.iter().enumerate() {
            let work = dir.path().join(index.to_string());
            files.write(&work)?;
            let git = |args: &[&str]| {
                let place = ["--git-dir", git_dir.as_str(), "--work-tree", "."];
                machine.git.text(&work, &[&place, args].concat()).map_err(Error::Machine)
            };
            // Rebuilt each time, since a file that changed within one tick could look unchanged.
            let _ = fs::remove_file(git_dir.join("index"));
            git(&["add", "--all"])?;
            let quiet = ["-c", "maintenance.auto=false", "-c", "core.logAllRefUpdates=false"];
            let commit = ["commit", "--quiet", "--allow-empty", "--allow-empty-message", "-m"];
            git(&[&quiet[..], &commit, &[message]].concat())?;
            heads.push(File::read(&git_dir.join("refs/heads").join(TRUNK))?);
        }
        let repack = ["--git-dir", git_dir.as_str(), "repack", "-adqn"];
        machine.git.run(dir.path(), &repack).map_err(Error::Machine)?;

        let is_needless = |path: &Utf8Path| {
            path == "refs/heads" || path == "COMMIT_EDITMSG" || path.extension() == Some("rev")
        };
        let mut repository = Tree::read(&git_dir, is_needless)?;
        repository.insert("HEAD", File::plain(format!("ref: refs/heads/{}\n", self.branch)));
        repository.insert("packed-refs", File::plain(self.refs(&heads)));
        Ok(repository)
    }

    fn empty_repository(&self) -> Tree {
        let mut config = format!(
            "[core]\n\trepositoryformatversion = 0\n\tfilemode = true\n\tbare = false\n\
             {GIT_IDENTITY}[remote \"origin\"]\n\turl = {}\n\
             \tfetch = +refs/heads/*:refs/remotes/origin/*\n",
            self.origin
        );
        let own_branch = (self.pushed && self.branch != TRUNK).then_some(self.branch.as_str());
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
    fn refs(&self, heads: &[File]) -> String {
        let id = |head: &File| String::from_utf8_lossy(&head.bytes).trim().to_owned();
        let (first, last) = (id(&heads[0]), id(&heads[heads.len() - 1]));
        let mut refs = BTreeMap::from([
            (format!("refs/heads/{TRUNK}"), &first),
            (format!("refs/remotes/origin/{TRUNK}"), &first),
        ]);
        refs.insert(format!("refs/heads/{}", self.branch), &last);
        if self.pushed {
            refs.insert(format!("refs/remotes/origin/{}", self.branch), &last);
        }
        refs.iter().map(|(name, id)| format!("{id} {name}\n")).collect()
    }
}

fn apply(edit: &Edit, files: &mut Tree) -> Result<(), gatedrift_archive::Error> {
    if let Some(dir) = &edit.from {
        files.graft("", &Tree::read(dir, |path| path.file_name() == Some(".git"))?);
    }
    for (path, text) in &edit.files {
        files.insert(path.trim_start_matches("./"), File::plain(text));
    }
    edit.remove.iter().for_each(|path| files.remove(path.trim_start_matches("./")));
    Ok(())
}
