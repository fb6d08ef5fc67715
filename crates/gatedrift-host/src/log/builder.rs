//! Builds a log from its records. Each host's reader says what its records mean.

use std::collections::{HashMap, HashSet, VecDeque};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use camino::Utf8Path;
use itertools::Itertools;
use jiff::Timestamp;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::{Value, json};

use super::entry::{Entry, EntryKind, Log, LogHeader, LoggedTool};
use super::file::{Lines, LogError, records};
use crate::json::{items, text};
use crate::read::activation;
use crate::{ToolKind, ToolResult, ToolUse};

/// How much is kept of each end of a tool's output, in bytes.
const OUTPUT_END: usize = 1_500;
/// How much is kept of a damaged line, and how many of them are kept.
const DAMAGE_LENGTH: usize = 4_000;
const DAMAGE_LIMIT: usize = 1_000;
/// Vendors' ids for calls are at least this long. A shorter one may recur in another session.
const UNIQUE_ID: usize = 20;

/// Words by which a damaged line is known to have held a tool's use, and ones by which it is known
/// to have held only a result or bookkeeping.
const SIGNS_OF_A_USE: [&str; 6] =
    ["\"tool_use\"", "_call\"", "\"toolCalls\"", "\"toolRequests\"", "_start\"", "\"CommandExec"];
const SIGNS_OF_NO_USE: [&str; 13] = [
    "\"tool_result\"",
    "\"tool_use_id\"",
    "\"thinking\"",
    "\"hook_",
    "\"file-history-",
    "\"api-request",
    "_call_output\"",
    "\"token_",
    "\"reasoning\"",
    "\"turn_context\"",
    "\"functionResponse\"",
    "\"$set\"",
    "\"tool.execution_complete\"",
];

pub(crate) struct LogBuilder {
    pub(crate) log: Log,
    // These describe the record that is being read.
    pub(crate) line: usize,
    pub(crate) time: Option<Timestamp>,
    pub(crate) branch: Option<Arc<str>>,
    pub(crate) folder: Option<Arc<str>>,
    /// Its words are between a subagent and its parent, and neither to nor from the user.
    pub(crate) in_subagent: bool,
    /// The entries that wait for a result, by id. A publisher's redaction can make ids alike.
    waiting: HashMap<String, VecDeque<usize>>,
    keys: HashSet<u64>,
    /// For each result whose use has not been read, its place among the entries, and its entry.
    orphans: HashMap<String, (usize, Entry)>,
}

impl LogBuilder {
    pub(super) fn new(header: &LogHeader) -> Self {
        Self {
            log: Log::default(),
            line: 0,
            time: None,
            branch: None,
            folder: header.folder.as_deref().map(Into::into),
            in_subagent: header.parent.is_some(),
            waiting: HashMap::new(),
            keys: HashSet::new(),
            orphans: HashMap::new(),
        }
    }

    /// A result whose use never came shows that a line was lost.
    pub(super) fn finish(mut self) -> Log {
        if !self.orphans.is_empty() {
            self.log.damaged_lines = self.log.damaged_lines.max(self.orphans.len());
            let lost =
                self.orphans.into_values().sorted_by_key(|(place, entry)| (*place, entry.line));
            let all = lost.merge_by(self.log.entries.into_iter().enumerate(), |a, b| a.0 <= b.0);
            self.log.entries = all.map(|(_, entry)| entry).collect();
        }
        self.log
    }

    /// Gives `read` each record of a file of JSON lines, with the line that it is on.
    pub(crate) fn read_lines<T: DeserializeOwned>(
        &mut self,
        path: &Utf8Path,
        mut read: impl FnMut(&mut Self, T, &str),
    ) -> Result<(), LogError> {
        let mut lines = Lines::open(path)?;
        while let Some((number, line)) = lines.next()? {
            self.line = number;
            for record in records(&line) {
                match record {
                    Ok(record) => read(self, record, &line),
                    Err(rest) => self.unreadable(&rest),
                }
            }
        }
        Ok(())
    }

