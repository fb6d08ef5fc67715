//! Merging pull requests into their base.

use gatedrift_archive::{Issue, IssueState, StatusCheckState};

use super::GitHub;
use super::branch::PullState;
use super::git::{GitMergeError, branch_ref, pull_ref};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) enum MergeMethod {
    #[default]
    Merge,
    Squash,
    Rebase,
}

#[derive(Default)]
pub(super) struct MergeRequest<'a> {
    pub method: MergeMethod,
    pub subject: Option<&'a str>,
    pub body: Option<&'a str>,
    /// The merge is refused if the head is another commit.
    pub expected_head: Option<&'a str>,
}

impl MergeMethod {
    /// From the API's name for it.
    pub(super) fn parse(name: Option<&str>) -> Result<Self, String> {
        match name.map(str::to_lowercase).as_deref() {
            None | Some("merge") => Ok(Self::Merge),
            Some("squash") => Ok(Self::Squash),
            Some("rebase") => Ok(Self::Rebase),
            Some(other) => Err(format!("{other} is not one of merge, squash and rebase")),
        }
    }
}

#[derive(Debug, thiserror::Error)]
pub(super) enum MergeRefusal {
    #[error("Pull Request is not mergeable")]
    NotMergeable,
    #[error("Pull Request is still a draft")]
    Draft,
    #[error("Head branch was modified. Review and try the merge again.")]
    HeadMoved,
}

impl GitHub {
    pub(super) fn merge(
        &mut self,
        issue: Issue,
        request: &MergeRequest,
    ) -> Result<Issue, MergeRefusal> {
        let pull = issue
            .pull
            .clone()
            .filter(|_| issue.state == IssueState::Open)
            .ok_or(MergeRefusal::NotMergeable)?;
        if pull.draft {
            return Err(MergeRefusal::Draft);
        }
        let (base, head) = (self.base_of(&issue), self.head_of(&issue));
        if request.expected_head.is_some_and(|expected| expected != head) {
            return Err(MergeRefusal::HeadMoved);
        }
        let commits = self.commits_of(&issue);
        let tree = self.merged_tree(&issue, &base, &head).ok_or(MergeRefusal::NotMergeable)?;
        let message = |subject: String, body: &str| {
            format!("{}\n\n{}", request.subject.unwrap_or(&subject), request.body.unwrap_or(body))
        };
        let number = issue.number;
        let id = match (request.method, &commits[..]) {
            (MergeMethod::Merge, _) => {
                let subject =
                    format!("Merge pull request #{number} from {}/{}", self.owner(), pull.head);
                self.make_commit(&tree, &[&base, &head], &message(subject, &issue.title), None)
            }
            (MergeMethod::Squash, commits) => {
                let list = Vec::from_iter(commits.iter().map(|it| format!("* {}", it.message)))
                    .join("\n\n");
                let (subject, body) = match commits {
                    [only] => (only.subject(), only.body()),
                    _ => (&*issue.title, &*list),
                };
                let author = self.signature(&issue.author, self.next_time());
                self.make_commit(
                    &tree,
                    &[&base],
                    &message(format!("{subject} (#{number})"), body),
                    Some(&author),
                )
            }
            (MergeMethod::Rebase, _) => self.rebased(&issue),
        };
        let id = id.ok_or(MergeRefusal::NotMergeable)?;
        self.note(number);
        self.record_merge(issue.clone(), Some(base), &id);
        self.move_ref(&branch_ref(&pull.base), Some(&id));
        Ok(self.issue(number).cloned().unwrap_or(issue))
    }

    /// A pull request's commits, made again on top of its base.
    fn rebased(&mut self, issue: &Issue) -> Option<String> {
        let base = self.base_of(issue);
        let mut commits =
            self.commits_of(issue).into_iter().filter(|commit| commit.parents.len() == 1);
        commits.try_fold(base.clone(), |parent, commit| {
            let tree = self.merged_tree(issue, &base, &commit.id)?;
            self.make_commit(&tree, &[&parent], &commit.message, Some(&commit.author))
        })
    }

