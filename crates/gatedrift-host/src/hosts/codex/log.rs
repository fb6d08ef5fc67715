//! Codex's rollouts. Events repeat what the model's items say, so words are taken from the events
//! and tool uses from the items.

use std::collections::{HashMap, HashSet};

use camino::Utf8Path;
use gatedrift_archive::HostName;
use serde::Deserialize;
use serde_json::{Value, json};

use super::code_mode::Code;
use super::history::HISTORY;
use crate::json::{self, exit_code, items, text};
use crate::log::builder::{LogBuilder, joined, number_after, tagged};
use crate::log::{EntryKind, LogError, LogFormat, LogHeader};
use crate::{ToolKind, ToolResult};

pub(crate) const LOGS: LogFormat = LogFormat {
    home: ("CODEX_HOME", ".codex"),
    globs: &["sessions/**/rollout-*.jsonl*", "archived_sessions/**/rollout-*.jsonl*"],
    may_be_under: |_, _| true,
    header,
    headers_in_database: None,
    subagents_dir: |_| None,
    read,
    history: Some(&HISTORY),
};

/// The stream's names for these tools, so that one `host_tool` selector serves trials and logs.
const SHELL: &str = "command_execution";
const PATCH: &str = "file_change";

const BOOKKEEPING: [&str; 5] =
    ["compacted", "inter_agent_", "token_", "world_state", "retained_context"];

#[derive(Default, Deserialize)]
#[serde(default)]
struct Record {
    timestamp: Option<String>,
    r#type: String,
    payload: Payload,
}

/// The fields that are read, of every type of payload.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Payload {
    r#type: String,
    cwd: Option<String>,
    history_base: Value,
    role: Option<String>,
    content: Value,
    message: Value,
    call_id: Option<String>,
    name: Option<String>,
    namespace: Option<String>,
    arguments: Value,
    input: Value,
    action: Value,
    output: Value,
    exit_code: Value,
    invocation: Value,
    item: Value,
}

fn header(path: &Utf8Path, record: &Value) -> Option<LogHeader> {
    let payload = record.get("payload")?;
    let field = |pointer: &str| payload.pointer(pointer)?.as_str().map(String::from);
    let id = match text(&record["type"]) {
        "session_meta" => text(&payload["id"]),
        // The first line is lost.
        "turn_context" | "response_item" | "event_msg" => "",
        _ => return None,
    };
    let parent = field("/source/subagent/thread_spawn/parent_thread_id");
    Some(LogHeader {
        parent: parent.or(field("/parent_thread_id").filter(|_| payload["source"].is_object())),
        forked_from: field("/forked_from_id").or(field("/history_base/thread_id")),
        folder: field("/cwd"),
        commit: field("/git/commit_hash"),
        branch: field("/git/branch"),
        ..LogHeader::new(HostName::Codex, path, id)
    })
}

fn read(header: &LogHeader, log: &mut LogBuilder) -> Result<(), LogError> {
    let mut reader = Reader::default();
    log.read_lines(&header.path, |log, record, _| reader.record(log, record))
}

#[derive(Default)]
struct Reader {
    /// The entries of the model's own calls, by id.
    calls: HashMap<String, usize>,
    /// The entries of commands that are still running, by Codex's number for the process.
    running: HashMap<i32, usize>,
    /// For each `write_stdin` that waits for its result, the entry of its command.
    polls: HashMap<String, usize>,
    /// The id of the script that is running, and the entries of what its source asks for.
    script: Option<(String, Vec<usize>)>,
    /// Commands that an event has shown to have ended, with their exit codes.
    ended: HashMap<usize, Option<i32>>,
    /// The log has an event for each command that ran.
    records_commands: bool,
    /// The skills that have been loaded in this turn.
    skills: HashSet<String>,
    timestamp: Option<String>,
}

