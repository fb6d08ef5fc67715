//! Finds logs, and gathers each session's with its subagents'.

use std::collections::{BTreeSet, HashMap, HashSet};

use camino::{Utf8Path, Utf8PathBuf};
use gatedrift_host::log::{Log, LogError, LogHeader};
use gatedrift_host::{CLIS, Env, adapter, logs_in};
use itertools::Itertools;
use jiff::Timestamp;
use rayon::prelude::*;
use serde::Serialize;
use walkdir::WalkDir;

/// Folders that hold no log, and may hold the files that a session worked on.
const OTHER_FOLDERS: [&str; 5] = [".git", "node_modules", "target", "tool-outputs", "tool-results"];
/// A JSON file with one of these in its name is never opened unless the user names it.
const PRIVATE_NAMES: [&str; 10] =
    ["account", "auth", "config", "cred", "key", "meta", "secret", "settings", "token", ".claude"];

/// A session's log, and its subagents', each after its parent's.
#[derive(Clone, Debug)]
pub struct SessionLogs {
    pub own: LogHeader,
    pub subagents: Vec<LogHeader>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Unreadable {
    pub log: Utf8PathBuf,
    pub why: String,
}

#[derive(Default)]
pub struct Logs {
    pub sessions: Vec<SessionLogs>,
    pub unreadable: Vec<Unreadable>,
    /// Files in a folder that are sound, and are no host's log.
    pub other_files: usize,
}

impl Logs {
    /// The sessions that started in one of these folders, from each host's usual place.
    pub fn under(roots: &[Utf8PathBuf], env: &Env) -> Self {
        let (mut logs, mut headers) = (Self::default(), Vec::new());
        for format in CLIS.iter().filter_map(|host| host.logs) {
            let mut found = Self::default();
            headers.extend(found.open(format.usual_files(env).into_iter().collect(), |_| true));
            // Another project's damaged log says nothing about this one.
            found
                .unreadable
                .retain(|it| roots.iter().any(|root| (format.may_be_under)(&it.log, root)));
            logs.unreadable.extend(found.unreadable);
        }
        logs.sessions = sessions(headers);
        logs.sessions.retain(|session| roots.iter().any(|root| session.own.is_under(root)));
        logs
    }

    /// The sessions in these files and folders, wherever they ran.
    pub fn at(paths: &[Utf8PathBuf]) -> Self {
        let mut logs = Self::default();
        let mut files: BTreeSet<_> = paths.iter().flat_map(|path| logs.walk(path)).collect();
        let is_named = |file: &Utf8Path| paths.iter().any(|path| path == file);
        let mut headers = logs.open(files.clone(), is_named);
        let named = headers.iter().filter(|header| is_named(&header.path));
        let dirs = named.filter_map(|header| adapter(header.host).logs?.subagents_dir(header));
        let dirs = Vec::from_iter(dirs.filter(|dir| dir.is_dir()));
        let more = dirs
            .iter()
            .flat_map(|dir| logs.walk(dir))
            .filter(|it| files.insert(it.clone()))
            .collect();
        headers.extend(logs.open(more, |_| false));
        logs.sessions = sessions(headers);
        logs
    }

    /// Leaves out the sessions whose files were last written before a time.
    pub fn retain_since(&mut self, since: Timestamp) {
        let is_old = |header: &LogHeader| {
            // What a database has just been given may be only in its journal.
            let written = header.path.metadata().and_then(|it| it.modified());
            header.path.extension() != Some("db")
                && written.is_ok_and(|it| Timestamp::try_from(it).is_ok_and(|it| it < since))
        };
        self.sessions.retain(|session| !session.headers().all(is_old));
    }

