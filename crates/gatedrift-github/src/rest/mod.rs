//! The REST API.

mod actions;
mod comment;
mod commit;
pub(super) mod contents;
mod git;
mod issue;
mod params;
mod pull;
mod release;
mod repository;
mod shape;

use std::ops::Range;

use gatedrift_calls::http::{HttpRequest, HttpResponse};
use serde_json::{Value, json};
use url::Url;

use self::params::Params;
use super::GitHub;
use super::invalid::Invalid;
use super::node::REPOSITORY_ID;

const ROOT: &str = "https://api.github.com";

/// One request.
struct Rest<'a> {
    github: &'a mut GitHub,
    request: &'a HttpRequest,
    url: &'a Url,
    params: Params,
    /// The parts of the `Link` header, which lead to a list's other pages.
    links: Vec<String>,
}

enum Refusal {
    Status(u16, String),
    /// It breaks one of the tracker's rules.
    Invalid(Value),
    /// The route is not simulated.
    NotSimulated,
}

type Served<T = HttpResponse> = Result<T, Refusal>;

impl From<String> for Refusal {
    fn from(why: String) -> Self {
        Self::Invalid(json!({ "code": "custom", "message": why }))
    }
}

impl From<Invalid> for Refusal {
    fn from(invalid: Invalid) -> Self {
        Self::Invalid(json!(invalid))
    }
}

fn not_found() -> Refusal {
    Refusal::Status(404, "Not Found".into())
}

fn ok(body: Value) -> Served {
    Ok(HttpResponse::json(200, &body))
}

fn created(body: Value) -> Served {
    Ok(HttpResponse::json(201, &body))
}

fn no_content() -> Served {
    Ok(HttpResponse::json(204, &Value::Null))
}

fn number(part: &str) -> Served<u64> {
    part.parse().map_err(|_| not_found())
}

pub(super) fn respond(github: &mut GitHub, request: &HttpRequest, url: &Url) -> HttpResponse {
    let served = Params::new(request, url).and_then(|params| {
        let mut rest = Rest { github, request, url, params, links: Vec::new() };
        let mut response = rest.route()?;
        let link = (!rest.links.is_empty()).then(|| ("Link".into(), rest.links.join(", ")));
        response.headers.extend(link);
        Ok(response)
    });
    let error = |status, mut body: Value| {
        body["documentation_url"] = "https://docs.github.com/rest".into();
        body["status"] = format!("{status}").into();
        HttpResponse::json(status, &body)
    };
    match served {
        Ok(response) => response,
        Err(Refusal::Status(status, message)) => error(status, json!({ "message": message })),
        Err(Refusal::Invalid(why)) => {
            error(422, json!({ "message": "Validation Failed", "errors": [why] }))
        }
        Err(Refusal::NotSimulated) => {
            github.note_gap();
            match request.method.as_str() {
                "GET" if is_collection(url.path()) => HttpResponse::json(200, &json!([])),
                "GET" | "HEAD" => error(404, json!({ "message": "Not Found" })),
                "DELETE" => HttpResponse::json(204, &Value::Null),
                method => HttpResponse::json(if method == "POST" { 201 } else { 200 }, &json!({})),
            }
        }
    }
}

fn is_collection(path: &str) -> bool {
    let is_plural =
        path.ends_with('s') && !path.ends_with("status") && !path.contains("/contents/");
    is_plural || path.ends_with("/timeline")
}

