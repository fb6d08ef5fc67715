//! Which process holds a TCP socket.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, TcpStream};

use camino::Utf8Path;
use nix::unistd::Pid;

use self::system::{clients, listeners};
#[cfg(target_os = "linux")]
pub(crate) use self::system::{holds_any, listening, other_end};
use super::table;

/// Whether a process of the unfenced trial at `root` listens on the port.
pub(crate) fn is_served_by_trial(port: u16, root: &Utf8Path) -> bool {
    listeners(port).into_iter().any(|pid| table::lives_under(pid, root))
}

/// The one descendant of this process whose connection starts at this port on loopback.
pub(crate) fn client(port: u16) -> Option<Pid> {
    match clients(port)[..] {
        [only] => Some(only),
        _ => None,
    }
}

/// Connects to a server on loopback. A name stands for both loopback addresses, and is not resolved.
pub(crate) fn connect_locally(host: &str, port: u16) -> Option<TcpStream> {
    let addresses = match host.trim_matches(['[', ']']).parse::<IpAddr>() {
        Ok(address) if address.is_loopback() => vec![address],
        _ => vec![Ipv4Addr::LOCALHOST.into(), Ipv6Addr::LOCALHOST.into()],
    };
    addresses.into_iter().find_map(|address| TcpStream::connect((address, port)).ok())
}

#[cfg(target_os = "linux")]
mod system {
    use std::fs;
    use std::io::{Read, Write};
    use std::net::{SocketAddr, SocketAddrV4, TcpStream};
    use std::path::PathBuf;

    use nix::libc::{AF_INET, AF_NETLINK, IPPROTO_TCP, NETLINK_SOCK_DIAG, NLM_F_REQUEST};
    use nix::unistd::Pid;

    use super::table;

    /// The states in `/proc/net/tcp`.
    const ESTABLISHED: &str = "01";
    const LISTEN: &str = "0A";

    /// A socket, as a link in `/proc/PID/fd` names it.
    pub(crate) type Socket = PathBuf;

    /// The sockets that listen on `port`, or on any, in this process's network.
    pub(crate) fn listening(port: Option<u16>) -> Vec<Socket> {
        sockets(LISTEN, port)
    }

    pub(crate) fn holds_any(pid: Pid, sockets: &[Socket]) -> bool {
        let fds = fs::read_dir(format!("/proc/{pid}/fd")).into_iter().flatten().flatten();
        fds.flat_map(|fd| fs::read_link(fd.path())).any(|target| sockets.contains(&target))
    }

    /// The client's socket, for a connection that was accepted on loopback.
    pub(crate) fn other_end(connection: &TcpStream) -> Vec<Socket> {
        let Ok(client) = connection.peer_addr() else { return Vec::new() };
        let found = match (client, connection.local_addr()) {
            (SocketAddr::V4(client), Ok(SocketAddr::V4(server))) => look_up(client, server),
            _ => None,
        };
        found.map_or_else(|| sockets(ESTABLISHED, Some(client.port())), |socket| vec![socket])
    }

    /// Asks for one socket, as sock_diag(7) describes. Reading the whole table takes some 10 ms, but
    /// a kernel may lack this.
    fn look_up(from: SocketAddrV4, to: SocketAddrV4) -> Option<Socket> {
        const BY_FAMILY: u16 = 20;
        let address = |it: SocketAddrV4| [&it.ip().octets()[..], &[0; 12]].concat();
        let header = [BY_FAMILY, NLM_F_REQUEST as u16, 0, 0, 0, 0].map(u16::to_ne_bytes).concat();
        let kind = [AF_INET as u8, IPPROTO_TCP as u8, 0, 0];
        let ports = [from.port(), to.port()].map(u16::to_be_bytes).concat();
        let (any_state, any_interface, any_cookie) = ([0xff; 4], [0; 4], [0xff; 8]);
        let id = [ports, address(from), address(to), any_interface.into(), any_cookie.into()];
        let request = [&72u32.to_ne_bytes()[..], &header, &kind, &any_state, &id.concat()].concat();

        let (domain, protocol) = (AF_NETLINK.into(), Some(NETLINK_SOCK_DIAG.into()));
        let mut kernel = socket2::Socket::new(domain, socket2::Type::DGRAM, protocol).ok()?;
        let mut reply = [0; 88];
        kernel.write_all(&request).and_then(|()| kernel.read(&mut reply)).ok()?;
        let (kind, state, inode) = (&reply[4..6], reply[17], reply[84..].try_into().ok()?);
        (kind == BY_FAMILY.to_ne_bytes() && format!("{state:02X}") == ESTABLISHED)
            .then(|| format!("socket:[{}]", u32::from_ne_bytes(inode)).into())
    }

    pub(super) fn listeners(port: u16) -> Vec<Pid> {
        holders(&listening(Some(port)))
    }

    pub(super) fn clients(port: u16) -> Vec<Pid> {
        holders(&sockets(ESTABLISHED, Some(port)))
    }

    fn holders(sockets: &[Socket]) -> Vec<Pid> {
        let descendants = table::tree(Pid::this()).into_iter().skip(1);
        descendants.filter(|&pid| !sockets.is_empty() && holds_any(pid, sockets)).collect()
    }

    fn sockets(state: &str, port: Option<u16>) -> Vec<Socket> {
        let read = |table| fs::read_to_string(format!("/proc/self/net/{table}"));
        let tables = ["tcp", "tcp6"].map(|table| read(table).unwrap_or_default()).concat();
        let port = port.map(|port| format!(":{port:04X}")).unwrap_or_default();
        let socket = |line: &str| match line.split_whitespace().collect::<Vec<_>>()[..] {
            [_, local, _, its_state, _, _, _, _, _, inode, ..] => (its_state == state
                && local.ends_with(&port))
            .then(|| format!("socket:[{inode}]").into()),
            _ => None,
        };
        tables.lines().filter_map(socket).collect()
    }

    #[test]
    fn the_other_end_of_a_connection_is_the_clients_socket() {
        use std::os::fd::AsRawFd;

        let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        let client = TcpStream::connect(listener.local_addr().unwrap()).unwrap();
        let link = fs::read_link(format!("/proc/self/fd/{}", client.as_raw_fd())).unwrap();
        assert!(other_end(&listener.accept().unwrap().0).contains(&link));
    }
}

#[cfg(not(target_os = "linux"))]
mod system {
    use std::process::Command;

    use nix::unistd::Pid;

    use crate::system::process::OutputWithin;

    pub(super) fn listeners(port: u16) -> Vec<Pid> {
        holders("LISTEN", port)
    }

    /// lsof lists both ends of the connection, and the other end is ours.
    pub(super) fn clients(port: u16) -> Vec<Pid> {
        holders("ESTABLISHED", port).into_iter().filter(|&pid| pid != Pid::this()).collect()
    }

    fn holders(state: &str, port: u16) -> Vec<Pid> {
        let mut lsof = Command::new("/usr/sbin/lsof");
        lsof.args(["-nPt".into(), format!("-iTCP:{port}"), format!("-sTCP:{state}")]);
        let stdout = lsof.quick_output().map(|output| output.stdout).unwrap_or_default();
        let pids = String::from_utf8_lossy(&stdout);
        pids.lines().filter_map(|line| line.parse().ok()).map(Pid::from_raw).collect()
    }
}
