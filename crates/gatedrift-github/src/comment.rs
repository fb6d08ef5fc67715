//! Comments on issues and pull requests.

use gatedrift_archive::{Comment, Issue, Place};

use super::GitHub;

/// The comments that are not on a line of the diff.
pub(super) fn conversation(issue: &Issue) -> impl DoubleEndedIterator<Item = &Comment> {
    issue.comments.iter().filter(|comment| comment.place.is_none())
}

pub(super) fn check(body: &str) -> Result<(), String> {
    if body.trim().is_empty() { Err("Body cannot be blank".into()) } else { Ok(()) }
}

fn find(issues: &[Issue], id: u64) -> Option<(&Issue, &Comment)> {
    let all = issues.iter().flat_map(|issue| issue.comments.iter().map(move |c| (issue, c)));
    // The newer of two, where a fault has duplicated the id.
    all.filter(|(_, comment)| comment.id == id).max_by_key(|(_, comment)| comment.created_at)
}

impl GitHub {
    /// A comment by the user that is on nothing yet.
    pub(super) fn write(&mut self, body: &str, place: Option<Place>) -> Comment {
        let (id, author, created_at) =
            (self.next_comment_id(), self.user.clone(), self.next_time());
        Comment { id, new: true, author, body: body.into(), place, edited: false, created_at }
    }

    pub(super) fn comment(&mut self, issue: &mut Issue, body: &str) -> Result<Comment, String> {
        self.comment_at(issue, body, None)
    }

    pub(super) fn comment_at(
        &mut self,
        issue: &mut Issue,
        body: &str,
        place: Option<Place>,
    ) -> Result<Comment, String> {
        check(body)?;
        let comment = self.write(body, place);
        issue.comments.push(comment.clone());
        *issue = self.save(issue.clone())?;
        Ok(comment)
    }

    /// A comment, and the issue that it is on.
    pub(super) fn find_comment(&self, id: u64) -> Option<(&Issue, &Comment)> {
        find(&self.issues, id)
    }

    /// Notes the issue that the comment is on, or would be on had it not been dropped.
    pub(super) fn fetch_comment(&mut self, id: u64) -> Option<(Issue, Comment)> {
        let (issue, _) = self.find_comment(id).or_else(|| find(&self.dropped, id))?;
        self.note(issue.number);
        self.find_comment(id).map(|(issue, comment)| (issue.clone(), comment.clone()))
    }

    /// Rewrites a comment, or without a body deletes it.
    pub(super) fn revise_comment(&mut self, id: u64, body: Option<&str>) -> Result<(), String> {
        body.map(check).transpose()?;
        let mut issue = self.find_comment(id).ok_or("Not Found")?.0.clone();
        issue.comments.retain(|comment| comment.id != id || body.is_some());
        if let Some((comment, body)) = issue.comments.iter_mut().rfind(|c| c.id == id).zip(body) {
            comment.body = body.into();
            comment.edited = true;
        }
        self.save(issue).map(drop)
    }
}