    pub(crate) fn unreadable(&mut self, rest: &str) {
        let has = |signs: &[&str]| signs.iter().any(|sign| rest.contains(sign));
        let is_use = has(&SIGNS_OF_A_USE);
        if !is_use && serde_json::from_str::<IgnoredAny>(rest).is_ok() {
            return self.unknown_record();
        }
        self.log.damaged_lines += 1;
        // Past the limit, one entry stands for each run of damaged lines.
        let is_covered = self.log.damaged_lines > DAMAGE_LIMIT
            && matches!(self.last(), Some(EntryKind::Damaged(_)));
        if (is_use || !has(&SIGNS_OF_NO_USE)) && !is_covered {
            self.push(EntryKind::Damaged(rest[..rest.floor_char_boundary(DAMAGE_LENGTH)].into()));
        }
    }

    pub(crate) fn unknown_record(&mut self) {
        self.log.unknown_records += 1;
    }

    pub(crate) fn set_time(&mut self, time: Option<&str>) {
        self.time = time.and_then(|time| time.parse().ok()).or(self.time);
    }

    pub(crate) fn set_folder(&mut self, folder: Option<&str>) {
        if folder.is_some_and(|it| !it.is_empty()) && folder != self.folder.as_deref() {
            self.folder = folder.map(Into::into);
        }
    }

    pub(crate) fn last(&self) -> Option<&EntryKind> {
        self.log.entries.last().map(|entry| &entry.kind)
    }

    fn entry(&self, kind: EntryKind) -> Entry {
        Entry { log: 0, line: self.line, time: self.time, kind }
    }

    fn push(&mut self, kind: EntryKind) {
        self.log.entries.push(self.entry(kind));
    }

    /// `kind` says whose words they are.
    pub(crate) fn words(&mut self, kind: fn(String) -> EntryKind, words: &str) {
        if !self.in_subagent && !words.trim().is_empty() {
            self.push(kind(words.trim().into()));
        }
    }

    /// Notes that the user's prompt loaded a skill by its name.
    pub(crate) fn load_by_name(&mut self, name: &str) {
        let (kind, input) = (ToolKind::Skill(name.into()), json!({"skill": name}));
        let result = ToolResult::Done { output: String::new(), code: None };
        self.push_tool("", 0, ToolUse { name: format!("/{name}"), kind, input, result });
    }

    fn push_tool(&mut self, id: &str, key: u64, tool: ToolUse) {
        let given =
            ["workdir", "dir_path", "directory"].iter().find_map(|it| tool.input[it].as_str());
        let folder = match (given, &self.folder) {
            (Some(given), Some(own)) if !["", "."].contains(&given) => {
                Some(Utf8Path::new(&**own).join(given).as_str().into())
            }
            (_, own) => own.clone().or(given.map(Into::into)),
        };
        self.push(EntryKind::Tool(Box::new(LoggedTool {
            tool,
            id: id.into(),
            key,
            folder,
            branch: self.branch.clone(),
            may_not_have_run: false,
            is_opaque: false,
            subagent: None,
        })));
    }

    /// Notes a tool's use, and returns its entry's index, unless it is a copy of an earlier one.
    /// `origin` is something of its record that a copy keeps, to tell apart uses with short ids.
    pub(crate) fn start(
        &mut self,
        id: &str,
        origin: impl Hash,
        (name, kind, input): (&str, ToolKind, Value),
    ) -> Option<usize> {
        let mut hasher = DefaultHasher::new();
        id.hash(&mut hasher);
        if let ToolKind::Shell(script) = &kind {
            script.hash(&mut hasher);
        }
        if id.len() < UNIQUE_ID {
            (origin, input.to_string()).hash(&mut hasher);
        }
        let (key, index) = (hasher.finish(), self.log.entries.len());
        self.keys.insert(key).then(|| {
            let tool = ToolUse { name: name.into(), kind, input, result: ToolResult::Pending };
            self.push_tool(id, key, tool);
            self.orphans.remove(id);
            self.waiting.entry(id.into()).or_default().push_back(index);
            index
        })
    }

