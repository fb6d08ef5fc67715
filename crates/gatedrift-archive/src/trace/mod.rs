//! `trace.jsonl`: the programs, edits and connections that were observed in one attempt.
//!
//! The trace is raw. It holds the host's own helpers too, and `gatedrift_host::activity` works out
//! which entries are the agent's.

mod event;
mod log;
mod scope;
mod survey;
#[cfg(test)]
mod tests;

use std::io::ErrorKind;
use std::{fmt, fs};

use camino::Utf8Path;
use serde::{Deserialize, Serialize};

pub use self::event::{Edit, EditKind, Event, Exec, ExitStatus, ProgramId, SHELLS};
pub use self::log::TraceLog;
pub use self::scope::{FileGlobs, Scope, Watchlist, is_outside, project_name};
pub use self::survey::Survey;
use crate::Digest;

pub(crate) const TRACE: &str = "trace.jsonl";

/// How an attempt was observed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Method {
    /// ptrace saw every program, edit and connection.
    Traced,
    /// Spies on PATH saw only the programs that the checks name.
    Spied,
}

impl fmt::Display for Method {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Traced => "traced (every program, edit and connection)",
            Self::Spied => "partial (PATH spies, the stream, the proxy and a diff)",
        })
    }
}

/// How much of what happened a trace holds. What it does hold always happened.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Coverage {
    /// There is no trace, as in an archive from before programs were observed.
    #[default]
    Absent,
    Full,
    /// The attempt was not traced, so any program or edit may be missing.
    Partial,
    /// The observer failed, or the file is damaged, for this reason.
    Lost(String),
}

/// The place of an event among the calls and the host's output.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Position {
    /// The user's turn, from 1.
    pub turn: u32,
    /// The position in the trace, from 1.
    pub seq: u32,
    /// Milliseconds since the attempt started.
    pub at_ms: u64,
    /// How many bytes of the host's stream had arrived.
    pub stream_at: u64,
    /// How many calls had been logged: the event follows the call that has this `seq`.
    pub calls: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    pub at: Position,
    pub event: Event,
}

/// One line of the file. The first gives the method, and the last is the seal.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Line {
    Method(Method),
    Scope(Scope),
    Entry(Entry),
    Survey(Survey),
    /// The digest of `repository.json`.
    Repository(Digest),
    /// Why entries are missing.
    Lost(String),
    /// The digest of all the lines before this one.
    Seal(Digest),
}

/// All that could be read of a trace. Reading never fails: `coverage` says what is wrong.
#[derive(Clone, Debug, Default)]
pub struct Trace {
    pub method: Option<Method>,
    pub coverage: Coverage,
    /// `None` in a trace that knew nothing of reads, worktrees or commits.
    pub scope: Option<Scope>,
    pub entries: Vec<Entry>,
    /// One for each turn in which the repository's refs or worktrees changed.
    pub surveys: Vec<Survey>,
    /// The digest of the repository that was kept for script checks.
    pub repository: Option<Digest>,
    /// The digest of its lines, if they are intact.
    pub(crate) seal: Option<Digest>,
    /// What has happened to the file since it was written.
    pub(crate) damage: Option<String>,
}

impl Trace {
    /// Reads the trace in an attempt's folder.
    pub fn read(dir: &Utf8Path) -> Self {
        match fs::read(dir.join(TRACE)) {
            Ok(bytes) => Self::parse(&bytes),
            Err(error) if error.kind() == ErrorKind::NotFound => Self::default(),
            Err(error) => {
                let why = format!("cannot read {TRACE}: {error}");
                Self { coverage: Coverage::Lost(why.clone()), damage: Some(why), ..Self::default() }
            }
        }
    }

    fn parse(bytes: &[u8]) -> Self {
        let mut trace = Self::default();
        let (mut offset, mut lost) = (0, None);
        for line in bytes.split_inclusive(|&byte| byte == b'\n') {
            let (before, is_last) = (&bytes[..offset], offset + line.len() == bytes.len());
            offset += line.len();
            let mut damaged = |why| _ = trace.damage.get_or_insert(why);
            match serde_json::from_slice(line) {
                Ok(Line::Method(method)) => trace.method = Some(method),
                Ok(Line::Entry(entry)) => trace.entries.push(entry),
                Ok(Line::Scope(scope)) => trace.scope = Some(scope),
                Ok(Line::Survey(survey)) => trace.surveys.push(survey),
                Ok(Line::Repository(digest)) => trace.repository = Some(digest),
                Ok(Line::Lost(why)) => _ = lost.get_or_insert(why),
                Ok(Line::Seal(seal)) if is_last && seal == Digest::of_bytes(before) => {
                    trace.seal = Some(seal);
                }
                Ok(Line::Seal(_)) => damaged(format!("{TRACE} changed after the trial")),
                Err(error) => damaged(format!("{TRACE} is damaged: {error}")),
            }
        }
        if trace.seal.is_none() || trace.method.is_none() {
            trace.damage.get_or_insert_with(|| format!("{TRACE} is cut short"));
        }
        trace.coverage = match (lost.or_else(|| trace.damage.clone()), trace.method) {
            (Some(why), _) => Coverage::Lost(why),
            (None, Some(Method::Traced)) => Coverage::Full,
            (None, Some(Method::Spied) | None) => Coverage::Partial,
        };
        trace
    }
}
