//! Gemini CLI.

mod log;
mod read;

use serde_json::{Value, json};

pub(crate) use self::log::LOGS;
pub(crate) use self::read::{read_turn, sight_usage};
use crate::launch::{ANSWER_ONLY, allowed_commands};
use crate::login::Sources;
use crate::model_name::same_model;
use crate::{Access, Env, Launch, Login, Settings, TurnRequest};

const BASE_URL: &str = "GOOGLE_GEMINI_BASE_URL";
const API_KEY: &str = "GEMINI_API_KEY";
const LOGIN_FILE: &str = ".gemini/oauth_creds.json";

pub(crate) fn login(settings: &Settings, tier: &Env, user: &Env) -> Login {
    let sources = Sources::new(settings, tier, user, BASE_URL);
    let stored = || sources.vendor_login("GEMINI_CLI_HOME", "", LOGIN_FILE);
    let mut login = (sources.key(&[API_KEY]).map(|key| key.login(API_KEY)))
        // Google's refresh tokens can be used again, so each trial may renew its own copy.
        .or_else(|| stored().map(|stored| stored.lend(LOGIN_FILE, &stored.json)))
        .unwrap_or_else(|| {
            sources.keyless(API_KEY, "sign in with `gemini`, or set GEMINI_API_KEY")
        });
    login.keep(BASE_URL, sources.base_url);
    login.keep("GOOGLE_CLOUD_PROJECT", sources.get("GOOGLE_CLOUD_PROJECT"));
    login.endpoints = match login.is_file() {
        true => sources.endpoints(&["cloudcode-pa.googleapis.com", "oauth2.googleapis.com"]),
        false => sources.endpoints(&["generativelanguage.googleapis.com"]),
    };
    login
}

pub(crate) fn launch(turn: &TurnRequest) -> Launch {
    let mut launch = Launch::new(turn);
    let home = turn.home.join(".gemini");
    launch.file(&home.join("settings.json"), settings_file(turn));
    launch.file(
        &home.join("policies/session.toml"),
        toml::to_string(&policy(turn)).unwrap_or_default(),
    );
    if *turn.access == Access::NoTools {
        launch.file(&home.join("system.md"), ANSWER_ONLY);
        launch.set("GEMINI_SYSTEM_MD", home.join("system.md"));
    }
    // It takes its key only from its environment, and passes that on. Bash runs this file first,
    // and so does a wrapper around the CLI, which must keep the key.
    let script = format!("[ -z \"${{GEMINI_CLI-}}\" ] || unset {API_KEY}\n");
    launch.file(&home.join("before-command.sh"), script);
    launch.set("BASH_ENV", home.join("before-command.sh"));
    launch.set("GEMINI_CLI_TRUST_WORKSPACE", true);
    // It would otherwise start twice, to give itself a larger heap.
    launch.set("GEMINI_CLI_NO_RELAUNCH", true);
    launch.args(["--output-format=stream-json"]);
    launch.args([match turn.access {
        Access::NoTools => "--approval-mode=default",
        Access::Restricted { .. } => "--approval-mode=auto_edit",
        Access::Unrestricted => "--approval-mode=yolo",
    }]);
    launch.option("--model", turn.settings.model.as_ref());
    launch.option("--resume", turn.session());
    launch.args.extend_from_slice(&turn.settings.args);
    launch
}

pub(crate) fn serves(asked: &str, answered: &str) -> bool {
    match asked {
        "pro" | "flash-lite" => answered.contains(asked),
        "flash" => answered.contains("flash") && !answered.contains("flash-lite"),
        _ => {
            asked.starts_with("auto")
                || same_model(asked, answered.trim_end_matches("-customtools"))
        }
    }
}

fn settings_file(turn: &TurnRequest) -> Value {
    let auth = if turn.login.is_file() { "oauth-personal" } else { "gemini-api-key" };
    json!({
        "security": {"auth": {"selectedType": auth}},
        "general": {
            "enableAutoUpdate": false,
            "enableAutoUpdateNotification": false,
        },
        "privacy": {"usageStatisticsEnabled": false},
        "model": {"maxSessionTurns": turn.settings.max_steps.map_or(-1, i64::from)},
        "mcpServers": turn.mcp_servers(),
    })
}

fn policy(turn: &TurnRequest) -> Value {
    let rule =
        |tool: &str, decision| json!({"toolName": tool, "decision": decision, "priority": 100});
    let rules = match turn.access {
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
