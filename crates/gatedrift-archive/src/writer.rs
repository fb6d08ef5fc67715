//! Writes one attempt's folder as its evidence arrives.

use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use camino::{Utf8Path, Utf8PathBuf};
use sha2::{Digest as _, Sha256};

use crate::changes::{self, FolderChanges};
use crate::evidence::{CALLS, RECORD, STDERR, STREAM, TRACKER, log_bytes, sibling};
use crate::json::write_json;
use crate::progress::{Progress, json_line};
use crate::redact::Pieces;

use crate::trace::{Method, TraceLog};
use crate::{Attempt, CallRecord, Change, Digest, Error, Redactor, Seal, Tracker, Tree};

/// A file that grows as output arrives, redacted on the way.
#[derive(Debug)]
pub struct Capture {
    path: Utf8PathBuf,
    /// Opened at the first byte, since most attempts print nothing on stderr.
    file: Option<fs::File>,
    redactor: Arc<Redactor>,
    pieces: Pieces,
    pending: Vec<u8>,
    hasher: Sha256,
    written: Arc<AtomicU64>,
}

impl Capture {
    fn new(path: Utf8PathBuf, redactor: &Arc<Redactor>) -> Self {
        let (pieces, pending, hasher, written) = Default::default();
        Self { path, file: None, redactor: redactor.clone(), pieces, pending, hasher, written }
    }

    pub fn append(&mut self, bytes: &[u8]) -> Result<(), Error> {
        self.pending.extend_from_slice(bytes);
        self.store(self.redactor.settled(&self.pending))
    }

    /// Stores what was held back in case it began a secret, and returns the file's length.
    pub fn flush(&mut self) -> Result<u64, Error> {
        self.store(self.pending.len())?;
        Ok(self.written.load(Ordering::Relaxed))
    }

    pub fn seal(mut self) -> Result<Seal, Error> {
        let bytes = self.flush()?;
        self.open()?;
        Ok(Seal { bytes, sha256: Digest::finish(self.hasher) })
    }

    pub fn path(&self) -> &Utf8Path {
        &self.path
    }

    fn open(&mut self) -> Result<&fs::File, Error> {
        let file = match self.file.take() {
            Some(file) => file,
            None => fs::File::options()
                .create(true)
                .append(true)
                .open(&self.path)
                .map_err(Error::write(&self.path))?,
        };
        Ok(self.file.insert(file))
    }

    fn store(&mut self, length: usize) -> Result<(), Error> {
        if length == 0 {
            return Ok(());
        }
        let clean = self.pieces.redact(&self.redactor, &self.pending[..length]);
        let clean = self.redactor.bytes(&clean).into_owned();
        self.open()?.write_all(&clean).map_err(Error::write(&self.path))?;
        self.hasher.update(&clean);
        self.written.fetch_add(clean.len() as u64, Ordering::Relaxed);
        self.pending.drain(..length);
        Ok(())
    }
}

/// `calls.jsonl`. Each call is on disk before its reply goes out.
#[derive(Debug)]
pub struct CallLog {
    capture: Capture,
    progress: Progress,
}

impl CallLog {
    /// Gives the record its `seq`, `at_ms` and `stream_at`, and stores it.
    pub fn append(&mut self, mut record: CallRecord) -> Result<(), Error> {
        self.progress.calls.fetch_add(1, Ordering::Relaxed);
        (record.at_ms, record.stream_at, record.seq) = self.progress.now();
        self.capture.append(&json_line(&record))
    }

    pub fn seal(self) -> Result<Seal, Error> {
        self.capture.seal()
    }
}

/// An attempt's folder, until `trial.json` completes it.
#[derive(Debug)]
pub struct AttemptWriter {
    dir: Utf8PathBuf,
    redactor: Arc<Redactor>,
    trace_seal: Arc<OnceLock<Digest>>,
}

impl AttemptWriter {
    /// Fails if the folder exists, since no evidence is ever overwritten.
    pub fn create(dir: Utf8PathBuf, redactor: Arc<Redactor>) -> Result<Self, Error> {
        if let Some(parent) = dir.parent() {
            fs::create_dir_all(parent).map_err(Error::write(parent))?;
        }
        fs::create_dir(&dir).map_err(Error::write(&dir))?;
        // With this, a folder that is empty has lost its files.
        fs::File::create_new(dir.join(CALLS)).map_err(Error::write(&dir))?;
        Ok(Self { dir, redactor, trace_seal: Arc::default() })
    }

    /// The captures of the host's stdout and stderr, and the call log that keeps step with them.
    pub fn captures(&self) -> (Capture, Capture, CallLog) {
        let stream = self.capture(STREAM);
        let (stream_length, calls) = (stream.written.clone(), Arc::default());
        let progress = Progress { started: Instant::now(), stream_length, calls };
        (stream, self.capture(STDERR), CallLog { capture: self.capture(CALLS), progress })
    }

    /// The trace, which keeps step with `calls` and the stream.
    pub fn trace(&self, method: Method, calls: &CallLog) -> Result<TraceLog, Error> {
        let (progress, seal) = (calls.progress.clone(), self.trace_seal.clone());
        TraceLog::create(&self.dir, method, self.redactor.clone(), progress, seal)
    }

    /// `None` until the trace has been sealed.
    pub fn trace_seal(&self) -> Option<Digest> {
        self.trace_seal.get().cloned()
    }

    /// For [`Attempt::earlier`], of the attempt with this number.
    pub fn earlier(&self, attempt: u32) -> Vec<u64> {
        (1..attempt).map(|number| log_bytes(&sibling(&self.dir, number)).unwrap_or(0)).collect()
    }

    fn capture(&self, name: &str) -> Capture {
        Capture::new(self.dir.join(name), &self.redactor)
    }

    pub fn tracker(&self, tracker: &Tracker) -> Result<Seal, Error> {
        let mut capture = self.capture(TRACKER);
        capture.append(&json_line(tracker))?;
        capture.seal()
    }

    /// Keeps how `workspace` differs from `start`, git's own files aside.
    pub fn changes(
        &self,
        start: &Tree,
        workspace: &Utf8Path,
    ) -> Result<(BTreeMap<String, Change>, FolderChanges), Error> {
        changes::keep(start, workspace, &self.dir, &self.redactor)
    }

    /// Completes the attempt. Until this returns, readers take it for unfinished.
    pub fn finish(self, attempt: &Attempt) -> Result<(), Error> {
        write_json(&self.dir.join(RECORD), attempt, &self.redactor)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    const SECRET: &str = "hunter2-hunter2";

    fn writer(root: &Utf8Path) -> AttemptWriter {
        AttemptWriter::create(root.join("attempt"), Arc::new(Redactor::new([SECRET]))).unwrap()
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn a_secret_goes_however_the_output_is_chunked(padding in 0..20_000usize, chunk in 7..9000usize) {
            let temp = tempfile::tempdir().unwrap();
            let (mut stream, ..) = writer(temp.path().try_into().unwrap()).captures();
            let line = |secret| format!("{}{secret}{}\n{secret}", " ".repeat(padding), ".".repeat(9000));
            for piece in line(SECRET).as_bytes().chunks(chunk) {
                stream.append(piece).unwrap();
            }
            stream.flush().unwrap();
            prop_assert_eq!(fs::read_to_string(stream.path()).unwrap(), line("[redacted]"));
        }
    }
}