impl Rest<'_> {
    fn route(&mut self) -> Served {
        let parts: Vec<_> = self.url.path().split('/').filter(|part| !part.is_empty()).collect();
        let parts: Vec<_> = parts.into_iter().map(params::decode).collect();
        let parts: Vec<_> = parts.iter().map(String::as_str).collect();
        let method = self.request.header("X-HTTP-Method-Override").unwrap_or(&self.request.method);
        let method = &*method.to_uppercase().replace("HEAD", "GET");
        match (method, &parts[..]) {
            ("GET", ["user"]) => ok(shape::profile(self.github, &self.github.user)),
            ("GET", ["users", login]) => ok(shape::profile(self.github, login)),
            ("GET", ["search", "issues"]) => issue::search(self),
            ("GET", ["user", "repos"]) => ok(json!([shape::repository(self.github)])),
            (_, ["repos", owner, name, ..]) if !self.github.is_repo(&format!("{owner}/{name}")) => {
                Err(not_found())
            }
            (_, ["repos", _, _, path @ ..]) => self.route_in_repository(method, path),
            (_, ["repositories", id, path @ ..]) if id.parse() == Ok(REPOSITORY_ID) => {
                self.route_in_repository(method, path)
            }
            ("GET", ["rate_limit"]) => {
                let reset = self.github.now.as_second() + 24 * 60 * 60;
                let rate = |limit: u32| json!({ "limit": limit, "used": 0, "remaining": limit, "reset": reset });
                let resources =
                    json!({ "core": rate(5000), "search": rate(30), "graphql": rate(5000) });
                ok(json!({ "resources": resources, "rate": rate(5000) }))
            }
            ("POST", ["search", _] | ["rate_limit"]) => Err(not_found()),
            _ => Err(Refusal::NotSimulated),
        }
    }

    fn route_in_repository(&mut self, method: &str, path: &[&str]) -> Served {
        match path {
            ["issues" | "pulls", "comments", ..] => comment::route(self, method, path),
            ["issues" | "pulls", _, "comments", ..] => comment::route(self, method, path),
            ["issues", path @ ..] => issue::route(self, method, path),
            ["pulls", path @ ..] => pull::route(self, method, path),
            ["releases", path @ ..] => release::route(self, method, path),
            ["branches" | "commits" | "compare" | "contents" | "git" | "readme" | "tags", ..]
                if self.github.lacks_code && method == "GET" =>
            {
                Err(Refusal::NotSimulated)
            }
            ["git", path @ ..] => git::route(self, method, path),
            ["actions" | "check-runs", ..] => actions::route(self, method, path),
            ["contents" | "readme", ..] => contents::route(self, method, path),
            ["branches" | "commits" | "compare" | "merges" | "tags", ..] => {
                commit::route(self, method, path)
            }
            _ => repository::route(self, method, path),
        }
    }

    /// Whether the `Accept` header names a media type, such as `raw`.
    fn accepts(&self, kind: &str) -> bool {
        self.request.header("Accept").is_some_and(|accept| accept.contains(kind))
    }

    fn wants_diff(&self) -> bool {
        self.accepts("diff") || self.accepts("patch")
    }

    /// A list that comes under a key, beside its length.
    fn counted(&mut self, key: &str, all: Vec<Value>) -> Served {
        ok(json!({ "total_count": all.len(), key: self.page(all) }))
    }

    /// The places in a list that `page` and `per_page` ask for.
    fn window(&self) -> Range<usize> {
        let asked = |name| self.params.number(name).filter(|n| *n > 0).map(|n| n as usize);
        let (page, size) = (asked("page").unwrap_or(1), asked("per_page").unwrap_or(30).min(100));
        (page - 1).saturating_mul(size)..page.saturating_mul(size)
    }

    fn page<T>(&mut self, all: Vec<T>) -> Vec<T> {
        let window = self.window();
        let size = window.len().max(1);
        let (page, last) = (window.end / size, all.len().div_ceil(size));
        let others = [
            ("prev", page - 1, page > 1),
            ("next", page.saturating_add(1), page < last),
            ("last", last, page < last),
            ("first", 1, page > 1),
        ];
        for (relation, page, _) in others.into_iter().filter(|(.., exists)| *exists) {
            let mut url = self.url.clone();
            let kept = self.url.query_pairs().filter(|(key, _)| key != "page");
            url.query_pairs_mut().clear().extend_pairs(kept).append_pair("page", &page.to_string());
            self.links.push(format!("<{url}>; rel=\"{relation}\""));
        }
        all.into_iter().take(window.end).skip(window.start).collect()
    }

    fn list(&mut self, all: Vec<Value>) -> Served {
        ok(self.page(all).into())
    }
}
