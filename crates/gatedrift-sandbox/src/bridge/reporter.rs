//! The bridge's connection to the observer.

use std::io::{self, Read, Write};
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::process;

use gatedrift_archive::trace::Event;
use parking_lot::Mutex;

use crate::protocol::{Report, TRACE_SOCKET, json_line};

/// `None` if nobody observes, as for a judge.
pub(super) struct Reporter(Option<Mutex<UnixStream>>);

impl Reporter {
    pub(super) fn connect(bin: &Path, is_observed: bool) -> io::Result<Self> {
        let connect = || UnixStream::connect(bin.join(TRACE_SOCKET)).map(Mutex::new);
        is_observed.then(connect).transpose().map(Self)
    }

    /// Returns once the events are in the trace, so that they stand before whatever follows them.
    pub(super) fn report(&self, events: Vec<Event>) {
        if events.is_empty() {
            return;
        }
        let reports = events.into_iter().map(Report::Event).chain([Report::Sync]);
        self.send(&reports.map(|report| json_line(&report)).collect::<Vec<_>>().concat(), true);
    }

    pub(super) fn lose(&self, why: String) {
        self.send(&json_line(&Report::Lost(why)), false);
    }

    pub(super) fn finish(&self) {
        self.send(&json_line(&Report::End), false);
    }

    fn send(&self, lines: &[u8], waits: bool) {
        let Some(stream) = &self.0 else { return };
        let mut stream = stream.lock();
        let answer: &mut [u8] = if waits { &mut [0] } else { &mut [] };
        if let Err(error) = stream.write_all(lines).and_then(|()| stream.read_exact(answer)) {
            // The agent must not go on unobserved. The fence ends with this process.
            let _ = writeln!(io::stderr(), "the observer does not answer: {error}");
            process::exit(125);
        }
    }
}
