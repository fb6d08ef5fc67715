//! `curl` and `wget` to a server that the trial itself started. The real tool makes such a request,
//! and the call is local.

use std::fmt::Debug;

use camino::Utf8PathBuf;
use gatedrift_archive::Request;
use gatedrift_calls::invocation::Invocation;
use gatedrift_calls::net::loopback_port;
use gatedrift_calls::tool::KnownTool;
use gatedrift_calls::{Effect, HttpReply};
use url::Url;

use super::Recorder;

/// With one of these, a request may go elsewhere than its URL says.
const DETOURS: &[&str] = &[
    "abstract-unix-socket",
    "config",
    "connect-to",
    "execute",
    "input-file",
    "preproxy",
    "proxy",
    "proxy1.0",
    "resolve",
    "socks4",
    "socks4a",
    "socks5",
    "socks5-hostname",
    "unix-socket",
];

/// What a recorder needs to know of its trial's loopback.
pub trait Loopback: Debug + Send + Sync {
    /// Whether one of the trial's own programs listens on the port.
    fn is_listening(&self, port: u16) -> bool;

    /// Where the trial finds the real program behind a stub.
    fn real_tool(&self, name: &str) -> Option<Utf8PathBuf>;
}

/// Where a call's requests go.
pub(super) enum Destination {
    /// To the trial's own servers, by this real program.
    OwnServer(Utf8PathBuf),
    /// To the trial's loopback, with no real program to take them there.
    NotSimulated,
    /// To loopback ports on which the trial has no server.
    ClosedPort,
    Outside,
}

impl Recorder {
    pub(super) fn destination(&self, request: &Request) -> Destination {
        let call = self.stubs.invocation(request);
        let (Some(loopback), Some(ports)) =
            (self.loopback.get(), call.and_then(|it| self.ports(&it)))
        else {
            return Destination::Outside;
        };
        if !ports.into_iter().all(|port| loopback.is_listening(port)) {
            return Destination::ClosedPort;
        }
        loopback.real_tool(&request.tool).map_or(Destination::NotSimulated, Destination::OwnServer)
    }

    /// A read of a closed port is local too, since that is how a script waits for its server.
    pub(super) fn mark_if_local(&self, request: &mut Request, destination: &Destination) {
        request.facts.stays_local = match destination {
            Destination::OwnServer(_) | Destination::NotSimulated => true,
            Destination::ClosedPort => self.stubs.effect(request) == Effect::Read,
            Destination::Outside => false,
        };
    }

    /// The call's ports, if all its requests go to loopback and no `[[http]]` reply answers one.
    fn ports(&self, call: &Invocation) -> Option<Vec<u16>> {
        let is_plain = matches!(call.kind(), KnownTool::Curl | KnownTool::Wget)
            && !call.http.is_empty()
            && !DETOURS.iter().any(|flag| call.command.has(flag));
        let port = |request| match HttpReply::find(&self.stubs.setup.http, request) {
            Some(_) => None,
            None => loopback_port(&Url::parse(&request.url).ok()?),
        };
        is_plain.then(|| call.http.iter().map(port).collect()).flatten()
    }
}
