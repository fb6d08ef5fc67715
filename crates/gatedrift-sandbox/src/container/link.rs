//! What gatedrift and its guest say to each other. The guest first sends its version, as a line.
//! After that, each message is a line of JSON and then the bytes that it carries.

use std::collections::{BTreeMap, HashMap};
use std::fs::File;
use std::io::{self, BufRead, Read, Write};
use std::net::Shutdown;
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::fs::MetadataExt;
use std::os::unix::net::UnixStream;
use std::sync::{Arc, mpsc};
use std::thread;

use camino::Utf8PathBuf;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use crate::briefing::Briefing;
use crate::system::Env;

/// The most that one message carries.
const CHUNK: usize = 64 << 10;

#[derive(Debug, Serialize, Deserialize)]
pub(super) enum Message {
    Start(Box<Start>),
    /// By name, since macOS and Linux number them differently.
    Signal(String),
    Stdout,
    Stderr,
    /// As a shell gives it.
    Exited(u8),
    /// The guest has accepted a connection, and given it this number.
    Opened(u32),
    Data(u32),
    Closed(u32),
}

/// The command that the guest runs.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Start {
    pub(super) args: Vec<String>,
    pub(super) cwd: Utf8PathBuf,
    pub(super) env: Env,
    /// Files to write first.
    pub(super) files: BTreeMap<Utf8PathBuf, String>,
    /// Symbolic links to make first, each with its target.
    pub(super) links: BTreeMap<Utf8PathBuf, Utf8PathBuf>,
    pub(super) streams: Streams,
    pub(super) briefing: Briefing,
}

/// Where the user's output goes, so that the command can write as it would to those.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Streams {
    pub(super) stdout: Destination,
    /// `None` if it is the same as stdout. One stream then keeps their lines in order.
    pub(super) stderr: Option<Destination>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) enum Destination {
    Terminal { columns: u16, rows: u16 },
    Other,
}

impl Streams {
    pub(super) fn of_process() -> Self {
        let (stdout, stderr) = (io::stdout(), io::stderr());
        let identity = |fd: BorrowedFd| {
            let file = File::from(fd.try_clone_to_owned().ok()?).metadata().ok()?;
            Some((file.dev(), file.ino()))
        };
        let destination = |fd| match terminal_size::terminal_size_of(fd) {
            Some((columns, rows)) => Destination::Terminal { columns: columns.0, rows: rows.0 },
            None => Destination::Other,
        };
        let are_apart = identity(stdout.as_fd()) != identity(stderr.as_fd());
        Self {
            stdout: destination(stdout.as_fd()),
            stderr: are_apart.then(|| destination(stderr.as_fd())),
        }
    }
}

/// One end of the link.
pub(super) struct Link {
    /// `None` once it is closed.
    writer: Mutex<Option<Box<dyn Write + Send>>>,
    /// Each connection has a queue, so that one that is slow to read holds up no other.
    connections: Mutex<HashMap<u32, mpsc::Sender<Vec<u8>>>>,
}

impl Link {
    pub(super) fn new(writer: impl Write + Send + 'static) -> Arc<Self> {
        Arc::new(Self { writer: Mutex::new(Some(Box::new(writer))), connections: Mutex::default() })
    }

    /// If the other end has gone, [`Self::receive`] is where that shows.
    pub(super) fn send(&self, message: &Message, bytes: &[u8]) {
        let mut frame = serde_json::to_vec(&(message, bytes.len())).expect("messages are JSON");
        frame.push(b'\n');
        frame.extend_from_slice(bytes);
        if let Some(writer) = &mut *self.writer.lock() {
            _ = writer.write_all(&frame).and_then(|()| writer.flush());
        }
    }

    /// Sends all that `source` gives, as it comes.
    pub(super) fn send_all(&self, message: &Message, mut source: impl Read) {
        let mut buffer = vec![0; CHUNK];
        loop {
            match source.read(&mut buffer) {
                Ok(length @ 1..) => self.send(message, &buffer[..length]),
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                _ => return,
            }
        }
    }

    pub(super) fn close(&self) {
        self.writer.lock().take();
    }

    /// The next message that is not for a connection; `None` when the other end has gone.
    pub(super) fn receive(&self, reader: &mut impl BufRead) -> Option<(Message, Vec<u8>)> {
        loop {
            let mut line = Vec::new();
            reader.read_until(b'\n', &mut line).ok()?;
            let (message, length): (Message, usize) = serde_json::from_slice(&line).ok()?;
            let mut bytes = vec![0; length.min(CHUNK)];
            reader.read_exact(&mut bytes).ok()?;
            match message {
                Message::Data(id) => _ = self.connections.lock().get(&id).map(|it| it.send(bytes)),
                Message::Closed(id) => _ = self.connections.lock().remove(&id),
                other => return Some((other, bytes)),
            }
        }
    }

    /// Joins a socket to the one that has this number at the other end, until either is closed.
    /// With `announces`, the other end is first told to make its own.
    pub(super) fn join(self: &Arc<Self>, id: u32, socket: UnixStream, announces: bool) {
        let (queue, arrivals) = mpsc::channel::<Vec<u8>>();
        self.connections.lock().insert(id, queue);
        if announces {
            self.send(&Message::Opened(id), &[]);
        }
        let (link, socket) = (self.clone(), Arc::new(socket));
        let writer = socket.clone();
        thread::spawn(move || {
            _ = arrivals.iter().try_for_each(|bytes| (&*writer).write_all(&bytes));
            _ = writer.shutdown(Shutdown::Both);
        });
        thread::spawn(move || {
            link.send_all(&Message::Data(id), &*socket);
            link.send(&Message::Closed(id), &[]);
        });
    }
}
