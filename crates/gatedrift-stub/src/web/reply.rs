//! A scenario's `[[http]]`: what a URL answers.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, de};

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
