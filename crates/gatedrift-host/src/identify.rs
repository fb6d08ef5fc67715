//! Tells whose log a file is, by its content.

use camino::Utf8Path;
use serde_json::Value;

use crate::CLIS;
use crate::log::file::{Document, Lines, is_database, records};
use crate::log::{LogError, LogHeader};

/// A file that has shown no host's header after this many lines is no log.
const HEADER_LINES: usize = 2_000;

/// The logs in a file. There are none if it is empty, or has only a host's bookkeeping.
pub fn logs_in(path: &Utf8Path) -> Result<Vec<LogHeader>, LogError> {
    let formats = || CLIS.iter().filter_map(|host| host.logs);
    let header = |record: &Value| formats().find_map(|format| (format.header)(path, record));
    if is_database(path)? {
        let sessions = formats().find_map(|format| format.headers_in_database);
        return sessions.ok_or(LogError::UnknownForm)?(path);
    }
    if let Some((_, document)) = Document::read(path)? {
        return header(&document).map(|it| vec![it]).ok_or(LogError::UnknownForm);
    }
    let (mut lines, mut fault) = (Lines::open(path)?, None);
    while let Some((_, line)) = lines.next()?.filter(|(number, _)| *number <= HEADER_LINES) {
        for record in records::<Value>(&line) {
            match record {
                Ok(record) if let Some(header) = header(&record) => return Ok(vec![header]),
                Ok(record) if is_bookkeeping(&record) => {}
                Ok(_) => fault = fault.or(Some(LogError::UnknownForm)),
                Err(_) => fault = Some(LogError::NotJson),
            }
        }
    }
    fault.map_or(Ok(Vec::new()), Err)
}

/// Claude Code leaves files with only these when it is started and closed again.
fn is_bookkeeping(record: &Value) -> bool {
    let ids = ["sessionId", "leafUuid", "messageId"];
    record["type"].is_string() && ids.iter().any(|id| record[id].is_string())
}
