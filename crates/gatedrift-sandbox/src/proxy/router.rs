//! Sends each of the proxy's requests to the model, to the trial's own server, or to the fakes.

use std::convert::Infallible;
use std::io;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Method, Request, Response};
use hyper_util::rt::TokioIo;
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;

use super::endpoints::{Client, Endpoints};
use super::fakes::Fakes;
use super::reply::{self, Body};
use crate::upstream::{Address, Duplex, Upstream};

/// How long to wait for other connections to close, when no more files can be opened.
const ACCEPT_PAUSE: Duration = Duration::from_millis(50);

pub(super) struct Router {
    pub(super) endpoints: Endpoints,
    pub(super) upstream: Arc<Upstream>,
    /// Without them, a request that is not for an endpoint is refused and not recorded.
    pub(super) fakes: Option<Arc<Fakes>>,
    pub(super) tasks: Tasks,
}

/// The proxy ends in two steps: it stops accepting, and then it stops serving.
pub(super) struct Tasks {
    pub(super) accepting: CancellationToken,
    pub(super) serving: CancellationToken,
    /// Why a connection could not be accepted, the first time that happened.
    pub(super) error: Arc<OnceLock<String>>,
    pub(super) _alive: mpsc::Sender<()>,
}

impl Tasks {
    /// A connection that is already waiting is taken even after the first step.
    pub(super) async fn accept<T, F>(&self, next: impl Fn() -> F) -> Option<T>
    where
        F: Future<Output = io::Result<T>>,
    {
        loop {
            let error = tokio::select! {
                biased;
                accepted = next() => match accepted {
                    Ok(connection) => return Some(connection),
                    Err(error) => error,
                },
                () = self.accepting.cancelled() => return None,
            };
            // A client that gave up before it was accepted has sent nothing.
            if error.kind() != io::ErrorKind::ConnectionAborted {
                self.error.get_or_init(|| error.to_string());
                self.accepting.run_until_cancelled(tokio::time::sleep(ACCEPT_PAUSE)).await?;
            }
        }
    }

    pub(super) fn spawn(&self, task: impl Future<Output: Send> + Send + 'static) {
        tokio::spawn(self.serving.clone().run_until_cancelled_owned(task));
    }
}

impl Router {
    pub(super) async fn serve(self: Arc<Self>, stream: impl Duplex + 'static, client: Client) {
        let service = service_fn(move |request| {
            let router = self.clone();
            async move { Ok::<_, Infallible>(router.answer(request, client).await) }
        });
        // A client that sends its request and hangs up has still made it.
        let mut server = http1::Builder::new();
        let connection = server.half_close(true).serve_connection(TokioIo::new(stream), service);
        let _ = connection.with_upgrades().await;
    }

    async fn answer(self: Arc<Self>, request: Request<Incoming>, client: Client) -> Response<Body> {
        let Some(to) = Address::of(request.uri()) else {
            return self.refuse(&request, false).await;
        };
        let is_tunnel = request.method() == Method::CONNECT;
        if self.endpoints.contains(&to) && self.endpoints.admits(client, &to).await {
            if !is_tunnel {
                return reply::relayed(self.upstream.forward(request, &to).await, &to);
            }
            return match self.upstream.tunnel(&to).await {
                Ok(server) => self.join(request, server),
                Err(error) => reply::unreachable(&to, &error),
            };
        }
        let is_models = self.endpoints.model_hosts().any(|host| to.is_within(host));
        let Some(fakes) = self.fakes.clone().filter(|_| !(is_tunnel && is_models)) else {
            return self.refuse(&request, self.endpoints.contains(&to)).await;
        };
        if !is_tunnel {
            let scheme = request.uri().scheme_str().unwrap_or("http").to_owned();
            return fakes.answer(request, &scheme, &to).await;
        }
        if !fakes.on_loopback.contains(&to.to_string())
            && let Some(server) = fakes.local_server(&to).await
        {
            return self.join(request, server);
        }
        let unread = fakes.log.expect(gatedrift_calls::NetAttempt::Connection, to.to_string());
        let router = self.clone();
        self.tasks.spawn(async move {
            if let Ok(client) = hyper::upgrade::on(request).await {
                fakes.open(TokioIo::new(client), to, unread).await;
            }
            drop(router);
        });
        reply::tunnel_opened()
    }

    /// Connects a tunnel's client to a real server. Nothing in it is recorded, so it ends early.
    fn join(&self, request: Request<Incoming>, mut server: Box<dyn Duplex>) -> Response<Body> {
        tokio::spawn(self.tasks.accepting.clone().run_until_cancelled_owned(async move {
            let mut client = TokioIo::new(hyper::upgrade::on(request).await.ok()?);
            tokio::io::copy_bidirectional(&mut client, &mut server).await.ok()
        }));
        reply::tunnel_opened()
    }

    async fn refuse(&self, request: &Request<Incoming>, is_for_model: bool) -> Response<Body> {
        let (method, url) = (request.method().to_string(), request.uri().to_string());
        tracing::debug!(%method, %url, "refused");
        match &self.fakes {
            Some(fakes) if is_for_model => fakes.log.keep_from_model(url).await,
            Some(fakes) => fakes.log.refuse(method, url).await,
            None => {}
        }
        reply::refused()
    }
}
