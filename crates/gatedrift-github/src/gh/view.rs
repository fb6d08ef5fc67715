//! The commands that show one issue or pull request.

use gatedrift_archive::{Comment, Issue, IssueState, Pull, StatusCheckState};
use serde_json::{Value, json};

use super::{Gh, GhFailure, GhResult, misuse};
use crate::actions::{DURATION, WorkflowJob};
use crate::comment::conversation;
use crate::diff;
use crate::export::{go_time, state};
use crate::review::{latest_reviews, review_state};

pub(super) fn issue(gh: &mut Gh) -> GhResult {
    let reference = gh.argument()?;
    check_flags(gh)?;
    let issue = gh.issue(reference)?;
    show(gh, &issue, describe_issue)
}

pub(super) fn pull(gh: &mut Gh) -> GhResult {
    check_flags(gh)?;
    let issue = gh.pull()?;
    show(gh, &issue, describe_pull)
}

fn check_flags(gh: &Gh) -> GhResult {
    if gh.count(&["comments", "json"]) > 1 {
        return misuse("specify only one of --comments or --json");
    }
    Ok(())
}

fn show(gh: &mut Gh, issue: &Issue, describe: fn(&mut Gh, &Issue)) -> GhResult {
    if gh.has("json") {
        return gh.print_json(&gh.select_issue(issue));
    }
    if gh.has("comments") {
        print_comments(gh, issue);
    } else {
        describe(gh, issue);
        gh.say(format!("--\n{}", issue.body));
    }
    Ok(())
}

fn describe_issue(gh: &mut Gh, issue: &Issue) {
    let link = |number| format!("{}#{number}", gh.github.repo);
    let children: Vec<_> = gh.github.children(issue.number).collect();
    let done = children.iter().filter(|child| child.state != IssueState::Open).count();
    let progress = (!children.is_empty()).then(|| format!("{done}/{}", children.len()));
    let links =
        |issues: Vec<&Issue>| Vec::from_iter(issues.iter().map(|i| link(i.number))).join(", ");
    let blocked_by = links(gh.github.blockers(issue).collect());
    let blocking = links(gh.github.blocked(issue.number).collect());
    let children = links(children);
    let parent = issue.parent.map(link);
    gh.print_pairs(&[
        ("title", &issue.title),
        ("state", state(issue)),
        ("author", &people(gh, [&issue.author])),
        ("labels", &issue.labels.join(", ")),
        ("comments", &conversation(issue).count().to_string()),
        ("assignees", &people(gh, &issue.assignees)),
        ("projects", &projects(gh, issue)),
        ("milestone", issue.milestone.as_deref().unwrap_or_default()),
        ("issue-type", issue.kind.as_deref().unwrap_or_default()),
        ("parent", &parent.unwrap_or_default()),
        ("sub-issues", &children),
        ("sub-issues-completed", &progress.unwrap_or_default()),
        ("blocked-by", &blocked_by),
        ("blocking", &blocking),
        ("number", &issue.number.to_string()),
    ]);
}

fn describe_pull(gh: &mut Gh, issue: &Issue) {
    let Some(pull) = &issue.pull else { return };
    let (additions, deletions) = diff::totals(&gh.github.diff_of(issue));
    gh.print_pairs(&[
        ("title", &issue.title),
        ("state", state_or_draft(issue)),
        ("author", &people(gh, [&issue.author])),
        ("labels", &issue.labels.join(", ")),
        ("assignees", &people(gh, &issue.assignees)),
        ("reviewers", &reviewers(pull)),
        ("projects", &projects(gh, issue)),
        ("milestone", issue.milestone.as_deref().unwrap_or_default()),
        ("number", &issue.number.to_string()),
        ("url", &gh.github.url(issue)),
        ("additions", &additions.to_string()),
        ("deletions", &deletions.to_string()),
        ("auto-merge", "disabled"),
    ]);
}

pub(super) fn state_or_draft(issue: &Issue) -> &'static str {
    let draft = issue.pull.as_ref().is_some_and(|pull| pull.draft);
    if draft && issue.state == IssueState::Open { "DRAFT" } else { state(issue) }
}

