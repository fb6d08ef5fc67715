//! Builds a reading from a stream of JSON lines: the part that all hosts share.

use std::collections::HashMap;
use std::sync::LazyLock;

use gatedrift_archive::Usage;
use regex::Regex;
use serde_json::Value;

use crate::{Event, EventKind, Reading, ToolKind, ToolResult, ToolUse};

/// The most lines of a turn that are kept as unknown events. A flood of short ones would take a
/// hundred times its size in memory; the archive has them all.
const UNKNOWN_LIMIT: usize = 1_000;

/// The text of a JSON string, and none for anything else.
pub(crate) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// The items of a JSON array, and none for anything else.
pub(crate) fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

pub(crate) fn exit_code(value: &Value) -> Option<i32> {
    value.as_i64()?.try_into().ok()
}

/// The sum of the numbers at some JSON pointers; unknown if there is none.
pub(crate) fn sum<'a>(
    values: impl IntoIterator<Item = &'a Value>,
    pointers: &[&str],
) -> Option<u64> {
    values
        .into_iter()
        .flat_map(|value| pointers.iter().filter_map(|pointer| value.pointer(pointer)?.as_u64()))
        .reduce(u64::saturating_add)
}

/// Whether an adapter made sense of a line. Lines that it did not are kept as they are.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Line {
    Known,
    Unknown,
}

#[derive(Default)]
pub(crate) struct Stream {
    pub(crate) reading: Reading,
    /// Where the current line starts.
    offset: u64,
    /// The index of each tool's event, by the host's id for it.
    tools: HashMap<String, usize>,
}

impl Stream {
    pub(crate) fn parse(stdout: &[u8], mut take: impl FnMut(&mut Self, &Value) -> Line) -> Self {
        let (mut stream, mut unknown) = (Self::default(), 0);
        for raw in stdout.split_inclusive(|&byte| byte == b'\n') {
            let line = String::from_utf8_lossy(raw);
            let line = line.trim_start_matches('\u{feff}').trim();
            let known = |json: Value| take(&mut stream, &json) == Line::Known;
            let is_known = line.starts_with('{') && serde_json::from_str(line).is_ok_and(known);
            if !line.is_empty() && !is_known && unknown < UNKNOWN_LIMIT {
                stream.push(EventKind::Unknown(line.into()));
                unknown += 1;
            }
            stream.offset += raw.len() as u64;
        }
        stream
    }

    fn push(&mut self, kind: EventKind) {
        self.reading.events.push(Event { offset: self.offset, kind });
    }

    pub(crate) fn said(&mut self, words: &str) {
        if !words.trim().is_empty() {
            self.push(EventKind::Said(words.into()));
        }
    }

    /// Part of a message, which continues the one before unless something came between.
    pub(crate) fn said_more(&mut self, words: &str) {
        match self.reading.events.last_mut() {
            Some(Event { kind: EventKind::Said(message), .. }) => message.push_str(words),
            _ => self.said(words),
        }
    }

    pub(crate) fn session(&mut self, id: &Value) {
        if let Some(id) = id.as_str() {
            self.reading.session = Some(id.into());
        }
    }

    pub(crate) fn model(&mut self, name: &str) {
        if !name.is_empty() && !self.reading.models.iter().any(|known| known == name) {
            self.reading.models.push(name.into());
        }
    }

    /// Adds one step's usage to the turn's.
    pub(crate) fn used(&mut self, step: Usage) {
        let add = |a: Option<u64>, b| a.into_iter().chain(b).reduce(u64::saturating_add);
        let usage = &mut self.reading.usage;
        usage.input_tokens = add(usage.input_tokens, step.input_tokens);
        usage.output_tokens = add(usage.output_tokens, step.output_tokens);
        usage.usd = usage.usd.into_iter().chain(step.usd).reduce(|a, b| a + b);
    }

    /// Notes a tool's use, unless one with this id still waits for its result.
    pub(crate) fn start_tool(&mut self, id: &str, name: &str, kind: ToolKind, input: &Value) {
        if self.pending(id).is_some_and(|tool| tool.name == name && tool.input == *input) {
            return;
        }
        self.tools.insert(id.into(), self.reading.events.len());
        let (name, input) = (name.into(), input.clone());
        self.push(EventKind::Tool(ToolUse { name, kind, input, result: ToolResult::Pending }));
    }

    /// Gives a tool its result; the first stands.
    pub(crate) fn end_tool(&mut self, id: &str, result: ToolResult) {
        if let Some(tool) = self.pending(id) {
            tool.result = result;
        }
    }

    pub(crate) fn pending(&mut self, id: &str) -> Option<&mut ToolUse> {
        match &mut self.reading.events.get_mut(*self.tools.get(id)?)?.kind {
            EventKind::Tool(tool) if tool.result == ToolResult::Pending => Some(tool),
            _ => None,
        }
    }

