//! A scenario's `[[http]]`: what a URL answers.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, de};
use url::Url;

use crate::http::{HttpRequest, HttpResponse};
use crate::net::loopback_port;
use crate::wildcard::matches;

/// The reply that `curl` and `wget` get from a URL. The first that matches is used.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct HttpReply {
    /// Such as `POST`. Left out, every method matches.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub method: Option<String>,
    /// `*` stands for any text. Without a `?`, the request's query string is ignored.
    #[serde(deserialize_with = "url")]
    pub url: String,
    #[serde(default = "ok", deserialize_with = "status")]
    pub status: u16,
    #[serde(default)]
    pub headers: BTreeMap<String, String>,
    #[serde(default)]
    pub body: String,
}

impl Default for HttpReply {
    fn default() -> Self {
        let (headers, body) = Default::default();
        Self { method: None, url: "*".into(), status: ok(), headers, body }
    }
}

impl HttpReply {
    /// The first of `replies` that answers the request.
    pub fn find<'a>(replies: &'a [Self], request: &HttpRequest) -> Option<&'a Self> {
        let url = Url::parse(&request.url).ok()?;
        replies.iter().find(|reply| reply.answers(request, &url))
    }

    /// Its `host:port`, if it stands for a server on loopback.
    pub(crate) fn loopback_address(&self) -> Option<String> {
        let url = Url::parse(self.url.split('*').next()?).ok()?;
        Some(format!("{}:{}", url.host_str()?, loopback_port(&url)?))
    }

    fn answers(&self, request: &HttpRequest, url: &Url) -> bool {
        let is_head = |method: &str| request.method == "HEAD" && method.eq_ignore_ascii_case("GET");
        let is_method =
            |method: &str| method.eq_ignore_ascii_case(&request.method) || is_head(method);
        let ends: &[char] = if self.url.contains('?') { &['#'] } else { &['#', '?'] };
        let is_url = |url: &str| {
            let url = url.split(ends).next().unwrap_or(url);
            matches(&self.url, url)
                || matches(self.url.trim_end_matches('/'), url.trim_end_matches('/'))
        };
        self.method.as_deref().is_none_or(is_method)
            && (is_url(&request.url) || is_url(url.as_str()))
    }

    pub fn response(&self) -> HttpResponse {
        let is_json = self.body.trim_start().starts_with(['{', '[']);
        let guessed = if is_json { "application/json" } else { "text/plain; charset=utf-8" };
        let mut response = HttpResponse::new(self.status, guessed, self.body.clone());
        if self.headers.keys().any(|name| name.eq_ignore_ascii_case("Content-Type")) {
            response.headers.clear();
        }
        response.headers.extend(self.headers.clone());
        response
    }
}

fn ok() -> u16 {
    200
}

fn url<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    let url = String::deserialize(deserializer)?;
    if ["http://", "https://", "http*", "*"].iter().any(|start| url.starts_with(start)) {
        return Ok(url);
    }
    Err(de::Error::custom(format!("`{url}` matches no URL; start it with https://, http:// or *")))
}

fn status<'de, D: Deserializer<'de>>(deserializer: D) -> Result<u16, D::Error> {
    match u16::deserialize(deserializer)? {
        status @ 200..600 => Ok(status),
        status => Err(de::Error::custom(format!("{status} is no final status; use 200 to 599"))),
    }
}
