//! Objects as the REST API shows them. A test holds these to GitHub's OpenAPI description.

mod actions;
mod git;
mod issue;
mod pull;
mod repository;

use gatedrift_archive::Issue;
use serde_json::{Value, json};

pub(super) use self::actions::{check_run, job, run, workflow};
pub(super) use self::git::{commit, content, file, git_commit, git_ref, short_commit};
pub(super) use self::issue::{issue, label, milestone};
pub(super) use self::pull::{comment, pull, pull_summary, review};
pub(super) use self::repository::{asset, collaborator, release, repository};
use super::ROOT;
use crate::GitHub;
use crate::node::{digest, user_id};
use crate::start::START;

pub(super) type Shape = fn(&GitHub, &Issue) -> Value;

pub(super) fn api_url(github: &GitHub, path: &str) -> String {
    format!("{ROOT}/repos/{}{path}", github.repo)
}

pub(super) fn extended(mut base: Value, more: Value) -> Value {
    if let (Value::Object(base), Value::Object(more)) = (&mut base, more) {
        base.extend(more);
    }
    base
}

/// The `NAME_url` fields that lead on from `url`, from words such as `events` or `git_refs=git/refs`.
fn links(url: &str, names: &str) -> Value {
    let link = |word: &str| {
        let (name, path) = word.split_once('=').unwrap_or((word, word));
        let name = name.split('{').next().unwrap_or(name);
        (format!("{name}_url"), format!("{url}/{path}"))
    };
    names.split_whitespace().map(link).collect()
}

pub(super) fn user(login: &str) -> Value {
    const LINKS: &str = "followers following{/other_user} gists{/gist_id} starred{/owner}{/repo} \
        subscriptions organizations=orgs repos events{/privacy} received_events";
    let (id, url) = (
        u32::from_str_radix(&digest(login)[..6], 16).unwrap_or(1),
        format!("{ROOT}/users/{login}"),
    );
    let own = json!({
        "login": login, "id": id, "node_id": user_id(login),
        "avatar_url": format!("https://avatars.githubusercontent.com/u/{id}?v=4"), "gravatar_id": "",
        "url": url, "html_url": format!("https://github.com/{login}"), "type": "User", "site_admin": false,
    });
    extended(own, links(&url, LINKS))
}

pub(super) fn users(logins: &[String]) -> Value {
    logins.iter().map(|login| user(login)).collect()
}

fn owner(github: &GitHub) -> Value {
    extended(user(github.owner()), json!({ "type": github.owner_type(github.owner()) }))
}

pub(super) fn profile(github: &GitHub, login: &str) -> Value {
    let name = Some(github.full_name(login)).filter(|name| !name.is_empty());
    let more = json!({
        "type": github.owner_type(login), "name": name, "company": null, "blog": "",
        "location": null, "email": null, "hireable": null, "bio": null, "public_repos": 0,
        "public_gists": 0, "followers": 0, "following": 0, "created_at": START, "updated_at": START,
    });
    extended(user(login), more)
}
