//! A request to a forge's API, and the matching of its route.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde_json::{Map, Value};
use url::Url;

use super::Classified;
use crate::Meaning;
use crate::graphql::Field;
use crate::http::HttpRequest;

pub(crate) type ApiParams = Map<String, Value>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Forge {
    GitHub,
    GitLab,
}

#[derive(Debug)]
pub(crate) struct ApiRequest {
    pub forge: Forge,
    pub endpoint: Endpoint,
    /// The query and the body, or a mutation's input.
    pub params: ApiParams,
    pub accept: String,
    /// What the same request means at its usual address, if it was sent to another.
    pub equivalents: Vec<Meaning>,
}

#[derive(Debug)]
pub(crate) enum Endpoint {
    /// The path is from the API's root.
    Rest {
        method: String,
        path: Vec<String>,
    },
    Mutation(String),
    /// The name of every field that is selected.
    Query(BTreeSet<String>),
}

impl Forge {
    pub(super) fn at(url: &Url, tool: &str) -> Option<Self> {
        let (host, path) = (url.host_str()?.trim_end_matches('.'), url.path());
        if tool == "glab" || host.contains("gitlab") || path.starts_with("/api/v4/projects/") {
            return Some(Self::GitLab);
        }
        let is_github = host.split('.').any(|label| label == "github" || label == "ghe");
        (tool == "gh" || is_github || path.starts_with("/api/v3/")).then_some(Self::GitHub)
    }
}

impl ApiRequest {
    fn new(forge: Forge, endpoint: Endpoint) -> Self {
        let (params, accept, equivalents) = Default::default();
        Self { forge, endpoint, params, accept, equivalents }
    }

    /// `None` if the URL is no forge's. `repo` is what a repository's numeric id stands for.
    pub(super) fn rest(
        request: &HttpRequest,
        url: &Url,
        method: &str,
        tool: &str,
        repo: &str,
    ) -> Option<Self> {
        let forge = Forge::at(url, tool)?;
        let parts: Vec<_> = url.path().split('/').filter(|part| !part.is_empty()).collect();
        let mut accept = request.header("Accept").unwrap_or_default();
        let path = match &parts[..] {
            ["api", "v3" | "v4" | "uploads", path @ ..] => path,
            path => path,
        };
        let path = match path {
            ["repositories", _, rest @ ..] => {
                [&["repos"], &repo.split('/').collect::<Vec<_>>()[..], rest].concat()
            }
            [owner, name, "pull", file] if file.ends_with(".diff") || file.ends_with(".patch") => {
                accept = "diff";
                vec!["repos", owner, name, "pulls", file.split('.').next()?]
            }
            path => path.to_vec(),
        };
        let endpoint = Endpoint::Rest {
            method: method.into(),
            path: path.into_iter().map(Into::into).collect(),
        };
        Some(Self { accept: accept.into(), ..Self::new(forge, endpoint) })
    }

    pub(super) fn mutation(field: &Field) -> Self {
        let params =
            field.args.get("input").and_then(Value::as_object).cloned().unwrap_or_default();
        Self { params, ..Self::new(Forge::GitHub, Endpoint::Mutation(field.name.clone())) }
    }

    pub(super) fn query(forge: Forge, fields: &[Field]) -> Self {
        let (mut names, mut pending) = (BTreeSet::new(), Vec::from_iter(fields));
        while let Some(field) = pending.pop() {
            names.insert(field.name.clone());
            pending.extend(&field.fields);
        }
        Self::new(forge, Endpoint::Query(names))
    }

    pub(super) fn attach(self, mut operations: Vec<Classified>) -> Vec<Classified> {
        let request = Arc::new(self);
        operations.iter_mut().for_each(|operation| operation.api = Some(request.clone()));
        operations
    }
}

/// The entry of the route with the fewest placeholders, and the values of its placeholders.
pub(crate) fn best_route<'a>(
    routes: &'a BTreeMap<String, String>,
    method: &str,
    parts: &[&str],
) -> Option<(&'a str, ApiParams)> {
    let fits = routes.iter().filter_map(|(route, action)| {
        let pattern = route.strip_prefix(method)?.strip_prefix(' ')?;
        Some((action.as_str(), placeholders(pattern, parts)?))
    });
    let (action, mut named) = fits.min_by_key(|(_, named)| named.len())?;
    named.retain(|name, _| name != "owner" && name != "repo" && name != "part");
    Some((action, named))
}

fn placeholders(pattern: &str, mut parts: &[&str]) -> Option<ApiParams> {
    let mut named = ApiParams::new();
    for expected in pattern.split('/') {
        let (part, rest) = parts.split_first()?;
        match expected.strip_prefix('{').and_then(|name| name.strip_suffix('}')) {
            Some("number") if part.parse::<u64>().is_err() => return None,
            Some(name) if name.ends_with("...") => {
                named.insert(name.trim_end_matches('.').into(), parts.join("/").into());
                return Some(named);
            }
            Some(name) => drop(named.insert(name.into(), decode(part).into())),
            None if expected == *part => {}
            None => return None,
        }
        parts = rest;
    }
    parts.is_empty().then_some(named)
}

fn decode(part: &str) -> String {
    url::form_urlencoded::parse(part.as_bytes()).map(|(text, _)| text).collect()
}
