//! GitHub Copilot CLI.

mod log;
mod read;

use std::collections::BTreeMap;

use camino::{Utf8Path, Utf8PathBuf};
use serde_json::{Value, json};

pub(crate) use self::log::LOGS;
use self::read::COMPACTED;
pub(crate) use self::read::{read_turn, sight_usage};
use crate::json::{self, sum};
use crate::launch::allowed_commands;
use crate::login::{Sources, Stored};
use crate::read::side_file::{read_first_log, read_tail};
use crate::{Access, Env, Launch, Login, Settings, TurnRequest};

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

pub(crate) fn settings_fault(settings: &Settings) -> Option<String> {
    (settings.base_url.is_some() && settings.model.is_none())
        .then(|| "copilot needs a `model` to go with `base_url`".into())
}

pub(crate) fn login(settings: &Settings, tier: &Env, user: &Env) -> Login {
    let sources = Sources::new(settings, tier, user, BASE_URL);
    let found = match sources.base_url {
        Some(_) => {
            sources.key(&[API_KEY, "COPILOT_PROVIDER_BEARER_TOKEN"]).map(|key| key.login(&key.name))
        }
        // The user's GH_TOKEN is their tracker's credential: only a tier can offer it.
        None => (sources.tier_key(&[TOKEN, "GH_TOKEN", "GITHUB_TOKEN"]))
            .or_else(|| sources.key(&[TOKEN]))
            .map(|key| key.login(TOKEN))
            .or_else(|| {
                stored_token(&sources.vendor_login("COPILOT_HOME", ".copilot", "config.json")?)
            }),
    };
    let remedy = "set COPILOT_GITHUB_TOKEN to a token whose only permission is Copilot Requests";
    let mut login = found.unwrap_or_else(|| sources.keyless(API_KEY, remedy));
    login.keep(BASE_URL, sources.base_url);
    login.keep("COPILOT_PROVIDER_TYPE", sources.get("COPILOT_PROVIDER_TYPE"));
    login.endpoints = sources.endpoints(VENDOR);
    login
}

pub(crate) fn launch(turn: &TurnRequest) -> Launch {
    let mut launch = Launch::new(turn);
    if turn.login.env.contains_key(BASE_URL) {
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
    launch.option("--usage-output-file", Some(usage_file(turn.home, turn.number())));
    allow(&mut launch, turn);
    if !turn.mcp.is_empty() {
        launch.option("--additional-mcp-config", Some(json!({"mcpServers": turn.mcp_servers()})));
    }
    launch.option("--model", turn.settings.model.as_ref());
    launch.option("--resume", turn.session());
    launch.args.extend_from_slice(&turn.settings.args);
    launch.option("--plugin-dir", turn.plugin_dir());
    launch.option("--add-dir", turn.plugin_dir());
    launch
}

pub(crate) fn extras(home: &Utf8Path, turn: u32) -> BTreeMap<String, String> {
    let file = read_tail(home, &usage_file(home, turn), USAGE_LIMIT).unwrap_or_default();
    let file: Value = serde_json::from_slice(&file).unwrap_or_default();
    let models = || file["modelMetrics"].as_object().into_iter().flat_map(|models| models.values());
    [
        ("input_tokens", "/usage/inputTokens"),
        ("output_tokens", "/usage/outputTokens"),
        ("cache_read_tokens", "/usage/cacheReadTokens"),
        ("cache_write_tokens", "/usage/cacheWriteTokens"),
    ]
    .into_iter()
    .filter_map(|(name, pointer)| Some((name.into(), sum(models(), &[pointer])?.to_string())))
    .chain([(COMPACTED.into(), has_compacted(home).to_string())])
    .collect()
}

/// Whether it compacted since it was last started. Only its log says so.
fn has_compacted(home: &Utf8Path) -> bool {
    let log = read_first_log(home, ".copilot/session-state", 2).unwrap_or_default();
    let log = String::from_utf8_lossy(&log);
    let events = log.lines().rev().filter(|it| it.starts_with(r#"{"type":"session."#));
    let mut latest = events.filter_map(json::parse).take_while(|it| it["type"] != "session.resume");
    latest.any(|it| it["type"] == "session.compaction_complete" && it["data"]["success"] == true)
}

/// The token that `copilot login` leaves in its file where there is no keychain.
fn stored_token(stored: &Stored) -> Option<Login> {
    let tokens = stored.json.get("copilotTokens").or(stored.json.get("copilot_tokens"))?;
    let token = tokens.as_object()?.values().next()?.as_str()?;
    Some(Login::by_variable(stored.source(), TOKEN, token))
}

fn usage_file(home: &Utf8Path, turn: u32) -> Utf8PathBuf {
    home.join(format!(".copilot/usage-{turn}.json"))
}

fn allow(launch: &mut Launch, turn: &TurnRequest) {
    match turn.access {
        // An empty list would mean all of them.
        Access::NoTools => launch.args(["--available-tools=none"]),
        Access::Restricted { stubs } => {
            let commands =
                allowed_commands(stubs).into_iter().map(|name| format!("shell({name}:*)"));
            let servers = turn.mcp.iter().map(|server| server.name.clone());
            for rule in commands.chain(servers).chain(["write".into()]) {
                launch.option("--allow-tool", Some(rule));
            }
            // Any command that names a URL needs this; the stubs and the proxy answer them.
            launch.args(["--allow-all-urls"]);
        }
        Access::Unrestricted => launch.args(["--allow-all"]),
    }
}
