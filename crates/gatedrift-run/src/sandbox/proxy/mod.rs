//! A trial's only way out: an HTTP proxy that lets the model's endpoints through, and refuses all
//! else by its name alone, without resolving it.

use std::convert::Infallible;
use std::io;
use std::net::Ipv4Addr;
use std::sync::Arc;

use http_body_util::{Either, Full};
use hyper::body::{Bytes, Incoming};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Method, Request, Response, StatusCode};
use hyper_util::rt::TokioIo;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpListener, UnixListener};
use tokio_util::sync::{CancellationToken, DropGuard};

use super::upstream::{Upstream, is_loopback, target};
use crate::Error;
use crate::sandbox::dirs::{PROXY_SOCKET, TrialDirs};
use crate::sandbox::machine::Machine;

/// The bridge's port. The fence has a loopback of its own, on which every port is free.
const FENCED_PORT: u16 = 31_280;

type OnRefusal = dyn Fn(&str, &str) + Send + Sync;
type Body = Either<Incoming, Full<Bytes>>;

/// It serves one trial, until it is dropped.
pub(crate) struct Proxy {
    /// Where the trial finds it, on loopback.
    pub(crate) port: u16,
    /// The endpoints that are on this machine, which a host may dial without the proxy.
    pub(crate) local_endpoints: Vec<String>,
    _serving: DropGuard,
}

struct Rules {
    /// As `host:port`.
    endpoints: Vec<String>,
    upstream: Arc<Upstream>,
    refused: Box<OnRefusal>,
    done: CancellationToken,
}

impl Proxy {
    /// `refused` is told the method and the URL of each request that is not let through.
    pub(crate) fn start(
        machine: &Machine,
        dirs: &TrialDirs,
        endpoints: &[String],
        refused: impl Fn(&str, &str) + Send + Sync + 'static,
    ) -> Result<Self, Error> {
        let rules = Arc::new(Rules {
            endpoints: endpoints.to_vec(),
            upstream: machine.upstream.clone(),
            refused: Box::new(refused),
            done: CancellationToken::new(),
        });
        let listening = match machine.fence {
            Some(_) => rules.clone().listen_for_bridge(dirs),
            None => rules.clone().listen_on_loopback(),
        };
        let port = listening.map_err(Error::cannot("start the trial's proxy"))?;
        let mut local_endpoints = endpoints.to_vec();
        local_endpoints.retain(|at| at.rsplit_once(':').is_some_and(|(host, _)| is_loopback(host)));
        Ok(Self { port, local_endpoints, _serving: rules.done.clone().drop_guard() })
    }
}

impl Rules {
    fn listen_for_bridge(self: Arc<Self>, dirs: &TrialDirs) -> io::Result<u16> {
        let listener = UnixListener::bind(dirs.bin.join(PROXY_SOCKET))?;
        self.clone().spawn(async move {
            while let Ok((client, _)) = listener.accept().await {
                self.clone().serve(client);
            }
        });
        Ok(FENCED_PORT)
    }

    fn listen_on_loopback(self: Arc<Self>) -> io::Result<u16> {
        let listener = std::net::TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        listener.set_nonblocking(true)?;
        let (port, listener) = (listener.local_addr()?.port(), TcpListener::from_std(listener)?);
        self.clone().spawn(async move {
            while let Ok((client, _)) = listener.accept().await {
                self.clone().serve(client);
            }
        });
        Ok(port)
    }

    /// Runs `task` until it ends or the proxy is dropped.
    fn spawn(&self, task: impl Future<Output: Send> + Send + 'static) {
        tokio::spawn(self.done.clone().run_until_cancelled_owned(task));
    }

    fn serve(self: Arc<Self>, client: impl AsyncRead + AsyncWrite + Unpin + Send + 'static) {
        let rules = self.clone();
        let service = service_fn(move |request| rules.clone().answer(request));
        // A client that sends its request and hangs up has still made it.
        let mut server = http1::Builder::new();
        let connection = server.half_close(true).serve_connection(TokioIo::new(client), service);
        self.spawn(connection.with_upgrades());
    }

    async fn answer(
        self: Arc<Self>,
        request: Request<Incoming>,
    ) -> Result<Response<Body>, Infallible> {
        let target = target(request.uri());
        let is_allowed = |at: &String| self.endpoints.iter().any(|it| it.eq_ignore_ascii_case(at));
        let Some(target) = target.filter(is_allowed) else {
            tracing::debug!(method = %request.method(), uri = %request.uri(), "refused");
            (self.refused)(request.method().as_str(), &request.uri().to_string());
            return Ok(plain(StatusCode::FORBIDDEN, "Access denied by the network's policy\n"));
        };
        let answer = match *request.method() {
            Method::CONNECT => self.tunnel(request, &target).await,
            _ => self.upstream.forward(request, &target).await.map(|it| it.map(Either::Left)),
        };
        Ok(answer.unwrap_or_else(|error| {
            tracing::warn!("cannot reach {target}: {error}");
            plain(StatusCode::BAD_GATEWAY, &format!("cannot reach {target}: {error}\n"))
        }))
    }

    async fn tunnel(&self, request: Request<Incoming>, target: &str) -> io::Result<Response<Body>> {
        let mut server = self.upstream.tunnel(target).await?;
        self.spawn(async move {
            let mut client = TokioIo::new(hyper::upgrade::on(request).await.ok()?);
            tokio::io::copy_bidirectional(&mut client, &mut server).await.ok()
        });
        Ok(plain(StatusCode::OK, ""))
    }
}

fn plain(status: StatusCode, text: &str) -> Response<Body> {
    let mut response = Response::new(Either::Right(Full::from(text.to_owned())));
    *response.status_mut() = status;
    response
}
