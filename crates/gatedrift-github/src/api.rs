//! `api.github.com`, as `gh api`, `curl` and `wget` reach it.

use gatedrift_calls::http::{HttpRequest, HttpResponse};
use url::Url;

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
        let mut response = match request.json().filter(|_| is_graphql) {
            Some(body) => graphql::respond(self, &body),
            None => rest::respond(self, request, &url),
        };
        response.headers.push(("Server".into(), "github.com".into()));
        Some(response)
    }
}
