//! OpenCode's sessions, in its database or as `opencode export` prints them. The database holds
//! logins too, so only the tables `session`, `message` and `part` are ever named.

use camino::Utf8Path;
use gatedrift_archive::HostName;
use jiff::Timestamp;
use rusqlite::{Connection, OpenFlags};
use serde_json::Value;

use super::read::{tool_kind, tool_result};
use crate::json::{self, items, text};
use crate::log::builder::LogBuilder;
use crate::log::file::{Document, is_database};
use crate::log::{EntryKind, LogError, LogFormat, LogHeader};

pub(crate) const LOGS: LogFormat = LogFormat {
    home: ("XDG_DATA_HOME", ".local/share"),
    globs: &["opencode/opencode*.db"],
    may_be_under: |_, _| true,
    header,
    headers_in_database: Some(sessions),
    subagents_dir: |_| None,
    read,
    history: None,
};

/// OpenCode records the user's own `!` command as the agent's, after a message with these words.
const USERS_COMMAND: &str = "The following tool was executed by the user";

const BOOKKEEPING: &str =
    "agent compaction file patch reasoning retry snapshot step-finish step-start subtask";

fn header(path: &Utf8Path, export: &Value) -> Option<LogHeader> {
    let info = export.get("info").filter(|_| export["messages"].is_array())?;
    Some(LogHeader {
        parent: info["parentID"].as_str().map(Into::into),
        folder: info["directory"].as_str().map(Into::into),
        ..LogHeader::new(HostName::Opencode, path, text(&info["id"]))
    })
}

fn open(path: &Utf8Path) -> rusqlite::Result<Connection> {
    Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY)
}

fn sessions(path: &Utf8Path) -> Result<Vec<LogHeader>, LogError> {
    let database = open(path)?;
    let mut query = database.prepare("SELECT id, parent_id, directory FROM session")?;
    let headers = query.query_map([], |row| {
        let header = LogHeader::new(HostName::Opencode, path, &row.get::<_, String>(0)?);
        Ok(LogHeader { parent: row.get(1)?, folder: row.get(2)?, ..header })
    })?;
    Ok(headers.collect::<Result<_, _>>()?)
}

fn read(header: &LogHeader, log: &mut LogBuilder) -> Result<(), LogError> {
    let mut reader = Reader::default();
    if !is_database(&header.path)? {
        let (mut document, export) = Document::read(&header.path)?.ok_or(LogError::NotJson)?;
        for message in items(&export["messages"]) {
            for part in items(&message["parts"]) {
                log.line = document.line_of(text(&part["id"]));
                reader.part(log, &message["info"], part);
            }
        }
        return Ok(());
    }
    let database = open(&header.path)?;
    let mut query = database.prepare(
        "SELECT message.data, part.data FROM message JOIN part ON part.message_id = message.id \
         WHERE message.session_id = ?1 ORDER BY message.time_created, message.id, part.id",
    )?;
    let mut rows = query.query([&header.id])?;
    while let Some(row) = rows.next()? {
        log.line += 1;
        let (message, part): (String, String) = (row.get(0)?, row.get(1)?);
        match json::parse(&message).zip(json::parse(&part)) {
            Some((message, part)) => reader.part(log, &message, &part),
            None => log.unreadable(&part),
        }
    }
    Ok(())
}

#[derive(Default)]
struct Reader {
    /// The next tool use is the user's.
    is_users_command: bool,
}

impl Reader {
    fn part(&mut self, log: &mut LogBuilder, message: &Value, part: &Value) {
        let (state, words) = (&part["state"], text(&part["text"]));
        let time = state["time"]["start"].as_i64().or(message["time"]["created"].as_i64());
        log.time = time.and_then(|it| Timestamp::from_millisecond(it).ok()).or(log.time);
        match text(&part["type"]) {
            "text" if part["synthetic"] == true => self.is_users_command = words == USERS_COMMAND,
            "text" if message["summary"] == true => {}
            "text" if message["role"] == "user" => log.words(EntryKind::Prompt, words),
            "text" => log.words(EntryKind::Said, words),
            "tool" if std::mem::take(&mut self.is_users_command) => {}
            "tool" => {
                let (name, input) = (text(&part["tool"]), &state["input"]);
                let tool = (name, tool_kind(name, input), input.clone());
                let Some(index) = log.start(text(&part["callID"]), time, tool) else { return };
                let subagent =
                    (name == "task").then(|| text(&state["metadata"]["sessionId"]).into());
                log.tool(index).into_iter().for_each(|it| it.subagent.clone_from(&subagent));
                log.end(index, tool_result(state));
                let answers = items(&state["metadata"]["answers"]).iter().flat_map(items).map(text);
                log.words(EntryKind::Reply, &Vec::from_iter(answers).join("\n"));
            }
            name if BOOKKEEPING.split(' ').any(|known| known == name) => {}
            _ => log.unknown_record(),
        }
    }
}