impl Reader {
    fn record(&mut self, log: &mut LogBuilder, Record { timestamp, r#type, payload }: Record) {
        log.set_time(timestamp.as_deref());
        self.timestamp = timestamp;
        match r#type.as_str() {
            "session_meta" | "turn_context" => {
                log.set_folder(payload.cwd.as_deref());
                log.log.lacks_start |= !payload.history_base.is_null();
            }
            "event_msg" => self.event(log, payload),
            "response_item" => self.item(log, payload),
            name if BOOKKEEPING.iter().any(|start| name.starts_with(start)) => {}
            _ => log.unknown_record(),
        }
    }

    fn event(&mut self, log: &mut LogBuilder, mut event: Payload) {
        let id = event.call_id.unwrap_or_default();
        match event.r#type.as_str() {
            "user_message" => self.prompt(log, text(&event.message)),
            "agent_message" => log.words(EntryKind::Said, text(&event.message)),
            "exec_command_end" => {
                let index = self.calls.get(&id).copied();
                index
                    .into_iter()
                    .for_each(|it| self.exited(log, it, "", exit_code(&event.exit_code)));
            }
            "mcp_tool_call_end" if !self.calls.contains_key(&id) => {
                self.scripted_mcp_call(log, &id, &event.invocation);
            }
            "item_completed" if event.item.is_object() => {
                self.records_commands = true;
                let item = &mut event.item;
                match text(&item["type"]) {
                    "UserMessage" => self.prompt(log, &joined(item["content"].take())),
                    "AgentMessage" => log.words(EntryKind::Said, &joined(item["content"].take())),
                    "CommandExecution" if item["source"] != "user_shell" => {
                        self.execution(log, item)
                    }
                    "FileChange" => self.file_change(log, item),
                    "McpToolCall" if !self.calls.contains_key(text(&item["id"])) => {
                        self.scripted_mcp_call(log, text(&item["id"]), item);
                    }
                    _ => {}
                }
            }
            _ => {}
        }
    }

    fn prompt(&mut self, log: &mut LogBuilder, words: &str) {
        self.skills.clear();
        // Its extension for editors puts the open files before the user's words.
        let own = words.rsplit("## My request for Codex:").next().unwrap_or(words);
        if !own.starts_with("<user_shell_command>") {
            log.words(EntryKind::Prompt, own);
        }
    }

    fn item(&mut self, log: &mut LogBuilder, item: Payload) {
        let (id, name) = (item.call_id.unwrap_or_default(), item.name.unwrap_or_default());
        match item.r#type.as_str() {
            "message" if item.role.as_deref() == Some("user") => {
                for part in items(&item.content).iter().map(|part| text(&part["text"])) {
                    log.log.shows_instructions |= part.starts_with("# AGENTS.md instructions")
                        || part.starts_with("<user_instructions>");
                    let skill = part.strip_prefix("<skill>").and_then(|it| tagged(it, "name"));
                    let skill = skill.filter(|name| self.skills.insert((*name).into()));
                    skill.into_iter().for_each(|name| log.load_by_name(name));
                }
            }
            "function_call" => {
                let input = json::parse(text(&item.arguments)).unwrap_or(item.arguments);
                self.call(log, &id, &(item.namespace.unwrap_or_default(), name), input);
            }
            "local_shell_call" => {
                self.call(log, &id, &(String::new(), "shell".into()), item.action)
            }
            "custom_tool_call" if name == "exec" => self.start_script(log, &id, item.input),
            "custom_tool_call" => self.call(log, &id, &(String::new(), name), item.input),
            "web_search_call" => {
                let target = item.action["query"].as_str().unwrap_or(text(&item.action["url"]));
                let tool = ("web_search", ToolKind::Web(target.into()), Value::Null);
                let index = log.start("", &self.timestamp, tool);
                index.into_iter().for_each(|index| log.end(index, done("", None)));
            }
            "function_call_output" | "custom_tool_call_output" => {
                self.output(log, &id, joined(item.output));
            }
            _ => {}
        }
    }

    fn call(
        &mut self,
        log: &mut LogBuilder,
        id: &str,
        (namespace, name): &(String, String),
        input: Value,
    ) {
        let (shown, kind) = match name.as_str() {
            "exec_command" => (SHELL, ToolKind::Shell(text(&input["cmd"]).into())),
            "shell" | "shell_command" | "container.exec" => {
                (SHELL, ToolKind::Shell(script(&input["command"])))
            }
            "apply_patch" => (PATCH, ToolKind::Other),
            name if namespace.starts_with("mcp__") || name.starts_with("mcp__") => {
                ("mcp_tool_call", mcp_tool(&format!("{namespace}__{name}")))
            }
            name => (name, ToolKind::Other),
        };
        let process = exit_code(&input["session_id"]).filter(|_| name == "write_stdin");
        self.polls.extend(process.and_then(|it| Some((id.into(), *self.running.get(&it)?))));
        let types_something = process.is_some() && text(&input["chars"]).trim().len() > 1;
        let input = match &kind {
            ToolKind::Shell(command) => json!({"command": command, "workdir": input["workdir"]}),
            ToolKind::Mcp(_) => mcp_input(input),
            _ => input,
        };
        let Some(index) = log.start(id, &self.timestamp, (shown, kind, input)) else { return };
        self.calls.insert(id.into(), index);
        if let Some(logged) = log.tool(index) {
            logged.is_opaque = types_something;
            logged.subagent = (name == "spawn_agent").then(String::new);
        }
    }

    fn output(&mut self, log: &mut LogBuilder, id: &str, output: String) {
        let Some(index) = log.take_waiting(id) else { return };
        if let Some((_, asked)) = self.script.take_if(|(script, _)| script == id) {
            self.end_script(log, &asked, &output);
            return log.end(index, done(&output, None));
        }
        let Some(logged) = log.tool(index) else { return };
        let is_shell = matches!(logged.tool.kind, ToolKind::Shell(_));
        let Output { body, code, process } = Output::read(&output);
        let code = self.ended.get(&index).copied().unwrap_or(code);
        if let Some(subagent) = &mut logged.subagent {
            let Some(reply) = json::parse(&output) else {
                return log.end(index, ToolResult::Failed(output));
            };
            *subagent = text(&reply["agent_id"]).into();
        }
        let result = match code {
            None if process.is_none() && is_refusal(&output) => ToolResult::Denied(output.clone()),
            None if process.is_none() && is_shell => ToolResult::Failed(output.clone()),
            _ if logged.tool.name == PATCH && code != Some(0) && !output.contains("Success.") => {
                ToolResult::Failed(output.clone())
            }
            _ => done(&body, code),
        };
        log.end(index, result);
        match self.polls.remove(id) {
            Some(command) => self.exited(log, command, &body, code),
            None => self.running.extend(process.filter(|_| is_shell).map(|it| (it, index))),
        }
    }

    /// Notes more of a command's output, and its exit code if it has one by now.
    fn exited(&mut self, log: &mut LogBuilder, index: usize, more: &str, code: Option<i32>) {
        let code = code.or(self.ended.get(&index).copied().flatten());
        self.ended.insert(index, code);
        log.end_later(index, more, code);
    }

    fn start_script(&mut self, log: &mut LogBuilder, id: &str, source: Value) {
        let Code { commands, patches, is_opaque } = Code::read(text(&source));
        let Some(index) = log.start(id, &self.timestamp, ("exec", ToolKind::Other, source)) else {
            return;
        };
        log.tool(index)
            .into_iter()
            .for_each(|it| it.is_opaque = is_opaque && !self.records_commands);
        let commands = commands.into_iter().map(|it| shell_use(it, None));
        let patches = patches.into_iter().map(|it| (PATCH, ToolKind::Other, it.into()));
        let asked = patches.chain(commands).enumerate();
        let asked = asked
            .filter_map(|(place, tool)| self.start_in_script(log, id, &place.to_string(), tool));
        self.script = Some((id.into(), asked.collect()));
    }

    /// It has the id of its script, and may not run until something shows that it did.
    fn start_in_script(
        &self,
        log: &mut LogBuilder,
        script: &str,
        part: &str,
        tool: (&str, ToolKind, Value),
    ) -> Option<usize> {
        let index = log.start(&format!("{script}/{part}"), &self.timestamp, tool)?;
        let logged = log.tool(index)?;
        (logged.id, logged.may_not_have_run) = (script.into(), true);
        Some(index)
    }

    /// `asked` are the uses in the script's source that no event has shown.
    fn end_script(&mut self, log: &mut LogBuilder, asked: &[usize], output: &str) {
        let has_failed = output.starts_with("Script failed");
        let is_alone = asked.len() == 1 && output.matches("\"exit_code\":").count() == 1;
        for (place, &index) in asked.iter().enumerate() {
            let Some(logged) = log.tool(index) else { continue };
            let is_shell = matches!(logged.tool.kind, ToolKind::Shell(_));
            let was_stopped =
                has_failed && (asked.len() == 1 || (self.records_commands && place == 0));
            let result = match was_stopped {
                true if is_refusal(output) => ToolResult::Denied(output.into()),
                _ if self.records_commands => continue,
                _ if has_failed && !is_shell => ToolResult::Failed(output.into()),
                _ => done(output, number_after(output, "\"exit_code\":").filter(|_| is_alone)),
            };
            logged.may_not_have_run = has_failed && !was_stopped;
            log.end(index, result);
        }
    }

    /// The entry for an event about a script's own use of a tool.
    fn scripted(
        &mut self,
        log: &mut LogBuilder,
        id: &str,
        tool: (&str, ToolKind, Value),
    ) -> Option<usize> {
        let (script, asked) = match &mut self.script {
            Some((script, asked)) => (script.clone(), asked),
            None => (id.into(), &mut Vec::new()),
        };
        // The event's command has each template filled in.
        let fits = |&index: &usize| {
            log.tool(index).is_some_and(|it| match (&it.tool.kind, &tool.1) {
                (ToolKind::Shell(written), ToolKind::Shell(run)) => {
                    run.starts_with(written.split('$').next().unwrap_or_default())
                        && (written == run || written.contains('$'))
                }
                _ => it.tool.name == tool.0,
            })
        };
        let index = match asked.iter().position(fits).map(|place| asked.remove(place)) {
            Some(index) => {
                let logged = log.tool(index)?;
                (logged.tool.kind, logged.tool.input) = (tool.1, tool.2);
                index
            }
            None => self.start_in_script(log, &script, id, tool)?,
        };
        log.tool(index)?.may_not_have_run = false;
        self.calls.insert(id.into(), index);
        Some(index)
    }

    fn execution(&mut self, log: &mut LogBuilder, item: &Value) {
        let (id, code) = (text(&item["id"]), exit_code(&item["exit_code"]));
        if let Some(&index) = self.calls.get(id) {
            return self.exited(log, index, "", code);
        }
        let folder = url::Url::parse(text(&item["cwd"])).ok().and_then(|it| it.to_file_path().ok());
        let folder = folder.as_ref().and_then(|it| it.to_str());
        let Some(index) = self.scripted(log, id, shell_use(script(&item["command"]), folder))
        else {
            return;
        };
        log.tool(index)
            .into_iter()
            .for_each(|it| it.folder = folder.map(Into::into).or(it.folder.take()));
        let output = text(&item["aggregated_output"]);
        let is_declined = item["status"] == "declined";
        log.end(
            index,
            if is_declined { ToolResult::Denied(output.into()) } else { done(output, code) },
        );
    }

    fn file_change(&mut self, log: &mut LogBuilder, item: &Value) {
        let id = text(&item["id"]);
        let heading = |(path, change): (&String, &Value)| match text(&change["type"]) {
            "add" => format!("*** Add File: {path}\n"),
            "delete" => format!("*** Delete File: {path}\n"),
            _ => format!("*** Update File: {path}\n"),
        };
        let patch: String =
            item["changes"].as_object().into_iter().flatten().map(heading).collect();
        if !self.calls.contains_key(id)
            && let Some(index) = self.scripted(log, id, (PATCH, ToolKind::Other, patch.into()))
        {
            let has_worked = item["status"] == "completed";
            log.end(
                index,
                if has_worked { done("", None) } else { ToolResult::Failed(String::new()) },
            );
        }
    }

    fn scripted_mcp_call(&mut self, log: &mut LogBuilder, id: &str, call: &Value) {
        let kind = mcp_tool(&format!("{}__{}", text(&call["server"]), text(&call["tool"])));
        let index =
            self.scripted(log, id, ("mcp_tool_call", kind, mcp_input(call["arguments"].clone())));
        index.into_iter().for_each(|index| log.end(index, done("", None)));
    }
}

