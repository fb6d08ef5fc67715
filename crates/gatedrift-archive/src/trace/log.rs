//! Writes a trace as its events arrive.

use std::fs;
use std::io::Write;
use std::sync::{Arc, OnceLock};

use camino::{Utf8Path, Utf8PathBuf};
use sha2::{Digest as _, Sha256};

use super::{Entry, Event, Line, Method, Position, Scope, Survey, TRACE};
use crate::progress::{Progress, json_line};
use crate::repository::{self, Repository};
use crate::{Digest, Error, Fault, Redactor};

/// An attempt's `trace.jsonl`, until it is sealed.
#[derive(Debug)]
pub struct TraceLog {
    path: Utf8PathBuf,
    file: fs::File,
    redactor: Arc<Redactor>,
    progress: Progress,
    hasher: Sha256,
    size: usize,
    count: u32,
    lost: Option<Fault>,
    /// Shared with the attempt's writer.
    seal: Arc<OnceLock<Digest>>,
}

impl TraceLog {
    /// The most that a trace may hold, in bytes. Later events are dropped, and the trace says so.
    pub const LIMIT: usize = 64 << 20;

    pub(crate) fn create(
        dir: &Utf8Path,
        method: Method,
        redactor: Arc<Redactor>,
        progress: Progress,
        seal: Arc<OnceLock<Digest>>,
    ) -> Result<Self, Error> {
        let path = dir.join(TRACE);
        let file = fs::File::create_new(&path).map_err(Error::write(&path))?;
        let (hasher, size, count, lost) = Default::default();
        let mut log = Self { path, file, redactor, progress, hasher, size, count, lost, seal };
        log.write(&json_line(&Line::Method(method)))?;
        Ok(log)
    }

    /// Stores an event, after the calls and the output that have arrived so far.
    pub fn append(&mut self, turn: u32, event: Event) -> Result<(), Error> {
        if self.size > Self::LIMIT {
            return self.fail(Fault::Overflow(format!(
                "the trace came to more than {} MiB",
                Self::LIMIT >> 20
            )));
        }
        self.count += 1;
        let (at_ms, stream_at, calls) = self.progress.now();
        let at = Position { turn, seq: self.count, at_ms, stream_at, calls };
        self.write_redacted(&Line::Entry(Entry { at, event }))
    }

    pub fn set_scope(&mut self, scope: Scope) -> Result<(), Error> {
        self.write_redacted(&Line::Scope(scope))
    }

    pub fn add_survey(&mut self, survey: Survey) -> Result<(), Error> {
        self.write_redacted(&Line::Survey(survey))
    }

    /// Stores the final repository beside the trace, or else why it could not be read.
    pub fn keep_repository(&mut self, repository: Result<Repository, String>) -> Result<(), Error> {
        let digest =
            repository::keep(repository, self.path.parent().unwrap_or(&self.path), &self.redactor)?;
        self.write(&json_line(&Line::Repository(digest)))
    }

    /// Notes that events are missing. Only the first reason is kept.
    pub fn lose(&mut self, why: String) -> Result<(), Error> {
        self.fail(Fault::Recorder(why))
    }

    fn fail(&mut self, fault: Fault) -> Result<(), Error> {
        if self.lost.is_some() {
            return Ok(());
        }
        let why = self.lost.insert(fault).to_string();
        self.write_redacted(&Line::Lost(why))
    }

    /// Completes the file, and returns why events are missing from it, if any are.
    pub fn seal(mut self) -> Result<Option<Fault>, Error> {
        let seal = self.seal.get_or_init(|| Digest::finish(self.hasher.clone())).clone();
        self.write(&json_line(&Line::Seal(seal)))?;
        Ok(self.lost)
    }

    fn write_redacted(&mut self, line: &Line) -> Result<(), Error> {
        let line = self.redactor.bytes(&json_line(line)).into_owned();
        self.write(&line)
    }

    fn write(&mut self, line: &[u8]) -> Result<(), Error> {
        self.file.write_all(line).map_err(Error::write(&self.path))?;
        self.hasher.update(line);
        self.size += line.len();
        Ok(())
    }
}
