//! The built-in agent of the `openai` host: one shell tool, for any OpenAI-compatible endpoint.
//!
//! It runs inside the trial like any other host, takes a [`Job`] on stdin, and prints a [`Record`]
//! a line.

mod client;
mod dialogue;
mod shell;

use std::io::{self, Write};
use std::process::ExitCode;

use gatedrift_host::Access;
use gatedrift_host::openai::{AgentOptions, Job, Record};

use self::client::{Client, RequestError};
use self::dialogue::{Dialogue, Move};
use self::shell::Shell;

/// Unusable replies in a row, after which the model is not asked again.
const PATIENCE: u32 = 3;

fn print(record: &Record) -> io::Result<()> {
    writeln!(io::stdout(), "{}", serde_json::to_string(record)?)
}

/// Plays one turn.
pub(crate) fn main() -> ExitCode {
    let last = play_turn()
        .unwrap_or_else(|error| Record::Failed { status: None, message: error.to_string() });
    match (print(&last), last) {
        (Ok(()), Record::Finished | Record::Declined { .. } | Record::Capped { .. }) => {
            ExitCode::SUCCESS
        }
        _ => ExitCode::FAILURE,
    }
}

/// Returns the closing record.
fn play_turn() -> io::Result<Record> {
    let job: Job = serde_json::from_reader(io::stdin().lock())?;
    let options = AgentOptions::parse(&job.args).map_err(io::Error::other)?;
    let shell = Shell::new(&job, &options)?;
    let mut dialogue = Dialogue::open(&job, &options)?;
    let skill = job.skill.as_ref().and_then(|dir| dir.file_name()).map(String::from);
    print(&Record::Start { skill, unusable_servers: job.servers.clone() })?;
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
        print(&answer.record())?;

        match dialogue.take(&answer) {
            Move::Reply(summary) if dialogue.is_compacting => {
                dialogue.replace_with(&summary);
                return print(&Record::Compacted).map(|()| Record::Finished);
            }
            Move::Reply(text) => {
                print(&Record::Said { text })?;
                return Ok(Record::Finished);
            }
            Move::Decline(text) => {
                print(&Record::Said { text: text.clone() })?;
                return Ok(Record::Declined { message: text });
            }
            Move::Run { aside, calls } => {
                unusable = 0;
                if !aside.is_empty() {
                    print(&Record::Said { text: aside })?;
                }
                for call in calls {
                    print(&Record::Command { command: call.command.clone() })?;
                    let outcome = shell.run(&call.command)?;
                    dialogue.report(&call, &outcome);
                    print(&outcome.into_record())?;
                }
            }
            Move::Unusable(reason) => {
                // Where words are all that was asked for, half of them are still worth their cost.
                if let (Access::NoTools, true, Some(text)) =
                    (&job.access, answer.cut_off, answer.message["content"].as_str())
                {
                    print(&Record::Said { text: text.into() })?;
                }
                print(&Record::Unusable {
                    reason: reason.into(),
                    reply: answer.message.to_string(),
                })?;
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
