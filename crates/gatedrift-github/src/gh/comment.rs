//! `issue comment` and `pr comment`.

use gatedrift_archive::Issue;

use super::{Gh, GhResult, fail, graphql, misuse};
use crate::comment::conversation;

pub(super) fn on_issue(gh: &mut Gh) -> GhResult {
    let reference = gh.argument()?;
    let body = body(gh)?;
    let issue = gh.issue(reference)?;
    comment(gh, issue, body.as_deref())
}

pub(super) fn on_pull(gh: &mut Gh) -> GhResult {
    let body = body(gh)?;
    let issue = gh.pull()?;
    comment(gh, issue, body.as_deref())
}

/// `None` when the last comment is to be deleted.
fn body(gh: &Gh) -> GhResult<Option<String>> {
    if gh.has("create-if-none") && !gh.has("edit-last") {
        return misuse("`--create-if-none` can only be used with `--edit-last`");
    }
    match (gh.has("delete-last"), gh.count(&["body", "body-file", "editor"])) {
        (true, 0) if gh.has("yes") => Ok(None),
        (true, 0) => misuse("should provide `--yes` to confirm deletion in non-interactive mode"),
        (true, _) => misuse("should not provide comment body when using `--delete-last`"),
        (false, 0) => misuse("flags required when not running interactively"),
        (false, 1) => Ok(Some(gh.body()?.unwrap_or_default())),
        (false, _) => misuse("specify only one of `--body`, `--body-file`, `--editor`, or `--web`"),
    }
}

fn comment(gh: &mut Gh, mut issue: Issue, body: Option<&str>) -> GhResult {
    let revises = gh.has("edit-last") || body.is_none();
    let last = conversation(&issue).rfind(|comment| revises && comment.author == gh.github.user);
    let comment = match (last.cloned(), body) {
        (Some(last), _) => {
            gh.github.revise_comment(last.id, body).map_err(graphql("updateIssueComment"))?;
            last
        }
        (None, Some(body)) if !revises || gh.has("create-if-none") => {
            gh.github.comment(&mut issue, body).map_err(graphql("addComment"))?
        }
        (None, _) => return fail("no comments found for current user"),
    };
    match body {
        Some(_) => gh.say(gh.github.comment_url(&issue, &comment)),
        None => gh.warn("Comment deleted"),
    }
    Ok(())
}
