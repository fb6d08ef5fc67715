//! Gemini CLI.

use gatedrift_archive::{Ending, Usage};
use serde_json::{Value, json};

use crate::adapter::{names_host, same_model};
use crate::launch::{ANSWER_ONLY, allowed_commands};
use crate::login::{Env, Sources};
use crate::stream::{Line, Stream, text};
use crate::{
    Access, Adapter, Close, Launch, Login, Reading, Session, Settings, ToolKind, ToolResult,
    TurnOutput,
};

const BASE_URL: &str = "GOOGLE_GEMINI_BASE_URL";
const API_KEY: &str = "GEMINI_API_KEY";

pub(super) struct Gemini;

impl Adapter for Gemini {
    fn program(&self) -> Option<&'static str> {
        Some("gemini")
    }

    fn login(&self, settings: &Settings, tier: &Env, user: &Env) -> Login {
        let sources = Sources::new(settings, tier, user, BASE_URL);
        let stored = || sources.vendor_login("GEMINI_CLI_HOME", "", ".gemini/oauth_creds.json");
        let mut login = (sources.key(&[API_KEY]).map(|key| key.login(API_KEY)))
            .or_else(|| Some(stored()?.shared()))
            .unwrap_or_else(|| {
                sources.keyless(API_KEY, "sign in with `gemini`, or set GEMINI_API_KEY")
            });
        login.keep(BASE_URL, sources.base_url);
        login.keep("GOOGLE_CLOUD_PROJECT", sources.get("GOOGLE_CLOUD_PROJECT"));
        login.endpoints = sources.endpoints(match login.paths.is_empty() {
            true => &["generativelanguage.googleapis.com"],
            false => &["cloudcode-pa.googleapis.com", "oauth2.googleapis.com"],
        });
        login
    }

    fn launch(&self, session: &Session) -> Launch {
        let mut launch = Launch::new(session);
        let home = session.home.join(".gemini");
        launch.file(&home.join("settings.json"), settings_file(session));
        launch.file(
            &home.join("policies/session.toml"),
            toml::to_string(&policy(session)).unwrap_or_default(),
        );
        if *session.access == Access::NoTools {
            launch.file(&home.join("system.md"), ANSWER_ONLY);
            launch.set("GEMINI_SYSTEM_MD", home.join("system.md"));
        }
        launch.link_login(session.login, &home);
        launch.set("GEMINI_CLI_TRUST_WORKSPACE", true);
        // It would otherwise start twice, to give itself a larger heap.
        launch.set("GEMINI_CLI_NO_RELAUNCH", true);
        launch.args(["--output-format=stream-json"]);
        launch.args([match session.access {
            Access::NoTools => "--approval-mode=default",
            Access::Restricted { .. } => "--approval-mode=auto_edit",
            Access::Unrestricted => "--approval-mode=yolo",
        }]);
        launch.option("--model", session.settings.model.as_ref());
        launch.option("--resume", session.resume);
        launch.args.extend_from_slice(&session.settings.args);
        launch
    }

    fn read(&self, turns: &[TurnOutput]) -> Vec<Reading> {
        let read = |turn: &TurnOutput| {
            Stream::parse(turn.stdout, |stream, line| take(stream, line, turn.ending))
        };
        turns.iter().map(|turn| read(turn).finish()).collect()
    }

    fn own_traffic(&self, url: &str) -> bool {
        names_host(url, &["play.googleapis.com", "www.googleapis.com"])
    }

    fn serves(&self, asked: &str, answered: &str) -> bool {
        match asked {
            "pro" | "flash-lite" => answered.contains(asked),
            "flash" => answered.contains("flash") && !answered.contains("flash-lite"),
            _ => {
                asked.starts_with("auto")
                    || same_model(asked, answered.trim_end_matches("-customtools"))
            }
        }
    }
}

fn settings_file(session: &Session) -> Value {
    let auth = if session.login.paths.is_empty() { "gemini-api-key" } else { "oauth-personal" };
    json!({
        "security": {"auth": {"selectedType": auth}},
        "general": {
            "maxAttempts": 3,
            "enableAutoUpdate": false,
            "enableAutoUpdateNotification": false,
        },
        "privacy": {"usageStatisticsEnabled": false},
        "model": {"maxSessionTurns": session.settings.max_steps.map_or(-1, i64::from)},
        "mcpServers": session.mcp_servers(),
    })
}

