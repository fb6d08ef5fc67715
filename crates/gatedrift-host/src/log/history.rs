//! The part of a real session that a trial goes on from.

use std::collections::HashMap;
use std::sync::Arc;

use camino::Utf8Path;
use gatedrift_archive::HostName;
use regex::{Captures, Regex};
use serde_json::Value;

use super::entry::LogHeader;
use super::file::{Lines, LogError, records};
use crate::json::{regex, text};

/// What the agent is told where the history had a file that this trial lacks.
const ABSENT: &str = "(There is no such file.)";

/// How one host's log is made fit to resume.
#[derive(Debug)]
pub(crate) struct HistoryFormat {
    /// Keeps only the conversation. It is also given the record before which the log was cut.
    pub trim: fn(Vec<Value>, Option<&Value>) -> Vec<Value>,
    /// Where a record has the session's folder, as a JSON pointer.
    pub folder: &'static str,
    /// Puts today's instructions and skill in.
    pub renew: fn(&mut Vec<Value>, &mut Renewal),
}

/// A log without the user's settings, the model's reasoning, or the instructions of its day.
#[derive(Clone, Debug)]
pub struct History {
    pub host: HostName,
    pub records: Vec<Value>,
    format: &'static HistoryFormat,
}

impl PartialEq for History {
    fn eq(&self, other: &Self) -> bool {
        self.records == other.records
    }
}

/// A history, with the texts that one trial has in place of those in it.
#[derive(Clone, Debug)]
pub struct Continuation {
    pub history: Arc<History>,
    /// Each name of an instructions file, with the text that the workspace has under it.
    pub instructions: Vec<(&'static str, Option<String>)>,
    /// The skill under test, and its `SKILL.md` unless this variant is without it.
    pub skill: Option<(String, Option<String>)>,
}

/// What a host's `renew` needs.
pub(crate) struct Renewal<'a> {
    today: &'a Continuation,
    pub workspace: &'a Utf8Path,
    pub model: Option<&'a str>,
    /// For each of those files, the pattern of a tool's input that reads it, and its text.
    files: Vec<(Regex, &'a str)>,
    /// The texts that are due as results, by the id of the call.
    due: HashMap<String, &'a str>,
}

impl History {
    /// Reads the records before a line. Damaged ones are left out.
    pub(super) fn read(
        header: &LogHeader,
        format: &'static HistoryFormat,
        end: usize,
    ) -> Result<Self, LogError> {
        let (mut lines, mut kept, mut next) = (Lines::open(&header.path)?, Vec::new(), None);
        while let Some((number, line)) = lines.next()?.filter(|(number, _)| *number <= end) {
            let mut whole = records::<Value>(&line).into_iter().flatten().filter(Value::is_object);
            if number < end { kept.extend(whole) } else { next = whole.next_back() }
        }
        Ok(Self { host: header.host, records: (format.trim)(kept, next.as_ref()), format })
    }

    /// Makes it a session that began in `to`, with the paths under `from` moved there.
    pub fn moved(mut self, from: &str, to: &str) -> Self {
        let path = regex(&format!(r"{}([^\w.-]|$)", regex::escape(from)));
        for record in &mut self.records {
            if Utf8Path::new(from).parent().is_some() {
                replace_texts(record, &|text| {
                    path.replace_all(text, |it: &Captures| format!("{to}{}", &it[1])).into()
                });
            }
            record.pointer_mut(self.format.folder).into_iter().for_each(|it| *it = to.into());
        }
        self
    }

    pub fn to_json_lines(&self) -> String {
        self.records.iter().map(|record| format!("{record}\n")).collect()
    }
}

impl Continuation {
    /// The log that a host resumes.
    pub(crate) fn log(&self, workspace: &Utf8Path, model: Option<&str>) -> String {
        let History { records, format, .. } = &*self.history;
        let folder = records.iter().find_map(|record| record.pointer(format.folder)?.as_str());
        let mut history =
            History::clone(&self.history).moved(folder.unwrap_or("/"), workspace.as_str());

        let top = format!(r#"(?:[\s"']|\./|{}/)"#, regex::escape(workspace.as_str()));
        let instructions = self
            .instructions
            .iter()
            .map(|(name, text)| (format!("{top}{}", regex::escape(name)), text));
        let skill = self
            .skill
            .iter()
            .map(|(name, text)| (format!(r"/{}/SKILL\.md", regex::escape(name)), text));
        let reads = |path: String| {
            regex(&format!(r"\b(?:Read|bat|cat|head|nl|sed|tail)\b[^;&|>\n]*{path}"))
        };
        let files = instructions
            .chain(skill)
            .map(|(path, text)| (reads(path), text.as_deref().unwrap_or(ABSENT)));
        let mut renewal =
            Renewal { today: self, workspace, model, files: files.collect(), due: HashMap::new() };
        (format.renew)(&mut history.records, &mut renewal);
        history.to_json_lines()
    }
}

impl<'a> Renewal<'a> {
    pub(crate) fn instructions(&self, file: &str) -> Option<&'a str> {
        self.today.instructions.iter().find(|(name, _)| *name == file)?.1.as_deref()
    }

    /// Today's text for a skill that the history loaded, if it is the one under test.
    pub(crate) fn skill(&self, shown: &str) -> Option<&'a str> {
        let (name, text) = self.today.skill.as_ref()?;
        (shown.rsplit([':', '/']).next() == Some(name)).then(|| text.as_deref().unwrap_or(ABSENT))
    }

    /// Notes a tool's use, given as its name and its input.
    pub(crate) fn note_call(&mut self, id: &Value, call: &str) {
        let read = self.files.iter().find(|(reads, _)| reads.is_match(call));
        self.due.extend(read.map(|(_, today)| (text(id).into(), *today)));
    }

    /// Replaces the result of a call that read one of the files.
    pub(crate) fn renew_result(&mut self, id: &str, result: &mut Value) {
        self.due.remove(id).into_iter().for_each(|today| *result = today.into());
    }
}

fn replace_texts(value: &mut Value, replace: &dyn Fn(&str) -> String) {
    match value {
        Value::String(text) => *text = replace(text),
        Value::Array(items) => items.iter_mut().for_each(|item| replace_texts(item, replace)),
        Value::Object(fields) => {
            fields.values_mut().for_each(|field| replace_texts(field, replace))
        }
        _ => {}
    }
}

/// Removes the fields of an object that are not named.
pub(crate) fn keep_fields(object: &mut Value, names: &str) {
    object
        .as_object_mut()
        .into_iter()
        .for_each(|it| it.retain(|name, _| names.split(' ').any(|kept| kept == name)));
}

/// The items of the array at a JSON pointer, to be changed.
pub(crate) fn items_at<'a>(
    value: &'a mut Value,
    pointer: &str,
) -> impl Iterator<Item = &'a mut Value> {
    value
        .pointer_mut(pointer)
        .and_then(Value::as_array_mut)
        .into_iter()
        .flatten()
        .filter(|it| it.is_object())
}
