//! Claude Code's session logs.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use camino::Utf8Path;
use gatedrift_archive::HostName;
use regex::Regex;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

use super::history::HISTORY;
use super::tools::tool_kind;
use crate::json::{self, regex, text};
use crate::log::builder::{LogBuilder, joined, number_after, tagged};
use crate::log::{EntryKind, LogError, LogFormat, LogHeader};
use crate::{ToolKind, ToolResult};

pub(crate) const LOGS: LogFormat = LogFormat {
    home: ("CLAUDE_CONFIG_DIR", ".claude"),
    globs: &["projects/*/*.jsonl", "projects/*/*/subagents/**/agent-*.jsonl"],
    may_be_under,
    header,
    headers_in_database: None,
    subagents_dir: |header| Some(header.path.with_extension("").join("subagents")),
    read,
    history: Some(&HISTORY),
};

/// The starts of the types of records that hold no words or tool uses, or that repeat them.
const BOOKKEEPING: &str = "agent- ai-title api-request atis- bridge- call- cost- custom-title file-history- \
    last-prompt mode permission-mode pr-link queue-operation summary tag tools-used worktree-";

/// How the texts start that Claude Code itself puts in the user's mouth.
const INJECTED: [&str; 10] = [
    "<local-command-",
    "<bash-",
    "<task-notification>",
    "<teammate-message",
    "<user-prompt-submit-hook>",
    "<user-memory-input>",
    "[Request interrupted",
    "Stop hook feedback:",
    "Caveat: The messages below",
    "This session is being continued from a previous conversation",
];

/// How the results start of tool uses that were refused or cancelled, and so never ran.
const REFUSALS: [&str; 9] = [
    "The user doesn't want to",
    "Permission to use",
    "Permission for this",
    "Claude requested permissions",
    "This command requires approval",
    "PreToolUse:",
    "Hook PreToolUse:",
    "Sibling tool call errored",
    "Cancelled: parallel tool call",
];

/// What Claude Code adds to a message of the user's.
static ADDED: LazyLock<Regex> =
    LazyLock::new(|| regex(r"(?s)<system-reminder>.*?</system-reminder>|<ide_\w+>.*?</ide_\w+>"));

