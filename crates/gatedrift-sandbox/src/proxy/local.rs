//! Connects to a server that the trial itself started. The user's own servers stay out of reach.

use std::io::{self, Read, Write};
use std::os::fd::AsFd;
use std::os::unix::net::{UnixListener, UnixStream};
use std::time::Duration;

use camino::{Utf8Path, Utf8PathBuf};
use gatedrift_stub::Loopback;
use nix::poll::{PollFd, PollFlags, poll};
use parking_lot::Mutex;

use crate::dirs::TrialDirs;
use crate::fence::REAL_TOOLS;
use crate::machine::Machine;
use crate::protocol::{LOCAL_SOCKET, LocalRequest, json_line};
use crate::system::find_program;
use crate::system::process::sockets;
use crate::upstream::Duplex;

/// How long a bridge may take to answer, in milliseconds. It takes this long only if it has died.
const LONGEST_WAIT_MS: u16 = 10_000;

/// All its methods block.
#[derive(Debug)]
pub(super) enum LocalServers {
    /// The fence has a loopback of its own, which its bridge reaches for us.
    Fenced { bridge: Mutex<UnixListener>, web_clients: Vec<&'static str> },
    /// The trial shares the user's loopback, so the system is asked who listens on a port.
    Unfenced { root: Utf8PathBuf, path: Vec<Utf8PathBuf> },
}

impl Loopback for LocalServers {
    fn is_listening(&self, port: u16) -> bool {
        match self {
            Self::Fenced { bridge, .. } => ask(bridge, &LocalRequest::IsListening(port)).is_some(),
            Self::Unfenced { root, .. } => sockets::is_served_by_trial(port, root),
        }
    }

    fn real_tool(&self, name: &str) -> Option<Utf8PathBuf> {
        match self {
            Self::Fenced { web_clients, .. } => {
                web_clients.contains(&name).then(|| Utf8Path::new(REAL_TOOLS).join(name))
            }
            Self::Unfenced { path, .. } => find_program(name, path),
        }
    }
}

impl LocalServers {
    pub(super) fn new(machine: &Machine, dirs: &TrialDirs) -> io::Result<Self> {
        Ok(match &machine.fence {
            Some(fence) => Self::Fenced {
                bridge: Mutex::new(UnixListener::bind(dirs.bin.join(LOCAL_SOCKET))?),
                web_clients: fence.web_clients().map(|(name, _)| name).collect(),
            },
            None => Self::Unfenced { root: dirs.root().into(), path: machine.path.clone() },
        })
    }

    pub(super) fn connect(&self, host: &str, port: u16) -> Option<Box<dyn Duplex>> {
        let connected = || -> io::Result<Option<Box<dyn Duplex>>> {
            match self {
                Self::Fenced { bridge, .. } => {
                    let request = LocalRequest::Connect(host.into(), port);
                    let Some(stream) = ask(bridge, &request) else { return Ok(None) };
                    stream.set_nonblocking(true)?;
                    Ok(Some(Box::new(tokio::net::UnixStream::from_std(stream)?)))
                }
                Self::Unfenced { .. } => {
                    let stream =
                        self.is_listening(port).then(|| sockets::connect_locally(host, port));
                    let Some(stream) = stream.flatten() else { return Ok(None) };
                    stream.set_nonblocking(true)?;
                    Ok(Some(Box::new(tokio::net::TcpStream::from_std(stream)?)))
                }
            }
        };
        connected().ok().flatten()
    }
}

/// The connection on which the bridge said yes.
fn ask(bridge: &Mutex<UnixListener>, request: &LocalRequest) -> Option<UnixStream> {
    loop {
        let mut stream = {
            let listener = bridge.lock();
            let mut waiting = [PollFd::new(listener.as_fd(), PollFlags::POLLIN)];
            poll(&mut waiting, LONGEST_WAIT_MS).ok().filter(|&ready| ready > 0)?;
            listener.accept().ok()?.0
        };
        stream.set_read_timeout(Some(Duration::from_millis(LONGEST_WAIT_MS.into()))).ok()?;
        let mut answer = [0];
        // A bridge that has ended leaves a dead connection in the queue.
        if stream.write_all(&json_line(request)).is_ok() {
            stream.read_exact(&mut answer).ok()?;
            return (answer == [1]).then_some(stream);
        }
    }
}
