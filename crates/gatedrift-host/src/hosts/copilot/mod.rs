//! GitHub Copilot CLI.

mod read;

use std::collections::BTreeMap;

use camino::Utf8PathBuf;
use serde_json::{Value, json};

use crate::adapter::{names_host, same_model};
use crate::json::sum;
use crate::launch::allowed_commands;
use crate::login::{Env, Sources, Stored};
use crate::read::side_file::read_tail;
use crate::read::subtract_earlier_turns;
use crate::{
    Access, Adapter, Launch, Login, PluginPart, PluginSupport, Session, Settings, TurnContext,
    TurnOutput, TurnReading,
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

    fn plugin_support(&self, name: &str) -> PluginSupport {
        PluginSupport::loading(
            name,
            &[PluginPart::Commands, PluginPart::Subagents, PluginPart::Hooks],
        )
    }

    fn loads_by_name(&self) -> bool {
        false
    }

    fn hides_manual_skills(&self) -> bool {
        true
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

    fn launch_turn(&self, turn: &TurnContext) -> Launch {
        let mut launch = self.launch(&turn.session).with_plugin_root(turn.plugin_dir(self));
        launch.option("--plugin-dir", turn.plugin_dir(self));
        launch.option("--add-dir", turn.plugin_dir(self));
        launch
    }

    fn extras(&self, session: &Session) -> BTreeMap<String, String> {
        let file = read_tail(session.home, &usage_file(session), USAGE_LIMIT).unwrap_or_default();
        let file: Value = serde_json::from_slice(&file).unwrap_or_default();
        let models =
            || file["modelMetrics"].as_object().into_iter().flat_map(|models| models.values());
        [
            ("input_tokens", "/usage/inputTokens"),
            ("output_tokens", "/usage/outputTokens"),
            ("cache_read_tokens", "/usage/cacheReadTokens"),
            ("cache_write_tokens", "/usage/cacheWriteTokens"),
        ]
        .into_iter()
        .filter_map(|(name, pointer)| Some((name.into(), sum(models(), &[pointer])?.to_string())))
        .collect()
    }

    fn read_in_full(&self, turns: &[TurnOutput]) -> Vec<TurnReading> {
        subtract_earlier_turns(turns.iter().map(read::read_turn).collect())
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
