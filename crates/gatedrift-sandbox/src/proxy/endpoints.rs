//! The real servers that a trial may reach, and who in the trial may reach them.

use std::fs::File;

use nix::unistd::Pid;
use parking_lot::Mutex;

use crate::system::blocking;
use crate::system::process::sockets;
use crate::upstream::Address;

/// Copilot logs in here, but the agent's commands must get the fake GitHub.
const SHARED_WITH_A_FAKE: &str = "api.github.com";

/// Where a connection comes from.
#[derive(Clone, Copy, Debug)]
pub(super) enum Client {
    /// The bridge has found out whose it is.
    Fenced { may_reach_model: bool, process: Option<Pid> },
    /// Its port on loopback.
    Unfenced { port: u16 },
}

pub(super) struct Endpoints {
    addresses: Vec<Address>,
    /// The process that made the first connection to an endpoint since a host started. That is the host,
    /// since no command runs before the model has answered. The inner `None` means it was not found.
    first_client: Mutex<Option<Option<Pid>>>,
    key_file: Mutex<Option<File>>,
}

impl Endpoints {
    /// Each is a `host:port`.
    pub(super) fn new(addresses: &[String]) -> Self {
        let addresses = addresses.iter().filter_map(|it| Address::of(&it.parse().ok()?)).collect();
        Self { addresses, first_client: Mutex::default(), key_file: Mutex::default() }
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

    /// Whether this client gets the real server at one of the endpoints.
    pub(super) async fn admits(&self, client: Client, to: &Address) -> bool {
        let is_shared = |address: &Address| address.host == SHARED_WITH_A_FAKE;
        // Every process of a `command` tier may reach the model, but only its first gets GitHub.
        let admits = |process: Option<Pid>| {
            let is_first = *self.first_client.lock().get_or_insert(process) == process;
            (is_first && process.is_some()) || !is_shared(to)
        };
        let is_admitted = match client {
            Client::Fenced { may_reach_model, process } => may_reach_model && admits(process),
            Client::Unfenced { port } if self.addresses.iter().any(is_shared) => {
                admits(blocking(move || sockets::client(port)).await)
            }
            Client::Unfenced { .. } => true,
        };
        // The host has read its key by now, and no command has run yet.
        let key_file = self.key_file.lock().take_if(|_| is_admitted);
        is_admitted && key_file.is_none_or(|file| file.set_len(0).is_ok())
    }

    pub(super) fn expect_host(&self, key_file: Option<File>) {
        (*self.first_client.lock(), *self.key_file.lock()) = (None, key_file);
    }
}
