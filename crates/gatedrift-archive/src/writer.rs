//! Writes one attempt's folder as its evidence arrives.

use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering};
use std::time::Instant;

use camino::{Utf8Path, Utf8PathBuf};
use serde::Serialize;
use sha2::{Digest as _, Sha256};
use walkdir::WalkDir;

use crate::archive::write_atomically;
use crate::evidence::{CALLS, CHANGES, RECORD, STDERR, STREAM, TRACKER};
use crate::redact::Pieces;
use crate::trace::{Method, TraceLog};
use crate::tree::is_executable;
use crate::{Attempt, CallRecord, Change, Digest, Error, File, Redactor, Seal, Tracker, Tree};

/// The most that is kept of one changed file, and of all of them.
const FILE_LIMIT: u64 = 16 << 20;
const CHANGES_LIMIT: u64 = 128 << 20;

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
            None => fs::File::create_new(&self.path).map_err(Error::write(&self.path))?,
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

/// How far an attempt has got. Its logs share this, so that their entries have one order.
#[derive(Clone, Debug)]
pub(crate) struct Progress {
    started: Instant,
    stream_length: Arc<AtomicU64>,
    calls: Arc<AtomicU32>,
}

impl Progress {
    /// The milliseconds, the bytes of the stream and the calls so far.
    pub(crate) fn now(&self) -> (u64, u64, u32) {
        (
            self.started.elapsed().as_millis() as u64,
            self.stream_length.load(Ordering::Relaxed),
            self.calls.load(Ordering::Relaxed),
        )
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

pub(crate) fn json_line(value: &impl Serialize) -> Vec<u8> {
    let mut line = serde_json::to_vec(value).expect("plain data serialises");
    line.push(b'\n');
    line
}

/// An attempt's folder, until `trial.json` completes it.
#[derive(Debug)]
pub struct AttemptWriter {
    dir: Utf8PathBuf,
    redactor: Arc<Redactor>,
}

impl AttemptWriter {
    /// Fails if the folder exists, since no evidence is ever overwritten.
    pub fn create(dir: Utf8PathBuf, redactor: Arc<Redactor>) -> Result<Self, Error> {
        if let Some(parent) = dir.parent() {
            fs::create_dir_all(parent).map_err(Error::write(parent))?;
        }
        fs::create_dir(&dir).map_err(Error::write(&dir))?;
        Ok(Self { dir, redactor })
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
        TraceLog::create(&self.dir, method, self.redactor.clone(), calls.progress.clone())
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
    ) -> Result<BTreeMap<String, Change>, Error> {
        let is_git = |path: &str| path.split('/').any(|part| part == ".git");
        let mut changes: BTreeMap<_, _> = start
            .files()
            .filter(|(path, _)| !is_git(path))
            .map(|(path, _)| (path.to_owned(), Change::Removed))
            .collect();
        let mut room = CHANGES_LIMIT;
        let walk = WalkDir::new(workspace).min_depth(1).sort_by_file_name().into_iter();
        for entry in walk.filter_entry(|entry| entry.file_name() != ".git").flatten() {
            let Ok(path) = entry.path().strip_prefix(workspace) else { continue };
            let path = path.to_string_lossy();
            if entry.file_type().is_dir() {
                continue;
            }
            changes.remove(&*path);
            let name = self.redactor.text(&path);
            if let Some(change) = self.change(&entry, start.get(&path), &name, &mut room)? {
                changes.insert(name, change);
            }
        }
        Ok(changes)
    }

    fn change(
        &self,
        entry: &walkdir::DirEntry,
        before: Option<&File>,
        name: &str,
        room: &mut u64,
    ) -> Result<Option<Change>, Error> {
        if let Ok(target) = fs::read_link(entry.path()) {
            return Ok(Some(Change::Link(target.to_string_lossy().into())));
        }
        let limit = FILE_LIMIT.max(before.map_or(0, |file| file.bytes.len() as u64));
        let metadata = fs::symlink_metadata(entry.path())
            .ok()
            .filter(|meta| meta.is_file() && meta.len() <= limit);
        let Some((metadata, bytes)) =
            metadata.and_then(|m| Some((m, fs::read(entry.path()).ok()?)))
        else {
            return Ok(Some(Change::NotKept));
        };
        let executable = is_executable(&metadata);
        if before.is_some_and(|file| *file.bytes == *bytes && file.executable == executable) {
            return Ok(None);
        }
        let Some(left) = room.checked_sub(metadata.len()) else { return Ok(Some(Change::NotKept)) };
        *room = left;
        let bytes = self.redactor.bytes(&bytes);
        let path = self.dir.join(CHANGES).join(name);
        let stored = path.parent().map_or(Ok(()), fs::create_dir_all);
        match stored.and_then(|()| fs::write(&path, &bytes)) {
            Ok(()) => Ok(Some(Change::Written { sha256: Digest::of_bytes(&bytes), executable })),
            // A path that only fits under the workspace's shorter prefix must not lose the trial.
            Err(error) if error.kind() == std::io::ErrorKind::InvalidFilename => {
                Ok(Some(Change::NotKept))
            }
            Err(error) => Err(Error::write(&path)(error)),
        }
    }

    /// Completes the attempt. Until this returns, readers take it for unfinished.
    pub fn finish(self, attempt: &Attempt) -> Result<(), Error> {
        // The trial's id and the seals are left alone: a secret may be as plain as a tier's name.
        let mut attempt = attempt.clone();
        for turn in &mut attempt.turns {
            for text in turn.extras.values_mut().chain([&mut turn.say]) {
                *text = self.redactor.text(text);
            }
        }
        if let Some(text) = attempt.fault.as_mut().map(crate::Fault::text_mut) {
            *text = self.redactor.text(text);
        }
        for change in attempt.changes.values_mut() {
            if let Change::Link(target) = change {
                *target = self.redactor.text(target);
            }
        }
        write_atomically(&self.dir.join(RECORD), &json_line(&attempt))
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

    #[test]
    fn only_what_changed_is_kept_and_links_are_not_followed() {
        let temp = tempfile::tempdir().unwrap();
        let root: &Utf8Path = temp.path().try_into().unwrap();
        let (mut start, workspace) = (Tree::default(), root.join("workspace"));
        for path in ["same", "gone", "edited", ".git/HEAD"] {
            start.insert(path, File::plain("old"));
        }
        start.write(&workspace).unwrap();
        fs::remove_file(workspace.join("gone")).unwrap();
        fs::write(workspace.join("edited"), SECRET).unwrap();
        fs::write(workspace.join(".git/HEAD"), "new").unwrap();
        std::os::unix::fs::symlink("/etc/passwd", workspace.join("link")).unwrap();

        let changes = writer(root).changes(&start, &workspace).unwrap();

        let edited = Change::Written { sha256: Digest::of_bytes(b"[redacted]"), executable: false };
        let link = Change::Link("/etc/passwd".into());
        let expected = [("edited", edited), ("gone", Change::Removed), ("link", link)];
        assert_eq!(changes, expected.map(|(path, change)| (path.to_owned(), change)).into());
    }
}
