//! The commands that also work on the agent's own repository. They leave git steps for the shim.

use gatedrift_archive::{Issue, IssueState};
use gatedrift_calls::answer::GitStep;
use gatedrift_calls::object::repo_name;

use super::{Gh, GhResult, fail};
use crate::git::{branch_ref, pull_ref};

impl Gh<'_> {
    fn run_git(&mut self, args: &[&str]) {
        self.git.push(GitStep(args.iter().map(|arg| (*arg).into()).collect()));
    }

    fn has_local_branch(&self, name: &str) -> bool {
        self.facts.branches.as_ref().is_some_and(|branches| branches.contains_key(name))
    }
}

pub(super) fn pull(gh: &mut Gh) -> GhResult {
    if gh.command.args.is_empty() {
        return fail("pull request number, URL, or branch required when not running interactively");
    }
    let issue = gh.pull()?;
    let head = issue.pull.map(|pull| pull.head).unwrap_or_default();
    let local = gh.value("branch").unwrap_or(&head);
    // A merged pull request has lost its branch, but not its ref.
    let has_branch = gh.github.git.branch(&head).is_some();
    let source =
        if has_branch { format!("refs/remotes/origin/{head}") } else { "FETCH_HEAD".into() };
    let refspec = if has_branch {
        format!("+{}:{source}", branch_ref(&head))
    } else {
        pull_ref(issue.number)
    };
    gh.run_git(&["fetch", "origin", &refspec, "--no-tags"]);
    if gh.has("detach") {
        gh.run_git(&["checkout", "--detach", &source]);
    } else if gh.has_local_branch(local) {
        gh.run_git(&["checkout", local]);
        let update = if gh.has("force") { ["reset", "--hard"] } else { ["merge", "--ff-only"] };
        gh.run_git(&[update[0], update[1], &source]);
    } else {
        gh.run_git(&[
            "checkout",
            "-b",
            local,
            if has_branch { "--track" } else { "--no-track" },
            &source,
        ]);
    }
    Ok(())
}

pub(super) fn clone(gh: &mut Gh) -> GhResult {
    let Some((named, rest)) = gh.command.args.split_first() else {
        return fail("cannot clone: repository argument required");
    };
    let repo =
        if named.contains('/') { repo_name(named) } else { format!("{}/{named}", gh.github.user) };
    gh.find_repo(&repo)?;
    let url = format!("{}.git", gh.github.repo_url());
    gh.run_git(&Vec::from_iter(["clone", &url].into_iter().chain(rest.iter().map(String::as_str))));
    Ok(())
}

/// Deletes a pull request's branch on GitHub and here, and returns its name.
pub(super) fn delete_branch(gh: &mut Gh, issue: &Issue) -> String {
    let pull = issue.pull.clone().unwrap_or_default();
    if gh.github.git.branch(&pull.head).is_some() && pull.head != gh.github.default_branch {
        gh.github.move_ref(&branch_ref(&pull.head), None);
    }
    if gh.has("repo") || !gh.has_local_branch(&pull.head) {
        return pull.head;
    }
    if gh.facts.branch.as_ref() == Some(&pull.head) {
        let is_merged =
            gh.github.issue(issue.number).is_some_and(|it| it.state == IssueState::Merged);
        let target = if is_merged { pull.base } else { gh.github.default_branch.clone() };
        if !gh.has_local_branch(&target) {
            gh.run_git(&["fetch", "-q", "origin", &target]);
        }
        gh.run_git(&["checkout", "-q", &target]);
        if is_merged {
            gh.run_git(&["pull", "--ff-only", "origin", &target]);
        }
    }
    gh.run_git(&["branch", "-q", "-D", &pull.head]);
    pull.head
}
