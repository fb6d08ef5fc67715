//! The built-in agent of the `openai` host: one shell tool, for any OpenAI-compatible endpoint.
//!
//! It runs inside the trial like any other host, takes a [`Job`] on stdin, and prints a [`Record`]
//! a line.

mod client;
mod dialogue;
mod options;
mod shell;

use std::io::{self, Write};
use std::process::ExitCode;

use camino::Utf8PathBuf;
use serde::{Deserialize, Serialize};

use self::client::{Client, RequestError};
use self::dialogue::{Dialogue, Move};
pub(crate) use self::options::Options;
use self::shell::Shell;
use crate::Access;

/// The name under which the binary is this agent.
pub const OPENAI_AGENT: &str = ".agent";

pub(crate) const API_KEY: &str = "OPENAI_API_KEY";

/// Unusable replies in a row, after which the model is not asked again.
const PATIENCE: u32 = 3;

/// What the agent is given for one turn.
#[derive(Serialize, Deserialize)]
pub(crate) struct Job {
    pub(crate) base_url: String,
    pub(crate) model: String,
    pub(crate) args: Vec<String>,
    pub(crate) max_steps: u32,
    pub(crate) access: Access,
    pub(crate) prompt: String,
    pub(crate) turn: u32,
    /// The skill's folder. It is relative, so that a server can reuse the prompt between trials.
    pub(crate) skill: Option<Utf8PathBuf>,
    /// The folders of skills that the model is told of, and may read.
    pub(crate) other_skills: Vec<Utf8PathBuf>,
    pub(crate) instructions: Option<Utf8PathBuf>,
    /// The MCP servers that the scenario expects, which this agent cannot use.
    pub(crate) servers: Vec<String>,
    /// Where the dialogue is kept between turns.
    pub(crate) state: Utf8PathBuf,
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub(crate) enum Record {
    Start {
        skill: Option<String>,
        unusable_servers: Vec<String>,
    },
    Answer {
        model: String,
        input_tokens: Option<u64>,
        output_tokens: Option<u64>,
        cached_tokens: Option<u64>,
    },
    Said {
        text: String,
    },
    Command {
        command: String,
    },
    Ran {
        output: String,
        code: Option<i32>,
    },
    Refused {
        output: String,
    },
    /// A reply that was cut off or malformed, so that nothing in it was run or shown.
    Unusable {
        reason: String,
        reply: String,
    },
    Finished,
    /// The model refused, or a content filter stopped its reply.
    Declined {
        message: String,
    },
    Capped {
        reason: String,
    },
    Failed {
        status: Option<u16>,
        message: String,
    },
}

impl Record {
    fn print(&self) -> io::Result<()> {
        writeln!(io::stdout(), "{}", serde_json::to_string(self)?)
    }
}

/// Plays one turn. `main` calls this when the binary is started as [`OPENAI_AGENT`].
pub fn openai_agent() -> ExitCode {
    let last = play_turn()
        .unwrap_or_else(|error| Record::Failed { status: None, message: error.to_string() });
    match (last.print(), last) {
        (Ok(()), Record::Finished | Record::Declined { .. } | Record::Capped { .. }) => {
            ExitCode::SUCCESS
        }
        _ => ExitCode::FAILURE,
    }
}

/// Returns the closing record.
fn play_turn() -> io::Result<Record> {
    let job: Job = serde_json::from_reader(io::stdin().lock())?;
    let options = Options::parse(&job.args).map_err(io::Error::other)?;
    let shell = Shell::new(&job, &options)?;
    let mut dialogue = Dialogue::open(&job, &options)?;
    let skill = job.skill.as_ref().and_then(|dir| dir.file_name()).map(String::from);
    Record::Start { skill, unusable_servers: job.servers.clone() }.print()?;
    if !job.servers.is_empty() {
        // The trial could not count, so no token is spent on it.
        return Err(io::Error::other("the openai host cannot use MCP servers"));
    }

    let last = converse(&job, &Client::new(&job, &options)?, &shell, &mut dialogue)?;
    dialogue.save(&job)?;
    Ok(last)
}

fn converse(
    job: &Job,
    client: &Client,
    shell: &Shell,
    dialogue: &mut Dialogue,
) -> io::Result<Record> {
    let mut unusable = 0;
    for _ in 0..job.max_steps {
        let answer = loop {
            match client.complete(dialogue.request()) {
                Ok(answer) => break answer,
                Err(RequestError::FullContext) if dialogue.shorten() => {}
                Err(RequestError::FullContext) => {
                    return Ok(Record::Capped { reason: "the model's context is full".into() });
                }
                Err(RequestError::Api { status, message }) => {
                    return Ok(Record::Failed { status, message });
                }
            }
        };
        answer.record().print()?;

        match dialogue.take(&answer) {
            Move::Reply(text) => {
                Record::Said { text }.print()?;
                return Ok(Record::Finished);
            }
            Move::Decline(text) => {
                Record::Said { text: text.clone() }.print()?;
                return Ok(Record::Declined { message: text });
            }
            Move::Run { aside, calls } => {
                unusable = 0;
                if !aside.is_empty() {
                    Record::Said { text: aside }.print()?;
                }
                for call in calls {
                    Record::Command { command: call.command.clone() }.print()?;
                    let outcome = shell.run(&call.command)?;
                    dialogue.report(&call, &outcome);
                    outcome.into_record().print()?;
                }
            }
            Move::Unusable(reason) => {
                Record::Unusable { reason: reason.into(), reply: answer.message.to_string() }
                    .print()?;
                unusable += 1;
                if unusable == PATIENCE {
                    let reason = format!("{PATIENCE} unusable replies in a row; the last {reason}");
                    return Ok(Record::Capped { reason });
                }
            }
        }
    }
    Ok(Record::Capped { reason: format!("{} steps", job.max_steps) })
}
