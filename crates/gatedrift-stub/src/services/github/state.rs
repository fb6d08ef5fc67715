//! The state of the fake GitHub, and the rules that hold however it is reached.

use gatedrift_archive::{Issue, IssueState, Label, Milestone, Project, Tracker};
use jiff::{SignedDuration, Timestamp};

use super::journal::Journal;

const LONGEST_TITLE: usize = 256;
pub(super) const TICK: SignedDuration = SignedDuration::from_secs(7);

#[derive(Clone, Debug, Default)]
pub(crate) struct GitHub {
    pub(super) repo: String,
    pub(super) default_branch: String,
    pub(super) user: String,
    pub(super) user_name: String,
    pub(super) logged_in: bool,
    /// Issues and pull requests, oldest first.
    pub(super) issues: Vec<Issue>,
    /// What dropped writes seemed to make of them.
    pub(super) dropped: Vec<Issue>,
    pub(super) dropped_labels: Vec<Label>,
    /// New objects get ids that are in use.
    pub(super) duplicating: bool,
    pub(super) labels: Vec<Label>,
    pub(super) milestones: Vec<Milestone>,
    pub(super) projects: Vec<Project>,
    pub(super) last_number: u64,
    pub(super) last_milestone: u64,
    /// Comments, reviews, labels and project items share one series of ids.
    pub(super) last_id: u64,
    /// Only writes move the clock, so that replies are the same in every trial.
    pub(super) now: Timestamp,
    pub(super) journal: Journal,
}

impl GitHub {
    pub(crate) fn snapshot(&self) -> Tracker {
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

    pub(super) fn tick(&mut self) -> Timestamp {
        self.journal.wrote = true;
        self.now += TICK;
        self.now
    }

    pub(super) fn is_repo(&self, repo: &str) -> bool {
        self.repo.eq_ignore_ascii_case(repo)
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
            if self.open_pull(&pull.head, &pull.base).is_some() {
                let (owner, head) = (self.owner(), &pull.head);
                return Err(format!("A pull request already exists for {owner}:{head}."));
            }
        }
        issue.number = self.next_number();
        issue.new = true;
        issue.author = self.user.clone();
        issue.created_at = self.tick();
        self.settle(&mut issue);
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
        let now = self.tick();
        if issue.state != before {
            let open = issue.state == IssueState::Open;
            issue.closed_at = (!open).then_some(now);
            let asked = issue.reason.take().filter(|reason| reason != "reopened");
            let reason = if open { "reopened" } else { asked.as_deref().unwrap_or("completed") };
            issue.reason = issue.pull.is_none().then(|| reason.into());
        }
        self.settle(&mut issue);
        let before = std::mem::replace(&mut self.issues[index], issue.clone());
        self.note_change(Some(&before), &issue);
        Ok(issue)
    }

    /// Spells labels as the repository does, creating those that it lacks, and drops repeats.
    pub(super) fn settle(&mut self, issue: &mut Issue) {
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
    let mut seen = std::collections::BTreeSet::new();
    names.retain(|name| seen.insert(name.to_lowercase()));
}
