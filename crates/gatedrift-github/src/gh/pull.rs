//! The commands that change pull requests.

use gatedrift_archive::{Issue, IssueState, Pull, ReviewState};

use super::checkout::delete_branch;
use super::issue::change_state;
use super::{Gh, GhFailure, GhResult, fail, graphql, misuse};
use crate::git::Commit;
use crate::missing;

impl<'a> Gh<'a> {
    /// The pull request that the argument names, or else that of the current branch.
    pub(super) fn pull(&mut self) -> GhResult<Issue> {
        let reference = self.optional_argument()?;
        if reference.is_none() && self.has("repo") {
            return misuse("argument required when using the --repo flag");
        }
        if let Some(number) = reference.map(|r| self.number(r)).transpose()?.flatten() {
            let pull = self.github.fetch(number).filter(|issue| issue.pull.is_some());
            return pull
                .ok_or_else(|| missing::pull(number))
                .map_err(graphql("repository.pullRequest"));
        }
        self.check_repo()?;
        let branch = reference.map_or_else(|| self.branch(), Ok)?;
        let none = format!("no pull requests found for branch {branch:?}");
        self.pull_of(branch).ok_or(GhFailure::Nothing(none))
    }

    /// An open one if there is one, and otherwise the newest.
    pub(super) fn pull_of(&mut self, branch: &str) -> Option<Issue> {
        let mut query = crate::search::Query::default();
        query.require("head", without_owner(branch));
        let found = self.github.search(&query, 0..1);
        let open = found.iter().find(|issue| issue.state == IssueState::Open);
        self.github.fetch(open.or(found.first())?.number)
    }

    pub(super) fn branch(&self) -> GhResult<&'a str> {
        let branch = self.facts.branch.as_deref().filter(|branch| !["", "HEAD"].contains(branch));
        let why = "could not determine current branch: failed to run git: not on any branch";
        branch.map_or_else(|| fail(why), Ok)
    }
}

fn without_owner(branch: &str) -> &str {
    branch.rsplit(':').next().unwrap_or(branch)
}

pub(super) fn create(gh: &mut Gh) -> GhResult {
    gh.no_arguments()?;
    let fills = gh.count(&["fill", "fill-first", "fill-verbose"]) > 0;
    let body = gh.body()?;
    if !fills && (body.is_none() || !gh.has("title")) {
        return misuse(
            "must provide `--title` and `--body` (or `--fill` or `fill-first` or `--fillverbose`) \
             when not running interactively",
        );
    }
    gh.check_repo()?;
    let head =
        gh.value("head").map_or_else(|| pushed_branch(gh), |head| Ok(without_owner(head)))?;
    let base = gh.value("base").unwrap_or(&gh.github.default_branch).to_owned();
    if head == base {
        return fail(format!(
            "head branch {head:?} is the same as base branch {base:?}, cannot create a pull request"
        ));
    }
    if let Some(open) = gh.github.open_pull(head, &base) {
        let url = gh.github.url(open);
        return fail(format!(
            "a pull request for branch {head:?} into branch {base:?} already exists:\n{url}"
        ));
    }
    let filled = if fills { from_commits(gh, &base, head)? } else { Default::default() };
    let (title, body) = (gh.value("title").unwrap_or(&filled.0), body.unwrap_or(filled.1));
    if title.is_empty() {
        return fail("pull request title must not be blank");
    }
    let pull = Pull { head: head.into(), base, draft: gh.has("draft"), ..Pull::default() };
    if gh.has("dry-run") {
        preview(gh, title, &body, &pull);
        return Ok(());
    }
    let issue =
        gh.create(Issue { title: title.into(), body, pull: Some(pull), ..Issue::default() })?;
    if fills {
        gh.github.note_text(issue.number, &issue.title, &issue.body);
    }
    Ok(())
}

/// The title and body of `--fill`: those of the one commit, or else the branch's name and a list.
fn from_commits(gh: &Gh, base: &str, head: &str) -> GhResult<(String, String)> {
    let git = &gh.github.git;
    let range = git.branch(base).zip(git.branch(head));
    let commits =
        range.map(|(base, head)| git.objects.log(Some(&base), &head, None)).unwrap_or_default();
    let Some(first) = commits.last() else {
        let why = format!("could not find any commits between origin/{base} and {head}");
        return fail(format!("could not compute title or body defaults: {why}"));
    };
    if commits.len() == 1 || gh.has("fill-first") {
        return Ok((first.subject().into(), first.body().into()));
    }
    let line = |commit: &Commit| match commit.body().replace('\n', "\n  ") {
        body if body.is_empty() || !gh.has("fill-verbose") => {
            format!("- **{}**\n", commit.subject())
        }
        body => format!("- **{}**\n  {body}\n", commit.subject()),
    };
    Ok((head.replace(['-', '_'], " "), commits.iter().rev().map(line).collect()))
}