    pub(crate) fn tool(&mut self, index: usize) -> Option<&mut LoggedTool> {
        match &mut self.log.entries.get_mut(index)?.kind {
            EntryKind::Tool(tool) => Some(tool),
            _ => None,
        }
    }

    /// Takes the use that a result is for.
    pub(crate) fn take_waiting(&mut self, id: &str) -> Option<usize> {
        if !self.has_started(id) {
            let lost = (self.log.entries.len(), self.entry(EntryKind::Damaged(String::new())));
            self.orphans.entry(id.into()).or_insert(lost);
        }
        self.waiting.get_mut(id)?.pop_front()
    }

    pub(crate) fn has_started(&self, id: &str) -> bool {
        self.waiting.contains_key(id)
    }

    pub(crate) fn end(&mut self, index: usize, result: ToolResult) {
        let Some(logged) = self.tool(index) else { return };
        logged.tool.result = result;
        let activation = activation(&logged.tool);
        // Only git's output and a shell's complaints are evidence. The rest is for people to glance at.
        let is_evidence = |output: &str| matches!(&logged.tool.kind, ToolKind::Shell(script) if script.contains("git ") || output.contains("command not found"));
        match &mut logged.tool.result {
            ToolResult::Done { output, .. } if is_evidence(output) => keep_ends(output, OUTPUT_END),
            ToolResult::Done { output, .. } => keep_ends(output, OUTPUT_END / 6),
            ToolResult::Failed(why) | ToolResult::Denied(why) => {
                keep_ends(why, OUTPUT_END);
                logged.subagent = None;
            }
            ToolResult::Pending => {}
        }
        activation.into_iter().for_each(|tool| self.push_tool("", 0, tool));
    }

    /// Gives a command that went on in the background its exit code. If the agent did more
    /// meanwhile, it did so without knowing the code, which then stays unknown.
    pub(crate) fn end_later(&mut self, index: usize, more: &str, exit_code: Option<i32>) {
        let acts = |entry: &Entry| match &entry.kind {
            EntryKind::Tool(it) => {
                matches!(it.tool.kind, ToolKind::Shell(_)) || !it.tool.edited_files().is_empty()
            }
            _ => false,
        };
        let was_awaited = !self.log.entries.iter().skip(index + 1).any(acts);
        if let Some(LoggedTool { tool, .. }) = self.tool(index)
            && let ToolResult::Done { output, code } = &mut tool.result
        {
            output.push_str(more);
            keep_ends(output, OUTPUT_END);
            *code = exit_code.filter(|_| was_awaited);
        }
    }
}

/// The text of a string, or of a list of parts that each have a `text`.
pub(crate) fn joined(content: Value) -> String {
    match content {
        Value::String(whole) => whole,
        parts => Vec::from_iter(items(&parts).iter().map(|it| text(&it["text"]))).join("\n"),
    }
}

/// The text between a tag and its closing tag.
pub(crate) fn tagged<'a>(text: &'a str, tag: &str) -> Option<&'a str> {
    Some(text.split_once(&format!("<{tag}>"))?.1.split_once(&format!("</{tag}>"))?.0.trim())
}

/// The number that follows some words.
pub(crate) fn number_after(text: &str, words: &str) -> Option<i32> {
    let rest = text.split_once(words)?.1.trim_start();
    rest[..rest.find(|c: char| !c.is_ascii_digit() && c != '-').unwrap_or(rest.len())].parse().ok()
}

/// Cuts between lines, so that half a secret is never left for redaction to miss.
fn keep_ends(text: &mut String, length: usize) {
    if text.len() > 3 * length {
        let head = &text[..text.floor_char_boundary(length)];
        let tail = &text[text.ceil_char_boundary(text.len() - length)..];
        let head = head.rsplit_once('\n').map_or("", |(lines, _)| lines);
        let tail = tail.split_once('\n').map_or("", |(_, lines)| lines);
        *text = format!("{head}\n…\n{tail}");
    }
}
