//! The HTTP requests that a command line makes.

pub(crate) mod api;
pub(crate) mod curl;
mod response;
pub(crate) mod wget;

use serde_json::Value;
use url::Url;

pub use self::response::HttpResponse;
use crate::command::CommandLine;

/// The most requests, or GraphQL fields, that one call may have. Each holds a copy of all that was
/// sent, so a long list of URLs would otherwise take memory by the square of its length.
pub const REQUEST_LIMIT: usize = 200;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct HttpRequest {
    /// In upper case.
    pub method: String,
    /// Absolute, with its query.
    pub url: String,
    pub headers: Vec<(String, String)>,
    pub body: Option<Vec<u8>>,
    /// The file that takes the response, in place of stdout.
    pub save_to: Option<String>,
    /// The flags in force for this URL.
    pub options: CommandLine,
}

impl HttpRequest {
    pub fn json(&self) -> Option<Value> {
        serde_json::from_slice(self.body.as_ref()?).ok()
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().rfind(|(key, _)| key.eq_ignore_ascii_case(name)).map(|(_, v)| &**v)
    }
}

fn headers<'a>(lines: impl Iterator<Item = &'a str>) -> Vec<(String, String)> {
    let pairs = lines.filter_map(|line| line.split_once(':'));
    pairs.map(|(name, value)| (name.trim().into(), value.trim().into())).collect()
}

/// curl and wget take a bare host for an HTTP address.
fn absolute(url: &str) -> String {
    if url.contains("://") || url.starts_with("file:") {
        url.into()
    } else {
        format!("http://{url}")
    }
}

fn with_query(url: String, query: &str) -> String {
    match query {
        "" => url,
        _ => format!("{url}{}{query}", if url.contains('?') { '&' } else { '?' }),
    }
}

fn encode(bytes: &[u8]) -> String {
    url::form_urlencoded::byte_serialize(bytes).collect()
}

/// The last part of the URL's path, which names a download.
fn remote_name(url: &str) -> Option<String> {
    let url = Url::parse(url).ok()?;
    url.path_segments()?.next_back().filter(|name| !name.is_empty()).map(Into::into)
}

fn in_folder(folder: Option<&str>, name: String) -> String {
    folder.map_or_else(|| name.clone(), |folder| format!("{folder}/{name}"))
}
