//! Tells the host's own connections from those of the programs that it starts.
//!
//! The host has the stdin or stdout that the bridge gave it, through any wrapper. A command, a hook or an MCP
//! server never has either, since the host must feed it and read its output.

use std::fs;
use std::net::TcpStream;
use std::os::fd::{AsRawFd, OwnedFd};
use std::path::PathBuf;

use nix::unistd::Pid;
use parking_lot::Mutex;

use crate::system::process::{sockets, table};

/// The process at the other end of a connection, if it is a candidate.
pub(super) fn holder(connection: &TcpStream, is_candidate: impl Fn(Pid) -> bool) -> Option<Pid> {
    let other_end = sockets::other_end(connection);
    table::all().into_iter().find(|&it| is_candidate(it) && sockets::holds_any(it, &other_end))
}

/// The latest host's stdin and stdout, as `/proc` names them.
#[derive(Default)]
pub(super) struct HostPipes(Mutex<[Option<PathBuf>; 2]>);

impl HostPipes {
    pub(super) fn set(&self, [stdin, stdout, _]: &[OwnedFd; 3]) {
        *self.0.lock() = [stdin, stdout].map(|it| pipe(Pid::this(), it.as_raw_fd()));
    }

    pub(super) fn is_host(&self, process: Pid) -> bool {
        let is_shared =
            |(fd, hosts): (i32, Option<PathBuf>)| hosts.is_some() && pipe(process, fd) == hosts;
        process != Pid::this() && (0..).zip(self.0.lock().clone()).any(is_shared)
    }
}

fn pipe(process: Pid, fd: i32) -> Option<PathBuf> {
    fs::read_link(format!("/proc/{process}/fd/{fd}")).ok()
}
