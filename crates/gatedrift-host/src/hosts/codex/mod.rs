//! Codex.

mod read;
mod rollout;

use std::collections::BTreeMap;

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use serde_json::{Value, json};

use self::rollout::Rollout;
use crate::adapter::names_host;
use crate::launch::ANSWER_ONLY;
use crate::login::{Env, Key, Sources, Stored};
use crate::read::subtract_earlier_turns;
use crate::{
    Access, Adapter, Launch, Login, PluginPart, PluginSupport, Session, Settings, TurnContext,
    TurnOutput, TurnReading, slash_name,
};

const BASE_URL: &str = "OPENAI_BASE_URL";
const API_KEY: &str = "CODEX_API_KEY";

pub(super) struct Codex;

impl Adapter for Codex {
    fn program(&self) -> Option<&'static str> {
        Some("codex")
    }

    /// Its own support for plugins also fetches the account's and a marketplace's, so that stays
    /// off. It gives a linked skill the plugin's prefix all the same.
    fn plugin_support(&self, name: &str) -> PluginSupport {
        PluginSupport { loads: &[PluginPart::Hooks], ..PluginSupport::skills_only(name) }
    }

    fn check(&self, settings: &Settings) -> Result<(), String> {
        settings.without_step_cap("codex")
    }

    fn login(&self, settings: &Settings, tier: &Env, user: &Env) -> Login {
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

    fn launch(&self, session: &Session) -> Launch {
        self.launch_turn(&TurnContext::new(*session))
    }

    fn launch_turn(&self, turn: &TurnContext) -> Launch {
        let session = &turn.session;
        let mut launch = Launch::new(session).with_plugin_root(turn.plugin_dir(self));
        // Codex spells `/name` as `$name`, and wants the plugin's prefix.
        if let Some(name) = slash_name(session.prompt)
            && let Some(full) = turn.staged.skill(name)
        {
            launch.stdin = session.prompt.replacen(&format!("/{name}"), &format!("${full}"), 1);
        }
        let home = session.home.join(".codex");
        launch.args(["exec", "--json", "--skip-git-repo-check"]);
        if let Some(hooks) = &turn.staged.plugin_hooks {
            launch.file(&home.join("hooks.json"), hooks);
            // Nobody is there to review the hooks, which are part of what is under test.
            launch.args(["--dangerously-bypass-hook-trust"]);
        }
        launch
            .file(&home.join("config.toml"), toml::to_string(&config(session)).unwrap_or_default());
        launch.option("--model", session.settings.model.as_ref());
        launch.args.extend_from_slice(&session.settings.args);
        if let Some(thread) = session.resume {
            launch.args(["resume", thread]);
        }
        launch.args(["-"]);
        launch
    }

    fn extras(&self, session: &Session) -> BTreeMap<String, String> {
        let rollout = Rollout::find(session.home).and_then(|it| serde_json::to_string(&it).ok());
        rollout.map(|json| ("rollout".into(), json)).into_iter().collect()
    }

    fn read_in_full(&self, turns: &[TurnOutput]) -> Vec<TurnReading> {
        subtract_earlier_turns(turns.iter().map(read::read_turn).collect())
    }

    fn shows_activation(&self, prompt: &str) -> bool {
        !prompt.split('$').skip(1).any(|rest| rest.starts_with(|c: char| c.is_lowercase()))
    }

    fn own_traffic(&self, url: &str) -> bool {
        names_host(url, &["chatgpt.com", "ab.chatgpt.com", "auth.openai.com"])
    }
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

fn config(session: &Session) -> Value {
    let mut config = json!({
        // A login shell would put the real tools before the shims.
        "allow_login_shell": false,
        "approval_policy": "never",
        "check_for_update_on_startup": false,
        "analytics": {"enabled": false},
        "cli_auth_credentials_store": "file",
        "sandbox_mode": match session.access {
            Access::NoTools => "read-only",
            Access::Restricted { .. } => "workspace-write",
            Access::Unrestricted => "danger-full-access",
        },
        // Without network access the sandbox blocks the recorder's unix socket too.
        "sandbox_workspace_write": {
            "network_access": true,
            "exclude_slash_tmp": true,
            "writable_roots": [session.root, session.workspace.join(".git")],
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
        "mcp_servers": session.mcp_servers(),
    });
    if *session.access == Access::NoTools {
        config["web_search"] = "disabled".into();
        config["instructions"] = ANSWER_ONLY.into();
        config["agents"] = json!({"enabled": false});
        let tools =
            ["goals", "image_generation", "multi_agent", "shell_tool", "sleep_tool", "view_image"];
        for tool in tools {
            config["features"][tool] = false.into();
        }
    }
    for server in session.mcp {
        config["mcp_servers"][&server.name]["required"] = true.into();
        config["mcp_servers"][&server.name]["default_tools_approval_mode"] = "approve".into();
    }
    if let Some(url) = session.login.env.get(BASE_URL) {
        config["model_provider"] = "custom".into();
        config["model_providers"] = json!({"custom": {
            "name": "custom",
            "base_url": url,
            "env_key": API_KEY,
            "wire_api": "responses",
        }});
    }
    config
}
