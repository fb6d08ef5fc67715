//! The first program inside the fence. It carries loopback connections to the proxy's socket, and
//! runs the host.
//!
//! Its arguments are the proxy's port, the `host:port` of each model server on loopback, `--`, and
//! the host's command line.

use std::ffi::OsString;
use std::io::{self, Read, Write};
use std::net::{Ipv4Addr, Shutdown, TcpListener, TcpStream};
use std::os::unix::net::UnixStream;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::{env, thread};

use nix::sys::signal::{SigSet, Signal};

use crate::sandbox::dirs::PROXY_SOCKET;

/// The name under which the binary is the bridge.
pub(crate) const BRIDGE: &str = ".bridge";

pub(crate) fn bridge() -> ExitCode {
    run().unwrap_or_else(|error| {
        let _ = writeln!(io::stderr(), "cannot start the agent: {error}");
        ExitCode::from(127)
    })
}

fn run() -> io::Result<ExitCode> {
    let mut args = env::args_os();
    let socket = PathBuf::from(args.next().unwrap_or_default()).with_file_name(PROXY_SOCKET);
    let mut addresses = args.by_ref().take_while(|arg| arg != "--").flat_map(OsString::into_string);
    let mut listeners = vec![(listen(&addresses.next().unwrap_or_default())?, None)];
    // One that cannot be bound, such as port 80, can still be reached through the proxy.
    listeners.extend(addresses.filter_map(|server| Some((listen(&server).ok()?, Some(server)))));

    let program = args.next().unwrap_or_default();
    let mut host = Command::new(&program).args(args).spawn().map_err(|error| {
        io::Error::other(format!(
            "{}: {error}; if it needs files that the fence hides, list them in the tier's `mounts`",
            program.display()
        ))
    })?;
    // The fence ends with this process, which must therefore outlast the host's grace period.
    SigSet::from(Signal::SIGTERM).thread_block()?;
    for (listener, server) in listeners {
        let socket = socket.clone();
        thread::spawn(move || {
            for client in listener.incoming().flatten() {
                let (socket, server) = (socket.clone(), server.clone());
                thread::spawn(move || carry(&client, &socket, server.as_deref()));
            }
        });
    }
    let status = host.wait()?;
    Ok(ExitCode::from(status.code().unwrap_or(128 + status.signal().unwrap_or(0)) as u8))
}

fn listen(address: &str) -> io::Result<TcpListener> {
    let port = address.rsplit(':').next().and_then(|port| port.parse().ok());
    TcpListener::bind((Ipv4Addr::LOCALHOST, port.ok_or(io::ErrorKind::InvalidInput)?))
}

fn carry(client: &TcpStream, socket: &Path, server: Option<&str>) -> io::Result<()> {
    client.set_nodelay(true)?;
    let proxy = UnixStream::connect(socket)?;
    if let Some(server) = server {
        open_tunnel(&proxy, server)?;
    }
    thread::scope(|scope| {
        scope.spawn(|| {
            let _ = io::copy(&mut &*client, &mut &proxy);
            proxy.shutdown(Shutdown::Write)
        });
        let _ = io::copy(&mut &proxy, &mut &*client);
        client.shutdown(Shutdown::Both)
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
