//! Reads one attempt's folder, and says what is missing from it.

use std::io::ErrorKind;

use camino::{Utf8Path, Utf8PathBuf};

use crate::changes::CHANGES;
use crate::file::{STAGING_LIMIT, read_at_most};
use crate::json::RECORD_LIMIT;
use crate::repository::{self, Repository};
use crate::trace::{TRACE, Trace};
use crate::tree::{is_plain_path, stored_name};
use crate::{Attempt, CallRecord, Change, Digest, File, Seal, Tracker, legacy};

pub(crate) const RECORD: &str = "trial.json";
pub(crate) const STREAM: &str = "stream.txt";
pub(crate) const STDERR: &str = "stderr.txt";
pub(crate) const CALLS: &str = "calls.jsonl";
pub(crate) const TRACKER: &str = "tracker.json";

/// The most that is read of a stream or a call log.
const LOG_LIMIT: u64 = 512 << 20;

/// All that could be read of an attempt. Reading never fails: a violation in half a log still
/// stands, and `damage` says why the rest cannot be trusted.
#[derive(Clone, Debug, Default)]
pub struct Evidence {
    pub dir: Utf8PathBuf,
    /// `None` if the attempt never finished, or its record is damaged.
    pub record: Option<Attempt>,
    pub stream: Vec<u8>,
    pub calls: Vec<CallRecord>,
    pub trace: Trace,
    pub tracker: Option<Tracker>,
    pub damage: Option<String>,
}

/// The folder of another attempt of the same trial.
pub(crate) fn sibling(dir: &Utf8Path, number: u32) -> Utf8PathBuf {
    dir.with_extension(number.to_string())
}

/// The size of an attempt's logs and record together; `None` if it has none of them.
pub(crate) fn log_bytes(dir: &Utf8Path) -> Option<u64> {
    let files =
        [RECORD, STREAM, CALLS, TRACE].into_iter().flat_map(|name| dir.join(name).metadata());
    files.map(|file| file.len()).reduce(|sum, bytes| sum + bytes)
}

impl Evidence {
    pub fn read(dir: &Utf8Path) -> Self {
        let mut evidence = Self { dir: dir.into(), trace: Trace::read(dir), ..Self::default() };
        let parse = |json: Vec<u8>| serde_json::from_slice::<Attempt>(&json);
        match read_at_most(dir.join(RECORD), RECORD_LIMIT).map(parse) {
            Ok(Ok(record)) => evidence.record = Some(legacy::attempt::upgrade(record)),
            Ok(Err(error)) => evidence.damaged(format!("{RECORD} is damaged: {error}")),
            Err(error) if error.kind() == ErrorKind::NotFound => {}
            Err(error) => evidence.damaged(format!("cannot read {RECORD}: {error}")),
        }
        let seals = evidence.record.as_ref().map(|record| record.seals.clone());
        let seals = seals.as_ref();

        let calls = evidence.sealed(CALLS, seals.map(|seals| &seals.calls));
        for line in calls.split(|&byte| byte == b'\n').filter(|line| !line.is_empty()) {
            match serde_json::from_slice(line)
                .or_else(|error| crate::legacy::calls::read(line).ok_or(error))
            {
                Ok(call) => evidence.calls.push(call),
                Err(_) if seals.is_none() => {}
                Err(error) => evidence.damaged(format!("{CALLS} is damaged: {error}")),
            }
        }
        evidence.stream = evidence.sealed(STREAM, seals.map(|seals| &seals.stream));
        if let Some(seals) = seals {
            let is_other = seals.trace.is_some() && seals.trace != evidence.trace.seal;
            let damage = evidence.trace.damage.clone();
            let damage =
                damage.or_else(|| is_other.then(|| format!("{TRACE} is missing or replaced")));
            damage.into_iter().for_each(|why| evidence.damaged(why));
            match serde_json::from_slice(&evidence.sealed(TRACKER, Some(&seals.tracker))) {
                Ok(tracker) => evidence.tracker = Some(tracker),
                Err(error) => evidence.damaged(format!("{TRACKER} is damaged: {error}")),
            }
        }
        evidence
    }

    /// The number of an earlier attempt of its trial that has lost its record, or was killed and has
    /// since lost some of its logs.
    pub fn emptied_attempt(&self) -> Option<u32> {
        let record = self.record.as_ref()?;
        (1..record.attempt).find(|&number| {
            let dir = sibling(&self.dir, number);
            let lost_logs = match (log_bytes(&dir), record.earlier.get(number as usize - 1)) {
                (Some(now), then) => then.is_some_and(|&then| now < then),
                // Since format 2, which brought the trace, every attempt starts with a log.
                (None, _) => self.trace.method.is_some(),
            };
            lost_logs && !dir.join(RECORD).exists()
        })
    }

    /// What the host printed on stderr. It explains failures, and decides nothing.
    pub fn stderr(&self) -> String {
        let bytes = read_at_most(self.dir.join(STDERR), LOG_LIMIT).unwrap_or_default();
        String::from_utf8_lossy(&bytes).into_owned()
    }

    /// `None` if no repository was to be kept. The error says why it is missing.
    pub fn repository(&self) -> Option<Result<Repository, String>> {
        Some(repository::read(&self.dir, self.trace.repository.as_ref()?))
    }

    /// A file that the agent wrote, if the archive holds it intact.
    pub fn written(&self, path: &str) -> Option<File> {
        let Change::Written { sha256, executable } = self.record.as_ref()?.changes.get(path)?
        else {
            return None;
        };
        let names = [stored_name(path), legacy::files::stored_name(path)]
            .into_iter()
            .filter(|it| is_plain_path(it));
        let mut found = names
            .filter_map(|it| read_at_most(self.dir.join(CHANGES).join(it), STAGING_LIMIT).ok());
        let bytes = found.find(|bytes| Digest::of_bytes(bytes) == *sha256)?;
        Some(File { bytes: bytes.into(), executable: *executable })
    }

    fn sealed(&mut self, name: &str, seal: Option<&Seal>) -> Vec<u8> {
        match (read_at_most(self.dir.join(name), LOG_LIMIT), seal) {
            (Ok(bytes), Some(seal)) if Digest::of_bytes(&bytes) != seal.sha256 => {
                let (now, then) = (bytes.len(), seal.bytes);
                self.damaged(format!(
                    "{name} changed after the trial ({then} bytes then, {now} now)"
                ));
                bytes
            }
            (Err(error), Some(_)) => {
                self.damaged(format!("cannot read {name}: {error}"));
                Vec::new()
            }
            (bytes, _) => bytes.unwrap_or_default(),
        }
    }

    fn damaged(&mut self, why: String) {
        self.damage.get_or_insert(why);
    }
}
