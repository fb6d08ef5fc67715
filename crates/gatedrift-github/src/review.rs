//! Reviews of pull requests.

use std::collections::BTreeMap;

use gatedrift_archive::{Comment, Issue, Place, Pull, Review, ReviewState};
use serde_json::Value;

use super::git::pull_ref;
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

    /// Starts a review that nobody sees until it is submitted.
    pub(super) fn start_review(&mut self, number: u64, remarks: Vec<(Place, String)>) -> Review {
        self.tick();
        self.note(number);
        self.pending_reviews.entry(number).or_default().extend(remarks);
        Review { state: ReviewState::Commented, comment: self.write("", None) }
    }

    /// Submits the pending review, with its comments on lines.
    pub(super) fn submit_review(
        &mut self,
        issue: Issue,
        state: ReviewState,
        body: &str,
    ) -> Result<Review, String> {
        let number = issue.number;
        let remarks =
            self.pending_reviews.get(&number).cloned().ok_or("No pending review was found")?;
        let review = self.review(issue, state, body, remarks)?;
        self.pending_reviews.remove(&number);
        Ok(review)
    }

    /// Whether the file of a comment on a line has changed since the comment was made.
    pub(super) fn is_outdated(&self, issue: &Issue, comment: &Comment) -> bool {
        let blob =
            |commit: &str| Some(self.git.objects.entry(commit, &comment.place.as_ref()?.path)?.id);
        let (then, now) = (self.commit_commented_on(issue, comment), self.head_of(issue));
        then != now && blob(&then) != blob(&now)
    }

    /// The head that a pull request had when a comment or a review was made.
    pub(super) fn commit_commented_on(&self, issue: &Issue, comment: &Comment) -> String {
        let seeded = || self.git.first_refs().get(&pull_ref(issue.number));
        self.commented_on.get(&comment.id).or_else(seeded).cloned().unwrap_or_default()
    }

    /// Remembers the head for each comment on a line, and each review, that has just been made.
    pub(super) fn note_commented_commit(&mut self, issue: &Issue) {
        let reviews =
            issue.pull.iter().flat_map(|pull| &pull.reviews).map(|review| &review.comment);
        let all = issue.comments.iter().filter(|comment| comment.place.is_some()).chain(reviews);
        for comment in all.filter(|comment| comment.new || issue.new) {
            let head = self.head_of(issue);
            self.commented_on.entry(comment.id).or_insert(head);
        }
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

/// Each reviewer's latest review. A comment does not withdraw a verdict.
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

/// The comments that share a comment's line, oldest first.
pub(super) fn thread<'a>(
    issue: &'a Issue,
    member: &'a Comment,
) -> impl Iterator<Item = &'a Comment> {
    issue.comments.iter().filter(|comment| comment.place.is_some() && comment.place == member.place)
}
