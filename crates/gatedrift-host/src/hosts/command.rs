//! Any program: it gets the prompt on stdin, and what it prints is its reply.

use gatedrift_archive::Ending;
use serde_json::json;

use crate::login::{Env, endpoint};
use crate::{
    Adapter, Close, Event, EventKind, Launch, Login, Reading, Session, Settings, TurnOutput,
};

pub(super) struct Command;

impl Adapter for Command {
    fn program(&self) -> Option<&'static str> {
        None
    }

    fn login(&self, settings: &Settings, _tier: &Env, _user: &Env) -> Login {
        Login {
            source: "only what the tier passes".into(),
            endpoints: settings.base_url.as_deref().and_then(endpoint).into_iter().collect(),
            ..Login::default()
        }
    }

    fn launch(&self, session: &Session) -> Launch {
        let settings = session.settings;
        let mut launch = Launch { args: settings.args.clone(), ..Launch::new(session) };
        launch.set("AGENT_TURN", session.turn);
        launch.set("AGENT_MODEL", settings.model.as_deref().unwrap_or_default());
        launch.set("AGENT_SKILLS_DIR", session.workspace.join(self.skills_dir()));
        if let Some(url) = &settings.base_url {
            launch.set("AGENT_BASE_URL", url);
        }
        if !session.mcp.is_empty() {
            let config = session.home.join(".mcp.json");
            launch.file(&config, json!({"mcpServers": session.mcp_servers()}));
            launch.set("AGENT_MCP_CONFIG", config);
        }
        launch
    }

    fn read(&self, turns: &[TurnOutput]) -> Vec<Reading> {
        turns.iter().map(read_turn).collect()
    }

    fn makes_own_calls(&self) -> bool {
        false
    }

    fn prints_events(&self) -> bool {
        false
    }

    fn shows_activation(&self, _prompt: &str) -> bool {
        false
    }
}

fn read_turn(turn: &TurnOutput) -> Reading {
    let reply = String::from_utf8_lossy(turn.stdout);
    let reply = reply.trim_start_matches('\u{feff}').trim();
    if reply.is_empty() {
        return Reading::default();
    }
    Reading {
        events: vec![Event { offset: 0, kind: EventKind::Said(reply.into()) }],
        close: if turn.ending == Ending::Exit(0) { Close::Finished } else { Close::Missing },
        ..Reading::default()
    }
}
