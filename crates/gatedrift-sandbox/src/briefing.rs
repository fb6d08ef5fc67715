//! What gatedrift is told when it runs in a container, about the user's machine that it cannot see.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;
use std::{env, io};

use gatedrift_host::Login;
use serde::{Deserialize, Serialize};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::UnixStream;

/// Set for the gatedrift in a container, whose stdin then holds the briefing.
pub(crate) const BRIEFED: &str = "GATEDRIFT_BRIEFED";
/// Holds what the container is handed. The fence does not show it.
pub(crate) const HANDED: &str = "/var/tmp/.gatedrift";
/// The socket in [`HANDED`] that leads to the servers outside. A client sends the line `host:port`,
/// and gets back an empty line, or else why the connection failed.
pub(crate) const WAY_OUT: &str = "out.sock";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Briefing {
    /// The engine and the image, for people.
    pub container: String,
    pub image_id: String,
    /// Found outside, so that none of the user's stored logins has to be mounted.
    pub logins: BTreeMap<String, Login>,
    /// Each `host:port` that the gatedrift outside connects to. The container has no other network.
    pub(crate) servers: BTreeSet<String>,
}

impl Briefing {
    /// `None` unless this process was started by `--fence container`.
    pub fn get() -> Option<&'static Self> {
        static BRIEFING: LazyLock<Option<Briefing>> = LazyLock::new(|| {
            env::var_os(BRIEFED).and_then(|_| serde_json::from_reader(io::stdin().lock()).ok())
        });
        BRIEFING.as_ref()
    }
}

/// Has the gatedrift outside connect to one of the briefing's servers.
pub(crate) async fn dial_out(address: &str) -> io::Result<UnixStream> {
    let mut stream = UnixStream::connect(format!("{HANDED}/{WAY_OUT}")).await?;
    stream.write_all(format!("{address}\n").as_bytes()).await?;
    match read_line(&mut stream).await? {
        refusal if refusal.is_empty() => Ok(stream),
        refusal => Err(io::Error::other(refusal)),
    }
}

/// Reads a byte at a time, since what follows the line belongs to the connection.
pub(crate) async fn read_line(stream: &mut UnixStream) -> io::Result<String> {
    let mut line = Vec::new();
    loop {
        match stream.read_u8().await? {
            b'\n' => return Ok(String::from_utf8_lossy(&line).into()),
            byte => line.push(byte),
        }
    }
}
