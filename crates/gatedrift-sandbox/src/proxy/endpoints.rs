//! The real servers that a trial may reach, and who in the trial may reach them.

use nix::unistd::Pid;
use parking_lot::Mutex;

use crate::system::process::sockets;
use crate::upstream::Address;

/// Copilot logs in here, but the agent's commands must get the fake GitHub.
const SHARED_WITH_A_FAKE: &str = "api.github.com";

/// Where a connection comes from: a port on loopback, held by some process under `ancestor`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Client {
    pub(super) ancestor: Pid,
    pub(super) port: u16,
}

pub(super) struct Endpoints {
    addresses: Vec<Address>,
    /// The process that made the turn's first connection to an endpoint. It can only be the host,
    /// since no command runs before the model has answered. The inner `None` means it was not found.
    host: Mutex<Option<Option<Pid>>>,
}

impl Endpoints {
    /// Each is a `host:port`.
    pub(super) fn new(addresses: &[String]) -> Self {
        let addresses = addresses.iter().filter_map(|it| Address::of(&it.parse().ok()?)).collect();
        Self { addresses, host: Mutex::default() }
    }

    pub(super) fn contains(&self, address: &Address) -> bool {
        self.addresses.contains(address)
    }

    /// The hosts whose traffic is never opened.
    pub(super) fn model_hosts(&self) -> impl Iterator<Item = &str> {
        let remote = self.addresses.iter().filter(|address| !address.is_loopback());
        remote.map(|address| address.host.as_str()).filter(|&host| host != SHARED_WITH_A_FAKE)
    }

    pub(super) fn on_loopback(&self) -> impl Iterator<Item = String> {
        self.addresses.iter().filter(|address| address.is_loopback()).map(Address::to_string)
    }

    /// Whether it matters which process connects.
    pub(super) fn has_shared(&self) -> bool {
        self.addresses.iter().any(|address| address.host == SHARED_WITH_A_FAKE)
    }

    /// Whether this client gets the real server at one of the endpoints. It blocks.
    pub(super) fn admits(&self, client: Client, to: &Address) -> bool {
        let mut host = self.host.lock();
        let is_shared = to.host == SHARED_WITH_A_FAKE;
        if host.is_some() && !is_shared {
            return true;
        }
        let process = sockets::client(client.ancestor, client.port);
        let is_host = *host.get_or_insert(process) == process && process.is_some();
        is_host || !is_shared
    }

    /// Each turn has a new host process.
    pub(super) fn start_turn(&self) {
        *self.host.lock() = None;
    }
}
