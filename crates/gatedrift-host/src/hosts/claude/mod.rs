//! Claude Code.

mod read;

use std::time::SystemTime;

use serde_json::{Value, json};

use crate::adapter::{names_host, same_model};
use crate::launch::{ANSWER_ONLY, allowed_commands};
use crate::login::{Env, Sources, Stored};
use crate::read::subtract_earlier_turns;
use crate::{Access, Adapter, Launch, Login, Session, Settings, TurnOutput, TurnReading};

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

    fn read_in_full(&self, turns: &[TurnOutput]) -> Vec<TurnReading> {
        subtract_earlier_turns(turns.iter().map(read::read_turn).collect())
    }

    fn reports_cost(&self) -> bool {
        true
    }

    fn omits_zero_exit_code(&self) -> bool {
        true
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
