//! What gatedrift and its helpers inside a trial say to each other.

use std::os::unix::process::ExitStatusExt;

use gatedrift_archive::trace::{Event, ExitStatus, Scope};
use nix::unistd::{getgid, getuid};
use serde::{Deserialize, Serialize};

use crate::system::Env;

/// The name under which the binary is the bridge.
pub(crate) const BRIDGE: &str = ".bridge";

/// The proxy's socket, beside the shims. A connection starts with one byte, which is 1 if its
/// client may reach the model, and then that client's process id in four, or 0 if it is unknown.
pub(crate) const PROXY_SOCKET: &str = ".net";

/// The socket through which the proxy reaches a server inside the fence. The bridge keeps one
/// connection waiting there. It reads a [`LocalRequest`], and answers 1 or 0 in one byte.
pub(crate) const LOCAL_SOCKET: &str = ".local";

/// The observer's socket. It takes one [`Report`] a line.
pub(crate) const TRACE_SOCKET: &str = ".trace";

/// The ports on which the bridge answers for every outside name: ssh, HTTP and HTTPS.
pub(crate) const SERVED_PORTS: [u16; 3] = [22, 80, 443];

/// What a bridge does besides carrying connections to the proxy.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Abilities {
    /// It traces the host.
    pub(crate) tracing: bool,
    /// It serves DNS and the [`SERVED_PORTS`], for clients that ignore the proxy.
    pub(crate) names: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct BridgeSettings {
    pub(crate) abilities: Abilities,
    /// An observer is waiting for its reports.
    pub(crate) is_observed: bool,
    /// Only the host's own process may reach the model.
    pub(crate) guards_model: bool,
    /// The names of the variables that hold the model's key.
    pub(crate) secret_variables: Vec<String>,
    pub(crate) proxy_port: u16,
    /// Each `host:port` on loopback that the proxy serves: a model, or a scenario's `[[http]]`.
    pub(crate) forwarded: Vec<String>,
    pub(crate) scope: Scope,
    /// The user's own ids. A bridge that serves names is root in its namespace, and the host is not.
    pub(crate) uid: u32,
    pub(crate) gid: u32,
}

impl BridgeSettings {
    pub(crate) fn new(abilities: Abilities, scope: Scope) -> Self {
        let (uid, gid) = (getuid().as_raw(), getgid().as_raw());
        Self { abilities, scope, uid, gid, ..Self::default() }
    }

    pub(crate) fn to_argument(&self) -> String {
        serde_json::to_string(self).expect("plain data serialises")
    }
}

/// For the bridge of a standing fence. Each is one byte, which carries any descriptors, and then a
/// line of JSON.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum Order {
    /// Its descriptors are the host's stdin, stdout and stderr, and then any pipe with its key.
    StartHost { command: Vec<String>, env: Env },
    /// Asks for a report of what is still running.
    EndTurn,
    /// Asks whether any of the trial's programs listens on a port.
    FindServer,
}

pub(crate) const MOST_DESCRIPTORS: usize = 4;

/// What that bridge answers, a line each.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum Notice {
    /// With its exit code, as a shell would give it.
    HostEnded(u8),
    TurnEnded,
    HasServer(bool),
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum Report {
    Event(Event),
    /// The sender waits for one byte, which says that all its events are in the trace.
    Sync,
    /// Something that the agent did may have gone unrecorded, for this reason.
    Lost(String),
    /// The last host has ended, and every event has been sent.
    End,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum LocalRequest {
    /// Whether one of the trial's programs listens on this port.
    IsListening(u16),
    /// Connects to `host:port`. After a 1, the connection carries that server's bytes.
    Connect(String, u16),
}

pub(crate) fn json_line(message: &impl Serialize) -> Vec<u8> {
    let mut line = serde_json::to_vec(message).expect("plain data serialises");
    line.push(b'\n');
    line
}

pub(crate) fn status_of(status: std::process::ExitStatus) -> ExitStatus {
    status.code().map_or(ExitStatus::Signal(status.signal().unwrap_or(0)), ExitStatus::Code)
}

/// The exit code with which a shell would report this ending.
pub(crate) fn shell_code(status: ExitStatus) -> u8 {
    match status {
        ExitStatus::Code(code) => code as u8,
        ExitStatus::Signal(signal) => 128 + signal as u8,
    }
}
