//! The built-in agent, for any OpenAI-compatible endpoint. The agent itself is in `gatedrift-run`.

mod options;
mod protocol;

use camino::Utf8Path;
use gatedrift_archive::Usage;
use serde::Deserialize;
use serde_json::{Value, json};

pub use self::options::{AgentOptions, Mode};
pub use self::protocol::{AGENT, API_KEY, Job, Record};
use crate::adapter::same_model;
use crate::login::{Env, Sources};
use crate::plugin::bare_name;
use crate::read::api_error::Failure;
use crate::read::stream::{Line, Stream};
use crate::{
    Adapter, CacheUsage, Close, Launch, Login, Session, Settings, ToolKind, ToolResult,
    TurnContext, TurnOutput, TurnReading,
};

const BASE_URL: &str = "OPENAI_BASE_URL";
const DEFAULT_STEPS: u32 = 30;

pub(super) struct Openai;

impl Adapter for Openai {
    fn program(&self) -> Option<&'static str> {
        None
    }

    fn check(&self, settings: &Settings) -> Result<(), String> {
        if settings.model.is_none() {
            return Err("the openai host needs a `model`".into());
        }
        AgentOptions::parse(&settings.args).map(drop)
    }

    fn login(&self, settings: &Settings, tier: &Env, user: &Env) -> Login {
        let sources = Sources::new(settings, tier, user, BASE_URL);
        let mut login = match sources.key(&[API_KEY]) {
            Some(key) => key.login(API_KEY),
            None => sources.keyless(API_KEY, "set OPENAI_API_KEY, or give the tier a `base_url`"),
        };
        login.keep(BASE_URL, sources.base_url);
        login.endpoints = sources.endpoints(&["api.openai.com"]);
        login
    }

    fn launch(&self, session: &Session) -> Launch {
        self.launch_turn(&TurnContext::new(*session))
    }

    fn launch_turn(&self, turn: &TurnContext) -> Launch {
        let session = &turn.session;
        let folder = |name| Utf8Path::new(self.skills_dir()).join(name);
        let others = turn.staged.skills.iter().map(|name| bare_name(name));
        let settings = session.settings;
        let base_url = session.login.env.get(BASE_URL);
        let job = Job {
            base_url: base_url.map_or("https://api.openai.com/v1", String::as_str).into(),
            model: settings.model.clone().unwrap_or_default(),
            args: settings.args.clone(),
            max_steps: settings.max_steps.unwrap_or(DEFAULT_STEPS),
            access: session.access.clone(),
            prompt: session.prompt.into(),
            turn: session.turn,
            skill: session.skill.map(folder),
            other_skills: others.filter(|name| session.skill != Some(name)).map(folder).collect(),
            instructions: turn.staged.instructions.then(|| self.instructions_file().into()),
            servers: session.mcp.iter().map(|server| server.name.clone()).collect(),
            state: session.home.join(".agent"),
        };
        Launch { stdin: json!(job).to_string(), ..Launch::new(session) }
            .with_plugin_root(turn.plugin_dir(self))
    }

    fn read_in_full(&self, turns: &[TurnOutput]) -> Vec<TurnReading> {
        turns.iter().map(|turn| Stream::parse(turn, read_line).finish()).collect()
    }

    /// The skill is in the system prompt, whatever the prompt calls it.
    fn read_prompt(&self, _prompt: &str, _turn: &mut TurnReading) {}

    fn makes_own_calls(&self) -> bool {
        false
    }

    /// The skill is always in the system prompt, so the model never chooses to load it.
    fn shows_activation(&self, _prompt: &str) -> bool {
        false
    }

    /// Local servers answer with the name of the file that they loaded.
    fn serves(&self, asked: &str, answered: &str) -> bool {
        let is_file = answered.ends_with(".gguf");
        same_model(asked, answered)
            || is_file && answered.to_lowercase().contains(&asked.to_lowercase())
    }
}

fn read_line(stream: &mut Stream, line: &Value) -> Line {
    let Ok(record) = Record::deserialize(line) else { return Line::Unknown };
    match record {
        Record::Start { skill, unusable_servers } => {
            // A HOME holds one dialogue, so it needs no id of its own.
            stream.turn.reading.session = Some("dialogue".into());
            stream.turn.reading.skills_offered = Some(skill.into_iter().collect());
            stream.turn.reading.mcp_failed = unusable_servers;
        }
        Record::Answer { model, input_tokens, output_tokens, cached_tokens } => {
            stream.model(&model);
            stream.used(
                Usage { input_tokens, output_tokens, usd: None },
                CacheUsage { read_tokens: cached_tokens, write_tokens: None },
            );
        }
        Record::Said { text } => stream.said(&text.into()),
        Record::Command { command } => {
            let input = json!({"command": command});
            stream.start_tool("", "bash", ToolKind::Shell(command), &input);
        }
        Record::Ran { output, code } => stream.end_tool("", ToolResult::Done { output, code }),
        Record::Refused { output } => stream.end_tool("", ToolResult::Denied(output)),
        Record::Unusable { reason, reply } => {
            stream.start_tool("", "unusable reply", ToolKind::Other, &reply.into());
            stream.end_tool("", ToolResult::Failed(format!("it {reason}")));
        }
        Record::Finished => stream.close(Close::Finished),
        Record::Declined { message } => stream.refuse(&message),
        Record::Capped { reason } => stream.close(Close::Capped(reason)),
        Record::Failed { status, message } => {
            stream.fail(&Failure { status: status.map(u64::from), ..Failure::worded(&message) });
        }
    }
    Line::Known
}