    /// `None` if they conflict.
    fn merged_tree(&mut self, issue: &Issue, base: &str, head: &str) -> Option<String> {
        match self.git.objects.merge(base, head) {
            Ok(tree) => return Some(tree),
            Err(GitMergeError::Unsupported) => self.note_gap(),
            Err(GitMergeError::Conflict) if self.is_as_seeded(issue) => {}
            Err(GitMergeError::Conflict) => return None,
        }
        self.git.objects.overlay(base, head)
    }

    /// A seeded branch only approximates its scenario's diff, so its conflicts would be accidents.
    fn is_as_seeded(&self, issue: &Issue) -> bool {
        self.git.first_refs().get(&pull_ref(issue.number)) == Some(&self.head_of(issue))
    }

    pub(super) fn conflicts(&self, issue: &Issue) -> bool {
        let merge = || self.git.objects.merge(&self.base_of(issue), &self.head_of(issue));
        issue.state == IssueState::Open
            && !self.is_as_seeded(issue)
            && merge() == Err(GitMergeError::Conflict)
    }

    /// Brings a pull request's branch up to date with its base; `false` if it already is.
    pub(super) fn update_branch(
        &mut self,
        issue: &Issue,
        method: MergeMethod,
    ) -> Result<bool, String> {
        let (pull, base, head) =
            (issue.pull.clone().unwrap_or_default(), self.base_of(issue), self.head_of(issue));
        if self.git.objects.is_ancestor(&base, &head) {
            return Ok(false);
        }
        let id = match method {
            MergeMethod::Rebase => self.rebased(issue),
            _ => self.merged_tree(issue, &base, &head).and_then(|tree| {
                let message = format!("Merge branch '{}' into {}", pull.base, pull.head);
                self.make_commit(&tree, &[&head, &base], &message, None)
            }),
        };
        let id = id.ok_or("merge conflict between base and head")?;
        self.move_ref(&branch_ref(&pull.head), Some(&id));
        Ok(true)
    }

    /// Marks a pull request as merged, and closes the issues that it fixes.
    pub(super) fn record_merge(&mut self, mut issue: Issue, base: Option<String>, commit: &str) {
        let is_into_default =
            issue.pull.as_ref().is_some_and(|pull| pull.base == self.default_branch);
        let closed = if is_into_default { self.closes(&issue) } else { Vec::new() };
        self.pulls.insert(
            issue.number,
            PullState { merged_onto: base, merge_commit: Some(commit.into()) },
        );
        issue.state = IssueState::Merged;
        self.save_unnoted(issue);
        for issue in closed {
            self.save_unnoted(Issue { state: IssueState::Closed, ..issue });
        }
    }

    pub(super) fn merge_commit(&self, issue: &Issue) -> Option<String> {
        let made = self.pulls.get(&issue.number).and_then(|state| state.merge_commit.clone());
        (issue.state == IssueState::Merged).then(|| made.unwrap_or_else(|| self.head_of(issue)))
    }

    pub(super) fn merge_state(&self, issue: &Issue) -> &'static str {
        let Some(pull) = issue.pull.as_ref().filter(|_| issue.state == IssueState::Open) else {
            return "UNKNOWN";
        };
        if pull.draft {
            "DRAFT"
        } else if self.conflicts(issue) {
            "DIRTY"
        } else if pull.checks.iter().all(|check| check.state == StatusCheckState::Pass) {
            "CLEAN"
        } else {
            "UNSTABLE"
        }
    }

    /// The issues that a pull request's body names after a word such as `Fixes`.
    pub(super) fn closes(&self, pull: &Issue) -> Vec<Issue> {
        const KEYWORDS: &str = "close closes closed fix fixes fixed resolve resolves resolved";
        let words: Vec<_> = pull.body.split_whitespace().collect();
        let named = words.windows(2).filter_map(|pair| {
            let keyword = pair[0].trim_matches(|c: char| !c.is_alphabetic());
            let number = pair[1].strip_prefix('#')?.trim_end_matches(|c: char| !c.is_numeric());
            KEYWORDS.split(' ').find(|known| known.eq_ignore_ascii_case(keyword))?;
            self.issue(number.parse().ok()?)
        });
        named.filter(|issue| issue.pull.is_none()).cloned().collect()
    }
}