/// A tool's result, without the lines that Codex puts before a command's output.
struct Output {
    body: String,
    code: Option<i32>,
    /// The number of a process that is still running.
    process: Option<i32>,
}

impl Output {
    fn read(output: &str) -> Self {
        if let Some(old) = output.starts_with("{\"output\"").then(|| json::parse(output)).flatten()
        {
            let (body, code) =
                (text(&old["output"]).into(), exit_code(&old["metadata"]["exit_code"]));
            return Self { body, code, process: None };
        }
        let (head, body) = output.split_once("\nOutput:\n").unwrap_or((output, output));
        let number = |start: &str| {
            head.lines()
                .rev()
                .find_map(|it| number_after(it.starts_with(start).then_some(it)?, start))
        };
        let code = number("Process exited with code").or_else(|| number("Exit code:"));
        Self { body: body.into(), code, process: number("Process running with session ID") }
    }
}

fn done(output: &str, code: Option<i32>) -> ToolResult {
    ToolResult::Done { output: output.into(), code }
}

fn is_refusal(output: &str) -> bool {
    let start = &output[..output.floor_char_boundary(4_000)];
    start.starts_with("approval policy is")
        || ["Rejected(", "rejected by user"].iter().any(|sign| start.contains(sign))
}

fn shell_use(command: String, folder: Option<&str>) -> (&'static str, ToolKind, Value) {
    let input = json!({"command": command, "workdir": folder});
    (SHELL, ToolKind::Shell(command), input)
}

