//! Claude Code.

use std::time::SystemTime;

use gatedrift_archive::Usage;
use serde_json::{Value, json};

use crate::adapter::{names_host, same_model};
use crate::launch::{ANSWER_ONLY, allowed_commands};
use crate::login::{Env, Sources, Stored};
use crate::stream::{Line, Stream, items, subtract_earlier_turns, sum, text};
use crate::{
    Access, Adapter, Close, Launch, Login, Reading, Session, Settings, ToolKind, ToolResult,
    TurnOutput,
};

const BASE_URL: &str = "ANTHROPIC_BASE_URL";
const API_KEY: &str = "ANTHROPIC_API_KEY";
const OAUTH_TOKEN: &str = "CLAUDE_CODE_OAUTH_TOKEN";

/// The default set also schedules jobs and sends messages, which would outlast the trial.
const TOOLS: &str =
    "Agent,Bash,Edit,Glob,Grep,NotebookEdit,Read,Skill,TodoWrite,WebFetch,WebSearch,Write";

pub(super) struct Claude;

impl Adapter for Claude {
    fn program(&self) -> Option<&'static str> {
        Some("claude")
    }

    fn skills_dir(&self) -> &'static str {
        ".claude/skills"
    }

    fn login(&self, settings: &Settings, tier: &Env, user: &Env) -> Login {
        let sources = Sources::new(settings, tier, user, BASE_URL);
        let stored = || sources.stored("CLAUDE_CONFIG_DIR", ".claude", ".credentials.json");
        let remedy = "set CLAUDE_CODE_OAUTH_TOKEN (from `claude setup-token`) or ANTHROPIC_API_KEY";
        let mut login = sources
            .key(&["ANTHROPIC_AUTH_TOKEN", API_KEY, OAUTH_TOKEN])
            .map(|key| key.login(&key.name))
            .or_else(|| subscription(&stored()?))
            .unwrap_or_else(|| sources.keyless(API_KEY, remedy));
        login.keep(BASE_URL, sources.base_url);
        login.endpoints = sources.endpoints(&["api.anthropic.com"]);
        login
    }

    fn launch(&self, session: &Session) -> Launch {
        let mut launch = Launch::new(session);
        launch.set("CLAUDE_CODE_DISABLE_AUTO_MEMORY", 1);
        launch.set("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", 1);
        launch.set("CLAUDE_CODE_MAX_RETRIES", 2);
        launch.set("DISABLE_AUTOUPDATER", 1);
        // Bypassing permissions is refused as root; a list of allowed tools is not.
        launch.args(["--print", "--verbose", "--output-format=stream-json"]);
        launch.args([
            "--permission-mode=dontAsk",
            "--setting-sources=project",
            "--strict-mcp-config",
        ]);
        let answers_only = *session.access == Access::NoTools;
        launch.option("--tools", Some(if answers_only { "" } else { TOOLS }));
        launch.option("--system-prompt", answers_only.then_some(ANSWER_ONLY));

        let settings = session.home.join(".claude/session.json");
        launch.file(&settings, settings_file(session));
        launch.option("--settings", Some(settings));
        if !session.mcp.is_empty() {
            launch.option("--mcp-config", Some(json!({"mcpServers": session.mcp_servers()})));
        }
        launch.option("--model", session.settings.model.as_ref());
        launch.option("--max-turns", session.settings.max_steps);
        launch.option("--resume", session.resume);
        launch.args.extend_from_slice(&session.settings.args);
        launch
    }

    fn read(&self, turns: &[TurnOutput]) -> Vec<Reading> {
        subtract_earlier_turns(
            turns.iter().map(|turn| Stream::parse(turn.stdout, take).finish()).collect(),
        )
    }

    fn own_traffic(&self, url: &str) -> bool {
        names_host(url, &["api.anthropic.com", "statsig.anthropic.com", "downloads.claude.ai"])
    }

    fn serves(&self, asked: &str, answered: &str) -> bool {
        match asked.trim_end_matches("[1m]") {
            "default" | "best" => true,
            "opusplan" => answered.contains("opus") || answered.contains("sonnet"),
            family if family.chars().all(char::is_alphabetic) => answered.contains(family),
            model => same_model(model, answered.trim_end_matches("[1m]")),
        }
    }
}

/// Lends the access token alone. Sharing the folder would let the agent edit the user's hooks, and
/// trials that each refreshed a single-use token could log the user out.
fn subscription(stored: &Stored) -> Option<Login> {
    let oauth = &stored.json["claudeAiOauth"];
    let mut login =
        Login::by_variable(stored.source(), OAUTH_TOKEN, oauth["accessToken"].as_str()?);
    let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis();
    if oauth["expiresAt"].as_u64().is_some_and(|end| u128::from(end) < now) {
        login.problem = Some(format!(
            "the login in {} has expired: start `claude` once to renew it, or set {OAUTH_TOKEN} \
             (from `claude setup-token`)",
            stored.path
        ));
    }
    Some(login)
}

