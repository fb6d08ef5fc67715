//! The column of the table of hosts that says how each keeps its logs.

use camino::{Utf8Path, Utf8PathBuf};
use serde_json::Value;

use super::builder::LogBuilder;
use super::entry::{Log, LogHeader};
use super::file::LogError;
use super::history::{History, HistoryFormat};
use crate::Env;

type ReadDatabase = fn(&Utf8Path) -> Result<Vec<LogHeader>, LogError>;

#[derive(Debug)]
pub struct LogFormat {
    /// The variable that moves the host's folder, and the folder's usual place under HOME.
    pub(crate) home: (&'static str, &'static str),
    /// The logs, as globs in that folder. They must not take in the host's credentials.
    pub(crate) globs: &'static [&'static str],
    /// Whether a file there may be of a session under a folder, going by its path alone.
    pub may_be_under: fn(&Utf8Path, &Utf8Path) -> bool,
    /// The header, if this is a record of the host's that gives one.
    pub(crate) header: fn(&Utf8Path, &Value) -> Option<LogHeader>,
    /// The sessions in an SQLite database.
    pub(crate) headers_in_database: Option<ReadDatabase>,
    /// The folder that holds the logs of a session's subagents, and nothing else.
    pub(crate) subagents_dir: fn(&LogHeader) -> Option<Utf8PathBuf>,
    pub(crate) read: fn(&LogHeader, &mut LogBuilder) -> Result<(), LogError>,
    /// How a trial goes on from one of its sessions, if it can.
    pub(crate) history: Option<&'static HistoryFormat>,
}

impl LogFormat {
    /// The files in which the host keeps this user's sessions.
    pub fn usual_files(&self, env: &Env) -> Vec<Utf8PathBuf> {
        let (variable, usual) = self.home;
        let set = |name: &str| env.get(name).filter(|it| !it.is_empty()).map(Utf8PathBuf::from);
        let Some(home) = set(variable).or_else(|| Some(set("HOME")?.join(usual))) else {
            return Vec::new();
        };
        let home = glob::Pattern::escape(home.as_str());
        let paths = self.globs.iter().flat_map(|it| glob::glob(&format!("{home}/{it}"))).flatten();
        paths.filter_map(|path| path.ok()?.try_into().ok()).collect()
    }

    pub fn subagents_dir(&self, header: &LogHeader) -> Option<Utf8PathBuf> {
        (self.subagents_dir)(header)
    }

    /// The part of a log before a line; `None` if a trial cannot go on from this host's sessions.
    pub fn history(&self, header: &LogHeader, end: usize) -> Option<Result<History, LogError>> {
        Some(History::read(header, self.history?, end))
    }

    pub fn read(&self, header: &LogHeader) -> Result<Log, LogError> {
        let mut builder = LogBuilder::new(header);
        (self.read)(header, &mut builder).map(|()| builder.finish())
    }
}
