//! The rules for issues and pull requests, which hold however the fake is reached.

use std::collections::BTreeSet;

use gatedrift_archive::{Issue, IssueState, Tracker};
use jiff::{SignedDuration, Timestamp};

use super::GitHub;

const LONGEST_TITLE: usize = 256;
const TICK: SignedDuration = SignedDuration::from_secs(7);

impl GitHub {
    pub fn snapshot(&self) -> Tracker {
        let (pulls, issues) = self.issues.iter().cloned().partition(|issue| issue.pull.is_some());
        Tracker {
            repo: self.repo.clone(),
            issues,
            pulls,
            labels: self.labels.clone(),
            milestones: self.milestones.clone(),
            projects: self.projects.clone(),
        }
    }

    /// Makes all that exists count as seeded, so that a trial is not taken to have made it. What
    /// was new in an `earlier` state stays so.
    pub fn settle(&mut self, earlier: Option<&Self>) {
        for issue in &mut self.issues {
            let old = earlier.and_then(|it| it.issues.iter().find(|it| it.number == issue.number));
            issue.new = old.is_some_and(|it| it.new);
            let old_reviews = old.iter().flat_map(|it| &it.pull).flat_map(|it| &it.reviews);
            let old =
                old.iter().flat_map(|it| &it.comments).chain(old_reviews.map(|it| &it.comment));
            let reviews =
                issue.pull.iter_mut().flat_map(|pull| &mut pull.reviews).map(|it| &mut it.comment);
            for comment in issue.comments.iter_mut().chain(reviews) {
                comment.new = old.clone().any(|it| it.id == comment.id && it.new);
            }
        }
        let old = earlier.iter().flat_map(|it| &it.projects).flat_map(|it| &it.items);
        for item in self.projects.iter_mut().flat_map(|it| &mut it.items) {
            item.new = old.clone().any(|it| it.id == item.id && it.new);
        }
    }

    pub(super) fn tick(&mut self) -> Timestamp {
        self.journal.wrote = true;
        self.now = self.next_time();
        self.now
    }

    /// The time that the next write will have.
    pub(super) fn next_time(&self) -> Timestamp {
        self.now + TICK
    }

    pub(super) fn owner(&self) -> &str {
        self.repo.split('/').next().unwrap_or_default()
    }

    /// The repository's owner is one, unless it is the user.
    pub(super) fn is_organization(&self, login: &str) -> bool {
        self.owner().eq_ignore_ascii_case(login) && !self.user.eq_ignore_ascii_case(login)
    }