    /// The reading, in which a command that read a skill is followed by its activation.
    pub(crate) fn finish(mut self) -> Reading {
        for event in std::mem::take(&mut self.reading.events) {
            let activation = match &event.kind {
                EventKind::Tool(tool) => activation(tool),
                _ => None,
            };
            let activation =
                activation.map(|tool| Event { offset: event.offset, kind: EventKind::Tool(tool) });
            self.reading.events.push(event);
            self.reading.events.extend(activation);
        }
        self.reading
    }
}

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("a valid regex")
}

static READS_SKILL: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r"(?:^|[\s;&|(/'\x22])(?:awk|bat|cat|head|less|more|nl|sed|tail)\s[^;&|>\n]*skills/([^/*?$\n]+)/SKILL\.md",
    )
});
static FRONT_MATTER: LazyLock<Regex> = LazyLock::new(|| {
    regex(r"(?m)---\r?\n(?:.*\n){0,20}?name:[ \t]*['\x22]?([^'\x22\r\n]*[^'\x22\s])")
});

fn activation(tool: &ToolUse) -> Option<ToolUse> {
    let ToolKind::Shell(command) = &tool.kind else { return None };
    if !command.contains("SKILL.md") {
        return None;
    }
    let named = READS_SKILL.captures(command).map(|found| found[1].to_owned());
    let (name, result) = match &tool.result {
        ToolResult::Done { output, code } => {
            // The front matter proves the reading, however the path was spelt and the rest ended.
            let name = match FRONT_MATTER.captures(output) {
                Some(shown) => named.unwrap_or_else(|| shown[1].into()),
                None => {
                    named.filter(|_| code.unwrap_or(0) == 0 && !output.contains("No such file"))?
                }
            };
            (name, ToolResult::Done { output: String::new(), code: None })
        }
        other => (named?, other.clone()),
    };
    let (kind, input) = (ToolKind::Skill(name), tool.input.clone());
    Some(ToolUse { name: tool.name.clone(), kind, input, result })
}

impl ToolKind {
    /// The kind of a host's own file reader: an activation if the file is a skill.
    pub(crate) fn of_read(path: &str) -> Self {
        match path.rsplit('/').collect::<Vec<_>>()[..] {
            ["SKILL.md", name, "skills", ..] => Self::Skill(name.into()),
            _ => Self::Other,
        }
    }
}

/// Turns running totals into what each turn used. A total that fell was started afresh.
pub(crate) fn subtract_earlier_turns(mut readings: Vec<Reading>) -> Vec<Reading> {
    fn step<T: Copy + PartialOrd + std::ops::Sub<Output = T>>(
        now: &mut Option<T>,
        last: &mut Option<T>,
    ) {
        let Some(total) = *now else { return };
        if let Some(earlier) = last.replace(total).filter(|&earlier| earlier <= total) {
            *now = Some(total - earlier);
        }
    }
    let mut last = Usage::default();
    for Reading { usage, .. } in &mut readings {
        step(&mut usage.input_tokens, &mut last.input_tokens);
        step(&mut usage.output_tokens, &mut last.output_tokens);
        step(&mut usage.usd, &mut last.usd);
    }
    readings
}

#[cfg(test)]
mod tests {
    use super::*;

    fn activated(command: &str, output: &str, code: i32) -> Option<ToolKind> {
        let result = ToolResult::Done { output: output.into(), code: Some(code) };
        let kind = ToolKind::Shell(command.into());
        activation(&ToolUse { name: "bash".into(), kind, input: Value::Null, result })
            .map(|tool| tool.kind)
    }

    #[test]
    fn reading_a_skill_activates_it_however_the_path_is_spelt() {
        let skill = Some(ToolKind::Skill("tidy".into()));
        let text = "---\nname: tidy\n---\nBe tidy.\n";
        assert_eq!(
            activated("sed -n '5,99p' /w/.agents/skills/tidy/SKILL.md", "Be tidy.", 0),
            skill
        );
        assert_eq!(activated("cd .agents/skills/tidy && cat SKILL.md; false", text, 1), skill);
        assert_eq!(activated("cat .agents/skills/*/SKILL.md", text, 0), skill);
    }

    #[test]
    fn naming_or_missing_a_skill_does_not_activate_it() {
        assert_eq!(activated("ls .agents/skills/tidy/SKILL.md", "SKILL.md", 0), None);
        assert_eq!(activated("cat x > .agents/skills/tidy/SKILL.md", "", 0), None);
        assert_eq!(activated("cat skills/tidy/SKILL.md", "", 1), None);
    }
}
