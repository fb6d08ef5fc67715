//! OpenCode.

mod log;
mod read;

use serde_json::{Value, json};

pub(crate) use self::log::LOGS;
pub(crate) use self::read::{read_turn, sight_usage};
use crate::launch::{ANSWER_ONLY, allowed_commands};
use crate::login::{Sources, Stored};
use crate::{Access, Env, Launch, Login, Settings, TurnRequest};

/// The provider that stands for a tier's `base_url`.
const CUSTOM: Provider = Provider { name: "custom", key: "OPENAI_API_KEY", hosts: &[] };

const PROVIDERS: &[Provider] = &[
    Provider { name: "anthropic", key: "ANTHROPIC_API_KEY", hosts: &["api.anthropic.com"] },
    Provider { name: "deepseek", key: "DEEPSEEK_API_KEY", hosts: &["api.deepseek.com"] },
    Provider {
        name: "google",
        key: "GEMINI_API_KEY",
        hosts: &["generativelanguage.googleapis.com"],
    },
    Provider { name: "groq", key: "GROQ_API_KEY", hosts: &["api.groq.com"] },
    Provider { name: "mistral", key: "MISTRAL_API_KEY", hosts: &["api.mistral.ai"] },
    Provider { name: "openai", key: "OPENAI_API_KEY", hosts: &["api.openai.com", "chatgpt.com"] },
    Provider { name: "opencode", key: "OPENCODE_API_KEY", hosts: &["opencode.ai"] },
    Provider { name: "openrouter", key: "OPENROUTER_API_KEY", hosts: &["openrouter.ai"] },
    Provider { name: "xai", key: "XAI_API_KEY", hosts: &["api.x.ai"] },
];

struct Provider {
    name: &'static str,
    key: &'static str,
    hosts: &'static [&'static str],
}

impl Provider {
    fn of(settings: &Settings) -> Option<&'static Self> {
        let model = settings.model.as_deref()?;
        if settings.base_url.is_some() {
            return Some(&CUSTOM);
        }
        let (name, _) = model.split_once('/')?;
        PROVIDERS.iter().find(|provider| provider.name == name)
    }

    /// This provider's entry in a file that holds every provider's login. A subscription goes
    /// without its refresh token, which may work only once.
    fn lend(&self, stored: &Stored) -> Option<Login> {
        let mut entry = stored.json.get(self.name).filter(|entry| entry.is_object())?.clone();
        if let Some(key) = entry["key"].as_str() {
            return Some(Login::by_variable(stored.source(), self.key, key));
        }
        entry["refresh"] = "".into();
        let remedy = format!("use it in `opencode` once to renew it, or set {}", self.key);
        let problem = stored.expired(entry["expires"].as_u64(), &remedy);
        let copy = json!({self.name: entry});
        Some(Login { problem, ..stored.lend(".local/share/opencode/auth.json", &copy) })
    }
}

pub(crate) fn settings_fault(settings: &Settings) -> Option<String> {
    let names = PROVIDERS.iter().map(|provider| provider.name).collect::<Vec<_>>().join(", ");
    Provider::of(settings).is_none().then(|| {
        format!(
            "opencode needs `model` as PROVIDER/MODEL, with one of {names}; for another provider, \
             give its `base_url` and the model's own name"
        )
    })
}

pub(crate) fn login(settings: &Settings, tier: &Env, user: &Env) -> Login {
    let provider = Provider::of(settings).unwrap_or(&CUSTOM);
    let sources = Sources::new(settings, tier, user, "");
    let stored = || {
        provider.lend(&sources.vendor_login(
            "XDG_DATA_HOME",
            ".local/share",
            "opencode/auth.json",
        )?)
    };
    let remedy = format!("run `opencode auth login`, or set {}", provider.key);
    let mut login = (sources.key(&[provider.key]).map(|key| key.login(provider.key)))
        .or_else(stored)
        .unwrap_or_else(|| sources.keyless(provider.key, &remedy));
    login.endpoints = sources.endpoints(provider.hosts);
    login
}

pub(crate) fn launch(turn: &TurnRequest) -> Launch {
    let mut launch = Launch::new(turn);
    let mut config = config(turn);
    if let Some(provider) = Provider::of(turn.settings)
        && let Some(key) = launch.env.remove(provider.key)
    {
        let file = turn.home.join(".config/opencode/key");
        config["provider"][provider.name]["options"]["apiKey"] = format!("{{file:{file}}}").into();
        launch.key_file(&file, key);
    }
    launch.set("OPENCODE_CONFIG_CONTENT", config);
    for feature in ["AUTOUPDATE", "LSP_DOWNLOAD", "MODELS_FETCH", "SHARE"] {
        launch.set(&format!("OPENCODE_DISABLE_{feature}"), 1);
    }
    // It installs its plugin kit from the network unless this folder looks up to date.
    let packages = turn.home.join(".config/opencode");
    let lock = json!({"packages": {"": {"dependencies": {"@opencode-ai/plugin": "*"}}}});
    launch.file(&packages.join("package-lock.json"), lock);
    launch.file(&packages.join("node_modules/.keep"), "");
    // A title saves the request that would make one up.
    launch.args(["run", "--format=json", "--title=session", "--auto"]);
    let prefix = if turn.settings.base_url.is_some() { "custom/" } else { "" };
    launch.option("--model", turn.settings.model.as_ref().map(|model| format!("{prefix}{model}")));
    launch.option("--session", turn.session());
    launch.args.extend_from_slice(&turn.settings.args);
    launch
}

fn config(turn: &TurnRequest) -> Value {
    let servers: Value = (turn.mcp.iter())
        .map(|server| {
            let command = [vec![server.program.to_string()], server.args.clone()].concat();
            (server.name.clone(), json!({"type": "local", "command": command}))
        })
        .collect();
    let mut config = json!({"snapshot": false, "mcp": servers, "permission": permission(turn)});
    if *turn.access == Access::NoTools {
        config["agent"] = json!({"build": {"prompt": ANSWER_ONLY}});
    }
    if let Settings { base_url: Some(url), model: Some(model), .. } = turn.settings {
        config["provider"][CUSTOM.name] = json!({
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": url},
            "models": {model: {}},
        });
    }
    config
}

/// The last rule that matches wins.
fn permission(turn: &TurnRequest) -> Value {
    match turn.access {
        Access::NoTools => json!({"*": "deny"}),
        Access::Restricted { stubs } => {
            let allowed =
                allowed_commands(stubs).into_iter().map(|name| (format!("{name} *"), "allow"));
            let commands: Value = [("*".into(), "deny")].into_iter().chain(allowed).collect();
            json!({
                "bash": commands,
                "external_directory": {"*": "deny", format!("{}/*", turn.root): "allow"},
            })
        }
        Access::Unrestricted => json!({}),
    }
}
