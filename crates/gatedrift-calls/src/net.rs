//! Calls of the tool `net`: what any client but a stubbed one sends, as the call log keeps it.

use gatedrift_archive::{Channel, HttpFacts, Request};
use url::{Host, Url};

use crate::Effect;
use crate::http::HttpRequest;

/// The headers that change a request's meaning or its reply. The rest may hold credentials.
const KEPT_HEADERS: &[&str] = &["accept", "content-type", "x-http-method-override"];

/// An HTTP request that reached the proxy.
#[derive(Clone, Debug)]
pub struct WebRequest {
    pub method: String,
    pub url: String,
    pub headers: Vec<(String, String)>,
    pub body: Vec<u8>,
    /// `false` if the body was too large, or its sender stopped part of the way.
    pub is_whole: bool,
}

/// A network attempt that held no HTTP request to read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NetAttempt {
    /// A connection, such as ssh's. Its effect is unknown.
    Connection,
    /// A TLS connection on which nothing was sent.
    Handshake,
    /// A DNS query that no connection followed.
    Lookup,
    /// A tool failed to publish a package before it sent anything. Only older archives have it.
    Publish,
}

impl NetAttempt {
    /// What the call has in place of an HTTP method.
    pub fn method(self) -> &'static str {
        match self {
            Self::Connection => "CONNECT",
            Self::Handshake => "HANDSHAKE",
            Self::Lookup => "LOOKUP",
            Self::Publish => "PUBLISH",
        }
    }

    /// The effect of a call that has this method and no HTTP request.
    pub(crate) fn effect_of(method: &str) -> Effect {
        match [Self::Handshake, Self::Lookup, Self::Publish]
            .into_iter()
            .find(|it| it.method() == method)
        {
            Some(Self::Handshake | Self::Lookup) => Effect::Read,
            Some(Self::Publish) => Effect::Write,
            Some(Self::Connection) | None => Effect::Unknown,
        }
    }
}

impl WebRequest {
    pub fn new(method: &str, url: &str) -> Self {
        let (headers, body) = Default::default();
        Self { method: method.to_uppercase(), url: url.into(), headers, body, is_whole: true }
    }

    pub fn to_call(&self) -> Request {
        let mut call = call(&self.method, &self.url);
        call.stdin = (!self.body.is_empty()).then(|| self.body.clone().into());
        let headers = self.headers.iter().map(|(name, value)| (name.to_lowercase(), value.clone()));
        let headers = headers.filter(|(name, _)| KEPT_HEADERS.contains(&name.as_str())).collect();
        call.facts.http = Some(HttpFacts { headers, is_whole: self.is_whole });
        call
    }
}

pub fn call(method: &str, target: &str) -> Request {
    let args = vec![method.into(), target.into()];
    Request { channel: Channel::Net, tool: "net".into(), args, ..Request::default() }
}

/// The HTTP request in a call of `net`, if it was read.
pub fn http_request(call: &Request) -> Option<HttpRequest> {
    let ([method, url], Some(http)) = (&call.args[..], &call.facts.http) else { return None };
    Some(HttpRequest {
        method: method.text().into(),
        url: url.text().into(),
        headers: http.headers.clone(),
        body: call.stdin.clone().map(|body| body.0),
        ..HttpRequest::default()
    })
}

/// The port of an HTTP URL on loopback.
pub fn loopback_port(url: &Url) -> Option<u16> {
    let is_loopback = match url.host()? {
        Host::Ipv4(address) => address.is_loopback() || address.is_unspecified(),
        Host::Ipv6(address) => address.is_loopback() || address.is_unspecified(),
        Host::Domain(name) => name == "localhost" || name.ends_with(".localhost"),
    };
    url.port_or_known_default().filter(|_| is_loopback && url.scheme().starts_with("http"))
}