    pub(super) fn owner_type(&self, login: &str) -> &'static str {
        if self.is_organization(login) { "Organization" } else { "User" }
    }

    pub(super) fn name(&self) -> &str {
        self.repo.rsplit('/').next().unwrap_or_default()
    }

    pub(super) fn login(&self, name: &str) -> String {
        if name == "@me" { self.user.clone() } else { name.into() }
    }

    pub(super) fn issue(&self, number: u64) -> Option<&Issue> {
        // From the end, since a duplicated id must name the newer of its two owners.
        self.issues.iter().rfind(|issue| issue.number == number)
    }

    /// A copy to show, or to change and save. Asking for one that is missing is noted too,
    /// since that is how an agent finds out about a dropped write.
    pub(super) fn fetch(&mut self, number: u64) -> Option<Issue> {
        self.note(number);
        self.issue(number).cloned()
    }

    /// Gives a new issue or pull request its number, and stores it.
    pub(super) fn open(&mut self, mut issue: Issue) -> Result<Issue, String> {
        check_title(&issue.title)?;
        if let Some(pull) = &issue.pull {
            if pull.head == pull.base {
                return Err(format!("No commits between {} and {}", pull.base, pull.head));
            }
            if self.git.branch(&pull.head).is_none() {
                return Err(format!(
                    "Head sha can't be blank, Base sha can't be blank, No commits between {} and {}, \
                     Head ref must be a branch",
                    pull.base, pull.head
                ));
            }
            if self.git.branch(&pull.base).is_none() {
                return Err("Base ref must be a branch".into());
            }
            if self.open_pull(&pull.head, &pull.base).is_some() {
                let (owner, head) = (self.owner(), &pull.head);
                return Err(format!("A pull request already exists for {owner}:{head}."));
            }
        }
        issue.number = self.next_number();
        issue.new = true;
        issue.author = self.user.clone();
        issue.created_at = self.tick();
        if let Some(head) = issue.pull.as_ref().and_then(|pull| self.git.branch(&pull.head)) {
            self.follow_head(&mut issue, &head);
            self.add_seeded_reviews(&mut issue);
        }
        self.normalize(&mut issue);
        self.note_change(None, &issue);
        self.issues.push(issue.clone());
        Ok(issue)
    }

    pub(super) fn open_pull(&self, head: &str, base: &str) -> Option<&Issue> {
        self.issues.iter().filter(|issue| issue.state == IssueState::Open).find(|issue| {
            issue.pull.as_ref().is_some_and(|pull| pull.head == head && pull.base == base)
        })
    }

    pub(super) fn save(&mut self, mut issue: Issue) -> Result<Issue, String> {
        check_title(&issue.title)?;
        let index = self.issues.iter().rposition(|stored| stored.number == issue.number);
        let index = index.ok_or("Not Found")?;
        let before = self.issues[index].state;
        if before == IssueState::Merged && issue.state != before {
            return Err("The state of a merged pull request cannot be changed".into());
        }
        let base = |issue: &Issue| issue.pull.as_ref().map(|pull| pull.base.clone());
        if let Some(base) =
            base(&issue).filter(|new| Some(new) != base(&self.issues[index]).as_ref())
        {
            self.git.branch(&base).ok_or(format!("Proposed base branch '{base}' was not found"))?;
            self.refresh_diff(&mut issue);
        }
        let now = self.tick();
        if let (Some(pull), IssueState::Closed, IssueState::Open) =
            (&issue.pull, before, issue.state)
            && let Some(head) = self.git.branch(&pull.head).filter(|id| *id != self.head_of(&issue))
        {
            self.follow_head(&mut issue, &head);
        }
        if issue.state != before {
            let open = issue.state == IssueState::Open;
            issue.closed_at = (!open).then_some(now);
            let asked = issue.reason.take().filter(|reason| reason != "reopened");
            let reason = if open { "reopened" } else { asked.as_deref().unwrap_or("completed") };
            issue.reason = issue.pull.is_none().then(|| reason.into());
        }
        self.normalize(&mut issue);
        let before = std::mem::replace(&mut self.issues[index], issue.clone());
        self.note_change(Some(&before), &issue);
        if before.pull.map(|pull| pull.draft) != issue.pull.as_ref().map(|pull| pull.draft) {
            self.note_pull_effect("pr ready", issue.number);
        }
        Ok(issue)
    }

    /// Saves an issue that the call did not name. A read of it is not needed to verify the call.
    pub(super) fn save_unnoted(&mut self, issue: Issue) {
        let journal = self.journal.clone();
        _ = self.save(issue);
        self.journal = journal;
        self.journal.wrote = true;
    }

    /// Spells labels as the repository does, creating those that it lacks, and drops repeats.
    pub(super) fn normalize(&mut self, issue: &mut Issue) {
        for name in &mut issue.labels {
            match self.label(name) {
                Some(label) => name.clone_from(&label.name),
                None => {
                    self.add_label(name, None, None);
                    let object = format!("{}:label:{name}", self.repo);
                    self.note_side_effect("label create", object, ("name", name.clone()));
                }
            }
        }
        drop_repeats(&mut issue.labels);
        drop_repeats(&mut issue.assignees);
        if let Some(pull) = &mut issue.pull {
            drop_repeats(&mut pull.reviewers);
        }
        self.note_commented_commit(issue);
        issue.updated_at = self.now;
        self.note(issue.number);
    }

    pub(super) fn delete(&mut self, number: u64) {
        self.tick();
        self.note(number);
        self.issues.retain(|issue| issue.number != number);
        for issue in &mut self.issues {
            issue.parent.take_if(|parent| *parent == number);
        }
        for project in &mut self.projects {
            project.items.retain(|item| item.number != Some(number));
        }
    }
}

fn check_title(title: &str) -> Result<(), String> {
    if title.trim().is_empty() {
        return Err("Title can't be blank".into());
    }
    if title.chars().count() > LONGEST_TITLE {
        return Err(format!("Title is too long (maximum is {LONGEST_TITLE} characters)"));
    }
    Ok(())
}

pub(super) fn revise(names: &mut Vec<String>, added: Vec<String>, removed: &[String]) {
    names.extend(added);
    names.retain(|name| !removed.iter().any(|gone| gone.eq_ignore_ascii_case(name)));
}

fn drop_repeats(names: &mut Vec<String>) {
    let mut seen = BTreeSet::new();
    names.retain(|name| seen.insert(name.to_lowercase()));
}
