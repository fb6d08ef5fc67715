//! Carries connections between the fence's loopback and the proxy outside.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{Ipv4Addr, Shutdown, TcpListener, TcpStream};
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread;
use std::time::Duration;

use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use parking_lot::Mutex;

use super::origin::{self, HostPipes};
use super::reporter::Reporter;
use super::resolver::Names;
use crate::protocol::{BridgeSettings, LOCAL_SOCKET, LocalRequest, PROXY_SOCKET, SERVED_PORTS};
use crate::system::process::sockets;

/// How long the requests that were under way when the host ended may take to get out.
const STRAGGLERS: Duration = Duration::from_millis(200);

/// How long to wait for other connections to close, when no more files or threads can be had.
const ACCEPT_PAUSE: Duration = Duration::from_millis(50);

pub(super) struct Relay {
    bin: PathBuf,
    is_observed: bool,
    guards_model: bool,
    proxy_port: u16,
    forwarded: Vec<String>,
    names: Arc<Names>,
    pipes: Arc<HostPipes>,
    reporter: Arc<Reporter>,
    listeners: Vec<TcpListener>,
}

/// A relay that has been started.
pub(super) struct Relaying {
    relay: Arc<Relay>,
    /// Each connection holds a sender for as long as its client may still be sending.
    sending: Arc<Mutex<Option<Sender<()>>>>,
    all_sent: Receiver<()>,
}

impl Relay {
    pub(super) fn bind(
        bin: &Path,
        settings: &BridgeSettings,
        names: Arc<Names>,
        pipes: Arc<HostPipes>,
        reporter: Arc<Reporter>,
    ) -> io::Result<Self> {
        let mut listeners = vec![TcpListener::bind((Ipv4Addr::LOCALHOST, settings.proxy_port))?];
        for port in SERVED_PORTS.into_iter().filter(|_| settings.abilities.names) {
            listeners.push(TcpListener::bind((Ipv4Addr::UNSPECIFIED, port))?);
        }
        // One that cannot be bound, such as port 80, can still be reached through the proxy.
        let ports = settings.forwarded.iter().filter_map(|address| port_of(address));
        listeners.extend(ports.flat_map(|port| TcpListener::bind((Ipv4Addr::LOCALHOST, port))));
        listeners.iter().try_for_each(|listener| listener.set_nonblocking(true))?;
        let BridgeSettings { is_observed, guards_model, proxy_port, forwarded, .. } =
            settings.clone();
        Ok(Self {
            bin: bin.into(),
            is_observed,
            guards_model,
            proxy_port,
            forwarded,
            names,
            pipes,
            reporter,
            listeners,
        })
    }

    pub(super) fn start(self) -> Relaying {
        let (relay, (sender, all_sent)) = (Arc::new(self), channel());
        let sending = Arc::new(Mutex::new(Some(sender)));
        let (outward, inward, tokens) = (relay.clone(), relay.clone(), sending.clone());
        thread::spawn(move || {
            let readable = |listener| PollFd::new(TcpListener::as_fd(listener), PollFlags::POLLIN);
            let mut listeners: Vec<_> = outward.listeners.iter().map(readable).collect();
            loop {
                let _ = poll(&mut listeners, PollTimeout::NONE);
                let token = tokens.lock();
                let Some(token) = &*token else { return };
                outward.accept_waiting(token);
            }
        });
        if relay.is_observed {
            thread::spawn(move || while inward.take_local_request().is_ok() {});
        }
        Relaying { relay, sending, all_sent }
    }

    fn accept_waiting(self: &Arc<Self>, token: &Sender<()>) {
        for listener in &self.listeners {
            loop {
                let carried = listener.accept().and_then(|(client, _)| {
                    let (relay, token) = (self.clone(), token.clone());
                    let carry =
                        move || relay.carry_out(&client, token).map_err(|it| relay.lose(&it));
                    thread::Builder::new().spawn(carry)
                });
                let Err(error) = carried else { continue };
                if error.kind() != io::ErrorKind::WouldBlock {
                    self.lose(&error);
                    thread::sleep(ACCEPT_PAUSE);
                }
                break;
            }
        }
    }

