//! What a log shows, in terms that are the same for every host.

use std::sync::Arc;

use camino::{Utf8Path, Utf8PathBuf};
use gatedrift_archive::{Digest, HostName};
use jiff::Timestamp;

use crate::ToolUse;

/// What the start of a log says. One file may hold several logs, as OpenCode's database does.
#[derive(Clone, Debug)]
pub struct LogHeader {
    pub host: HostName,
    pub path: Utf8PathBuf,
    /// The host's id for the session, or for the subagent.
    pub id: String,
    /// For a subagent, the id of whoever started it.
    pub parent: Option<String>,
    /// For a subagent, the id of the tool use that started it.
    pub started_by: Option<String>,
    pub forked_from: Option<String>,
    /// Where the session started.
    pub folder: Option<String>,
    /// The SHA-256 of that folder's path, where the log has nothing better.
    pub(crate) folder_hash: Option<String>,
    pub commit: Option<String>,
    pub branch: Option<String>,
}

impl LogHeader {
    pub(crate) fn new(host: HostName, path: impl Into<Utf8PathBuf>, id: &str) -> Self {
        let path = path.into();
        Self {
            host,
            id: if id.is_empty() { path.to_string() } else { id.into() },
            path,
            parent: None,
            started_by: None,
            forked_from: None,
            folder: None,
            folder_hash: None,
            commit: None,
            branch: None,
        }
    }

    /// Whether the session started in this folder, or under it.
    pub fn is_under(&self, root: &Utf8Path) -> bool {
        match (&self.folder, &self.folder_hash) {
            (Some(folder), _) => Utf8Path::new(folder).starts_with(root),
            (None, Some(hash)) => Digest::of_bytes(root.as_str().as_bytes()).to_string() == *hash,
            (None, None) => false,
        }
    }
}

/// The log of a session, or of one subagent.
#[derive(Clone, Debug, Default)]
pub struct Log {
    /// In the file's order, since hosts' timestamps may run backwards.
    pub entries: Vec<Entry>,
    /// It shows that the model was given the project's instructions. Not every log would.
    pub shows_instructions: bool,
    /// It goes on from a conversation that it does not hold.
    pub lacks_start: bool,
    /// Records of a type that the reader does not know.
    pub unknown_records: usize,
    pub damaged_lines: usize,
}

#[derive(Clone, Debug)]
pub struct Entry {
    /// 0 in a session's own log, and otherwise the number of the subagent's.
    pub log: usize,
    /// From 1. In a database, it is the place of the row among its session's.
    pub line: usize,
    pub time: Option<Timestamp>,
    pub kind: EntryKind,
}

impl Entry {
    pub fn tool(&self) -> Option<&LoggedTool> {
        if let EntryKind::Tool(tool) = &self.kind { Some(tool) } else { None }
    }

    pub fn is_users(&self) -> bool {
        matches!(self.kind, EntryKind::Prompt(_) | EntryKind::Reply(_))
    }
}

#[derive(Clone, Debug)]
pub enum EntryKind {
    /// What the user typed to start a turn.
    Prompt(String),
    /// What the user typed during a turn: an answer, or the reason for a refusal.
    Reply(String),
    /// What the agent said to the user.
    Said(String),
    Tool(Box<LoggedTool>),
    /// The start of a damaged line, which may have held a tool's use or a message.
    Damaged(String),
}

#[derive(Clone, Debug)]
pub struct LoggedTool {
    /// A command's exit code is `None` only if it is not known. A long output has lost its middle.
    pub tool: ToolUse,
    /// The host's id for it.
    pub id: String,
    /// The same in each copy of it, as in a fork. It is 0 for the loading of a skill that was no call
    /// of its own.
    pub key: u64,
    pub folder: Option<Arc<str>>,
    /// The branch that was checked out, if the log says so for this very moment.
    pub branch: Option<Arc<str>>,
    /// It is in a script of the model's, which may have stopped before it.
    pub may_not_have_run: bool,
    /// It is code, or keystrokes, that may have run commands which the log does not spell out.
    pub is_opaque: bool,
    /// It started a subagent that has a log of its own, under this id. The id may be empty.
    pub subagent: Option<String>,
}
