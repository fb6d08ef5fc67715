//! The streams that the real CLIs printed.

use std::collections::BTreeMap;
use std::fs;

use camino::{Utf8Path, Utf8PathBuf};
use gatedrift_archive::{Ending, HostName};
use gatedrift_host::{EventKind, Reading, ToolUse, TurnOutput, adapter};
use serde_json::Value;

pub(crate) const CLIS: [HostName; 5] =
    [HostName::Claude, HostName::Codex, HostName::Gemini, HostName::Opencode, HostName::Copilot];

fn folder(host: HostName) -> Utf8PathBuf {
    Utf8Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/streams/{host}"))
}

pub(crate) fn stream(host: HostName, name: &str) -> String {
    fs::read_to_string(folder(host).join(format!("{name}.jsonl"))).unwrap()
}

pub(crate) fn names(host: HostName) -> Vec<String> {
    let files = folder(host).read_dir_utf8().unwrap();
    let mut names: Vec<String> =
        files.map(|file| file.unwrap().path().file_stem().unwrap().into()).collect();
    names.sort();
    names
}

pub(crate) fn read_turns(host: HostName, turns: &[&[u8]], ending: Ending) -> Vec<Reading> {
    let extras = &BTreeMap::new();
    let turns: Vec<_> = turns.iter().map(|stdout| TurnOutput { stdout, ending, extras }).collect();
    adapter(host).read(&turns)
}

pub(crate) fn read_text(host: HostName, turns: &[&str], ending: Ending) -> Vec<Reading> {
    read_turns(host, &turns.iter().map(|turn| turn.as_bytes()).collect::<Vec<_>>(), ending)
}

pub(crate) fn lines(events: &[Value]) -> String {
    events.iter().map(|event| format!("{event}\n")).collect()
}

pub(crate) fn read_bytes(host: HostName, stdout: impl AsRef<[u8]>) -> Reading {
    read_turns(host, &[stdout.as_ref()], Ending::Exit(0)).remove(0)
}

pub(crate) fn read(host: HostName, name: &str) -> Reading {
    read_bytes(host, stream(host, name))
}

pub(crate) fn tools(reading: &Reading) -> impl Iterator<Item = &ToolUse> {
    reading.events.iter().filter_map(|event| match &event.kind {
        EventKind::Tool(tool) => Some(tool),
        _ => None,
    })
}

pub(crate) fn said(reading: &Reading) -> Vec<&str> {
    let words = reading.events.iter().filter_map(|event| match &event.kind {
        EventKind::Said(words) => Some(words.as_str()),
        _ => None,
    });
    words.collect()
}