    /// A connection that does not reach the proxy is in no log, so the trial must not pass a ban.
    fn lose(&self, error: &io::Error) {
        self.reporter.lose(format!("the fence could not pass on a connection: {error}"));
    }

    fn carry_out(&self, client: &TcpStream, token: Sender<()>) -> io::Result<()> {
        let dialled = client.local_addr()?;
        let forwarded = self.forwarded.iter().find(|it| port_of(it) == Some(dialled.port()));
        let tunnel = match (self.names.of(dialled.ip()), forwarded) {
            _ if dialled.port() == self.proxy_port => None,
            (Some(name), _) => Some(format!("{name}:{}", dialled.port())),
            (None, Some(address)) => Some(address.clone()),
            // It was meant for the trial's own port 80, on which nothing listens.
            (None, None) => return Ok(()),
        };
        let mut proxy = UnixStream::connect(self.bin.join(PROXY_SOCKET))?;
        let process = origin::holder(client, |it| !self.guards_model || self.pipes.is_host(it));
        let [a, b, c, d] = process.map_or(0, |it| it.as_raw()).to_be_bytes();
        proxy.write_all(&[(!self.guards_model || process.is_some()).into(), a, b, c, d])?;
        // The proxy has seen a tunnel that it refuses.
        if tunnel.is_some_and(|address| open_tunnel(&proxy, &address).is_err()) {
            return Ok(());
        }
        splice(client, &proxy, || drop(token))
    }

    /// Waits until the proxy asks about a server of the trial's own.
    fn take_local_request(self: &Arc<Self>) -> io::Result<()> {
        let mut proxy = UnixStream::connect(self.bin.join(LOCAL_SOCKET))?;
        let mut line = String::new();
        // The proxy sends no more until it has its answer, so nothing is left in the buffer.
        BufReader::new(&proxy).read_line(&mut line)?;
        let (request, relay) = (serde_json::from_str(&line)?, self.clone());
        thread::spawn(move || match request {
            LocalRequest::IsListening(port) => {
                let is_listening = !sockets::listening(Some(port)).is_empty();
                proxy.write_all(&[(is_listening && !relay.is_own(port)).into()])
            }
            LocalRequest::Connect(host, port) => {
                let server = (!relay.is_own(port)).then(|| sockets::connect_locally(&host, port));
                let server = server.flatten();
                proxy.write_all(&[server.is_some().into()])?;
                server.map_or(Ok(()), |server| splice(&server, &proxy, || ()))
            }
        });
        Ok(())
    }

    fn is_own(&self, port: u16) -> bool {
        self.listeners.iter().flat_map(TcpListener::local_addr).any(|own| own.port() == port)
    }
}

impl Relaying {
    /// Forwards the requests that were made just before the host ended.
    pub(super) fn finish(self) {
        if let Some(token) = self.sending.lock().take() {
            self.relay.accept_waiting(&token);
        }
        let _ = self.all_sent.recv_timeout(STRAGGLERS);
    }
}

fn port_of(address: &str) -> Option<u16> {
    address.rsplit(':').next()?.parse().ok()
}

/// Copies both ways until both sides are done. `sent` runs once `inner` has no more to send.
fn splice(inner: &TcpStream, proxy: &UnixStream, sent: impl FnOnce() + Send) -> io::Result<()> {
    inner.set_nodelay(true)?;
    thread::scope(|scope| {
        thread::Builder::new().spawn_scoped(scope, || {
            let _ = io::copy(&mut &*inner, &mut &*proxy);
            let _ = proxy.shutdown(Shutdown::Write);
            sent();
        })?;
        let _ = io::copy(&mut &*proxy, &mut &*inner);
        let _ = inner.shutdown(Shutdown::Write);
        Ok(())
    })
}

fn open_tunnel(mut proxy: &UnixStream, server: &str) -> io::Result<()> {
    write!(proxy, "CONNECT {server} HTTP/1.1\r\nHost: {server}\r\n\r\n")?;
    let (mut head, mut byte) = (Vec::new(), [0]);
    while !head.ends_with(b"\r\n\r\n") {
        proxy.read_exact(&mut byte)?;
        head.extend(byte);
    }
    if head.starts_with(b"HTTP/1.1 200") { Ok(()) } else { Err(io::ErrorKind::NotConnected.into()) }
}
