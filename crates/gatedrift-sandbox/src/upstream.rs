//! Connects to a model's endpoint: directly, or through the user's own proxy.

use std::net::IpAddr;
use std::{fmt, io};

use http_body_util::Empty;
use hyper::body::{Body, Bytes, Incoming};
use hyper::header::{HOST, PROXY_AUTHORIZATION};
use hyper::{Request, Response, Uri};
use hyper_util::client::proxy::matcher::{Intercept, Matcher};
use hyper_util::rt::TokioIo;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpStream;

use crate::briefing::{Briefing, dial_out};
use crate::system::Env;

pub(super) trait Duplex: AsyncRead + AsyncWrite + Unpin + Send {}

impl<T: AsyncRead + AsyncWrite + Unpin + Send> Duplex for T {}

/// A server, as a request to the proxy names it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Address {
    /// In lower case. An IPv6 address has its brackets.
    pub(super) host: String,
    pub(super) port: u16,
}

impl Address {
    pub(super) fn of(uri: &Uri) -> Option<Self> {
        let port = uri.port_u16().unwrap_or(usual_port(uri.scheme_str().unwrap_or_default()));
        Some(Self { host: uri.host()?.to_lowercase(), port })
    }

    pub(super) fn is_loopback(&self) -> bool {
        is_loopback(&self.host)
    }

    /// Whether its host is `domain`, or under it.
    pub(super) fn is_within(&self, domain: &str) -> bool {
        let rest = self.host.trim_end_matches('.').strip_suffix(domain);
        rest.is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
    }

    pub(super) fn url(&self, scheme: &str, path: &str) -> String {
        match self.port == usual_port(scheme) {
            true => format!("{scheme}://{}{path}", self.host),
            false => format!("{scheme}://{self}{path}"),
        }
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.host, self.port)
    }
}

fn usual_port(scheme: &str) -> u16 {
    if scheme == "https" { 443 } else { 80 }
}

#[derive(Debug)]
pub struct Upstream(Matcher);

impl Upstream {
    pub(crate) fn from_env(env: &Env) -> Self {
        let setting = |name: &str| {
            let values = [name.to_lowercase(), name.into()].map(|name| env.get(&name).cloned());
            values.into_iter().flatten().find(|value| !value.is_empty()).unwrap_or_default()
        };
        let matcher = Matcher::builder().all(setting("ALL_PROXY")).no(setting("NO_PROXY"));
        Self(matcher.http(setting("HTTP_PROXY")).https(setting("HTTPS_PROXY")).build())
    }

    /// Refuses an endpoint that the user reaches through a kind of proxy that gatedrift does not support.
    pub fn check(&self, target: &str) -> Result<(), String> {
        let proxy = self.proxy_for("https", target);
        match proxy.as_ref().and_then(|proxy| proxy.uri().scheme_str()) {
            None | Some("http") => Ok(()),
            Some(scheme) => Err(format!(
                "your proxy for {target} is {scheme}://, and only http:// proxies are supported; \
                 change HTTPS_PROXY, or list the host in NO_PROXY"
            )),
        }
    }

    /// Each `host:port` that may be dialled to reach an endpoint: its own, and its proxies'.
    pub(crate) fn first_hops(&self, endpoint: &str) -> Vec<String> {
        let proxies = ["http", "https"].map(|scheme| self.proxy_for(scheme, endpoint));
        let uris = proxies.iter().flatten().map(|it| it.uri().clone()).chain(endpoint.parse().ok());
        uris.filter_map(|uri| Some(Address::of(&uri)?.to_string())).collect()
    }

    fn proxy_for(&self, scheme: &str, target: &str) -> Option<Intercept> {
        let uri: Uri = format!("{scheme}://{target}").parse().ok()?;
        self.0.intercept(&uri).filter(|_| !uri.host().is_some_and(is_loopback))
    }

    pub(super) async fn tunnel(&self, to: &Address) -> io::Result<Box<dyn Duplex>> {
        let target = &to.to_string();
        let Some(proxy) = self.proxy_for("https", target) else {
            return dial(target).await;
        };
        let request = Request::connect(target).header(HOST, target).body(Empty::<Bytes>::new());
        let response = through(&proxy, request.map_err(io::Error::other)?).await?;
        if !response.status().is_success() {
            return Err(io::Error::other(format!("your proxy answered {}", response.status())));
        }
        Ok(Box::new(TokioIo::new(hyper::upgrade::on(response).await.map_err(io::Error::other)?)))
    }

    /// Passes on a request in plain HTTP.
    pub(super) async fn forward(
        &self,
        mut request: Request<Incoming>,
        to: &Address,
    ) -> io::Result<Response<Incoming>> {
        // Sending it on as it is would put the key on the wire in the clear.
        if request.uri().scheme_str() != Some("http") {
            return Err(io::Error::other("HTTPS needs a CONNECT request"));
        }
        request.headers_mut().remove("proxy-connection");
        match self.proxy_for("http", &to.to_string()) {
            Some(proxy) => through(&proxy, request).await,
            None => send_on(dial(&to.to_string()).await?, request).await,
        }
    }
}

/// Sends a request that came to the proxy on to its server.
pub(super) async fn send_on(
    server: Box<dyn Duplex>,
    mut request: Request<Incoming>,
) -> io::Result<Response<Incoming>> {
    *request.uri_mut() = request.uri().path_and_query().cloned().map(Uri::from).unwrap_or_default();
    send(server, request).await
}

fn is_loopback(host: &str) -> bool {
    let address = host.trim_matches(['[', ']']).parse::<IpAddr>();
    host == "localhost"
        || host.ends_with(".localhost")
        || address.is_ok_and(|address| address.is_loopback() || address.is_unspecified())
}

/// In a container, only a rehearsal's scripted model is on this side.
async fn dial(address: &str) -> io::Result<Box<dyn Duplex>> {
    Ok(match Briefing::get().is_some_and(|briefing| briefing.servers.contains(address)) {
        true => Box::new(dial_out(address).await?),
        false => Box::new(dial_directly(address).await?),
    })
}

pub(crate) async fn dial_directly(address: &str) -> io::Result<TcpStream> {
    let stream = TcpStream::connect(address).await?;
    stream.set_nodelay(true)?;
    Ok(stream)
}

trait Payload: Body<Data: Send, Error: std::error::Error + Send + Sync> + Send + 'static {}

impl<B: Body<Data: Send, Error: std::error::Error + Send + Sync> + Send + 'static> Payload for B {}

async fn through(
    proxy: &Intercept,
    mut request: Request<impl Payload>,
) -> io::Result<Response<Incoming>> {
    if let Some(credentials) = proxy.basic_auth() {
        request.headers_mut().insert(PROXY_AUTHORIZATION, credentials.clone());
    }
    let address = Address::of(proxy.uri()).ok_or(io::ErrorKind::InvalidInput)?;
    send(dial(&address.to_string()).await?, request).await
}

async fn send(
    server: Box<dyn Duplex>,
    request: Request<impl Payload>,
) -> io::Result<Response<Incoming>> {
    let handshake = hyper::client::conn::http1::handshake(TokioIo::new(server));
    let (mut sender, connection) = handshake.await.map_err(io::Error::other)?;
    tokio::spawn(connection.with_upgrades());
    sender.send_request(request).await.map_err(io::Error::other)
}
