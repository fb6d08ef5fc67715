//! Asks a model one question, with no tools and an empty workspace, as a judge, a user or an author.

use std::time::Duration;

use gatedrift_archive::{Ending, Tree, Usage};
use gatedrift_host::{Access, Close, EventKind, Reading, Staged, TurnOutput, TurnRequest, spoken};
use gatedrift_sandbox::{Machine, Output, TrialDirs};

use super::resolved::Host;
use crate::Error;

const TIMEOUT: Duration = Duration::from_secs(600);

#[derive(Clone, Debug)]
pub(crate) struct Answer {
    /// What the model said last, or why it did not answer. It has not been redacted.
    pub(crate) text: Result<String, String>,
    /// All that it said, even if it did not finish. A host that meets the token limit may go on in a
    /// second message.
    pub(crate) messages: Vec<String>,
    pub(crate) usage: Usage,
    /// The model that really answered, where the host says.
    pub(crate) model: Option<String>,
}

pub(crate) async fn ask(machine: &Machine, host: &Host, prompt: &str) -> Result<Answer, Error> {
    ask_within(machine, host, prompt, TIMEOUT).await
}

pub(crate) async fn ask_within(
    machine: &Machine,
    host: &Host,
    prompt: &str,
    timeout: Duration,
) -> Result<Answer, Error> {
    let dirs = TrialDirs::create(machine, &Tree::default(), None)?;
    let launch = host.adapter().launch(&TurnRequest {
        settings: &host.tier.settings,
        login: &host.login,
        access: &Access::NoTools,
        prompt,
        earlier: &[],
        staged: &Staged::default(),
        mcp: &[],
        workspace: &dirs.workspace,
        home: &dirs.home,
        root: dirs.root(),
        sandbox_proxy_port: None,
        is_metered: false,
    });
    let program = host.program(&dirs, &launch).map_err(Error::cannot("stage a host"))?;
    let output = match dirs
        .output(machine, &program, &host.login.endpoints, launch.stdin.as_bytes(), timeout)
        .await?
    {
        Ok(output) => output,
        Err(error) => {
            let text = Err(format!("{} did not start: {error}", program.path));
            return Ok(Answer { text, messages: Vec::new(), usage: Usage::default(), model: None });
        }
    };
    let extras = host.adapter().extras(&dirs.home, 1);
    let turn = TurnOutput { stdout: &output.stdout, ending: output.ending, extras: &extras };
    let reading = host.reader().read(&[turn]).remove(0);
    let model = reading.models.first().cloned();
    let (text, messages) = (last_message(&reading, &output), said(&reading).collect());
    Ok(Answer { text, messages, usage: reading.usage, model })
}

fn last_message(reading: &Reading, output: &Output) -> Result<String, String> {
    match (&reading.close, output.ending) {
        (Close::Failed(error), _) => Err(error.message.clone()),
        (Close::Capped(cap), _) => Err(format!("it was stopped at a cap: {cap}")),
        (Close::Finished, Ending::Exit(0)) => {
            let last = reading.events.iter().rev().find_map(|event| match &event.kind {
                EventKind::Said(text) => Some(text.clone()),
                _ => None,
            });
            last.ok_or_else(|| "it said nothing".into())
        }
        (_, Ending::Timeout) => Err("it did not answer in time".into()),
        (_, Ending::Interrupted) => Err("it was interrupted".into()),
        _ => Err(format!("it ended without an answer: {}", output.last_words())),
    }
}

/// What the user would read of one turn: its messages, and the questions asked through tools.
pub(crate) fn said(reading: &Reading) -> impl Iterator<Item = String> {
    reading.events.iter().filter_map(|event| match &event.kind {
        EventKind::Said(text) => Some(spoken(text).into()),
        EventKind::Tool(tool) => tool.question(),
        EventKind::Unknown(_) => None,
    })
}
