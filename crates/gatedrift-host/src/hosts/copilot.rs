//! GitHub Copilot CLI.

use std::collections::BTreeMap;

use camino::Utf8PathBuf;
use gatedrift_archive::Usage;
use serde_json::{Value, json};

use crate::adapter::{names_host, same_model};
use crate::launch::allowed_commands;
use crate::login::{Env, Sources, Stored};
use crate::side_file::read_tail;
use crate::stream::{Line, Stream, exit_code, items, subtract_earlier_turns, sum, text};
use crate::{
    Access, Adapter, Close, Launch, Login, Reading, Session, Settings, ToolKind, ToolResult,
    TurnOutput,
};

const BASE_URL: &str = "COPILOT_PROVIDER_BASE_URL";
const API_KEY: &str = "COPILOT_PROVIDER_API_KEY";
const TOKEN: &str = "COPILOT_GITHUB_TOKEN";
const USAGE_LIMIT: u64 = 1 << 20;

const VENDOR: &[&str] = &[
    "api.github.com",
    "api.githubcopilot.com",
    "api.business.githubcopilot.com",
    "api.enterprise.githubcopilot.com",
    "api.individual.githubcopilot.com",
];

pub(super) struct Copilot;

impl Adapter for Copilot {
    fn program(&self) -> Option<&'static str> {
        Some("copilot")
    }

    fn check(&self, settings: &Settings) -> Result<(), String> {
        if settings.base_url.is_some() && settings.model.is_none() {
            return Err("copilot needs a `model` to go with `base_url`".into());
        }
        settings.without_step_cap("copilot")
    }

    fn login(&self, settings: &Settings, tier: &Env, user: &Env) -> Login {
        let sources = Sources::new(settings, tier, user, BASE_URL);
        let found = match sources.base_url {
            Some(_) => sources
                .key(&[API_KEY, "COPILOT_PROVIDER_BEARER_TOKEN"])
                .map(|key| key.login(&key.name)),
            // The user's GH_TOKEN is their tracker's credential: only a tier can offer it.
            None => (sources.tier_key(&[TOKEN, "GH_TOKEN", "GITHUB_TOKEN"]))
                .or_else(|| sources.key(&[TOKEN]))
                .map(|key| key.login(TOKEN))
                .or_else(|| {
                    stored_token(&sources.vendor_login(
                        "COPILOT_HOME",
                        ".copilot",
                        "config.json",
                    )?)
                }),
        };
        let remedy =
            "set COPILOT_GITHUB_TOKEN to a token whose only permission is Copilot Requests";
        let mut login = found.unwrap_or_else(|| sources.keyless(API_KEY, remedy));
        login.keep(BASE_URL, sources.base_url);
        login.keep("COPILOT_PROVIDER_TYPE", sources.get("COPILOT_PROVIDER_TYPE"));
        login.endpoints = sources.endpoints(VENDOR);
        login
    }

    fn launch(&self, session: &Session) -> Launch {
        let mut launch = Launch::new(session);
        if session.login.env.contains_key(BASE_URL) {
            // Otherwise it runs `gh auth token`, which would land among the agent's calls.
            launch.set("COPILOT_OFFLINE", true);
        }
        launch.args([
            "--output-format=json",
            "--no-auto-update",
            "--no-ask-user",
            "--no-remote-export",
        ]);
        // Its own GitHub server would reach the real tracker without going through gh.
        launch.args(["--disable-builtin-mcps", "--disable-client-telemetry"]);
        launch.option("--secret-env-vars", Some(format!("{TOKEN},GH_TOKEN,GITHUB_TOKEN")));
        launch.option("--usage-output-file", Some(usage_file(session)));
        allow(&mut launch, session);
        if !session.mcp.is_empty() {
            launch.option(
                "--additional-mcp-config",
                Some(json!({"mcpServers": session.mcp_servers()})),
            );
        }
        launch.option("--model", session.settings.model.as_ref());
        launch.option("--resume", session.resume);
        launch.args.extend_from_slice(&session.settings.args);
        launch
    }

    fn extras(&self, session: &Session) -> BTreeMap<String, String> {
        let file = read_tail(session.home, &usage_file(session), USAGE_LIMIT).unwrap_or_default();
        let file: Value = serde_json::from_slice(&file).unwrap_or_default();
        let models =
            || file["modelMetrics"].as_object().into_iter().flat_map(|models| models.values());
        [("input_tokens", "/usage/inputTokens"), ("output_tokens", "/usage/outputTokens")]
            .into_iter()
            .filter_map(|(name, pointer)| {
                Some((name.into(), sum(models(), &[pointer])?.to_string()))
            })
            .collect()
    }

    fn read(&self, turns: &[TurnOutput]) -> Vec<Reading> {
        subtract_earlier_turns(turns.iter().map(read_turn).collect())
    }

    fn own_traffic(&self, url: &str) -> bool {
        names_host(url, &["copilot-telemetry.githubusercontent.com", "default.exp-tas.com"])
    }

    fn serves(&self, asked: &str, answered: &str) -> bool {
        asked == "auto" || same_model(asked, answered)
    }
}

