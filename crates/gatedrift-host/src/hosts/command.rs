//! Any program: it gets the prompt on stdin, and what it prints is its reply.

use gatedrift_archive::Ending;
use serde_json::json;

use super::openai::DIALOGUE_FILE;
use crate::login::endpoint;
use crate::staged::SKILLS_DIR;
use crate::{
    Close, Env, EventKind, Launch, Login, Reading, Settings, StreamEvent, TurnOutput, TurnRequest,
};

pub(crate) fn login(settings: &Settings, _tier: &Env, _user: &Env) -> Login {
    Login {
        source: "only what the tier passes".into(),
        endpoints: settings.base_url.as_deref().and_then(endpoint).into_iter().collect(),
        ..Login::default()
    }
}

pub(crate) fn launch(turn: &TurnRequest) -> Launch {
    let settings = turn.settings;
    let mut launch = Launch { args: settings.args.clone(), ..Launch::new(turn) };
    launch.set("AGENT_TURN", turn.number());
    launch.set("AGENT_MODEL", settings.model.as_deref().unwrap_or_default());
    launch.set("AGENT_SKILLS_DIR", turn.workspace.join(SKILLS_DIR));
    if let Some(url) = &settings.base_url {
        launch.set("AGENT_BASE_URL", url);
    }
    // The built-in agent has played the prelude in its place.
    if turn.staged.prelude.is_some() {
        launch.set("AGENT_HISTORY", turn.home.join(DIALOGUE_FILE));
    }
    if turn.staged.is_compacted {
        launch.set("AGENT_COMPACTED", 1);
    }
    if !turn.mcp.is_empty() {
        let config = turn.home.join(".mcp.json");
        launch.file(&config, json!({"mcpServers": turn.mcp_servers()}));
        launch.set("AGENT_MCP_CONFIG", config);
    }
    launch
}

pub(crate) fn read_turn(turn: &TurnOutput) -> Reading {
    let reply = String::from_utf8_lossy(turn.stdout);
    let reply = reply.trim_start_matches('\u{feff}').trim();
    if reply.is_empty() {
        return Reading::new(turn.ending);
    }
    Reading {
        events: vec![StreamEvent { offset: 0, kind: EventKind::Said(reply.into()) }],
        close: if turn.ending == Ending::Exit(0) { Close::Finished } else { Close::Missing },
        ..Reading::new(turn.ending)
    }
}
