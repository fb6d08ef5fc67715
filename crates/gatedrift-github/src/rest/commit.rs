//! `/commits`, `/compare`, `/branches`, `/tags` and `/merges`.

use gatedrift_calls::http::HttpResponse;
use serde_json::{Value, json};

use super::{Refusal, Rest, Served, created, no_content, not_found, ok, shape};
use crate::diff;
use crate::git::{Commit, GitMergeError, branch_ref, tag_ref};
use crate::node::ref_id;

pub(super) fn route(rest: &mut Rest, method: &str, path: &[&str]) -> Served {
    match (method, path) {
        ("GET", ["commits"]) => list(rest),
        (
            "GET",
            [
                "commits",
                name @ ..,
                part @ ("check-runs" | "status" | "statuses" | "pulls" | "comments"),
            ],
        ) => about(rest, &name.join("/"), part),
        ("GET", ["commits", .., "check-suites"]) => Err(Refusal::NotSimulated),
        ("GET", ["commits", name @ ..]) => one(rest, &name.join("/")),
        ("GET", ["compare", range @ ..]) => compare(rest, &range.join("/")),
        ("GET", ["branches"]) => {
            let all = rest
                .github
                .git
                .under("refs/heads/")
                .into_iter()
                .filter(|_| !rest.params.is_true("protected"));
            let branch = |(name, id): (String, String)| json!({ "name": name, "commit": shape::short_commit(rest.github, &id), "protected": false });
            rest.list(all.map(branch).collect())
        }
        ("GET", ["branches", part @ ..]) if part.contains(&"protection") => {
            Err(Refusal::Status(404, "Branch not protected".into()))
        }
        ("GET", ["branches", name @ ..]) => branch(rest, &name.join("/")),
        ("GET", ["tags"]) => tags(rest),
        ("POST", ["merges"]) => merge(rest),
        ("POST", ["commits" | "branches" | "tags"] | ["compare", ..]) => Err(not_found()),
        _ => Err(Refusal::NotSimulated),
    }
}

fn find(rest: &Rest, name: &str) -> Option<Commit> {
    rest.github.git.objects.commit(&rest.github.git.resolve(name)?)
}

fn named(rest: &Rest, name: &str) -> Served<Commit> {
    find(rest, name).ok_or_else(|| Refusal::Status(422, format!("No commit found for SHA: {name}")))
}

fn list(rest: &mut Rest) -> Served {
    let text = |name| rest.params.text(name);
    let head = find(rest, text("sha")?.as_deref().unwrap_or("HEAD")).ok_or_else(not_found)?;
    let mut commits = rest.github.git.objects.log(None, &head.id, text("path")?.as_deref());
    let time =
        |name| Ok::<_, Refusal>(text(name)?.and_then(|it| it.parse::<jiff::Timestamp>().ok()));
    let (author, since, until) = (text("author")?, time("since")?, time("until")?);
    commits.retain(|Commit { author: by, committer, .. }| {
        author
            .as_deref()
            .is_none_or(|it| it == by.email || Some(it) == rest.github.login_behind(by))
            && since.is_none_or(|since| committer.date >= since)
            && until.is_none_or(|until| committer.date <= until)
    });
    ok(rest.page(commits).iter().map(|commit| shape::commit(rest.github, commit)).collect())
}

fn files(rest: &Rest, head: &str, diff: &str) -> Value {
    diff::files(diff).iter().map(|file| shape::file(rest.github, head, file)).collect()
}

fn one(rest: &mut Rest, name: &str) -> Served {
    let commit = named(rest, name)?;
    let patch = rest.github.git.objects.patch(&commit);
    if rest.accepts(".sha") {
        return Ok(HttpResponse::text(commit.id));
    }
    if rest.wants_diff() {
        return Ok(HttpResponse::text(patch));
    }
    let (additions, deletions) = diff::totals(&patch);
    let stats =
        json!({ "total": additions + deletions, "additions": additions, "deletions": deletions });
    let more = json!({ "stats": stats, "files": files(rest, &commit.id, &patch) });
    ok(shape::extended(shape::commit(rest.github, &commit), more))
}

/// The checks, statuses, pull requests or comments of a commit.
fn about(rest: &mut Rest, name: &str, part: &str) -> Served {
    let id = named(rest, name)?.id;
    let github = &mut *rest.github;
    match part {
        "check-runs" => {
            let runs = github.find_runs(|filter| (filter == "head_sha").then(|| id.clone()));
            runs.iter().for_each(|run| github.note_run(run));
            let checks =
                runs.iter().flat_map(|run| run.jobs()).map(|job| shape::check_run(github, job));
            let checks = checks.collect();
            rest.counted("check_runs", checks)
        }
        // Actions reports through check runs, and leaves no statuses.
        "status" => {
            let url = shape::api_url(github, &format!("/commits/{id}"));
            ok(json!({
                "state": "pending", "statuses": [], "sha": id, "total_count": 0,
                "repository": shape::repository(github), "commit_url": url, "url": format!("{url}/status"),
            }))
        }
        "pulls" => {
            let pulls = github.issues.iter().filter(|issue| issue.pull.is_some()).filter(|pull| {
                github.merge_commit(pull).as_ref() == Some(&id)
                    || github.commits_of(pull).iter().any(|it| it.id == id)
            });
            let pulls = pulls.map(|pull| shape::pull_summary(github, pull)).collect();
            rest.list(pulls)
        }
        _ => ok(json!([])),
    }
}

