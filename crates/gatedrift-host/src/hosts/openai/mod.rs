//! The built-in agent, for any OpenAI-compatible endpoint. The agent itself is in `gatedrift-run`.

mod options;
mod protocol;

use camino::Utf8Path;
use gatedrift_archive::Usage;
use serde::Deserialize;
use serde_json::{Value, json};

pub use self::options::{AgentOptions, Mode};
pub use self::protocol::{AGENT, Job, Record};
use crate::login::Sources;
use crate::meter::Sighting;
use crate::model_name::same_model;
use crate::read::api_error::Failure;
use crate::read::stream::{Line, Stream};
use crate::staged::{INSTRUCTIONS_FILE, SKILLS_DIR, bare_name};
use crate::{
    Close, Env, Launch, Login, Reading, Settings, ToolKind, ToolResult, TurnOutput, TurnRequest,
};

const BASE_URL: &str = "OPENAI_BASE_URL";
const API_KEY: &str = "OPENAI_API_KEY";
const DEFAULT_STEPS: u32 = 30;

/// Under HOME.
pub(super) const DIALOGUE_FILE: &str = ".agent/dialogue.json";

pub(crate) fn settings_fault(settings: &Settings) -> Option<String> {
    match settings.model {
        Some(_) => AgentOptions::parse(&settings.args).err(),
        None => Some("the openai host needs a `model`".into()),
    }
}

pub(crate) fn login(settings: &Settings, tier: &Env, user: &Env) -> Login {
    let sources = Sources::new(settings, tier, user, BASE_URL);
    let mut login = match sources.key(&[API_KEY]) {
        Some(key) => key.login(API_KEY),
        None => sources.keyless(API_KEY, "set OPENAI_API_KEY, or give the tier a `base_url`"),
    };
    login.keep(BASE_URL, sources.base_url);
    login.endpoints = sources.endpoints(&["api.openai.com"]);
    login
}

pub(crate) fn launch(turn: &TurnRequest) -> Launch {
    let folder = |name| Utf8Path::new(SKILLS_DIR).join(name);
    let others = turn.staged.skills.iter().map(|name| bare_name(name));
    let (settings, tested) = (turn.settings, turn.staged.tested.as_deref());
    let base_url = turn.login.env.get(BASE_URL);
    let mut launch = Launch::new(turn);
    let job = Job {
        key: launch.env.remove(API_KEY),
        base_url: base_url.map_or("https://api.openai.com/v1", String::as_str).into(),
        model: settings.model.clone().unwrap_or_default(),
        args: settings.args.clone(),
        max_steps: settings.max_steps.unwrap_or(DEFAULT_STEPS),
        access: turn.access.clone(),
        prompt: turn.prompt.into(),
        resumes: turn.session().is_some(),
        skill: tested.map(folder),
        other_skills: others.filter(|name| tested != Some(name)).map(folder).collect(),
        instructions: turn.staged.instructions.then(|| INSTRUCTIONS_FILE.into()),
        servers: turn.mcp.iter().map(|server| server.name.clone()).collect(),
        dialogue: turn.home.join(DIALOGUE_FILE),
    };
    Launch { stdin: json!(job).to_string(), ..launch }
}

/// Local servers answer with the name of the file that they loaded.
pub(crate) fn serves(asked: &str, answered: &str) -> bool {
    let is_file = answered.ends_with(".gguf");
    same_model(asked, answered)
        || is_file && answered.to_lowercase().contains(&asked.to_lowercase())
}

pub(crate) fn read_turn(output: &TurnOutput) -> Reading {
    Stream::parse(output, read_line).finish()
}

fn usage(answer: &Value) -> Usage {
    let [input_tokens, output_tokens, cache_read_tokens] =
        ["input_tokens", "output_tokens", "cached_tokens"].map(|name| answer[name].as_u64());
    Usage { input_tokens, output_tokens, cache_read_tokens, ..Usage::default() }
}

pub(crate) fn sight_usage(line: &Value) -> Sighting {
    let usage = (line["type"] == "answer").then(|| usage(line));
    let goes_on = Some(line["type"] == "command" || line["type"] == "unusable");
    Sighting { usage, goes_on, ..Sighting::default() }
}

fn read_line(stream: &mut Stream, line: &Value) -> Line {
    let Ok(record) = Record::deserialize(line) else { return Line::Unknown };
    match record {
        Record::Start { skill, unusable_servers } => {
            // A HOME holds one dialogue, so it needs no id of its own.
            stream.turn.session = Some("dialogue".into());
            stream.turn.skills_offered = Some(skill.into_iter().collect());
            stream.turn.mcp_failed = unusable_servers;
            stream.turn.compactions = Some(Vec::new());
        }
        Record::Answer { model, .. } => {
            stream.model(&model);
            stream.used(usage(line));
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
        Record::Compacted => stream.compacted(),
        Record::Finished => stream.close(Close::Finished),
        Record::Declined { message } => stream.refuse(&message),
        Record::Capped { reason } => stream.close(Close::Capped(reason)),
        Record::Failed { status, message } => {
            stream.fail(&Failure { status: status.map(u64::from), ..Failure::worded(&message) });
        }
    }
    Line::Known
}
