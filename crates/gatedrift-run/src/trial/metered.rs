//! Feeds an attempt's meter while a turn runs, from the host's stream or its logs.

use std::sync::Arc;
use std::time::Duration;

use camino::Utf8Path;
use gatedrift_sandbox::{Error, Sink, blocking};

use crate::spending::Metering;

const POLL: Duration = Duration::from_millis(25);

/// A sink that shows each line to the meter, if there is one.
pub(super) struct MeteredSink<'a> {
    pub(super) sink: &'a mut dyn Sink,
    pub(super) metering: Option<&'a Metering>,
    /// Lines that start so are for the meter alone.
    pub(super) left_out: Option<&'static str>,
    /// The start of a line whose end has not arrived.
    pub(super) line: Vec<u8>,
}

impl MeteredSink<'_> {
    /// Passes on the line so far.
    pub(super) fn end_line(&mut self) -> Result<(), Error> {
        let line = std::mem::take(&mut self.line);
        self.metering.iter().for_each(|it| it.update(|meter| meter.read_stream(&line)));
        let is_left_out = self.left_out.is_some_and(|start| line.starts_with(start.as_bytes()));
        if is_left_out || line.is_empty() { Ok(()) } else { self.sink.take(&line) }
    }
}

impl Sink for MeteredSink<'_> {
    fn take(&mut self, bytes: &[u8]) -> Result<(), Error> {
        if self.metering.is_none() {
            return self.sink.take(bytes);
        }
        for part in bytes.split_inclusive(|&byte| byte == b'\n') {
            self.line.extend_from_slice(part);
            if part.ends_with(b"\n") {
                self.end_line()?;
            }
        }
        Ok(())
    }
}

/// Reads the host's logs in `home` while `turn` runs, and once more at its end.
pub(super) async fn follow_logs<T>(
    metering: Option<&Arc<Metering>>,
    home: &Utf8Path,
    turn: impl Future<Output = T>,
) -> T {
    let Some(metering) = metering.filter(|it| it.reads_logs()) else { return turn.await };
    let read = || {
        let (metering, home) = (metering.clone(), home.to_owned());
        blocking(move || metering.update(|meter| meter.read_logs(&home)))
    };
    let poll = async {
        loop {
            tokio::time::sleep(POLL).await;
            read().await;
        }
    };
    let outcome = tokio::select! { outcome = turn => outcome, never = poll => never };
    read().await;
    outcome
}
