//! Codex's session file, which holds what its stream leaves out.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use camino::Utf8Path;
use regex::Regex;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::json::{self, items, regex, text};
use crate::read::side_file::read_first_log;
use crate::read::stream::Stream;
use crate::{EventKind, ToolKind, ToolResult, ToolUse};

static SKILL_FILE: LazyLock<Regex> = LazyLock::new(|| regex(r"/([^/\n]+)/SKILL\.md"));
/// An entry in the list of skills that has no description.
static UNDESCRIBED: LazyLock<Regex> = LazyLock::new(|| regex(r"(?m)^- (\S+?):? +\(file: "));

#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Rollout {
    model: String,
    /// The skills that the model was told of; `None` without the start of the file.
    skills: Option<BTreeSet<String>>,
    /// The last turn's commands. One that the sandbox stops at once has no event in the stream.
    commands: Vec<String>,
    /// The skills that the last prompt loaded with `$name`.
    loaded: Vec<String>,
    undescribed: Vec<String>,
}

pub(crate) fn extras(home: &Utf8Path, _turn: u32) -> BTreeMap<String, String> {
    // Names start with the time, so the main thread's comes before its subagents'.
    let rollout = read_first_log(home, ".codex/sessions", 4).map(|file| Rollout::parse(&file));
    rollout.map(|rollout| ("rollout".into(), json!(rollout).to_string())).into_iter().collect()
}

impl Rollout {
    fn parse(file: &[u8]) -> Self {
        let mut rollout = Self::default();
        for line in file.split(|&byte| byte == b'\n') {
            let line = json::parse(&String::from_utf8_lossy(line)).unwrap_or_default();
            let payload = &line["payload"];
            match (text(&line["type"]), text(&payload["type"])) {
                ("session_meta", _) => rollout.skills = Some(BTreeSet::new()),
                ("turn_context", _) => rollout.model = text(&payload["model"]).into(),
                (_, "task_started") => (rollout.commands, rollout.loaded) = Default::default(),
                (_, "message") if payload["role"] != "assistant" => rollout.note_skills(payload),
                (_, "function_call") if payload["name"] == "exec_command" => {
                    let arguments = json::parse(text(&payload["arguments"])).unwrap_or_default();
                    rollout.commands.extend(arguments["cmd"].as_str().map(String::from));
                }
                _ => {}
            }
        }
        rollout
    }

    fn note_skills(&mut self, message: &Value) {
        for part in items(&message["content"]).iter().map(|part| text(&part["text"])) {
            let loaded = part.strip_prefix("<skill>\n<name>").and_then(|rest| rest.split_once('<'));
            self.loaded.extend(loaded.map(|(name, _)| name.to_owned()));
            self.undescribed
                .extend(UNDESCRIBED.captures_iter(part).map(|entry| entry[1].to_owned()));
            if let Some(skills) = &mut self.skills {
                skills.extend(SKILL_FILE.captures_iter(part).map(|file| file[1].to_owned()));
            }
        }
    }

    pub(super) fn add_to(mut self, stream: &mut Stream) {
        stream.model(&self.model);
        stream.turn.skills_offered = self.skills.map(Vec::from_iter);
        stream.turn.undescribed = self.undescribed;
        stream.loaded_by_name = self.loaded;
        for event in &stream.turn.events {
            if let EventKind::Tool(ToolUse { kind: ToolKind::Shell(shown), .. }) = &event.kind
                && let Some(index) = self.commands.iter().position(|command| command == shown)
            {
                self.commands.remove(index);
            }
        }
        for command in self.commands {
            let input = json!({"command": command});
            stream.start_tool("", "command_execution", ToolKind::Shell(command), &input);
            stream.end_tool("", ToolResult::Denied("stopped before it was shown".into()));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const FILE: &str = r#"{"type":"session_meta"}
{"payload":{"type":"message","role":"developer","content":[{"text":"(file: r0/tidy/SKILL.md)"}]}}
{"payload":{"type":"function_call","name":"exec_command","arguments":"{\"cmd\":\"first\"}"}}
{"payload":{"type":"message","role":"assistant","content":[{"text":"See r0/other/SKILL.md"}]}}
{"payload":{"type":"task_started"}}
{"type":"turn_context","payload":{"model":"small"}}
{"payload":{"type":"function_call","name":"exec_command","arguments":"{\"cmd\":\"second\"}"}}"#;

    #[test]
    fn skills_are_the_sessions_and_commands_the_last_turns() {
        let skills = Some(["tidy".into()].into());
        let expected = Rollout {
            model: "small".into(),
            skills,
            commands: vec!["second".into()],
            ..Rollout::default()
        };
        assert_eq!(Rollout::parse(FILE.as_bytes()), expected);
    }

    #[test]
    fn a_file_without_its_start_does_not_deny_that_a_skill_was_offered() {
        assert_eq!(Rollout::parse(&FILE.as_bytes()[60..]).skills, None);
    }
}
