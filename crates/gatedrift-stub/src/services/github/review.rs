//! Reviewing and merging pull requests.

use std::collections::BTreeMap;

use gatedrift_archive::{Issue, IssueState, Place, Pull, Review, ReviewState};
use serde_json::Value;

use super::{GitHub, comment};

impl GitHub {
    /// `remarks` are the review's comments on lines.
    pub(super) fn review(
        &mut self,
        mut issue: Issue,
        state: ReviewState,
        body: &str,
        remarks: Vec<(Place, String)>,
    ) -> Result<Review, String> {
        if state != ReviewState::Approved && remarks.is_empty() {
            comment::check(body)?;
        }
        let review = Review { state, comment: self.write(body, None) };
        for (place, body) in remarks {
            issue.comments.push(self.write(&body, Some(place)));
        }
        if let Some(pull) = &mut issue.pull {
            pull.reviewers.retain(|reviewer| *reviewer != self.user);
            pull.reviews.push(review.clone());
        }
        self.save(issue).map(|_| review)
    }

    pub(super) fn merge(&mut self, mut issue: Issue) -> Result<Issue, String> {
        let pull = issue.pull.as_ref().filter(|_| issue.state == IssueState::Open);
        let pull = pull.ok_or("Pull Request is not mergeable")?;
        if pull.draft {
            return Err("Pull Request is still a draft".into());
        }
        let closed = if pull.base == self.default_branch { self.closes(&issue) } else { vec![] };
        issue.state = IssueState::Merged;
        let merged = self.save(issue)?;
        // The merge is about the pull request alone: reading one of these does not verify it.
        let journal = self.journal.clone();
        for issue in closed {
            self.save(Issue { state: IssueState::Closed, ..issue })?;
        }
        self.journal = journal;
        Ok(merged)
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

/// A review's comments on lines, from the list that the API is sent.
pub(super) fn remarks(list: Option<&Value>) -> Result<Vec<(Place, String)>, String> {
    let remark = |remark: &Value| {
        let (path, body) = remark["path"].as_str().zip(remark["body"].as_str())?;
        Some((Place { path: path.into(), line: remark["line"].as_u64() }, body.into()))
    };
    let all: Option<_> = list.and_then(Value::as_array).into_iter().flatten().map(remark).collect();
    Ok(all.ok_or("A review comment needs a path and a body")?)
}

/// From the API's name for the event of reviewing.
pub(super) fn verdict(event: &str) -> Result<ReviewState, String> {
    match event {
        "APPROVE" => Ok(ReviewState::Approved),
        "REQUEST_CHANGES" => Ok(ReviewState::ChangesRequested),
        "COMMENT" => Ok(ReviewState::Commented),
        _ => Err(format!("{event} is not one of APPROVE, REQUEST_CHANGES and COMMENT")),
    }
}

pub(super) fn review_state(state: ReviewState) -> &'static str {
    match state {
        ReviewState::Approved => "APPROVED",
        ReviewState::ChangesRequested => "CHANGES_REQUESTED",
        ReviewState::Commented => "COMMENTED",
    }
}

/// Each reviewer's last word. A mere comment does not withdraw a verdict.
pub(super) fn latest_reviews(pull: &Pull) -> impl Iterator<Item = &Review> {
    let mut latest = BTreeMap::new();
    for review in &pull.reviews {
        let known: &mut &Review = latest.entry(&review.comment.author).or_insert(review);
        if review.state != ReviewState::Commented || known.state == ReviewState::Commented {
            *known = review;
        }
    }
    latest.into_values()
}

pub(super) fn review_decision(pull: &Pull) -> &'static str {
    let verdicts = [ReviewState::ChangesRequested, ReviewState::Approved];
    let given = |state: &ReviewState| latest_reviews(pull).any(|review| review.state == *state);
    verdicts.into_iter().find(given).map_or("", review_state)
}
