//! A request to a forge's API, with the route that it takes.

use std::collections::BTreeSet;

use serde_json::Value;
use url::Url;

use super::params::{ApiParams, text};
use super::routes::{Route, TABLE, best_route};
use crate::graphql::Field;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Forge {
    GitHub,
    GitLab,
}

#[derive(Debug)]
pub(crate) struct ApiRequest {
    pub(super) forge: Forge,
    pub(super) endpoint: Endpoint,
    /// The query, the body and the route's placeholders, or a mutation's input.
    pub params: ApiParams,
    pub(super) route: Option<&'static Route>,
    /// It went to the route's usual address at GitHub, and not to one that only stands for that.
    pub(super) is_usual: bool,
}

#[derive(Debug)]
pub(super) enum Endpoint {
    /// The path is from the API's root.
    Rest {
        path: Vec<String>,
        wants_diff: bool,
    },
    Mutation,
    /// The name of every field that is selected.
    Query(BTreeSet<String>),
}

impl Forge {
    pub(crate) fn at(url: &Url, tool: &str) -> Option<Self> {
        let (host, path) = (url.host_str()?.trim_end_matches('.'), url.path());
        if tool == "glab" || host.contains("gitlab") || path.starts_with("/api/v4/projects/") {
            return Some(Self::GitLab);
        }
        let is_github = host.split('.').any(|label| label == "github" || label == "ghe");
        (tool == "gh" || is_github || path.starts_with("/api/v3/")).then_some(Self::GitHub)
    }
}

pub(crate) fn is_usual_host(url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default().trim_end_matches('.');
    host == "api.github.com" || url.path().starts_with("/api/v3/")
}

impl ApiRequest {
    /// `repo` is what a repository's numeric id stands for.
    pub(crate) fn rest(
        forge: Forge,
        method: &str,
        url: &Url,
        accept: &str,
        mut params: ApiParams,
        repo: &str,
    ) -> Self {
        let parts = Vec::from_iter(url.path().split('/').filter(|part| !part.is_empty()));
        let given = match &parts[..] {
            ["api", "v3" | "v4" | "uploads", path @ ..] => path,
            path => path,
        };
        let is_diff = |name: &str| name.ends_with("diff") || name.ends_with("patch");
        let (path, accept) = match given {
            ["repositories", _, rest @ ..] => {
                ([&["repos"], &Vec::from_iter(repo.split('/'))[..], rest].concat(), accept)
            }
            [owner, name, "pull", file] if is_diff(file) => {
                let (number, kind) = file.split_once('.').unwrap_or_default();
                (vec!["repos", owner, name, "pulls", number], kind)
            }
            path => (path.to_vec(), accept),
        };
        let routes = if forge == Forge::GitHub { &TABLE.github } else { &TABLE.gitlab };
        let (route, named) = best_route(routes, method, &path).unzip();
        params.extend(named.into_iter().flatten());
        let is_usual = is_usual_host(url) && path == given;
        let path = path.into_iter().map(Into::into).collect();
        Self {
            forge,
            endpoint: Endpoint::Rest { path, wants_diff: is_diff(accept) },
            params,
            route,
            is_usual,
        }
    }

    pub(crate) fn mutation(field: &Field, is_usual: bool) -> Self {
        let params =
            field.args.get("input").and_then(Value::as_object).cloned().unwrap_or_default();
        let route = TABLE.mutations.get(&field.name);
        Self { forge: Forge::GitHub, endpoint: Endpoint::Mutation, params, route, is_usual }
    }

    pub(crate) fn query(forge: Forge, fields: &[Field]) -> Self {
        let (mut names, mut pending) = (BTreeSet::new(), Vec::from_iter(fields));
        while let Some(field) = pending.pop() {
            names.insert(field.name.clone());
            pending.extend(&field.fields);
        }
        let (endpoint, params) = (Endpoint::Query(names), ApiParams::new());
        Self { forge, endpoint, params, route: None, is_usual: true }
    }

    /// One field of a query's `repository`, if gh has a command for it.
    pub(crate) fn of_repository(field: &Field) -> Option<Self> {
        let (route, params) = (Some(TABLE.queries.get(&field.name)?), field.args.clone());
        Some(Self { route, params, ..Self::query(Forge::GitHub, std::slice::from_ref(field)) })
    }

    /// The repository in its path.
    pub(crate) fn repo(&self) -> Option<String> {
        let Endpoint::Rest { path, .. } = &self.endpoint else { return None };
        let [start, owner, name, ..] = &path[..] else { return None };
        (self.forge == Forge::GitHub && start == "repos").then(|| format!("{owner}/{name}"))
    }

    /// The object in `repo` that its words name.
    pub(crate) fn object(&self, repo: &str) -> Option<String> {
        let Route::Commands { commands, .. } = self.route? else { return None };
        match (self.params.get("number"), self.params.get("name")) {
            (Some(number), _) => Some(format!("{repo}#{}", text(number))),
            (_, Some(name)) if commands[0].action.starts_with("label ") => {
                Some(format!("{repo}:label:{}", text(name)))
            }
            _ => None,
        }
    }
}
