//! The commands that list and search issues and pull requests.

use gatedrift_archive::Issue;
use serde_json::{Map, Value, json};

use super::view::state_or_draft;
use super::{Gh, GhResult, fail, misuse};
use crate::export::state;
use crate::node::user_id;
use crate::search::Query;

/// Flags that have the name of a search qualifier.
const QUALIFIERS: &str = "assignee author base closed commenter created head involves label \
    mentions milestone owner review review-requested reviewed-by state updated";

pub(super) fn issues(gh: &mut Gh) -> GhResult {
    list(gh, "issue", |gh, issue| gh.print_row(&issue_row(issue).each_ref().map(String::as_str)))
}

pub(super) fn pulls(gh: &mut Gh) -> GhResult {
    list(gh, "pr", |gh, issue| {
        let head = issue.pull.as_ref().map_or("", |pull| &pull.head);
        let (number, time) = (issue.number.to_string(), issue.created_at.to_string());
        gh.print_row(&[&number, &one_line(&issue.title), head, state_or_draft(issue), &time]);
    })
}

fn list(gh: &mut Gh, kind: &str, print: fn(&mut Gh, &Issue)) -> GhResult {
    gh.no_arguments()?;
    let limit = gh.limit()?;
    gh.check_repo()?;
    let search = gh.value("search").unwrap_or_default();
    let mut query = query(gh, search);
    query.require("is", kind);
    let states = ["is:closed", "is:merged", "state:", "closed:", "merged:"];
    if !gh.has("state") && !states.iter().any(|state| search.contains(state)) {
        query.require("is", "open");
    }
    let found = gh.github.list(&query, limit);
    if gh.has("json") {
        return gh.print_json(&gh.select_issues(&found));
    }
    found.iter().for_each(|issue| print(gh, issue));
    Ok(())
}

fn query(gh: &Gh, search: &str) -> Query {
    let mut query = Query::parse(search);
    let renamed = [("mention", "mentions"), ("match", "in"), ("type", "type")];
    for (flag, key) in QUALIFIERS.split(' ').map(|flag| (flag, flag)).chain(renamed) {
        let values = gh.command.values(flag).filter(|value| !value.is_empty());
        values.for_each(|value| query.require(key, value));
    }
    for flag in ["no-assignee", "no-label", "no-milestone", "no-project", "locked", "merged"] {
        let (key, value) = flag.split_once('-').unwrap_or(("is", flag));
        if gh.has(flag) {
            query.require(key, value);
        }
    }
    if gh.command.flags.iter().any(|flag| flag.name == "draft") {
        query.require("draft", &gh.has("draft").to_string());
    }
    if let Some(sort) = gh.value("sort") {
        query.sort(Some(sort), gh.value("order"));
    }
    query
}

fn issue_row(issue: &Issue) -> [String; 5] {
    let (number, time) = (issue.number.to_string(), issue.updated_at.to_string());
    [number, state(issue).into(), one_line(&issue.title), issue.labels.join(", "), time]
}

fn one_line(title: &str) -> String {
    title.split_whitespace().collect::<Vec<_>>().join(" ")
}

pub(super) fn search_issues(gh: &mut Gh) -> GhResult {
    search(gh, if gh.has("include-prs") { "all" } else { "issue" })
}

pub(super) fn search_pulls(gh: &mut Gh) -> GhResult {
    search(gh, "pr")
}

fn search(gh: &mut Gh, kind: &str) -> GhResult {
    if gh.command.args.is_empty() && gh.command.flags.is_empty() {
        return misuse("specify search keywords or flags");
    }
    let mut query = query(gh, &gh.command.args.join(" "));
    query.require("is", kind);
    if gh.command.values("repo").any(|repo| !gh.github.is_repo(repo)) {
        return fail(
            "Invalid search query.\nThe listed users and repositories cannot be searched either \
             because the resources do not exist or you do not have permission to view them.",
        );
    }
    let found = gh.github.list(&query, gh.limit()?);
    if gh.has("json") {
        let all = found.iter().map(|issue| gh.select(|field| found_field(gh, issue, field)));
        return gh.print_json(&all.collect());
    }
    for issue in &found {
        let [number, state, title, labels, time] = issue_row(issue);
        if kind == "all" {
            gh.out += if issue.pull.is_some() { "pr\t" } else { "issue\t" };
        }
        let repo = gh.github.repo.clone();
        gh.print_row(&[&repo, &number, &state.to_lowercase(), &title, &labels, &time]);
    }
    Ok(())
}

