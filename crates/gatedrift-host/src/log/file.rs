//! The records in a log's file, which may be compressed, torn or still being written.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};

use camino::Utf8Path;
use serde::de::DeserializeOwned;
use serde_json::{Deserializer, Value};

use crate::json;

/// A longer line is taken for a damaged one. The longest real ones hold a few screenshots.
const LINE_LIMIT: u64 = 64 << 20;
/// A log that is one JSON document is held in memory whole.
const DOCUMENT_LIMIT: u64 = 256 << 20;
/// How hosts' records start. A whole one may follow a torn one on its line.
const RECORD_STARTS: [&str; 4] =
    [r#"{"parentUuid":"#, r#"{"timestamp":"#, r#"{"type":"#, r#"{"id":"#];

/// Why a file could not be read as a log.
#[derive(Debug, thiserror::Error)]
pub enum LogError {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error(transparent)]
    Database(#[from] rusqlite::Error),
    #[error("it is neither JSON lines nor one JSON object, in UTF-8")]
    NotJson,
    #[error("it is JSON, but not in the form of any host's log")]
    UnknownForm,
    #[error("it is one JSON document of more than {} MB", DOCUMENT_LIMIT >> 20)]
    TooLarge,
}

pub(crate) fn open(path: &Utf8Path) -> Result<Box<dyn BufRead>, LogError> {
    // Opening a pipe would wait for ever, and a log is read twice.
    if !path.metadata()?.is_file() {
        return Err(io::Error::other("it is not a regular file").into());
    }
    let file = BufReader::with_capacity(1 << 16, File::open(path)?);
    if path.extension() != Some("zst") {
        return Ok(Box::new(file));
    }
    let decoder = ruzstd::decoding::StreamingDecoder::new(file).map_err(io::Error::other)?;
    Ok(Box::new(BufReader::new(decoder)))
}

pub(crate) fn is_database(path: &Utf8Path) -> Result<bool, LogError> {
    Ok(open(path)?.fill_buf()?.starts_with(b"SQLite format 3\0"))
}

/// A file's lines, one at a time.
pub(crate) struct Lines {
    file: Box<dyn BufRead>,
    bytes: Vec<u8>,
    number: usize,
}

impl Lines {
    pub(crate) fn open(path: &Utf8Path) -> Result<Self, LogError> {
        Ok(Self { file: open(path)?, bytes: Vec::new(), number: 0 })
    }

    /// The next line and its number.
    pub(crate) fn next(&mut self) -> io::Result<Option<(usize, Cow<'_, str>)>> {
        self.bytes.clear();
        let length = (&mut self.file).take(LINE_LIMIT).read_until(b'\n', &mut self.bytes)?;
        if length == 0 {
            return Ok(None);
        }
        if length as u64 == LINE_LIMIT && !self.bytes.ends_with(b"\n") {
            self.file.skip_until(b'\n')?;
        }
        self.number += 1;
        // The strict check is several times quicker than the lossy one.
        let text = str::from_utf8(&self.bytes)
            .map_or_else(|_| String::from_utf8_lossy(&self.bytes), Cow::Borrowed);
        Ok(Some((self.number, text)))
    }
}

/// A crash can leave NULs where a file was extended and never written.
pub(crate) fn trimmed(line: &str) -> &str {
    line.trim_matches(|c: char| c.is_whitespace() || c == '\u{feff}' || c == '\0')
}

/// The records on a line, in order, and the text of whatever is not one.
pub(crate) fn records<T: DeserializeOwned>(line: &str) -> Vec<Result<T, String>> {
    let line = trimmed(line);
    if let Some(record) = line.starts_with('{').then(|| serde_json::from_str(line).ok()).flatten() {
        return vec![Ok(record)];
    }
    let line = json::without_half_pairs(line);
    let (mut found, mut rest) = (Vec::new(), &*line);
    while rest.starts_with('{') {
        let mut stream = Deserializer::from_str(rest).into_iter();
        let Some(Ok(record)) = stream.next() else { break };
        found.push(Ok(record));
        rest = trimmed(&rest[stream.byte_offset()..]);
    }
    if !rest.is_empty() {
        let starts = RECORD_STARTS.iter().flat_map(|start| rest.match_indices(start).take(16));
        let whole =
            starts.filter_map(|(at, _)| Some((at, serde_json::from_str(&rest[at..]).ok()?)));
        let whole = whole.min_by_key(|(at, _)| *at);
        found.push(Err(rest[..whole.as_ref().map_or(rest.len(), |(at, _)| *at)].into()));
        found.extend(whole.map(|(_, record)| Ok(record)));
    }
    found
}

/// A file that is one JSON document, on any number of lines.
pub(crate) struct Document {
    text: String,
    /// How far [`Self::line_of`] has come, in bytes and in lines.
    reached: (usize, usize),
}

impl Document {
    /// `None` if the file is anything else, such as JSON lines.
    pub(crate) fn read(path: &Utf8Path) -> Result<Option<(Self, Value)>, LogError> {
        let mut lines = Lines::open(path)?;
        let is_document = |line: &str| line == "{" || line.contains(r#""messages":"#);
        if !lines.next()?.is_some_and(|(_, line)| is_document(trimmed(&line))) {
            return Ok(None);
        }
        if path.metadata()?.len() > DOCUMENT_LIMIT {
            return Err(LogError::TooLarge);
        }
        let mut bytes = Vec::new();
        open(path)?.take(DOCUMENT_LIMIT).read_to_end(&mut bytes)?;
        let text = String::from_utf8_lossy(&bytes).into_owned();
        Ok(json::parse(trimmed(&text)).map(|value| (Self { text, reached: (0, 1) }, value)))
    }

    /// The line on which an id next occurs.
    pub(crate) fn line_of(&mut self, id: &str) -> usize {
        let (from, line) = self.reached;
        let passed = self.text[from..].find(id).unwrap_or(0);
        self.reached = (from + passed, line + self.text[from..][..passed].matches('\n').count());
        self.reached.1
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn whole_records_are_found_beside_torn_ones() {
        let (a, b) = (json!({"type": "a"}), json!({"type": "b"}));
        let read = records::<Value>;
        assert_eq!(read(&format!("\u{feff}{a}{b}\r\n")), [Ok(a.clone()), Ok(b.clone())]);
        assert_eq!(read(&format!(r#"{{"x":"to{b}"#)), [Err(r#"{"x":"to"#.into()), Ok(b)]);
        assert_eq!(read(&format!(r#"{a}{{"x"#)), [Ok(a), Err(r#"{"x"#.into())]);
        assert_eq!(read("\0\0\n"), []);
    }

    #[test]
    fn a_record_that_is_quoted_in_a_torn_one_is_not_a_record() {
        let quoting = json!({"output": json!({"type": "a"}).to_string()}).to_string();
        let torn = quoting.trim_end_matches("\"}");
        assert_eq!(records::<Value>(torn), [Err(torn.into())]);
    }
}