fn pushed_branch<'a>(gh: &Gh<'a>) -> GhResult<&'a str> {
    let branch = gh.branch()?;
    let mut remotes = gh.facts.pushed_to.iter();
    if remotes.any(|name| name == branch || name.split_once('/').is_some_and(|n| n.1 == branch)) {
        return Ok(branch);
    }
    fail("aborted: you must first push the current branch to a remote, or use the --head flag")
}

fn preview(gh: &mut Gh, title: &str, body: &str, pull: &Pull) {
    gh.say("Would have created a Pull Request with:");
    let draft = pull.draft.to_string();
    gh.print_pairs(&[
        ("title", title),
        ("draft", &draft),
        ("base", &pull.base),
        ("head", &pull.head),
    ]);
    for flag in ["label", "reviewer", "assignee", "milestone", "project"] {
        let names = gh.command.values(flag).collect::<Vec<_>>().join(", ");
        if !names.is_empty() {
            gh.say(format!("{flag}s:\t{names}"));
        }
    }
    gh.say(format!("maintainerCanModify:\t{}\nbody:", !gh.has("no-maintainer-edit")));
    if !body.is_empty() {
        gh.say(body);
    }
}

pub(super) fn edit(gh: &mut Gh) -> GhResult {
    let body = gh.one_body()?;
    if !gh.has_edits() {
        return misuse(
            "--title, --body, --reviewer, --assignee, --label, --project, or --milestone \
             required when not running interactively",
        );
    }
    let issue = gh.pull()?;
    let url = gh.github.url(&issue);
    gh.edit(issue, body.as_deref())?;
    gh.say(url);
    Ok(())
}

pub(super) fn close(gh: &mut Gh) -> GhResult {
    move_to(gh, IssueState::Closed, "closed", "Closed pull request")
}

pub(super) fn reopen(gh: &mut Gh) -> GhResult {
    move_to(gh, IssueState::Open, "reopened", "Reopened pull request")
}

fn move_to(gh: &mut Gh, state: IssueState, moved: &str, done: &str) -> GhResult {
    if gh.command.args.is_empty() {
        return match state {
            IssueState::Open => gh.argument().map(drop),
            _ => misuse("cannot close pull request: number, url, or branch required"),
        };
    }
    let issue = gh.pull()?;
    let subject = format!("Pull request {}", gh.caption(&issue));
    match issue.state {
        IssueState::Merged => {
            return fail(format!("X {subject} can't be {moved} because it was already merged"));
        }
        other if other != state => {
            change_state(gh, issue.clone(), state, done)?;
            if gh.has("delete-branch") {
                let branch = delete_branch(gh, &issue);
                gh.warn(format!("✓ Deleted branch {branch}"));
            }
        }
        IssueState::Open => gh.warn_already(&subject, "open"),
        IssueState::Closed => gh.warn_already(&subject, "closed"),
    }
    Ok(())
}

pub(super) fn ready(gh: &mut Gh) -> GhResult {
    let mut issue = gh.pull()?;
    let (subject, draft) = (format!("Pull request {}", gh.name(&issue)), gh.has("undo"));
    if issue.state != IssueState::Open {
        return fail(format!(
            "X {subject} is closed. Only draft pull requests can be marked as \"ready for review\""
        ));
    }
    let was_draft = std::mem::replace(&mut issue.pull.get_or_insert_default().draft, draft);
    gh.github.save(issue).map_err(graphql("markPullRequestReadyForReview"))?;
    gh.warn(match (was_draft, draft) {
        (true, false) => format!("✓ {subject} is marked as \"ready for review\""),
        (false, true) => format!("✓ {subject} is converted to \"draft\""),
        (false, false) => format!("! {subject} is already \"ready for review\""),
        (true, true) => format!("! {subject} is already \"in draft\""),
    });
    Ok(())
}

pub(super) fn review(gh: &mut Gh) -> GhResult {
    let verdicts = [
        ("approve", ReviewState::Approved),
        ("request-changes", ReviewState::ChangesRequested),
        ("comment", ReviewState::Commented),
    ];
    let body = gh.one_body()?.unwrap_or_default();
    let given: Vec<_> = verdicts.into_iter().filter(|(flag, _)| gh.has(flag)).collect();
    if let Some((flag, _)) = given.iter().find(|(flag, _)| *flag != "approve" && body.is_empty()) {
        return misuse(format!("body cannot be blank for {flag} review"));
    }
    let flags = "--approve, --request-changes, or --comment";
    let state = match given[..] {
        [(_, state)] => state,
        [] if body.is_empty() => {
            return misuse(format!("{flags} required when not running interactively"));
        }
        [] => return misuse(format!("--body unsupported without {flags}")),
        _ => return misuse(format!("need exactly one of {flags}")),
    };
    let issue = gh.pull()?;
    gh.github
        .review(issue, state, &body, Vec::new())
        .map(drop)
        .map_err(graphql("addPullRequestReview"))
}