/// Only the fields that are read. The rest, such as each result's second copy, is skipped.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Record {
    r#type: String,
    subtype: Option<String>,
    uuid: Option<String>,
    timestamp: Option<String>,
    cwd: Option<String>,
    git_branch: Option<String>,
    is_sidechain: Option<bool>,
    is_meta: Option<bool>,
    is_compact_summary: Option<bool>,
    origin: Value,
    plan_content: Option<IgnoredAny>,
    message: Option<Message>,
    attachment: Option<Attachment>,
    data: Option<Progress>,
    #[serde(rename = "parentToolUseID")]
    parent_tool_use_id: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Message {
    model: Option<String>,
    content: Value,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Attachment {
    r#type: String,
    command_mode: Option<String>,
    prompt: Value,
    origin: Value,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Progress {
    /// A copy of a subagent's record.
    message: Option<Box<Record>>,
}

/// A project's folder is named after its path, with a dash for all but letters and digits.
fn may_be_under(log: &Utf8Path, root: &Utf8Path) -> bool {
    log.as_str().contains(&root.as_str().replace(|c: char| !c.is_ascii_alphanumeric(), "-"))
}

fn header(path: &Utf8Path, record: &Value) -> Option<LogHeader> {
    if !matches!(text(&record["type"]), "user" | "assistant") || !record["message"].is_object() {
        return None;
    }
    let field = |name: &str| record[name].as_str().map(String::from);
    // A resumed copy may start with records that have the id of the session before.
    let name = path.file_stem().filter(|name| name.len() == 36 && name.contains('-'));
    let mut header =
        LogHeader::new(HostName::Claude, path, name.unwrap_or(text(&record["sessionId"])));
    (header.folder, header.branch) = (field("cwd"), field("gitBranch"));
    if record["isSidechain"] == true {
        let meta = std::fs::read_to_string(path.with_extension("meta.json")).unwrap_or_default();
        let meta = json::parse(&meta).unwrap_or_default();
        let dir = path.ancestors().find(|it| it.ends_with("subagents")).and_then(Utf8Path::parent);
        let by_dir = dir.and_then(Utf8Path::file_name).filter(|name| name.len() == 36);
        header.parent = by_dir.map(String::from).or(field("sessionId"));
        header.id = field("agentId").unwrap_or_else(|| path.to_string());
        header.started_by = meta["toolUseId"].as_str().map(Into::into);
    }
    Some(header)
}

fn read(header: &LogHeader, log: &mut LogBuilder) -> Result<(), LogError> {
    let mut reader = Reader { is_subagent: header.parent.is_some(), ..Reader::default() };
    log.read_lines(&header.path, |log, record, line| reader.record(log, record, line))
}

#[derive(Default)]
struct Reader {
    is_subagent: bool,
    /// The ids of the records with words that were read, since a record may be written again.
    seen: HashSet<String>,
    /// The `/name` that the user has just typed.
    command: Option<String>,
    /// The entries of commands in the background, and of subagents that are at work, by id.
    background: HashMap<String, usize>,
    subagents: HashMap<String, usize>,
    /// Results that were written before their uses, as quick ones can be, each with its line.
    early: HashMap<String, (Value, String)>,
}

impl Reader {
    fn record(&mut self, log: &mut LogBuilder, mut record: Record, line: &str) {
        let is_inline = record.is_sidechain == Some(true) && !self.is_subagent;
        if is_inline {
            // Early versions keep a subagent's records in its parent's log.
            self.subagents.drain().for_each(|(_, index)| hold_inline(log, index));
        }
        log.in_subagent = self.is_subagent || is_inline;
        log.set_time(record.timestamp.as_deref());
        log.set_folder(record.cwd.as_deref());
        if record.cwd.is_some() && record.git_branch.as_deref() != log.branch.as_deref() {
            let branch = record.git_branch.as_deref().filter(|it| !["", "HEAD"].contains(it));
            log.branch = branch.map(Into::into);
        }
        match (record.r#type.as_str(), record.subtype.as_deref()) {
            ("assistant" | "user", _) => self.message(log, record, line),
            ("attachment", _) => self.attachment(log, record.attachment.unwrap_or_default()),
            ("progress", _) => {
                let Some(copy) = record.data.take().and_then(|it| it.message) else { return };
                let started = record.parent_tool_use_id.and_then(|id| self.subagents.remove(&id));
                started.into_iter().for_each(|index| hold_inline(log, index));
                log.in_subagent = true;
                self.message(log, *copy, "");
            }
            ("system", Some("compact_boundary")) => log.log.lacks_start |= log.last().is_none(),
            ("system", Some("local_command")) => self.forget_command(log),
            ("system", _) => {}
            (name, _) if BOOKKEEPING.split(' ').any(|start| name.starts_with(start)) => {}
            _ => log.unknown_record(),
        }
    }

    fn message(&mut self, log: &mut LogBuilder, mut record: Record, line: &str) {
        let Some(Message { model, content }) = record.message.take() else {
            return log.unknown_record();
        };
        let (mut words, blocks) = match content {
            Value::Array(blocks) => (Vec::new(), blocks),
            whole => (vec![joined(whole)], Vec::new()),
        };
        for mut block in blocks.into_iter().filter(Value::is_object) {
            match text(&block["type"]) {
                "text" if record.r#type == "user" => words.push(joined(block["text"].take())),
                "text" if model.as_deref() != Some("<synthetic>") => {
                    log.words(EntryKind::Said, text(&block["text"]));
                }
                "tool_use" => self.start(log, block, &record),
                "tool_result" => self.end(log, block, line),
                _ => {}
            }
        }
        let words = words.join("\n");
        if record.r#type == "assistant" {
            self.command = None;
            log.words(EntryKind::Said, &words);
        } else if !words.is_empty() && record.uuid.take().is_none_or(|id| self.seen.insert(id)) {
            self.user_text(log, &words, &record);
        }
    }

    fn user_text(&mut self, log: &mut LogBuilder, words: &str, record: &Record) {
        let words = words.trim_start();
        if words.starts_with("<task-notification>") {
            self.notification(log, words);
        } else if words.starts_with("<local-command-std") {
            self.forget_command(log);
        } else if record.is_compact_summary == Some(true) {
            log.log.lacks_start |= log.last().is_none();
        } else if record.is_meta == Some(true) {
            // The text of the skill or command comes next after its name.
            let name = self.command.take().filter(|_| !is_injected(words));
            name.into_iter().for_each(|name| log.load_by_name(&name));
        } else if let Some(name) =
            words.starts_with("<command-").then(|| tagged(words, "command-name")).flatten()
        {
            let (name, args) = (name.trim_start_matches('/'), tagged(words, "command-args"));
            log.words(EntryKind::Prompt, &format!("/{name} {}", args.unwrap_or_default()));
            self.command = Some(name.into());
        } else if record.plan_content.is_some() {
            // The plan that follows is the agent's text.
            log.words(EntryKind::Prompt, words.lines().next().unwrap_or_default());
        } else {
            self.command = None;
            log.words(EntryKind::Prompt, &typed(words, &record.origin));
        }
    }

    /// The command was Claude Code's own, such as `/model`, so the agent never saw it.
    fn forget_command(&mut self, log: &mut LogBuilder) {
        if self.command.take().is_some() && matches!(log.last(), Some(EntryKind::Prompt(_))) {
            log.log.entries.pop();
        }
    }

    fn attachment(&mut self, log: &mut LogBuilder, attachment: Attachment) {
        match (attachment.r#type.as_str(), attachment.command_mode.as_deref()) {
            ("instructions", _) => log.log.shows_instructions = true,
            ("queued_command", Some("task-notification")) => {
                self.notification(log, &joined(attachment.prompt));
            }
            ("queued_command", None | Some("prompt")) => {
                log.words(EntryKind::Reply, &typed(&joined(attachment.prompt), &attachment.origin));
            }
            _ => {}
        }
    }

    fn notification(&mut self, log: &mut LogBuilder, words: &str) {
        if let Some(index) = tagged(words, "tool-use-id").and_then(|id| self.background.remove(id))
        {
            log.end_later(index, "", number_after(words, "exit code"));
        }
    }

    fn start(&mut self, log: &mut LogBuilder, mut block: Value, record: &Record) {
        let input = block["input"].take();
        let (id, name) = (text(&block["id"]), text(&block["name"]));
        let kind = match input["command"].as_str() {
            Some(script) if name == "Monitor" => ToolKind::Shell(script.into()),
            _ => tool_kind(name, &input, &[]),
        };
        let Some(index) = log.start(id, &record.uuid, (name, kind, input)) else { return };
        let Some(logged) = log.tool(index) else { return };
        logged.is_opaque = ["PowerShell", "REPL"].contains(&name);
        if ["Agent", "Task", "Workflow"].contains(&name) {
            logged.subagent = Some(String::new());
            self.subagents.insert(id.into(), index);
        }
        self.early.remove(id).into_iter().for_each(|(result, line)| self.end(log, result, &line));
    }

    fn end(&mut self, log: &mut LogBuilder, mut block: Value, line: &str) {
        let id = &text(&block["tool_use_id"]).to_owned();
        if !log.has_started(id) {
            self.early.insert(id.clone(), (block.clone(), line.into()));
        }
        let output = joined(block["content"].take());
        self.subagents.remove(id);
        let Some(index) = log.take_waiting(id) else { return };
        let Some(logged) = log.tool(index) else { return };
        // Few results need the record's details, which repeat the whole output.
        let details = || json::parse(line).unwrap_or_default();
        if let Some(subagent) = &mut logged.subagent {
            *subagent = text(&details()["toolUseResult"]["agentId"]).into();
        }
        let is_shell = matches!(logged.tool.kind, ToolKind::Shell(_));
        let is_error = block["is_error"] == true;
        let reply = match output.split_once("the user said:") {
            Some((_, words)) if is_error && output.starts_with(REFUSALS[0]) => {
                words.split("\n\nNote: The user's next").next().map(String::from)
            }
            _ if logged.tool.name == "AskUserQuestion" && !is_error => Some(answers(&details())),
            _ => None,
        };
        let result = if is_error {
            failure(output, is_shell, line)
        } else if is_shell {
            let goes_on = logged.tool.runs_in_background()
                || logged.tool.name == "Monitor"
                || line.contains(r#""backgroundTaskId":"#);
            self.background.extend(goes_on.then(|| (id.into(), index)));
            // Some failures, such as grep's finding nothing, are not errors to Claude Code.
            let may_have_failed = [
                r#""returnCodeInterpretation":"#,
                r#""interrupted":true"#,
                r#""interrupted": true"#,
            ];
            let is_known = !goes_on && !may_have_failed.iter().any(|sign| line.contains(sign));
            ToolResult::Done { output, code: is_known.then_some(0) }
        } else {
            ToolResult::Done { output, code: None }
        };
        log.end(index, result);
        log.words(EntryKind::Reply, &reply.unwrap_or_default());
    }
}

fn failure(output: String, is_shell: bool, line: &str) -> ToolResult {
    let reason = output.trim_start_matches("<tool_use_error>").trim_start_matches("Error: ");
    if reason.starts_with("Exit code ") {
        let code = number_after(reason, "Exit code");
        ToolResult::Done { output, code }
    } else if line.contains(r#""toolDenialKind":"#)
        || REFUSALS.iter().any(|start| reason.starts_with(start))
        || (is_shell && output.starts_with("<tool_use_error>"))
    {
        ToolResult::Denied(output)
    } else {
        ToolResult::Failed(output)
    }
}

fn hold_inline(log: &mut LogBuilder, index: usize) {
    log.tool(index).into_iter().for_each(|logged| logged.subagent = None);
}

fn is_injected(words: &str) -> bool {
    INJECTED.iter().any(|start| words.starts_with(start))
}

/// The part of a message that a person typed.
fn typed(words: &str, origin: &Value) -> String {
    let own = if words.contains('<') { ADDED.replace_all(words, "") } else { words.into() };
    let is_human = origin["kind"].as_str().is_none_or(|kind| kind == "human");
    if is_human && !is_injected(own.trim_start()) { own.into() } else { String::new() }
}

fn answers(record: &Value) -> String {
    let answers = record["toolUseResult"]["answers"].as_object().into_iter().flatten();
    Vec::from_iter(answers.map(|(_, answer)| text(answer))).join("\n")
}