    fn walk(&mut self, path: &Utf8Path) -> Vec<Utf8PathBuf> {
        let is_searched = |entry: &walkdir::DirEntry| {
            entry.depth() == 0 || !OTHER_FOLDERS.iter().any(|name| entry.file_name() == *name)
        };
        let mut files = Vec::new();
        for entry in WalkDir::new(path).into_iter().filter_entry(is_searched) {
            match entry {
                Ok(entry) if entry.path().is_dir() => {}
                Ok(entry) => {
                    let file = Utf8PathBuf::from(entry.path().to_string_lossy().into_owned());
                    files.extend(Some(file).filter(|it| entry.depth() == 0 || may_be_a_log(it)));
                }
                Err(error) => {
                    self.unreadable.push(Unreadable { log: path.into(), why: error.to_string() })
                }
            }
        }
        files
    }

    fn open(
        &mut self,
        files: BTreeSet<Utf8PathBuf>,
        must_be_a_log: impl Fn(&Utf8Path) -> bool,
    ) -> Vec<LogHeader> {
        let opened: Vec<_> = files.into_par_iter().map(|file| (logs_in(&file), file)).collect();
        let mut headers = Vec::new();
        for (found, file) in opened {
            match found {
                Ok(found) => headers.extend(found),
                Err(LogError::UnknownForm) if !must_be_a_log(&file) => self.other_files += 1,
                Err(error) => {
                    self.unreadable.push(Unreadable { log: file, why: error.to_string() })
                }
            }
        }
        headers
    }
}

fn may_be_a_log(file: &Utf8Path) -> bool {
    let name = file.file_name().unwrap_or_default().to_lowercase();
    match name.trim_end_matches(".zst").rsplit_once('.') {
        // macOS keeps a file's attributes beside it, under such a name.
        _ if name.starts_with("._") => false,
        Some((_, "jsonl" | "ndjson")) => true,
        Some((stem, "json")) => !PRIVATE_NAMES.iter().any(|word| stem.contains(word)),
        Some((stem, "db")) => stem.starts_with("opencode"),
        _ => false,
    }
}

/// A subagent whose parent's log is gone stands for that session.
fn sessions(headers: Vec<LogHeader>) -> Vec<SessionLogs> {
    let children =
        headers.iter().filter_map(|it| Some((it.parent.as_deref()?, it))).into_group_map();
    let ids: HashSet<&str> = headers.iter().map(|header| header.id.as_str()).collect();
    let session = |own: &LogHeader, siblings: &[&LogHeader]| SessionLogs {
        own: own.clone(),
        subagents: descendants(own, siblings, &children),
    };
    let whole = headers.iter().filter(|it| it.parent.is_none()).map(|own| session(own, &[]));
    let orphans = children.iter().filter(|(parent, _)| !ids.contains(*parent));
    let orphans = orphans.map(|(_, logs)| session(logs[0], &logs[1..]));
    whole
        .chain(orphans)
        .sorted_by(|a, b| (&a.own.path, &a.own.id).cmp(&(&b.own.path, &b.own.id)))
        .collect()
}

fn descendants(
    own: &LogHeader,
    siblings: &[&LogHeader],
    children: &HashMap<&str, Vec<&LogHeader>>,
) -> Vec<LogHeader> {
    let mut found = [&[own], siblings].concat();
    let (mut visited, mut next) = (HashSet::new(), 0);
    while let Some(&parent) = found.get(next) {
        if visited.insert(&parent.id) {
            found.extend(children.get(parent.id.as_str()).into_iter().flatten());
        }
        next += 1;
    }
    found[1..].iter().copied().cloned().collect()
}

impl SessionLogs {
    /// In the order of their numbers in the merged log.
    pub(crate) fn headers(&self) -> impl Iterator<Item = &LogHeader> {
        [&self.own].into_iter().chain(&self.subagents)
    }

    /// All the logs as one.
    pub fn read(&self) -> Result<Log, Unreadable> {
        let read = |header: &LogHeader| {
            let log = adapter(header.host)
                .logs
                .ok_or(LogError::UnknownForm)
                .and_then(|it| it.read(header));
            log.map_err(|error| Unreadable { log: header.path.clone(), why: error.to_string() })
        };
        let subagents = self.subagents.iter().map(|header| Ok((header, read(header)?)));
        let mut log = read(&self.own)?.with_subagents(subagents.collect::<Result<_, _>>()?);
        log.lacks_start |= self.own.parent.is_some();
        Ok(log)
    }
}