/// The model's own text, from a command that is a script or a list of words.
fn script(command: &Value) -> String {
    let words = Vec::from_iter(items(command).iter().map(text));
    match words[..] {
        [] => text(command).into(),
        [shell, "-c" | "-lc", script] if shell.ends_with("sh") => script.into(),
        _ => shlex::try_join(words).unwrap_or_default(),
    }
}

/// Adds the names under which GitHub's own server takes the arguments of Codex's GitHub app.
fn mcp_input(mut input: Value) -> Value {
    let repository =
        ["repository_full_name", "repo_full_name"].iter().find_map(|key| input[key].as_str());
    if let Some((owner, name)) = repository.and_then(|it| it.split_once('/')) {
        let names = (owner.into(), name.into());
        (input["owner"], input["repo"]) = names;
        if let Some(number) = input.get("pr_number").cloned() {
            input["pullNumber"] = number;
        }
    }
    input
}

/// The tools of Codex's GitHub app are known by the name of GitHub's own server.
fn mcp_tool(name: &str) -> ToolKind {
    let words = name.split(['_', '.']).filter(|word| !word.is_empty());
    let name = Vec::from_iter(words).join("_");
    ToolKind::Mcp(name.trim_start_matches("mcp_").trim_start_matches("codex_apps_").into())
}
