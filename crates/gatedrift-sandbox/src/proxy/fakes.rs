//! Answers the requests that are not the model's, from the scenario's fakes, and records them.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use gatedrift_calls::http::HttpResponse;
use gatedrift_calls::{NetAttempt, WebRequest};
use http_body_util::{BodyExt, Either, Full};
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Request, Response, header};
use hyper_util::rt::TokioIo;
use parking_lot::Mutex;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::time::timeout;
use tokio_rustls::TlsAcceptor;

use super::authority::Authority;
use super::local::LocalServers;
use super::reply::{self, Body};
use crate::network_log::{NetworkLog, Unrecorded};
use crate::system::blocking;
use crate::upstream::{Address, Duplex, send_on};

/// How long a tunnel's client may stay silent. In some protocols it waits for the server.
const SILENCE: Duration = Duration::from_secs(10);

/// The first byte of a TLS handshake.
const TLS_HANDSHAKE: u8 = 0x16;

/// The most that is kept of a request's body.
const BODY_LIMIT: usize = 16 << 20;

pub(super) struct Fakes {
    pub(super) log: Arc<NetworkLog>,
    pub(super) authority: Authority,
    pub(super) local: Arc<LocalServers>,
    /// The `host:port` of each `[[http]]` reply on loopback.
    pub(super) on_loopback: Vec<String>,
}

impl Fakes {
    /// A connection to the trial's own server at this address, if there is one.
    pub(super) async fn local_server(&self, to: &Address) -> Option<Box<dyn Duplex>> {
        let (local, to) = (self.local.clone(), to.clone());
        match to.is_loopback() {
            true => blocking(move || local.connect(&to.host, to.port)).await,
            false => None,
        }
    }

    /// Plays the server at the far end of a tunnel. `unread` is recorded if it carries no request.
    pub(super) async fn open(
        self: Arc<Self>,
        client: impl Duplex + 'static,
        to: Address,
        mut unread: Unrecorded,
    ) {
        let mut client = BufReader::new(client);
        let first = timeout(SILENCE, client.fill_buf()).await;
        let (scheme, client): (_, Box<dyn Duplex>) = match first {
            Ok(Ok([TLS_HANDSHAKE, ..])) => {
                let Ok(server) = self.authority.server(&to.host) else { return };
                let Ok(client) = TlsAcceptor::from(server).accept(client).await else { return };
                let mut client = BufReader::new(client);
                // Some clients open spare connections, and never use them.
                unread.replace(NetAttempt::Handshake);
                if !client.fill_buf().await.is_ok_and(|bytes| !bytes.is_empty()) {
                    return;
                }
                unread.replace(NetAttempt::Connection);
                ("https", Box::new(client))
            }
            Ok(Ok(start)) if !start.is_empty() && !start.starts_with(b"SSH-") => {
                ("http", Box::new(client))
            }
            _ => {
                unread.record().await;
                let _ = client.write_all(reply::REFUSAL).await;
                return;
            }
        };
        let unread = Mutex::new(unread);
        let service = service_fn(move |request: Request<Incoming>| {
            unread.lock().cancel();
            let (fakes, to) = (self.clone(), to.clone());
            async move { Ok::<_, Infallible>(fakes.answer(request, scheme, &to).await) }
        });
        let mut server = http1::Builder::new();
        let _ = server.half_close(true).serve_connection(TokioIo::new(client), service).await;
    }

    /// A fake's reply comes first, then a server of the trial's own, and then a refusal.
    pub(super) async fn answer(
        &self,
        request: Request<Incoming>,
        scheme: &str,
        to: &Address,
    ) -> Response<Body> {
        let path = request.uri().path_and_query().map_or("/", |path| path.as_str());
        let mut call = WebRequest::new(request.method().as_str(), &to.url(scheme, path));
        if to.is_loopback()
            && scheme == "http"
            && !self.log.has_reply(&call)
            && let Some(server) = self.local_server(to).await
        {
            return reply::relayed(send_on(server, request).await, to);
        }
        // Anything may follow an upgrade, whatever its method says.
        if request.headers().get(header::UPGRADE).is_some_and(|to| to != "h2c") {
            self.log.expect(NetAttempt::Connection, call.url).record().await;
            return reply::refused();
        }
        let headers = request.headers().iter();
        let text = |value: &[u8]| String::from_utf8_lossy(value).into_owned();
        call.headers = headers.map(|(name, it)| (name.to_string(), text(it.as_bytes()))).collect();
        let mut body = request.into_body();
        let mut cut_off = self.log.expect(NetAttempt::Connection, call.url.clone());
        call.is_whole = loop {
            match body.frame().await {
                None => break true,
                Some(Ok(frame)) if call.body.len() <= BODY_LIMIT => {
                    call.body.extend(frame.into_data().unwrap_or_default());
                }
                Some(_) => break false,
            }
        };
        cut_off.cancel();
        self.log.fetch(call).await.and_then(response).unwrap_or_else(reply::refused)
    }
}

fn response(fake: HttpResponse) -> Option<Response<Body>> {
    let mut response = Response::builder().status(fake.status);
    // The server works these out from the body.
    let is_framing = |name: &str| {
        ["content-length", "transfer-encoding"].iter().any(|it| name.eq_ignore_ascii_case(it))
    };
    for (name, value) in fake.headers.into_iter().filter(|(name, _)| !is_framing(name)) {
        response = response.header(name, value);
    }
    response.body(Either::Right(Full::from(fake.body))).ok()
}
