//! From a seed to the state in which a trial starts.

use std::sync::Arc;

use gatedrift_archive::{
    Comment, Issue, IssueState, Place, Project, ProjectItem, Pull, Review, StatusCheck,
};
use gatedrift_calls::TrackerSeed;
use gatedrift_calls::setup::tracker::{CommentSeed, IssueSeed, ReviewSeed, TextOr};
use jiff::Timestamp;

use super::GitHub;
use super::git::{Repository, SeededPull};
use super::journal::Journal;
use super::label::STANDARD;
use super::project::card;
use super::release::Release;

/// 2026-01-02T03:04:05Z, the time of everything that is seeded.
pub(super) const START: Timestamp = Timestamp::constant(1_767_323_045, 0);
const FIRST_ID: u64 = 3_704_518_200;

/// The start of this day in UTC. What a trial writes is dated today, and alike in every trial.
fn today() -> Timestamp {
    const DAY: i64 = 24 * 60 * 60;
    Timestamp::from_second(Timestamp::now().as_second() / DAY * DAY).unwrap_or(START)
}

impl GitHub {
    pub fn new(seed: &TrackerSeed) -> Self {
        let mut github = Self {
            setup: Arc::new(seed.clone()),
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
        github.now = START;
        github.seed_issues(seed);
        github.seed_repository(seed);
        github.now = today().max(START);
        github
    }

    fn seed_repository(&mut self, seed: &TrackerSeed) {
        let mut pulls = Vec::new();
        for issue in self.issues.clone() {
            self.seed_run(&issue);
            pulls.extend(issue.pull.map(|Pull { head, base, diff, .. }| SeededPull {
                number: issue.number,
                title: issue.title,
                author: self.signature(&issue.author, START),
                is_merged: issue.state == IssueState::Merged,
                head,
                base,
                diff,
            }));
        }
        for release in &seed.releases {
            let id = self.next_id();
            self.releases.push(Release {
                id,
                tag: release.tag.clone(),
                title: release.title.clone().unwrap_or_else(|| release.tag.clone()),
                notes: release.notes.clone(),
                draft: release.draft,
                prerelease: release.prerelease,
                target: seed.default_branch.clone(),
                created_at: START,
                published_at: (!release.draft).then_some(START),
                assets: Vec::new(),
            });
        }
        let tags = self.releases.iter().filter(|it| !it.draft).map(|it| it.tag.clone()).collect();
        self.git = Repository::new(&seed.default_branch, pulls, tags);
    }

    /// Gives a pull request that the agent opens the reviews and comments of `new_pull`.
    pub(super) fn add_seeded_reviews(&mut self, issue: &mut Issue) {
        let Some(words) = self.setup.new_pull.clone() else { return };
        issue.comments = self.seed_comments(&words.comments);
        let reviews = self.seed_reviews(&words.reviews);
        issue.pull.get_or_insert_default().reviews = reviews;
    }

    fn seed_comments(&mut self, comments: &[TextOr<CommentSeed>]) -> Vec<Comment> {
        let comments = comments.iter().map(|TextOr(comment)| Comment {
            place: comment.path.clone().map(|path| Place { path, line: comment.line }),
            ..self.seed_comment(comment.author.as_ref(), &comment.body)
        });
        comments.collect()
    }

    fn seed_reviews(&mut self, reviews: &[ReviewSeed]) -> Vec<Review> {
        let reviews = reviews.iter().map(|review| Review {
            state: review.state,
            comment: self.seed_comment(Some(&review.author), &review.body),
        });
        reviews.collect()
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
        for (number, issue_seed, branches) in seed.numbered() {
            let mut issue = self.seed_issue(number, issue_seed);
            issue.pull = branches.map(|branches| self.seed_pull(issue_seed, branches));
            let completed = issue.state == IssueState::Closed && issue.pull.is_none();
            issue.reason = completed.then(|| "completed".into());
            self.normalize(&mut issue);
            self.issues.push(Issue { updated_at: START, ..issue });
            for title in &issue_seed.projects {
                let (project, id) = (self.seed_project(title), self.next_id());
                self.save_item(project, ProjectItem { id, ..card(number) });
            }
            (self.journal, self.now) = (Journal::default(), START);
        }
        self.issues.sort_by_key(|issue| issue.number);
        self.last_number = self.issues.last().map_or(0, |issue| issue.number);
    }

    fn seed_issue(&mut self, number: u64, seed: &IssueSeed) -> Issue {
        let milestone = seed.milestone.as_ref().map(|title| self.seed_milestone(title));
        Issue {
            comments: self.seed_comments(&seed.comments),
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

    fn seed_pull(&mut self, seed: &IssueSeed, [head, base]: [String; 2]) -> Pull {
        let checks = seed.checks.iter();
        Pull {
            reviews: self.seed_reviews(&seed.reviews),
            head,
            base,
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
            created_at: self.now,
            ..Comment::default()
        }
    }
}
