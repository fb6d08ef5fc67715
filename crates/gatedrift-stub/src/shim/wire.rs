//! What a shim and the recorder say to each other: JSON, one message a line.
//!
//! The shim knows nothing about its tool. It opens with the command line, and then follows orders.
//! Files are read and git is run on its side, so with the agent's rights and inside its fence.

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::unix::net::UnixStream;

use gatedrift_archive::{Bytes, Reply};
use gatedrift_calls::filter::OutputFilter;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

/// The most that one call may send, in files and on stdin together.
pub(crate) const INPUT_LIMIT: usize = 16 << 20;

/// JSON takes up to six bytes for one.
const MESSAGE_LIMIT: u64 = 7 * INPUT_LIMIT as u64;

#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum Opening {
    Probe,
    Command(ShimCommand),
    /// One JSON-RPC message.
    Mcp {
        server: String,
        message: Bytes,
    },
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct ShimCommand {
    /// The shim's own path.
    pub program: String,
    /// With the name under which it was started.
    pub argv: Vec<Bytes>,
    pub cwd: String,
    /// The variable `GH_REPO`.
    pub gh_repo: Option<String>,
    pub from_host: bool,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum Order {
    /// Send this file, or stdin. The shim answers with an [`FileContent`].
    Read(WantedFile),
    /// Send the values of these variables.
    Variables(Vec<String>),
    /// Run a real program, such as git, by its path. The shim answers with a [`Reply`].
    Run { program: String, args: Vec<Bytes>, streams: Streams, stdin: Option<Bytes> },
    /// Run `--jq` or `--template`. The shim answers with a [`Filtered`](gatedrift_calls::filter::Filtered).
    Filter(OutputFilter),
    /// Run the real tool of this name on the agent's own streams. The shim answers with its exit
    /// code, or `None` if it is not installed.
    Real { tool: String, args: Vec<Bytes>, env: BTreeMap<String, String> },
    /// Write these files, print the reply, and exit.
    Finish { reply: Reply, files: Vec<(String, Bytes)> },
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct WantedFile {
    pub name: String,
    pub limit: usize,
    /// A folder stands for the YAML and JSON documents in it.
    pub may_be_folder: bool,
}

/// How the real git is connected.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Streams {
    /// To the agent's own stdin, stdout and stderr.
    Inherited,
    /// To the agent's stdin; its output goes to the recorder.
    Captured,
    /// To the recorder alone.
    Private,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum FileContent {
    Content(Bytes),
    Unreadable(String),
    TooLarge,
}

pub(crate) struct Wire<'a>(BufReader<&'a UnixStream>);

impl<'a> Wire<'a> {
    pub(crate) fn new(stream: &'a UnixStream) -> Self {
        Self(BufReader::new(stream))
    }

    pub(crate) fn send(&mut self, message: &impl Serialize) -> io::Result<()> {
        let mut line = serde_json::to_vec(message)?;
        line.push(b'\n');
        self.0.get_mut().write_all(&line)
    }

    /// Whether the other side has closed the connection.
    pub(crate) fn is_closed(&mut self) -> bool {
        !self.0.fill_buf().is_ok_and(|bytes| !bytes.is_empty())
    }

    pub(crate) fn receive<T: DeserializeOwned>(&mut self) -> io::Result<T> {
        let mut line = Vec::new();
        self.0.by_ref().take(MESSAGE_LIMIT).read_until(b'\n', &mut line)?;
        Ok(serde_json::from_slice(&line)?)
    }

    pub(crate) fn ask<T: DeserializeOwned>(&mut self, message: &impl Serialize) -> io::Result<T> {
        self.send(message)?;
        self.receive()
    }
}
