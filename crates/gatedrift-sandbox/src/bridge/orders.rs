//! The bridge of a fence that stands for a whole trial. It takes [`Order`]s from the socket that is
//! its stdin, and ends when that is closed.

use std::convert::Infallible;
use std::io::{self, BufRead, BufReader, IoSliceMut, Write};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::sync::Arc;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;
use std::{process, thread};

use nix::unistd::Pid;
use rustix::net::{RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, recvmsg};

use super::hosts::Hosts;
use super::launcher::HostCommand;
use crate::protocol::{MOST_DESCRIPTORS, Notice, Order, json_line, shell_code};
use crate::system::process::{sockets, table};

/// How long a traced program may have to wait for the tracer, between two hosts.
const POLL: Duration = Duration::from_millis(2);

pub(super) fn obey(hosts: &Arc<Hosts>) -> io::Result<()> {
    let socket = Arc::new(UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?));
    let (starts, to_start) = channel();
    let (runner, notices) = (hosts.clone(), socket.clone());
    // One thread starts every host, since only that thread may trace them.
    let run_hosts = move || -> io::Result<Infallible> {
        loop {
            runner.serve_leftovers()?;
            match to_start.recv_timeout(POLL) {
                Ok(host) => {
                    let ended = Notice::HostEnded(shell_code(runner.run(host)?));
                    (&*notices).write_all(&json_line(&ended))?;
                }
                Err(RecvTimeoutError::Timeout) => {}
                // If this thread ended, all that it traces would die with requests still unsent.
                Err(RecvTimeoutError::Disconnected) => thread::park(),
            }
        }
    };
    thread::spawn(move || {
        let Err(error) = run_hosts();
        process::exit(super::fail(&error).into())
    });

    while let Some((order, descriptors)) = receive(&socket)? {
        match order {
            Order::StartHost { command, env } => {
                let mut descriptors = descriptors.into_iter();
                let mut next = || descriptors.next().ok_or(io::ErrorKind::InvalidInput);
                let (stdio, key) = ([next()?, next()?, next()?], next().ok());
                let command = command.into_iter().map(Into::into).collect();
                let _ = starts.send(HostCommand { command, env: Some(env), stdio, key });
            }
            Order::EndTurn => {
                hosts.end_turn();
                (&*socket).write_all(&json_line(&Notice::TurnEnded))?;
            }
            Order::FindServer => {
                let listening = sockets::listening(None);
                let serves = |pid| pid != Pid::this() && sockets::holds_any(pid, &listening);
                (&*socket).write_all(&json_line(&Notice::HasServer(
                    table::all().into_iter().any(serves),
                )))?;
            }
        }
    }
    hosts.end_turn();
    Ok(())
}

/// `None` once the socket is closed.
fn receive(socket: &UnixStream) -> io::Result<Option<(Order, Vec<OwnedFd>)>> {
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(MOST_DESCRIPTORS))];
    let (mut attached, mut byte) = (RecvAncillaryBuffer::new(&mut space), [0]);
    let mut read = || {
        recvmsg(socket, &mut [IoSliceMut::new(&mut byte)], &mut attached, RecvFlags::CMSG_CLOEXEC)
    };
    if rustix::io::retry_on_intr(&mut read)?.bytes == 0 {
        return Ok(None);
    }
    let mut descriptors = Vec::new();
    for message in attached.drain() {
        if let RecvAncillaryMessage::ScmRights(rights) = message {
            descriptors.extend(rights);
        }
    }
    // No order comes until the one before has had its effect, so nothing is left in the buffer.
    let mut line = String::new();
    BufReader::new(socket).read_line(&mut line)?;
    Ok(Some((serde_json::from_str(&line)?, descriptors)))
}
