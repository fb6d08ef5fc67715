//! The mutations that review, update and merge pull requests.

use gatedrift_archive::Place;

use super::{Mutation, Payload, about, one};
use crate::graphql::{FieldError, Resolved, plain};
use crate::merge::{MergeMethod, MergeRequest};
use crate::node::{NodeKind, login_of};
use crate::review::{remarks, verdict};

impl Mutation<'_> {
    /// `None` for a mutation of another kind.
    pub(super) fn on_pull(&mut self, name: &str) -> Option<Resolved<Payload>> {
        Some(match name {
            "mergePullRequest" | "enablePullRequestAutoMerge" => self.merge(),
            "disablePullRequestAutoMerge" => self.subject().map(|pull| about(&pull)),
            "updatePullRequestBranch" => self.update_branch(),
            "addPullRequestReview" => self.review(false),
            "submitPullRequestReview" => self.review(true),
            "addPullRequestReviewThread" => self.start_thread(),
            "addPullRequestReviewThreadReply" => self.reply(),
            "resolveReviewThread" => self.resolve(true),
            "unresolveReviewThread" => self.resolve(false),
            "requestReviews" | "requestReviewsByLogin" => self.request_reviews(),
            _ => return None,
        })
    }

    fn merge(&mut self) -> Resolved<Payload> {
        let request = MergeRequest {
            method: MergeMethod::parse(self.text("mergeMethod"))?,
            subject: self.text("commitHeadline"),
            body: self.text("commitBody"),
            expected_head: self.text("expectedHeadOid"),
        };
        let pull = self.subject()?;
        Ok(about(&self.github.merge(pull, &request).map_err(|why| why.to_string())?))
    }

    fn update_branch(&mut self) -> Resolved<Payload> {
        let (method, pull) = (MergeMethod::parse(self.text("updateMethod"))?, self.subject()?);
        self.github.update_branch(&pull, method)?;
        Ok(about(&pull))
    }

    fn review(&mut self, is_pending: bool) -> Resolved<Payload> {
        self.text("pullRequestId").ok_or(FieldError::NotSimulated)?;
        self.id("pullRequestId", &[NodeKind::Pull])?;
        let (pull, body) = (self.subject()?, self.text("body").unwrap_or_default());
        let remarks = remarks(self.input.get("threads").or(self.input.get("comments")))?;
        let review = match self.text("event").map(verdict).transpose()? {
            Some(state) if is_pending => self.github.submit_review(pull.clone(), state, body)?,
            Some(state) => self.github.review(pull.clone(), state, body, remarks)?,
            None => self.github.start_review(pull.number, remarks),
        };
        Ok(vec![("pullRequestReview", plain(self.github.export_review(&pull, &review)))])
    }

    fn start_thread(&mut self) -> Resolved<Payload> {
        self.text("pullRequestId").ok_or(FieldError::NotSimulated)?;
        let place =
            Place { path: self.required("path")?.into(), line: self.input["line"].as_u64() };
        let (body, mut pull) = (self.required("body")?, self.subject()?);
        let comment = self.github.comment_at(&mut pull, body, Some(place))?;
        Ok(one("thread", NodeKind::Thread, comment.id))
    }

    fn reply(&mut self) -> Resolved<Payload> {
        let thread = self.id("pullRequestReviewThreadId", &[NodeKind::Thread])?;
        let (mut pull, first) =
            self.github.fetch_comment(thread).ok_or(FieldError::NotSimulated)?;
        let comment = self.github.comment_at(&mut pull, self.required("body")?, first.place)?;
        Ok(one("comment", NodeKind::LineComment, comment.id))
    }

    fn resolve(&mut self, is_resolved: bool) -> Resolved<Payload> {
        let thread = self.id("threadId", &[NodeKind::Thread])?;
        self.github.fetch_comment(thread);
        self.github.tick();
        self.github.resolved.retain(|other| *other != thread);
        self.github.resolved.extend(is_resolved.then_some(thread));
        Ok(one("thread", NodeKind::Thread, thread))
    }

    fn request_reviews(&mut self) -> Resolved<Payload> {
        let by_id = self.names("userIds", login_of)?;
        let logins =
            by_id.or(self.names("userLogins", |login| Some(login.into()))?).unwrap_or_default();
        let mut issue = self.subject()?;
        if let Some(pull) = &mut issue.pull {
            pull.reviewers.retain(|_| self.input["union"] == true);
            pull.reviewers.extend(logins);
        }
        Ok(about(&self.github.save(issue)?))
    }
}
