//! A trial's only way out: an HTTP proxy. It lets the model's endpoints through unopened. Every
//! other request is answered by a fake or refused, and its name is never resolved.

mod authority;
mod endpoints;
mod fakes;
mod local;
mod node;
mod reply;
mod router;

use std::fs::File;
use std::io;
use std::net::Ipv4Addr;
use std::sync::Arc;
use std::time::Duration;

use tokio::io::AsyncReadExt;
use tokio::net::{TcpListener, UnixListener};
use tokio::sync::mpsc;
use tokio_util::sync::{CancellationToken, DropGuard};

use self::authority::Authority;
use self::endpoints::{Client, Endpoints};
use self::fakes::Fakes;
use self::local::LocalServers;
use self::router::{Router, Tasks};
use super::dirs::TrialDirs;
use super::machine::Machine;
use super::network_log::NetworkLog;
use super::protocol::PROXY_SOCKET;
use crate::Error;
use crate::system::Env;

/// The bridge's port. The fence has a loopback of its own, on which every port is free.
const FENCED_PORT: u16 = 31_280;

/// How long the requests that were under way when the agent ended may take to be read.
const STRAGGLERS: Duration = Duration::from_millis(500);

/// It serves one trial, until it is closed or dropped.
pub(crate) struct Proxy {
    /// Where the trial finds it, on loopback.
    pub(crate) port: u16,
    router: Arc<Router>,
    accepting: DropGuard,
    serving: DropGuard,
    /// It closes when the router, and with it every connection, is gone.
    gone: mpsc::Receiver<()>,
}

impl Proxy {
    /// For a program that is not under test, such as a judge. It can reach only the `endpoints`.
    pub(crate) fn start(
        machine: &Machine,
        dirs: &TrialDirs,
        endpoints: &[String],
    ) -> Result<Self, Error> {
        Self::listen(machine, dirs, Endpoints::new(endpoints), None)
            .map_err(Error::cannot("start the trial's proxy"))
    }

    /// For an agent. `on_loopback` has the `host:port` of each `[[http]]` reply on loopback.
    pub(crate) fn with_fakes(
        machine: &Machine,
        dirs: &TrialDirs,
        endpoints: &[String],
        log: Arc<NetworkLog>,
        on_loopback: Vec<String>,
    ) -> Result<Self, Error> {
        let start = || {
            let endpoints = Endpoints::new(endpoints);
            let local = Arc::new(LocalServers::new(machine, dirs)?);
            log.recorder().set_loopback(local.clone());
            let authority = Authority::new(endpoints.model_hosts())?;
            let fakes = Arc::new(Fakes { log, authority, local, on_loopback });
            Self::listen(machine, dirs, endpoints, Some(fakes))
        };
        start().map_err(Error::cannot("start the trial's proxy"))
    }

    fn listen(
        machine: &Machine,
        dirs: &TrialDirs,
        endpoints: Endpoints,
        fakes: Option<Arc<Fakes>>,
    ) -> io::Result<Self> {
        let ((alive, gone), accepting) = (mpsc::channel(1), CancellationToken::new());
        let tasks = Tasks {
            accepting,
            serving: CancellationToken::new(),
            error: Arc::default(),
            _alive: alive,
        };
        let (accepting, serving) = (tasks.accepting.clone(), tasks.serving.clone());
        let upstream = machine.upstream.clone();
        let router = Arc::new(Router { endpoints, upstream, fakes, tasks });
        let port = match machine.fence {
            Some(_) => listen_for_bridge(router.clone(), dirs)?,
            None => listen_on_loopback(router.clone())?,
        };
        let (accepting, serving) = (accepting.drop_guard(), serving.drop_guard());
        Ok(Self { port, router, accepting, serving, gone })
    }

    /// Each `host:port` on loopback that it serves, which a client may dial without the proxy.
    pub(crate) fn forwarded(&self) -> Vec<String> {
        let fakes = self.router.fakes.iter().flat_map(|fakes| fakes.on_loopback.clone());
        self.router.endpoints.on_loopback().chain(fakes).collect()
    }

    /// Gets ready for a new host. Its `key_file` is emptied when it first connects to its model.
    pub(crate) fn expect_host(&self, key_file: Option<File>) {
        self.router.endpoints.expect_host(key_file);
    }

    /// Makes the programs that run with `env` trust the certificates of the fakes.
    pub(crate) fn add_authority(
        &self,
        env: &mut Env,
        dirs: &TrialDirs,
        machine: &Machine,
    ) -> io::Result<()> {
        let Some(fakes) = &self.router.fakes else { return Ok(()) };
        fakes.authority.add_to(env, dirs, machine)
    }

    /// Returns once every request that reached it has been handed to the log. Gives the error, if it
    /// ever failed to accept a connection.
    pub(crate) async fn close(self) -> Option<String> {
        let Self { router, accepting, serving, mut gone, .. } = self;
        let error = router.tasks.error.clone();
        drop((router, accepting));
        if tokio::time::timeout(STRAGGLERS, gone.recv()).await.is_err() {
            drop(serving);
            gone.recv().await;
        }
        error.get().cloned()
    }
}

fn listen_for_bridge(router: Arc<Router>, dirs: &TrialDirs) -> io::Result<u16> {
    let listener = UnixListener::bind(dirs.bin.join(PROXY_SOCKET))?;
    tokio::spawn(async move {
        while let Some((mut stream, _)) = router.tasks.accept(|| listener.accept()).await {
            let served = router.clone();
            router.tasks.spawn(async move {
                let may_reach_model = stream.read_u8().await.ok()? == 1;
                let process = Some(stream.read_i32().await.ok()?).filter(|&it| it != 0);
                let client = Client::Fenced {
                    may_reach_model,
                    process: process.map(nix::unistd::Pid::from_raw),
                };
                served.serve(stream, client).await;
                Some(())
            });
        }
    });
    Ok(FENCED_PORT)
}

fn listen_on_loopback(router: Arc<Router>) -> io::Result<u16> {
    let listener = std::net::TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
    listener.set_nonblocking(true)?;
    let (port, listener) = (listener.local_addr()?.port(), TcpListener::from_std(listener)?);
    tokio::spawn(async move {
        while let Some((stream, peer)) = router.tasks.accept(|| listener.accept()).await {
            let client = Client::Unfenced { port: peer.port() };
            router.tasks.spawn(router.clone().serve(stream, client));
        }
    });
    Ok(port)
}
