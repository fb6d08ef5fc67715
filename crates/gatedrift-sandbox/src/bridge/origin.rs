//! Tells the host's own connections from those of the programs that it starts.
//!
//! The host has the bridge's own stdin or stdout, through any wrapper. A command, a hook or an MCP
//! server never has either, since the host must feed it and read its output.

use std::fs;
use std::net::TcpStream;
use std::os::fd::AsFd;

use nix::libc::POLLRDHUP;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::unistd::Pid;

use crate::system::process::{sockets, table};

pub(super) fn is_hosts(connection: &TcpStream) -> bool {
    // The kernel's table of sockets takes milliseconds to read. It is not needed if the client
    // still holds the connection after only the host was found to be running.
    let mut everyone = table::all().into_iter().filter(|pid| pid.as_raw() != INIT);
    if everyone.all(is_host) && is_open(connection) {
        return true;
    }
    let holders = connection.peer_addr().map(|peer| sockets::clients(peer.port()));
    holders.is_ok_and(|holders| holders.into_iter().any(is_host))
}

/// bubblewrap's own process in the fence.
const INIT: i32 = 1;

fn is_host(process: Pid) -> bool {
    let pipe = |process: Pid, fd: i32| fs::read_link(format!("/proc/{process}/fd/{fd}")).ok();
    [0, 1]
        .into_iter()
        .any(|fd| pipe(process, fd).is_some_and(|it| Some(it) == pipe(Pid::this(), fd)))
}

fn is_open(connection: &TcpStream) -> bool {
    let mut hangup = [PollFd::new(connection.as_fd(), PollFlags::from_bits_retain(POLLRDHUP))];
    poll(&mut hangup, PollTimeout::ZERO) == Ok(0)
}
