//! From a seed to the state in which a trial starts.

use std::collections::BTreeSet;

use gatedrift_archive::{
    Comment, Issue, IssueState, Place, Project, ProjectItem, Pull, Review, StatusCheck,
};
use jiff::Timestamp;

use super::journal::Journal;
use super::label::STANDARD;
use super::project::card;
use super::seed::{IssueSeed, TextOr};
use super::{GitHub, TrackerSeed};

/// 2026-01-02T03:04:05Z, the time of everything that is seeded.
pub(super) const START: Timestamp = Timestamp::constant(1_767_323_045, 0);
const FIRST_ID: u64 = 3_704_518_200;

impl GitHub {
    pub(crate) fn new(seed: &TrackerSeed) -> Self {
        let mut github = Self {
            repo: seed.repo.clone(),
            default_branch: seed.default_branch.clone(),
            user: seed.user.clone(),
            user_name: seed.user_name.clone(),
            logged_in: seed.logged_in,
            last_id: FIRST_ID,
            now: START,
            ..Self::default()
        };
        github.seed_labels(seed);
        for title in &seed.milestones {
            github.seed_milestone(title);
        }
        for title in &seed.projects {
            github.seed_project(title);
        }
        github.seed_issues(seed);
        github.now = START;
        github
    }

    fn seed_labels(&mut self, seed: &TrackerSeed) {
        let Some(labels) = &seed.labels else {
            return STANDARD.iter().for_each(|(name, ..)| self.add_label(name, None, None));
        };
        for TextOr(label) in labels {
            if self.label(&label.name).is_none() {
                self.add_label(&label.name, label.color.as_deref(), label.description.as_deref());
            }
        }
    }

    fn seed_milestone(&mut self, title: &str) -> String {
        self.milestone(title).cloned().unwrap_or_else(|| self.add_milestone(title, "")).title
    }

    fn seed_project(&mut self, title: &str) -> u64 {
        if let Some(project) = self.project_titled(title) {
            return project.number;
        }
        let number = self.projects.len() as u64 + 1;
        self.projects.push(Project { number, title: title.into(), items: Vec::new() });
        number
    }

    fn seed_issues(&mut self, seed: &TrackerSeed) {
        let all = || seed.issues.iter().chain(&seed.pulls);
        let taken: BTreeSet<_> = all().filter_map(|issue| issue.number).collect();
        let mut free = (1..).filter(|number| !taken.contains(number));
        for (index, issue_seed) in all().enumerate() {
            let number = issue_seed.number.or_else(|| free.next()).unwrap_or_default();
            let mut issue = self.seed_issue(number, issue_seed);
            issue.pull = (index >= seed.issues.len()).then(|| self.seed_pull(number, issue_seed));
            let completed = issue.state == IssueState::Closed && issue.pull.is_none();
            issue.reason = completed.then(|| "completed".into());
            self.settle(&mut issue);
            self.issues.push(Issue { updated_at: START, ..issue });
            for title in &issue_seed.projects {
                let (project, id) = (self.seed_project(title), self.next_id());
                self.save_item(project, ProjectItem { id, ..card(number) });
            }
            self.journal = Journal::default();
        }
        self.issues.sort_by_key(|issue| issue.number);
        self.last_number = self.issues.last().map_or(0, |issue| issue.number);
    }

    fn seed_issue(&mut self, number: u64, seed: &IssueSeed) -> Issue {
        let milestone = seed.milestone.as_ref().map(|title| self.seed_milestone(title));
        let comments = seed.comments.iter().map(|TextOr(comment)| Comment {
            place: comment.path.clone().map(|path| Place { path, line: comment.line }),
            ..self.seed_comment(comment.author.as_ref(), &comment.body)
        });
        Issue {
            comments: comments.collect(),
            number,
            title: seed.title.clone(),
            body: seed.body.clone(),
            state: seed.state,
            author: seed.author.clone().unwrap_or_else(|| self.user.clone()),
            labels: seed.labels.clone(),
            assignees: seed.assignees.iter().map(|name| self.login(name)).collect(),
            milestone,
            created_at: START,
            closed_at: (seed.state != IssueState::Open).then_some(START),
            ..Issue::default()
        }
    }

    fn seed_pull(&mut self, number: u64, seed: &IssueSeed) -> Pull {
        let reviews = seed.reviews.iter().map(|review| Review {
            state: review.state,
            comment: self.seed_comment(Some(&review.author), &review.body),
        });
        let checks = seed.checks.iter();
        Pull {
            reviews: reviews.collect(),
            head: seed.head.clone().unwrap_or_else(|| format!("patch-{number}")),
            base: seed.base.clone().unwrap_or_else(|| self.default_branch.clone()),
            draft: seed.draft,
            diff: seed.diff.clone(),
            reviewers: Vec::new(),
            checks: checks
                .map(|(name, &state)| StatusCheck { name: name.clone(), state })
                .collect(),
        }
    }

    fn seed_comment(&mut self, author: Option<&String>, body: &str) -> Comment {
        Comment {
            id: self.next_id(),
            author: author.unwrap_or(&self.user).clone(),
            body: body.into(),
            created_at: START,
            ..Comment::default()
        }
    }
}