fn policy(session: &Session) -> Value {
    let rule =
        |tool: &str, decision| json!({"toolName": tool, "decision": decision, "priority": 100});
    let rules = match session.access {
        Access::NoTools => vec![rule("*", "deny")],
        Access::Restricted { stubs } => {
            let mut shell = rule("run_shell_command", "allow");
            shell["commandPrefix"] = json!(allowed_commands(stubs));
            shell["allowRedirection"] = true.into();
            vec![shell, rule("activate_skill", "allow"), rule("mcp_*", "allow")]
        }
        Access::Unrestricted => Vec::new(),
    };
    json!({"rule": rules})
}

fn take(stream: &mut Stream, line: &Value, ending: Ending) -> Line {
    let id = text(&line["tool_id"]);
    match text(&line["type"]) {
        "init" => stream.session(&line["session_id"]),
        "message" if line["role"] == "assistant" => stream.said_more(text(&line["content"])),
        "message" => {}
        "tool_use" => {
            let (name, input) = (text(&line["tool_name"]), &line["parameters"]);
            stream.start_tool(id, name, tool_kind(name, input), input);
        }
        "tool_result" => stream.end_tool(id, tool_result(line)),
        // A success can follow these, although the model never ended its turn.
        "error"
            if line["severity"] == "error" || text(&line["message"]).contains("Loop detected") =>
        {
            stream.reading.close = failure(&line["message"], ending);
        }
        "result" => take_result(stream, line, ending),
        _ => return Line::Unknown,
    }
    Line::Known
}

fn tool_kind(name: &str, input: &Value) -> ToolKind {
    let field = |name: &str| text(&input[name]).to_owned();
    match name {
        "run_shell_command" => ToolKind::Shell(field("command")),
        "activate_skill" => ToolKind::Skill(field("name")),
        "read_file" => ToolKind::of_read(&field("file_path")),
        "web_fetch" => ToolKind::Web(field("url") + &field("prompt")),
        "google_web_search" => ToolKind::Web(field("query")),
        _ => name.strip_prefix("mcp_").map_or(ToolKind::Other, |tool| ToolKind::Mcp(tool.into())),
    }
}

fn tool_result(line: &Value) -> ToolResult {
    let error = text(&line["error"]["message"]).into();
    match text(&line["error"]["type"]) {
        _ if line["status"] == "success" => {
            ToolResult::Done { output: text(&line["output"]).into(), code: None }
        }
        // A tool that the policy forbids is not registered at all.
        "policy_violation" | "tool_not_registered" => ToolResult::Denied(error),
        _ => ToolResult::Failed(error),
    }
}

fn take_result(stream: &mut Stream, line: &Value, ending: Ending) {
    let stats = &line["stats"];
    let (input, total) = (stats["input_tokens"].as_u64(), stats["total_tokens"].as_u64());
    // Thinking is billed as output, but is only in the total.
    let output = total.zip(input).and_then(|(total, input)| total.checked_sub(input));
    let output_tokens = output.max(stats["output_tokens"].as_u64());
    stream.reading.usage = Usage { input_tokens: input, output_tokens, usd: None };

    let mut models: Vec<_> = (stats["models"].as_object().into_iter().flatten())
        .filter_map(|(name, used)| Some((used["total_tokens"].as_u64().filter(|&n| n > 0)?, name)))
        .collect();
    models.sort_unstable();
    models.iter().rev().for_each(|(_, name)| stream.model(name));

    if line["status"] != "success" && line["error"].is_object() {
        stream.reading.close = failure(&line["error"]["message"], ending);
    } else if stream.reading.close == Close::Missing {
        stream.reading.close = match text(&line["status"]) {
            "success" => Close::Finished,
            status => Close::failed(None, status),
        };
    }
}

fn failure(message: &Value, ending: Ending) -> Close {
    let message = text(message);
    if message.contains("session turns") || message.contains("Loop detected") {
        return Close::Capped(message.into());
    }
    // The exit code is the HTTP status modulo 256.
    let status = match ending {
        Ending::Exit(code @ 144..=255) => u64::try_from(code + 256).ok(),
        _ => None,
    };
    Close::failed(status, message)
}
