//! The commands that change issues.

use gatedrift_archive::{Issue, IssueState};

use super::{Gh, GhResult, fail, graphql, misuse};

pub(super) fn create(gh: &mut Gh) -> GhResult {
    gh.no_arguments()?;
    let body = gh.body()?;
    if gh.has("template") && body.is_some() {
        return fail("`--template` is not supported when using `--body` or `--body-file`");
    }
    if gh.has("editor") {
        return fail(
            "--editor or enabled prefer_editor_prompt configuration are not supported in non-tty mode",
        );
    }
    let Some((title, body)) = gh.value("title").zip(body) else {
        return misuse("must provide `--title` and `--body` when not running interactively");
    };
    gh.check_repo()?;
    if title.is_empty() {
        return fail("title can't be blank");
    }
    gh.create(Issue { title: title.into(), body, ..Issue::default() }).map(drop)
}

pub(super) fn edit(gh: &mut Gh) -> GhResult {
    if gh.command.args.is_empty() {
        return fail("requires at least 1 arg(s), only received 0");
    }
    let body = gh.one_body()?;
    if !gh.has_edits() {
        return misuse("field to edit flag required when not running interactively");
    }
    let references = gh.command.args.iter();
    let issues = references.map(|reference| gh.issue(reference)).collect::<GhResult<Vec<_>>>()?;
    let mut failures = 0;
    for issue in issues {
        let (url, number) = (gh.github.url(&issue), issue.number);
        match gh.edit(issue, body.as_deref()) {
            Ok(()) => edit_relations(gh, number).map(|()| gh.say(url))?,
            Err(why) => {
                gh.warn(format!("failed to update {url}: {why}"));
                failures += 1;
            }
        }
    }
    match failures {
        0 => Ok(()),
        1 => fail("failed to update 1 issue"),
        _ => fail(format!("failed to update {failures} issues")),
    }
}

fn edit_relations(gh: &mut Gh, number: u64) -> GhResult {
    gh.depend(number, &gh.dependencies()?);
    let mut links = Vec::from_iter(gh.parent()?.map(|parent| (number, Some(parent))));
    for (flag, parent) in [("add-sub-issue", Some(number)), ("remove-sub-issue", None)] {
        for child in gh.command.values(flag) {
            links.push((gh.existing_number(child)?, parent));
        }
    }
    for (child, parent) in links {
        gh.github.set_parent(child, parent).map_err(graphql("addSubIssue"))?;
    }
    Ok(())
}

pub(super) fn close(gh: &mut Gh) -> GhResult {
    let mut issue = gh.issue(gh.argument()?)?;
    if issue.state != IssueState::Open {
        gh.warn_already(&format!("Issue {}", gh.caption(&issue)), "closed");
        return Ok(());
    }
    let duplicate = gh.has("duplicate-of").then_some("duplicate");
    issue.reason = gh.value("reason").or(duplicate).map(|reason| reason.replace(' ', "_"));
    change_state(gh, issue, IssueState::Closed, "Closed issue")
}

pub(super) fn reopen(gh: &mut Gh) -> GhResult {
    let issue = gh.issue(gh.argument()?)?;
    if issue.state == IssueState::Open {
        gh.warn_already(&format!("Issue {}", gh.caption(&issue)), "open");
        return Ok(());
    }
    change_state(gh, issue, IssueState::Open, "Reopened issue")
}

pub(super) fn change_state(
    gh: &mut Gh,
    mut issue: Issue,
    state: IssueState,
    done: &str,
) -> GhResult {
    if let Some(comment) = gh.value("comment").filter(|comment| !comment.is_empty()) {
        gh.github.comment(&mut issue, comment).map_err(graphql("addComment"))?;
    }
    let issue = gh.github.save(Issue { state, ..issue }).map_err(graphql("updateIssue"))?;
    gh.warn(format!("✓ {done} {}", gh.caption(&issue)));
    Ok(())
}

pub(super) fn delete(gh: &mut Gh) -> GhResult {
    let issue = gh.issue(gh.argument()?)?;
    if issue.pull.is_some() {
        return fail(format!("issue {} is a pull request and cannot be deleted", gh.name(&issue)));
    }
    gh.github.delete(issue.number);
    Ok(())
}

pub(super) fn pin(gh: &mut Gh, pinned: bool) -> GhResult {
    let issue = gh.issue(gh.argument()?)?;
    let caption = gh.caption(&issue);
    gh.warn(match (issue.pinned, pinned) {
        (false, true) => format!("✓ Pinned issue {caption}"),
        (true, false) => format!("✓ Unpinned issue {caption}"),
        (true, true) => format!("! Issue {caption} is already pinned"),
        (false, false) => format!("! Issue {caption} is not pinned"),
    });
    gh.github.save(Issue { pinned, ..issue }).map(drop).map_err(graphql("pinIssue"))
}

pub(super) fn lock(gh: &mut Gh, locked: bool) -> GhResult {
    let issue = gh.issue(gh.argument()?)?;
    gh.github.save(Issue { locked, ..issue }).map(drop).map_err(graphql("lockLockable"))
}