/// The token that `copilot login` leaves in its file where there is no keychain.
fn stored_token(stored: &Stored) -> Option<Login> {
    let tokens = stored.json.get("copilotTokens").or(stored.json.get("copilot_tokens"))?;
    let token = tokens.as_object()?.values().next()?.as_str()?;
    Some(Login::by_variable(stored.source(), TOKEN, token))
}

fn usage_file(session: &Session) -> Utf8PathBuf {
    session.home.join(format!(".copilot/usage-{}.json", session.turn))
}

fn allow(launch: &mut Launch, session: &Session) {
    match session.access {
        // An empty list would mean all of them.
        Access::NoTools => launch.args(["--available-tools=none"]),
        Access::Restricted { stubs } => {
            let commands =
                allowed_commands(stubs).into_iter().map(|name| format!("shell({name}:*)"));
            let servers = session.mcp.iter().map(|server| server.name.clone());
            for rule in commands.chain(servers).chain(["write".into()]) {
                launch.option("--allow-tool", Some(rule));
            }
            // Any command that names a URL needs this; the stubs and the proxy answer them.
            launch.args(["--allow-all-urls"]);
        }
        Access::Unrestricted => launch.args(["--allow-all"]),
    }
}

fn read_turn(turn: &TurnOutput) -> Reading {
    let tokens = |name: &str| turn.extras.get(name)?.parse().ok();
    let usage = Usage {
        input_tokens: tokens("input_tokens"),
        output_tokens: tokens("output_tokens"),
        usd: None,
    };
    Reading { usage, ..Stream::parse(turn.stdout, take).finish() }
}

fn take(stream: &mut Stream, line: &Value) -> Line {
    let data = &line["data"];
    let id = text(&data["toolCallId"]);
    match text(&line["type"]) {
        "session.skills_loaded" => {
            let enabled = items(&data["skills"]).iter().filter(|skill| skill["enabled"] != false);
            stream.reading.skills_offered =
                Some(enabled.map(|skill| text(&skill["name"]).into()).collect());
        }
        "session.mcp_servers_loaded" => {
            let failed =
                items(&data["servers"]).iter().filter(|server| server["status"] == "failed");
            stream.reading.mcp_failed = failed.map(|server| text(&server["name"]).into()).collect();
        }
        "assistant.message" if line["agentId"].is_null() && data["parentToolCallId"].is_null() => {
            stream.model(text(&data["model"]));
            stream.said(text(&data["content"]));
        }
        "tool.execution_start" => {
            stream.start_tool(id, text(&data["toolName"]), tool_kind(data), &data["arguments"])
        }
        "tool.execution_complete" => stream.end_tool(id, tool_result(data)),
        "session.error" => {
            let status =
                if data["errorType"] == "quota" { Some(402) } else { data["statusCode"].as_u64() };
            stream.reading.close = Close::failed(status, text(&data["message"]));
        }
        "abort" => stream.reading.close = Close::failed(None, "the session was aborted"),
        "result" => {
            stream.session(&line["sessionId"]);
            if stream.reading.close == Close::Missing {
                stream.reading.close = match &line["exitCode"] {
                    code if code == 0 => Close::Finished,
                    code => Close::failed(None, &format!("the session ended with {code}")),
                };
            }
        }
        "assistant.message" | "assistant.turn_start" | "assistant.turn_end" | "user.message" => {}
        _ if line["ephemeral"] == true => {}
        _ => return Line::Unknown,
    }
    Line::Known
}

fn tool_kind(start: &Value) -> ToolKind {
    let field = |name: &str| text(&start["arguments"][name]).to_owned();
    if let Some(server) = start["mcpServerName"].as_str() {
        return ToolKind::Mcp(format!("{server}_{}", text(&start["mcpToolName"])));
    }
    match text(&start["toolName"]) {
        "bash" => ToolKind::Shell(field("command")),
        "skill" => ToolKind::Skill(field("skill")),
        "view" => ToolKind::of_read(&field("path")),
        "web_fetch" => ToolKind::Web(field("url")),
        "web_search" => ToolKind::Web(field("query")),
        _ => ToolKind::Other,
    }
}

fn tool_result(end: &Value) -> ToolResult {
    let error = text(&end["error"]["message"]).to_owned();
    if end["success"] == true {
        let output = text(&end["result"]["content"]).into();
        ToolResult::Done { output, code: exit_code(&end["shellExecution"]["exitCode"]) }
    } else if matches!(text(&end["error"]["code"]), "denied" | "rejected")
        // Its guard against nested expansions holds even when everything is allowed.
        || error.starts_with("Command blocked")
    {
        ToolResult::Denied(error)
    } else {
        ToolResult::Failed(error)
    }
}