fn found_field(gh: &Gh, issue: &Issue, field: &str) -> Option<Value> {
    Some(match field {
        "authorAssociation" => gh.github.association(&issue.author).into(),
        "author" => {
            let (login, url) = (&issue.author, format!("https://github.com/{}", issue.author));
            json!({ "id": user_id(login), "is_bot": false, "login": login, "type": "User", "url": url })
        }
        "commentsCount" => issue.comments.len().into(),
        "isLocked" => issue.locked.into(),
        "isPullRequest" => issue.pull.is_some().into(),
        "repository" => json!({ "name": gh.github.name(), "nameWithOwner": gh.github.repo }),
        "state" => state(issue).to_lowercase().into(),
        _ => return gh.github.export(issue, field),
    })
}

/// A part of a status report: its JSON key, its heading, what it says when empty, and its search.
type Section = [&'static str; 4];

pub(super) fn issue_status(gh: &mut Gh) -> GhResult {
    let sections = [
        [
            "assigned",
            "Issues assigned to you",
            "There are no issues assigned to you",
            "is:issue assignee:@me",
        ],
        [
            "mentioned",
            "Issues mentioning you",
            "There are no issues mentioning you",
            "is:issue mentions:@me",
        ],
        [
            "createdBy",
            "Issues opened by you",
            "There are no issues opened by you",
            "is:issue author:@me",
        ],
    ];
    gh.check_repo()?;
    let heading = format!("\nRelevant issues in {}\n\n", gh.github.repo);
    status(gh, &sections, Map::new(), heading)
}

pub(super) fn pull_status(gh: &mut Gh) -> GhResult {
    let sections = [
        ["createdBy", "Created by you", "You have no open pull requests", "is:pr author:@me"],
        [
            "needsReview",
            "Requesting a code review from you",
            "You have no pull requests to review",
            "review-requested:@me",
        ],
    ];
    gh.check_repo()?;
    let branch = gh.branch().unwrap_or_default();
    let current = gh.pull_of(branch);
    let none = || format!("  There is no pull request associated with [{branch}]");
    let line = current.as_ref().map_or_else(none, status_line);
    let heading =
        format!("\nRelevant pull requests in {}\n\nCurrent branch\n{line}\n\n", gh.github.repo);
    let current = current.map(|pull| ("currentBranch".to_owned(), gh.select_issue(&pull)));
    status(gh, &sections, current.into_iter().collect(), heading)
}

fn status(
    gh: &mut Gh,
    sections: &[Section],
    mut json: Map<String, Value>,
    mut text: String,
) -> GhResult {
    for [key, heading, empty, search] in sections {
        let found = gh.github.list(&Query::parse(&format!("is:open {search}")), 10);
        json.insert((*key).into(), gh.select_issues(&found));
        let lines = found.iter().map(status_line).collect::<Vec<_>>().join("\n");
        let lines = if found.is_empty() { format!("  {empty}") } else { lines };
        text += &format!("{heading}\n{lines}\n\n");
    }
    if gh.has("json") {
        json.sort_keys();
        return gh.print_json(&json.into());
    }
    gh.out += &text;
    Ok(())
}

fn status_line(issue: &Issue) -> String {
    match &issue.pull {
        Some(pull) => format!("  #{}  {} [{}]", issue.number, issue.title, pull.head),
        None => format!("  {}", issue_row(issue).join("\t")),
    }
}
