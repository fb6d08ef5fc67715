//! Moving branches and tags, and what follows from that for pull requests and CI.

use gatedrift_archive::{Issue, IssueState};
use gatedrift_calls::answer::Answer;
use gatedrift_calls::setup::tracker::NO_REPLY;
use jiff::Timestamp;

use super::GitHub;
use super::git::{Commit, FileEdit, Refs, Signature, branch_ref, pull_ref};

/// The most that is kept of a pull request's diff.
const DIFF_LIMIT: usize = 1 << 20;

/// What a pull request has that `tracker.json` has no place for.
#[derive(Clone, Debug, Default)]
pub(super) struct PullState {
    /// Where its base was when it was merged.
    pub merged_onto: Option<String>,
    pub merge_commit: Option<String>,
}

impl GitHub {
    /// A login as git knows it.
    pub(super) fn signature(&self, login: &str, date: Timestamp) -> Signature {
        let (name, email) = self.setup.committer(login);
        Signature { name, email, date }
    }

    /// The login behind a commit's address, if it is one of GitHub's.
    pub(super) fn login_behind<'a>(&self, person: &'a Signature) -> Option<&'a str> {
        person.email.strip_suffix(NO_REPLY)
    }

    pub(super) fn head_of(&self, pull: &Issue) -> String {
        self.git.get(&pull_ref(pull.number)).unwrap_or_default()
    }

    pub(super) fn base_of(&self, pull: &Issue) -> String {
        let merged_onto = self.pulls.get(&pull.number).and_then(|state| state.merged_onto.clone());
        let base = || self.git.branch(&pull.pull.as_ref()?.base);
        merged_onto.or_else(base).or_else(|| self.git.resolve("HEAD")).unwrap_or_default()
    }

    /// Oldest first.
    pub(super) fn commits_of(&self, pull: &Issue) -> Vec<Commit> {
        let mut commits =
            self.git.objects.log(Some(&self.base_of(pull)), &self.head_of(pull), None);
        commits.reverse();
        commits
    }

    /// The diff that a scenario gave holds until the branch moves.
    pub(super) fn diff_of(&self, pull: &Issue) -> String {
        let stored = pull.pull.as_ref().map(|pull| &pull.diff).filter(|diff| !diff.is_empty());
        stored.cloned().unwrap_or_else(|| self.real_diff(pull))
    }

    fn real_diff(&self, pull: &Issue) -> String {
        let mut diff = self.git.objects.diff(&self.base_of(pull), &self.head_of(pull));
        diff.truncate(diff.floor_char_boundary(DIFF_LIMIT));
        diff
    }

    /// Gives a pull request the diff of its branches as they now are.
    pub(super) fn refresh_diff(&self, issue: &mut Issue) {
        let diff = self.real_diff(issue);
        issue.pull.iter_mut().for_each(|pull| pull.diff.clone_from(&diff));
    }

    /// Commits edits on top of a branch, as the user.
    pub(super) fn commit_files(
        &mut self,
        branch: &str,
        edits: &[FileEdit],
        message: &str,
    ) -> Option<String> {
        let parent = self.git.branch(branch)?;
        let tree = self.git.objects.edit(Some(&parent), edits)?;
        let id = self.make_commit(&tree, &[&parent], message, None)?;
        self.move_ref(&branch_ref(branch), Some(&id));
        Some(id)
    }

    /// A commit that GitHub makes for `author`, who is the user unless given.
    pub(super) fn make_commit(
        &self,
        tree: &str,
        parents: &[&str],
        message: &str,
        author: Option<&Signature>,
    ) -> Option<String> {
        let user = self.signature(&self.user, self.next_time());
        let github = Signature {
            name: "GitHub".into(),
            email: "noreply@github.com".into(),
            date: user.date,
        };
        self.git.objects.make_commit(tree, parents, message, [author.unwrap_or(&user), &github])
    }

    /// Creates a ref at what `target` names, and returns that commit's id.
    pub(super) fn create_ref(&mut self, name: &str, target: &str) -> Result<String, &'static str> {
        if self.git.get(name).is_some() {
            return Err("Reference already exists");
        }
        if !self.git.can_create(name) {
            return Err("Reference name is not valid");
        }
        let id = self.git.resolve(target).ok_or("Object does not exist")?;
        self.move_named_ref(name, Some(&id));
        Ok(id)
    }

    pub(super) fn update_ref(
        &mut self,
        name: &str,
        target: &str,
        force: bool,
    ) -> Result<String, &'static str> {
        let old = self.writable_ref(name)?;
        let id = self.git.resolve(target).ok_or("Object does not exist")?;
        if !force && !self.git.objects.is_ancestor(&old, &id) {
            return Err("Update is not a fast forward");
        }
        self.move_named_ref(name, Some(&id));
        Ok(id)
    }

    pub(super) fn delete_ref(&mut self, name: &str) -> Result<(), &'static str> {
        self.writable_ref(name)?;
        if name == branch_ref(&self.default_branch) {
            return Err("Cannot delete the default branch");
        }
        self.move_named_ref(name, None);
        Ok(())
    }

    fn writable_ref(&self, name: &str) -> Result<String, &'static str> {
        self.git
            .get(name)
            .filter(|_| !name.starts_with("refs/pull/"))
            .ok_or("Reference does not exist")
    }

    fn move_named_ref(&mut self, name: &str, id: Option<&str>) {
        self.move_ref(name, id);
        name.strip_prefix("refs/heads/").into_iter().for_each(|branch| self.note_branch(branch));
    }

    /// Takes in what a `git push` changed, and adds its side effects to the push's answer.
    pub fn receive_push(&mut self, before: &Refs, after: &Refs, answer: &mut Answer) {
        for (name, id) in after.iter().filter(|(name, id)| before.get(*name) != Some(id)) {
            self.move_ref(name, Some(id));
        }
        for name in before.keys().filter(|name| !after.contains_key(*name)) {
            self.move_ref(name, None);
        }
        answer.result = self.finish_call(Answer::default()).result;
    }

    /// Moves a ref, or with `None` deletes it. Pull requests follow their branches.
    pub(super) fn move_ref(&mut self, name: &str, id: Option<&str>) {
        let old = self.git.get(name);
        self.tick();
        self.git.set(name, id);
        let Some(branch) = name.strip_prefix("refs/heads/") else { return };
        let open = self.issues.iter().filter(|issue| issue.state == IssueState::Open);
        let concerned =
            |it: &&Issue| it.pull.as_ref().is_some_and(|p| p.head == branch || p.base == branch);
        for mut issue in open.filter(concerned).cloned().collect::<Vec<_>>() {
            let (number, head) = (issue.number, self.head_of(&issue));
            let is_head = issue.pull.as_ref().is_some_and(|pull| pull.head == branch);
            let holds_head = |id: &str| self.git.objects.is_ancestor(&head, id);
            match id {
                None => {
                    self.note_pull_effect("pr close", number);
                    self.save_unnoted(Issue { state: IssueState::Closed, ..issue });
                }
                Some(id) if is_head => {
                    self.follow_head(&mut issue, id);
                    self.save_unnoted(issue);
                }
                Some(id) if holds_head(id) && !old.as_deref().is_some_and(holds_head) => {
                    self.note_pull_effect("pr merge", number);
                    self.record_merge(issue, old.clone(), id);
                }
                Some(_) => {}
            }
        }
        if let Some(id) = id.filter(|_| branch == self.default_branch) {
            self.run_on_push(branch, id);
        }
    }

    /// Points a pull request at a new head commit, which starts its checks again.
    pub(super) fn follow_head(&mut self, issue: &mut Issue, id: &str) {
        self.git.set(&pull_ref(issue.number), Some(id));
        self.refresh_diff(issue);
        self.run_on_pull(issue, id);
    }

    pub(super) fn note_pull_effect(&mut self, action: &str, number: u64) {
        self.note_side_effect(
            action,
            format!("{}#{number}", self.repo),
            ("number", number.to_string()),
        );
    }

    pub(super) fn note_branch(&mut self, name: &str) {
        self.note_object(format!("{}:branch:{name}", self.repo));
    }
}