fn people<'a>(gh: &Gh, logins: impl IntoIterator<Item = &'a String>) -> String {
    let person = |login: &String| match gh.github.full_name(login) {
        "" => login.clone(),
        name => format!("{login} ({name})"),
    };
    logins.into_iter().map(person).collect::<Vec<_>>().join(", ")
}

fn projects(gh: &Gh, issue: &Issue) -> String {
    let cards = gh.github.items_of(issue.number).map(|(project, item)| {
        format!("{} ({})", project.title, item.status.as_deref().unwrap_or("No Status"))
    });
    cards.collect::<Vec<_>>().join(", ")
}

fn reviewers(pull: &Pull) -> String {
    let reviewed = latest_reviews(pull).map(|review| {
        let (initial, rest) = review_state(review.state).split_at(1);
        format!("{} ({initial}{})", review.comment.author, rest.to_lowercase().replace('_', " "))
    });
    let awaited = pull.reviewers.iter().map(|login| format!("{login} (Requested)"));
    reviewed.chain(awaited).collect::<Vec<_>>().join(", ")
}

fn print_comments(gh: &mut Gh, issue: &Issue) {
    let reviews = issue.pull.iter().flat_map(|pull| &pull.reviews);
    let reviews = reviews.map(|review| (&review.comment, review_state(review.state)));
    let mut all: Vec<(&Comment, _)> =
        conversation(issue).map(|comment| (comment, "none")).chain(reviews).collect();
    all.sort_by_key(|(comment, _)| comment.created_at);
    for (comment, status) in all {
        gh.print_pairs(&[
            ("author", &comment.author),
            ("association", &gh.github.association(&comment.author).to_lowercase()),
            ("edited", &comment.edited.to_string()),
            ("status", &status.to_lowercase().replace('_', " ")),
        ]);
        gh.say(format!("--\n{}\n--", comment.body));
    }
}

pub(super) fn diff(gh: &mut Gh) -> GhResult {
    let issue = gh.pull()?;
    let diff = gh.github.diff_of(&issue);
    if gh.has("name-only") {
        diff::files(&diff).into_iter().for_each(|file| gh.say(file.path));
    } else {
        diff.lines().for_each(|line| gh.say(line));
    }
    Ok(())
}

pub(super) fn checks(gh: &mut Gh) -> GhResult {
    let issue = gh.pull()?;
    let Pull { checks, head, .. } = issue.pull.clone().unwrap_or_default();
    if checks.is_empty() {
        return Err(GhFailure::Nothing(format!("no checks reported on the '{head}' branch")));
    }
    if gh.has("required") {
        return Err(GhFailure::Nothing(format!(
            "no required checks reported on the '{head}' branch"
        )));
    }
    let mut all = Vec::from_iter(gh.github.jobs_of(&issue).map(|job| export_check(gh, job)));
    if gh.has("json") {
        return gh.print_json(&all.iter().map(|check| gh.select_from(check)).collect());
    }
    let text = |check: &Value, key: &str| check[key].as_str().unwrap_or_default().to_owned();
    all.sort_by_key(|check| (check["bucket"] != "fail", text(check, "name")));
    for check in &all {
        let elapsed =
            if check["bucket"] == "pending" { "0".into() } else { format!("{DURATION:#}") };
        gh.print_row(&[
            &text(check, "name"),
            &text(check, "bucket"),
            &elapsed,
            &text(check, "link"),
            "",
        ]);
    }
    let any = |state| checks.iter().any(|check| check.state == state);
    match (any(StatusCheckState::Fail), any(StatusCheckState::Pending)) {
        (true, _) => Err(GhFailure::Finding(1)),
        (_, true) => Err(GhFailure::Finding(8)),
        _ => Ok(()),
    }
}

fn export_check(gh: &Gh, job: WorkflowJob) -> Value {
    let (bucket, state) = match job.progress().1 {
        Some("success") => ("pass", "SUCCESS"),
        Some("failure") => ("fail", "FAILURE"),
        Some(_) => ("cancel", "CANCELLED"),
        None => ("pending", "IN_PROGRESS"),
    };
    json!({
        "bucket": bucket, "completedAt": go_time(job.completed_at()), "description": "",
        "event": job.run.event, "link": gh.github.job_url(job), "name": job.check.name,
        "startedAt": job.run.created_at, "state": state, "workflow": job.run.workflow.name,
    })
}