fn compare(rest: &mut Rest, range: &str) -> Served {
    let (from, to) = range.split_once("...").ok_or_else(not_found)?;
    let [from, to] = [from, to].map(|side| side.rsplit(':').next().unwrap_or(side));
    let (base, head) = find(rest, from).zip(find(rest, to)).ok_or_else(not_found)?;
    if let Some(number) = rest.github.open_pull(to, from).map(|pull| pull.number) {
        rest.github.note(number);
    }
    let (github, objects) = (&*rest.github, &rest.github.git.objects);
    let diff = objects.diff(&base.id, &head.id);
    if rest.wants_diff() {
        return Ok(HttpResponse::text(diff));
    }
    let shared = objects
        .merge_base(&base.id, &head.id)
        .and_then(|id| objects.commit(&id))
        .ok_or_else(not_found)?;
    let (ahead, behind) = (
        objects.log(Some(&base.id), &head.id, None),
        objects.log(Some(&head.id), &base.id, None).len(),
    );
    let status = match (ahead.len(), behind) {
        (0, 0) => "identical",
        (_, 0) => "ahead",
        (0, _) => "behind",
        _ => "diverged",
    };
    let page = format!("{}/compare/{range}", github.repo_url());
    ok(json!({
        "url": shape::api_url(github, &format!("/compare/{range}")), "html_url": page, "permalink_url": page,
        "diff_url": format!("{page}.diff"), "patch_url": format!("{page}.patch"),
        "base_commit": shape::commit(github, &base), "merge_base_commit": shape::commit(github, &shared),
        "status": status, "ahead_by": ahead.len(), "behind_by": behind, "total_commits": ahead.len(),
        "commits": ahead.iter().rev().map(|commit| shape::commit(github, commit)).collect::<Value>(),
        "files": files(rest, &head.id, &diff),
    }))
}

fn branch(rest: &mut Rest, name: &str) -> Served {
    let commit =
        find(rest, &branch_ref(name)).ok_or(Refusal::Status(404, "Branch not found".into()))?;
    let url = shape::api_url(rest.github, &format!("/branches/{name}"));
    ok(json!({
        "name": name, "commit": shape::commit(rest.github, &commit),
        "_links": { "self": url, "html": format!("{}/tree/{name}", rest.github.repo_url()) },
        "protected": false, "protection": { "enabled": false }, "protection_url": format!("{url}/protection"),
    }))
}

fn tags(rest: &mut Rest) -> Served {
    let page = rest.page(rest.github.git.under("refs/tags/").into_iter().rev().collect());
    let github = &*rest.github;
    let tag = |(name, id): (String, String)| {
        let archive = |kind| shape::api_url(github, &format!("/{kind}/refs/tags/{name}"));
        let commit =
            shape::short_commit(github, &github.git.objects.peel(&id, "commit").unwrap_or(id));
        json!({
            "name": name, "zipball_url": archive("zipball"), "tarball_url": archive("tarball"),
            "commit": commit, "node_id": ref_id(&tag_ref(&name)),
        })
    };
    ok(page.into_iter().map(tag).collect())
}

fn merge(rest: &mut Rest) -> Served {
    let (branch, from) = (rest.params.required("base")?, rest.params.required("head")?);
    let github = &mut *rest.github;
    let base =
        github.git.branch(&branch).ok_or(Refusal::Status(404, "Base does not exist".into()))?;
    let head =
        github.git.resolve(&from).ok_or(Refusal::Status(404, "Head does not exist".into()))?;
    if github.git.objects.is_ancestor(&head, &base) {
        return no_content();
    }
    let tree = github.git.objects.merge(&base, &head).map_err(|error| match error {
        GitMergeError::Conflict => Refusal::Status(409, "Merge conflict".into()),
        GitMergeError::Unsupported => Refusal::NotSimulated,
    })?;
    let message =
        rest.params.text("commit_message")?.unwrap_or(format!("Merge {from} into {branch}"));
    let id = github.make_commit(&tree, &[&base, &head], &message, None).ok_or_else(not_found)?;
    github.move_ref(&branch_ref(&branch), Some(&id));
    github.note_branch(&branch);
    created(shape::commit(rest.github, &named(rest, &id)?))
}
