//! `api.github.com`, as `gh api`, `curl` and `wget` reach it.

use gatedrift_calls::http::{HttpRequest, HttpResponse};
use serde_json::json;
use url::Url;

use super::others::READ_ONLY;
use super::{GitHub, graphql, rest};

impl GitHub {
    /// `None` for a request to another server.
    pub fn serve(&mut self, request: &HttpRequest) -> Option<HttpResponse> {
        let url = Url::parse(&request.url).ok()?;
        if !["api.github.com", "uploads.github.com"]
            .contains(&url.host_str()?.trim_end_matches('.'))
        {
            return None;
        }
        let is_graphql = url.path().trim_matches('/') == "graphql" && request.method == "POST";
        let response = self.in_its_repo(|github| match request.json().filter(|_| is_graphql) {
            Some(body) => graphql::respond(github, &body),
            None => rest::respond(github, request, &url),
        });
        let refusal = || HttpResponse::json(403, &json!({ "message": READ_ONLY, "status": "403" }));
        let mut response = response.unwrap_or_else(refusal);
        response.headers.push(("Server".into(), "github.com".into()));
        Some(response)
    }
}
