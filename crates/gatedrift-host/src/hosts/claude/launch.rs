//! Claude Code's command line and settings.

use serde_json::{Value, json};

use super::cloud;
use super::control::{self, Control};
use super::login::{API_KEY, AUTH_TOKEN, OAUTH_TOKEN};
use super::tools::tool_prefix;
use crate::launch::{ANSWER_ONLY, PLUGIN_ROOT, allowed_commands};
use crate::{Access, KeyHandover, Launch, TurnRequest};

/// The default set also schedules jobs and sends messages, which would outlast the trial.
const TOOLS: &str =
    "Agent,Bash,Edit,Glob,Grep,NotebookEdit,Read,Skill,TodoWrite,WebFetch,WebSearch,Write";
const QUESTION_TOOLS: &str = "AskUserQuestion,EnterPlanMode,ExitPlanMode";

pub(crate) fn launch(turn: &TurnRequest) -> Launch {
    if *turn.access == Access::NoTools { answer_only(turn) } else { with_tools(turn) }
}

fn answer_only(turn: &TurnRequest) -> Launch {
    let mut launch = common(turn, &settings(turn));
    launch.args(["--permission-mode=dontAsk", "--tools="]);
    launch.option("--system-prompt", Some(ANSWER_ONLY));
    launch.args.extend_from_slice(&turn.settings.args);
    launch
}

/// Questions and permission prompts go to [`Control`].
fn with_tools(turn: &TurnRequest) -> Launch {
    // Under this name a stub's tools are named as the plugin's skills and hooks expect.
    let mut mcp = turn.mcp.to_vec();
    if let Some(plugin) = &turn.staged.plugin {
        for server in mcp.iter_mut().filter(|it| plugin.servers.contains(&it.name)) {
            server.name = format!("plugin:{}:{}", plugin.name, server.name);
        }
    }
    let turn = &TurnRequest { mcp: &mcp, ..*turn };
    let mut settings = settings(turn);
    // Otherwise a second model decides on each command that is run in plan mode.
    settings["useAutoModeDuringPlan"] = false.into();
    if let Some(proxy_port) = turn.sandbox_proxy_port {
        use_sandbox(&mut settings, turn, proxy_port);
    }
    let mut launch = Launch { stdin: control::opening(turn.prompt), ..common(turn, &settings) };
    launch.responder = Some(Box::new(Control::new(turn)));
    launch.env.remove(PLUGIN_ROOT);
    launch.args(["--input-format=stream-json", "--permission-prompt-tool=stdio"]);
    // The echo of a prompt shows whether its `/name` loaded anything.
    launch.args(["--replay-user-messages", "--permission-mode=default"]);
    if turn.is_metered {
        launch.args(["--include-partial-messages"]);
        launch.metering_lines = Some(r#"{"type":"stream_event""#);
    }
    launch.option("--plugin-dir", turn.plugin_dir());
    launch.option("--tools", Some(format!("{TOOLS},{QUESTION_TOOLS}")));
    launch.args.extend_from_slice(&turn.settings.args);
    launch
}

fn common(turn: &TurnRequest, settings: &Value) -> Launch {
    let mut launch = Launch::new(turn);
    launch.set("CLAUDE_CODE_DISABLE_AUTO_MEMORY", 1);
    launch.set("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", 1);
    launch.set("DISABLE_AUTOUPDATER", 1);
    keep_credentials_from_commands(&mut launch, turn);
    launch.args(["--print", "--verbose", "--output-format=stream-json"]);
    launch.args(["--setting-sources=project", "--strict-mcp-config"]);

    let settings_file = turn.home.join(".claude/session.json");
    launch.file(&settings_file, settings);
    launch.option("--settings", Some(settings_file));
    if !turn.mcp.is_empty() {
        launch.option("--mcp-config", Some(json!({"mcpServers": turn.mcp_servers()})));
    }
    launch.option("--model", turn.settings.model.as_ref());
    launch.option("--max-turns", turn.settings.max_steps);
    launch.option("--resume", turn.session());
    if let Some(history) = turn.history() {
        let file = turn.home.join(".claude/earlier.jsonl");
        launch.file(&file, history);
        launch.option("--resume", Some(file));
        launch.args(["--fork-session"]);
    }
    launch
}

fn keep_credentials_from_commands(launch: &mut Launch, turn: &TurnRequest) {
    for (variable, descriptor) in [
        (API_KEY, "CLAUDE_CODE_API_KEY_FILE_DESCRIPTOR"),
        (OAUTH_TOKEN, "CLAUDE_CODE_OAUTH_TOKEN_FILE_DESCRIPTOR"),
    ] {
        if let Some(key) = launch.take_key(variable, turn.login) {
            launch.key = Some(KeyHandover::Pipe(key));
            launch.set(descriptor, KeyHandover::DESCRIPTOR);
            // A value from the scenario's `[env]` would outrank the pipe.
            launch.set(variable, "");
        }
    }
    let google = turn.home.join(cloud::GOOGLE_FILE);
    if launch.files.contains_key(&google) {
        launch.set(cloud::GOOGLE_CREDENTIALS, google);
    }
    // Claude Code takes these only from its environment.
    let names = cloud::credential_names().chain([AUTH_TOKEN]);
    let names: Vec<_> = names.filter(|it| launch.env.contains_key(*it)).collect();
    if !names.is_empty() {
        // Claude Code runs this file before each command.
        let script = turn.home.join(".claude/before-command.sh");
        launch.file(&script, format!("unset {}\n", names.join(" ")));
        launch.set("CLAUDE_ENV_FILE", script);
    }
}

fn settings(turn: &TurnRequest) -> Value {
    // Bypassing permissions is refused as root; a list of allowed tools is not.
    let mut allow: Vec<String> = match turn.access {
        Access::NoTools => Vec::new(),
        Access::Restricted { stubs } => {
            let commands =
                allowed_commands(stubs).into_iter().map(|name| format!("Bash({name} *)"));
            let files = ["Read", "Edit"].map(|tool| format!("{tool}(/{}/**)", turn.root));
            commands.chain(files).chain(["Skill".into(), "Agent".into()]).collect()
        }
        Access::Unrestricted => TOOLS.split(',').map(String::from).collect(),
    };
    allow.extend(turn.mcp.iter().map(|server| tool_prefix(&server.name)));
    let outer_memory: Vec<String> = (turn.workspace.ancestors().skip(1))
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

/// Allows any command, inside Claude Code's own sandbox.
fn use_sandbox(settings: &mut Value, turn: &TurnRequest, proxy_port: u16) {
    if let Some(allow) = settings["permissions"]["allow"].as_array_mut() {
        allow.push("Bash".into());
    }
    settings["sandbox"] = json!({
        "enabled": true,
        // By default it would carry on without the sandbox, with every command allowed.
        "failIfUnavailable": true,
        "allowUnsandboxedCommands": false,
        "filesystem": {"allowWrite": [turn.root]},
        // The recorder listens on a unix socket, and requests must reach the trial's proxy.
        "network": {"allowAllUnixSockets": true, "allowLocalBinding": true, "httpProxyPort": proxy_port},
    });
}
