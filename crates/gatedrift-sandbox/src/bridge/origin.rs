//! Tells the host's own connections from those of the programs that it starts.
//!
//! The host has the bridge's own stdin or stdout, through any wrapper. A command, a hook or an MCP
//! server never has either, since the host must feed it and read its output.

use std::fs;
use std::net::TcpStream;

use nix::unistd::Pid;

use crate::system::process::{sockets, table};

/// The process at the other end of a connection, if it is a candidate.
pub(super) fn holder(connection: &TcpStream, is_candidate: impl Fn(Pid) -> bool) -> Option<Pid> {
    let other_end = sockets::other_end(connection);
    table::all().into_iter().find(|&it| is_candidate(it) && sockets::holds_any(it, &other_end))
}

pub(super) fn is_host(process: Pid) -> bool {
    let pipe = |process: Pid, fd: i32| fs::read_link(format!("/proc/{process}/fd/{fd}")).ok();
    let is_shared = |fd| pipe(process, fd).is_some_and(|it| Some(it) == pipe(Pid::this(), fd));
    process != Pid::this() && (is_shared(0) || is_shared(1))
}
