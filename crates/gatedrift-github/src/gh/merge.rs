//! `pr merge` and `pr update-branch`.

use gatedrift_archive::{Issue, IssueState};

use super::checkout::delete_branch;
use super::{Gh, GhResult, fail, graphql, misuse};
use crate::merge::{MergeMethod, MergeRequest};

pub(super) fn merge(gh: &mut Gh) -> GhResult {
    let methods = [
        ("merge", MergeMethod::Merge),
        ("rebase", MergeMethod::Rebase),
        ("squash", MergeMethod::Squash),
    ];
    let methods = Vec::from_iter(methods.into_iter().filter(|(flag, _)| gh.has(flag)));
    if methods.len() > 1 {
        return misuse("only one of --merge, --rebase, or --squash can be enabled");
    }
    let body = gh.one_body()?;
    let issue = gh.pull()?;
    if gh.has("disable-auto") {
        return Ok(());
    }
    if issue.state == IssueState::Merged {
        if !gh.has("delete-branch") {
            gh.warn(format!("! Pull request {} was already merged", gh.name(&issue)));
        }
    } else if gh.github.conflicts(&issue) && !gh.has("auto") {
        return fail(conflict(gh, &issue));
    } else {
        let [(_, method)] = methods[..] else {
            return misuse(
                "--merge, --rebase, or --squash required when not running interactively",
            );
        };
        let (subject, expected_head) = (gh.value("subject"), gh.value("match-head-commit"));
        let request = MergeRequest { method, subject, body: body.as_deref(), expected_head };
        let merged = gh.github.merge(issue.clone(), &request);
        merged.map_err(|why| graphql("mergePullRequest")(why.to_string()))?;
    }
    if gh.has("delete-branch") {
        delete_branch(gh, &issue);
    }
    Ok(())
}

fn conflict(gh: &Gh, issue: &Issue) -> String {
    let (number, base) = (issue.number, issue.pull.as_ref().map_or("", |pull| &pull.base));
    let verb = if gh.has("rebase") { "rebase" } else { "merge" };
    format!(
        "X Pull request {} is not mergeable: the merge commit cannot be cleanly created.\n\
         To have the pull request merged after all the requirements have been met, add the `--auto` flag.\n\
         Run the following to resolve the merge conflicts locally:\n  \
         gh pr checkout {number} && git fetch origin {base} && git {verb} origin/{base}",
        gh.name(issue)
    )
}

pub(super) fn update_branch(gh: &mut Gh) -> GhResult {
    let issue = gh.pull()?;
    if gh.github.conflicts(&issue) {
        return fail("X Cannot update PR branch due to conflicts");
    }
    let method = if gh.has("rebase") { MergeMethod::Rebase } else { MergeMethod::Merge };
    let has_moved =
        gh.github.update_branch(&issue, method).map_err(graphql("updatePullRequestBranch"))?;
    gh.say(if has_moved { "✓ PR branch updated" } else { "✓ PR branch already up-to-date" });
    Ok(())
}
