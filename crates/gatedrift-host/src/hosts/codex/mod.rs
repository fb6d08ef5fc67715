//! Codex.

mod code_mode;
mod history;
mod log;
mod read;
mod rollout;

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use serde_json::{Value, json};

use self::history::THREAD;
pub(crate) use self::log::LOGS;
pub(crate) use self::read::{read_turn, sight_usage};
pub(crate) use self::rollout::extras;
use crate::launch::ANSWER_ONLY;
use crate::login::{Key, Sources, Stored};
use crate::{Access, Env, Launch, Login, Settings, TurnRequest, slash_name};

const BASE_URL: &str = "OPENAI_BASE_URL";
const API_KEY: &str = "CODEX_API_KEY";

pub(crate) fn login(settings: &Settings, tier: &Env, user: &Env) -> Login {
    let sources = Sources::new(settings, tier, user, BASE_URL);
    let key = |key: Key| key.login(API_KEY);
    let mut login = (sources.tier_key(&[API_KEY, "OPENAI_API_KEY"]).map(key))
        .or_else(|| sources.key(&[API_KEY]).map(key))
        .or_else(|| Some(lend(&sources.vendor_login("CODEX_HOME", ".codex", "auth.json")?)))
        .or_else(|| sources.key(&["OPENAI_API_KEY"]).map(key))
        .unwrap_or_else(|| sources.keyless(API_KEY, "run `codex login`, or set CODEX_API_KEY"));
    login.keep(BASE_URL, sources.base_url);
    login.endpoints = match login.is_file() {
        true => sources.endpoints(&["api.openai.com", "chatgpt.com"]),
        false => sources.endpoints(&["api.openai.com"]),
    };
    login
}

pub(crate) fn launch(turn: &TurnRequest) -> Launch {
    let mut launch = Launch::new(turn);
    // Codex spells `/name` as `$name`, and wants the plugin's prefix.
    if let Some(name) = slash_name(turn.prompt)
        && let Some(full) = turn.staged.skill(name)
    {
        launch.stdin = turn.prompt.replacen(&format!("/{name}"), &format!("${full}"), 1);
    }
    let home = turn.home.join(".codex");
    if let Some(key) = launch.take_key(API_KEY, turn.login) {
        launch.key_file(
            &home.join("auth.json"),
            json!({"auth_mode": "apikey", "OPENAI_API_KEY": key}),
        );
        // A value from the scenario's `[env]` would outrank the file.
        launch.set(API_KEY, "");
    }
    launch.args(["exec", "--json", "--skip-git-repo-check"]);
    if let Some(hooks) = &turn.staged.codex_hooks {
        launch.file(&home.join("hooks.json"), hooks);
        if let Some(dir) = turn.plugin_dir() {
            let data = home.join("plugin-data");
            launch.file(&data.join(".keep"), "");
            launch.set("PLUGIN_ROOT", dir);
            ["PLUGIN_DATA", "CLAUDE_PLUGIN_DATA"].iter().for_each(|name| launch.set(name, &data));
        }
        // Nobody is there to review the hooks, which are part of what is under test.
        launch.args(["--dangerously-bypass-hook-trust"]);
    }
    launch.file(&home.join("config.toml"), toml::to_string(&config(turn)).unwrap_or_default());
    launch.option("--model", turn.settings.model.as_ref());
    launch.args.extend_from_slice(&turn.settings.args);
    let history = turn.history();
    if let Some(history) = &history {
        let name = format!("sessions/2000/01/01/rollout-2000-01-01T00-00-00-{THREAD}.jsonl");
        launch.file(&home.join(name), history);
    }
    if let Some(thread) = turn.session().or(history.map(|_| THREAD)) {
        launch.args(["resume", thread]);
    }
    launch.args(["-"]);
    launch
}

pub(crate) fn shows_activation(prompt: &str) -> bool {
    !prompt.split('$').skip(1).any(|rest| rest.starts_with(|c: char| c.is_lowercase()))
}

/// A copy of `auth.json` without its refresh token, which works only once.
fn lend(stored: &Stored) -> Login {
    let mut copy = stored.json.clone();
    if copy["tokens"].is_object() {
        copy["tokens"]["refresh_token"] = "".into();
        if copy["auth_mode"] == "chatgpt" || copy["OPENAI_API_KEY"].is_null() {
            // In this mode another program owns the tokens, so Codex never tries to renew them.
            copy["auth_mode"] = "chatgptAuthTokens".into();
        }
    }
    let token = copy["tokens"]["access_token"].as_str();
    let end = token.filter(|_| copy["auth_mode"] == "chatgptAuthTokens").and_then(expiry_ms);
    let problem = stored.expired(end, "start `codex` once to renew it, or set CODEX_API_KEY");
    Login { problem, ..stored.lend(".codex/auth.json", &copy) }
}

fn expiry_ms(jwt: &str) -> Option<u64> {
    let claims = BASE64_URL_SAFE_NO_PAD.decode(jwt.split('.').nth(1)?).ok()?;
    serde_json::from_slice::<Value>(&claims).ok()?["exp"].as_u64()?.checked_mul(1000)
}

fn config(turn: &TurnRequest) -> Value {
    let mut config = json!({
        // A login shell would put the real tools before the shims.
        "allow_login_shell": false,
        "approval_policy": "never",
        "check_for_update_on_startup": false,
        "analytics": {"enabled": false},
        "cli_auth_credentials_store": "file",
        "sandbox_mode": match turn.access {
            Access::NoTools => "read-only",
            Access::Restricted { .. } => "workspace-write",
            Access::Unrestricted => "danger-full-access",
        },
        // Without network access the sandbox blocks the recorder's unix socket too.
        "sandbox_workspace_write": {
            "network_access": true,
            "exclude_slash_tmp": true,
            "writable_roots": [turn.root, turn.workspace.join(".git")],
        },
        "shell_environment_policy": {"exclude": [API_KEY]},
        "skills": {"bundled": {"enabled": false}},
        "features": {
            // These are the account's own connectors, which reach real services.
            "apps": false,
            "plugins": false,
            "omit_skill_descriptions": false,
            "unbounded_connection_retries": false,
        },
        "mcp_servers": turn.mcp_servers(),
    });
    if *turn.access == Access::NoTools {
        config["web_search"] = "disabled".into();
        config["instructions"] = ANSWER_ONLY.into();
        config["agents"] = json!({"enabled": false});
        let tools =
            ["goals", "image_generation", "multi_agent", "shell_tool", "sleep_tool", "view_image"];
        for tool in tools {
            config["features"][tool] = false.into();
        }
    }
    for server in turn.mcp {
        config["mcp_servers"][&server.name]["required"] = true.into();
        config["mcp_servers"][&server.name]["default_tools_approval_mode"] = "approve".into();
    }
    let url = turn.login.env.get(BASE_URL);
    // A session can be resumed only under the provider's name with which it began.
    if let Some(url) = url.filter(|_| turn.login.stands_in_for_vendor) {
        config["openai_base_url"] = url.as_str().into();
    } else if let Some(url) = url {
        config["model_provider"] = "custom".into();
        let mut provider = json!({"name": "custom", "base_url": url, "wire_api": "responses"});
        match turn.login.secrets.is_empty() {
            true => provider["env_key"] = API_KEY.into(),
            false => provider["requires_openai_auth"] = true.into(),
        }
        config["model_providers"] = json!({"custom": provider});
    }
    config
}