fn settings_file(session: &Session) -> Value {
    let mut allow: Vec<String> = match session.access {
        Access::NoTools => Vec::new(),
        Access::Restricted { stubs } => {
            let commands =
                allowed_commands(stubs).into_iter().map(|name| format!("Bash({name} *)"));
            let files = ["Read", "Edit"].map(|tool| format!("{tool}(/{}/**)", session.root));
            commands.chain(files).chain(["Skill".into(), "Agent".into()]).collect()
        }
        Access::Unrestricted => TOOLS.split(',').map(String::from).collect(),
    };
    allow.extend(session.mcp.iter().map(|server| format!("mcp__{}", server.name)));
    let outer_memory: Vec<String> = (session.workspace.ancestors().skip(1))
        .flat_map(|dir| {
            ["CLAUDE.md", "CLAUDE.local.md", "AGENTS.md", ".claude/**"]
                .map(|name| dir.join(name).into())
        })
        .collect();
    json!({
        "permissions": {"allow": allow},
        "claudeMdExcludes": outer_memory,
        "disableBundledSkills": true,
        // The check asks the vendor about each domain, which a base URL's proxy would refuse.
        "skipWebFetchPreflight": true,
    })
}

fn take(stream: &mut Stream, line: &Value) -> Line {
    stream.session(&line["session_id"]);
    match (text(&line["type"]), text(&line["subtype"])) {
        ("system", "init") => take_init(stream, line),
        ("system", "permission_denied") => {
            let reason = text(&line["message"]).into();
            stream.end_tool(text(&line["tool_use_id"]), ToolResult::Denied(reason));
        }
        ("assistant", _) => take_message(stream, line),
        ("user", _) => take_tool_results(stream, line),
        ("result", _) => take_result(stream, line),
        ("system" | "rate_limit_event" | "tool_progress", _) => {}
        _ => return Line::Unknown,
    }
    Line::Known
}

fn take_init(stream: &mut Stream, line: &Value) {
    let names = |skills: &Vec<Value>| skills.iter().map(|name| text(name).into()).collect();
    stream.reading.close = Close::Missing;
    stream.reading.skills_offered = line["skills"].as_array().map(names);
    stream.reading.mcp_failed = items(&line["mcp_servers"])
        .iter()
        .filter(|server| !matches!(text(&server["status"]), "connected" | "pending"))
        .map(|server| text(&server["name"]).into())
        .collect();
}

fn take_message(stream: &mut Stream, line: &Value) {
    let model = text(&line["message"]["model"]);
    // Error notices pose as the assistant.
    if model == "<synthetic>" {
        return;
    }
    let main = line["parent_tool_use_id"].is_null();
    if main {
        stream.model(model);
        stream.reading.close = Close::Missing;
    }
    for block in items(&line["message"]["content"]) {
        let (name, input) = (text(&block["name"]), &block["input"]);
        match text(&block["type"]) {
            "text" if main => stream.said(text(&block["text"])),
            "tool_use" | "server_tool_use" => {
                stream.start_tool(text(&block["id"]), name, tool_kind(name, input), input);
            }
            _ => {}
        }
    }
}

fn tool_kind(name: &str, input: &Value) -> ToolKind {
    let field = |name: &str| text(&input[name]).to_owned();
    match name {
        "Bash" => ToolKind::Shell(field("command")),
        "Skill" => ToolKind::Skill(field("skill").trim_start_matches('/').into()),
        "Read" => ToolKind::of_read(&field("file_path")),
        "WebFetch" | "web_fetch" => ToolKind::Web(field("url")),
        "WebSearch" | "web_search" => ToolKind::Web(field("query")),
        _ => match name.strip_prefix("mcp__") {
            Some(tool) => ToolKind::Mcp(tool.replacen("__", "_", 1)),
            None => ToolKind::Other,
        },
    }
}

fn take_tool_results(stream: &mut Stream, line: &Value) {
    let blocks = items(&line["message"]["content"]).iter();
    for block in blocks.filter(|block| block["type"] == "tool_result") {
        let id = &block["tool_use_id"];
        let output = match &block["content"] {
            Value::Array(parts) => parts.iter().map(|part| text(&part["text"])).collect(),
            content => text(content).to_owned(),
        };
        let refused = items(&line["tool_result_meta"])
            .iter()
            .any(|meta| meta["id"] == *id && meta["permission_decision"]["decision"] == "reject");
        let code =
            output.strip_prefix("Exit code ").and_then(|rest| rest.lines().next()?.parse().ok());
        let result = if block["is_error"] != true {
            ToolResult::Done { output, code: None }
        } else if code.is_some() {
            ToolResult::Done { output, code }
        } else if refused || output.starts_with("Permission to use") {
            ToolResult::Denied(output)
        } else {
            ToolResult::Failed(output)
        };
        stream.end_tool(text(id), result);
    }
}

fn take_result(stream: &mut Stream, line: &Value) {
    // Unlike `usage`, these include subagents; like the cost, they run on across turns.
    let models = || line["modelUsage"].as_object().into_iter().flat_map(|models| models.values());
    let input = ["/inputTokens", "/cacheReadInputTokens", "/cacheCreationInputTokens"];
    stream.reading.usage = Usage {
        input_tokens: sum(models(), &input),
        output_tokens: sum(models(), &["/outputTokens"]),
        usd: line["total_cost_usd"].as_f64(),
    };
    let subtype = text(&line["subtype"]);
    let message = line["result"].as_str().or(line["errors"][0].as_str()).unwrap_or(subtype);
    // An API failure has the subtype "success" too.
    let failed =
        subtype != "success" || line["is_error"] == true || line["terminal_reason"] == "api_error";
    stream.reading.close = match line["terminal_reason"].as_str() {
        _ if subtype.starts_with("error_max_") => Close::Capped(message.into()),
        _ if failed && message.contains("output token maximum") => Close::token_limit(),
        _ if failed => Close::failed(line["api_error_status"].as_u64(), message),
        _ if line["stop_reason"] == "max_tokens" => Close::token_limit(),
        None | Some("completed") => Close::Finished,
        Some(reason) => Close::Capped(reason.into()),
    };
}
