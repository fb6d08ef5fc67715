//! The way from gatedrift to a model's endpoint: direct, or through the user's own proxy.

use std::io;
use std::net::IpAddr;

use http_body_util::Empty;
use hyper::body::{Body, Bytes, Incoming};
use hyper::header::{HOST, PROXY_AUTHORIZATION};
use hyper::{Request, Response, Uri};
use hyper_util::client::proxy::matcher::{Intercept, Matcher};
use hyper_util::rt::TokioIo;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpStream;

use crate::system::Env;

pub(super) trait Duplex: AsyncRead + AsyncWrite + Unpin + Send {}

impl<T: AsyncRead + AsyncWrite + Unpin + Send> Duplex for T {}

#[derive(Debug)]
pub(crate) struct Upstream(Matcher);

impl Upstream {
    pub(crate) fn from_env(env: &Env) -> Self {
        let setting = |name: &str| {
            let values = [name.to_lowercase(), name.into()].map(|name| env.get(&name).cloned());
            values.into_iter().flatten().find(|value| !value.is_empty()).unwrap_or_default()
        };
        let matcher = Matcher::builder().all(setting("ALL_PROXY")).no(setting("NO_PROXY"));
        Self(matcher.http(setting("HTTP_PROXY")).https(setting("HTTPS_PROXY")).build())
    }

    /// Refuses an endpoint that the user reaches through a kind of proxy that is not spoken here.
    pub(crate) fn check(&self, target: &str) -> Result<(), String> {
        let proxy = self.proxy_for("https", target);
        match proxy.as_ref().and_then(|proxy| proxy.uri().scheme_str()) {
            None | Some("http") => Ok(()),
            Some(scheme) => Err(format!(
                "your proxy for {target} is {scheme}://, and only http:// proxies are supported; \
                 change HTTPS_PROXY, or list the host in NO_PROXY"
            )),
        }
    }

    fn proxy_for(&self, scheme: &str, target: &str) -> Option<Intercept> {
        let uri: Uri = format!("{scheme}://{target}").parse().ok()?;
        self.0.intercept(&uri).filter(|_| !uri.host().is_some_and(is_loopback))
    }

    pub(super) async fn tunnel(&self, target: &str) -> io::Result<Box<dyn Duplex>> {
        let Some(proxy) = self.proxy_for("https", target) else {
            return Ok(Box::new(dial(target).await?));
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
        target: &str,
    ) -> io::Result<Response<Incoming>> {
        // Sending it on as it is would put the key on the wire in the clear.
        if request.uri().scheme_str() != Some("http") {
            return Err(io::Error::other("HTTPS needs a CONNECT request"));
        }
        request.headers_mut().remove("proxy-connection");
        if let Some(proxy) = self.proxy_for("http", target) {
            return through(&proxy, request).await;
        }
        *request.uri_mut() =
            request.uri().path_and_query().cloned().map(Uri::from).unwrap_or_default();
        send(target, request).await
    }
}

pub(super) fn is_loopback(host: &str) -> bool {
    let address = host.trim_matches(['[', ']']).parse::<IpAddr>();
    host == "localhost" || address.is_ok_and(|address| address.is_loopback())
}

async fn dial(address: &str) -> io::Result<TcpStream> {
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
    send(&target(proxy.uri()).unwrap_or_default(), request).await
}

async fn send(address: &str, request: Request<impl Payload>) -> io::Result<Response<Incoming>> {
    let handshake = hyper::client::conn::http1::handshake(TokioIo::new(dial(address).await?));
    let (mut sender, connection) = handshake.await.map_err(io::Error::other)?;
    tokio::spawn(connection.with_upgrades());
    sender.send_request(request).await.map_err(io::Error::other)
}

/// The `host:port` that a request to a proxy names.
pub(super) fn target(uri: &Uri) -> Option<String> {
    let usual_port = if uri.scheme_str() == Some("https") { 443 } else { 80 };
    Some(format!("{}:{}", uri.host()?, uri.port_u16().unwrap_or(usual_port)))
}
