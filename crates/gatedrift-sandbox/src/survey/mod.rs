//! Surveys the repository after a turn: what the agent's new commits change, and which files differ
//! only because the workspace moved to somebody else's commits.
//!
//! An agent's repository can name programs in its settings, so git runs on it only inside the fence.

mod copy;
mod git;
mod refs;
mod surveyor;

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::process::ExitCode;
use std::time::Duration;

use camino::Utf8PathBuf;
use gatedrift_archive::trace::Survey;
use gatedrift_archive::{Ending, Repository};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

pub(crate) use self::refs::Refs;
use self::surveyor::Commission;
use crate::dirs::TrialDirs;
use crate::machine::Machine;
use crate::program::Program;
use crate::protocol::json_line;
use crate::proxy::Proxy;

/// The name under which the binary is the surveyor.
pub(crate) const SURVEYOR: &str = ".survey";

const TIMEOUT: Duration = Duration::from_secs(120);

/// `None` if no ref has moved since `start`. `by_origin` are the commits that the fake GitHub made.
pub(crate) async fn after_turn(
    machine: &Machine,
    dirs: &TrialDirs,
    proxy: &Proxy,
    start: &Refs,
    by_origin: BTreeSet<String>,
) -> Option<Survey> {
    let now = Refs::read(dirs, &start.origin);
    if now == *start && !now.has_worktrees() {
        return None;
    }
    let commission = Commission {
        git: machine.git.program.clone(),
        origin: dirs.inside(&start.origin),
        tips: start.tips(),
        branch: start.branch().map(Into::into),
        head: start.head().map(Into::into),
        by_origin,
    };
    let survey = ask(machine, dirs, proxy, &Request::Survey(commission)).await;
    Some(survey.unwrap_or_else(|why| Survey { failure: Some(why), ..Survey::default() }))
}

/// `None` if the agent has removed the repository.
pub(crate) async fn repository(
    machine: &Machine,
    dirs: &TrialDirs,
    proxy: &Proxy,
) -> Option<Result<Repository, String>> {
    dirs.workspace.join(".git").symlink_metadata().ok()?;
    Some(ask(machine, dirs, proxy, &Request::Repository { git: machine.git.program.clone() }).await)
}

#[derive(Serialize, Deserialize)]
enum Request {
    Survey(Commission),
    Repository { git: Utf8PathBuf },
}

async fn ask<T: DeserializeOwned>(
    machine: &Machine,
    dirs: &TrialDirs,
    proxy: &Proxy,
    request: &Request,
) -> Result<T, String> {
    let path = dirs.link(SURVEYOR).map_err(|error| error.to_string())?;
    let program =
        Program { path, guards_model: true, needs_no_packages: true, ..Program::default() };
    let output = dirs.output_behind(machine, &program, proxy, &json_line(request), TIMEOUT).await;
    let output = output.map_err(|it| it.to_string())?.map_err(|it| it.to_string())?;
    match output.ending {
        Ending::Exit(0) => serde_json::from_slice(&output.stdout).map_err(|it| it.to_string()),
        Ending::Exit(_) => Err(output.last_words()),
        Ending::OutputLimit => Err("it is too large".into()),
        Ending::Signal(_) | Ending::Timeout | Ending::Interrupted => {
            Err("git did not finish".into())
        }
    }
}

/// The surveyor: it reads a [`Request`] from stdin, and prints the answer as JSON.
pub(crate) fn survey() -> ExitCode {
    let answer = match serde_json::from_reader(io::stdin().lock()) {
        Ok(Request::Survey(commission)) => commission.carry_out().map(|it| json_line(&it)),
        Ok(Request::Repository { git }) => copy::take(&git).map(|it| json_line(&it)),
        Err(error) => Err(error.to_string()),
    };
    match answer.and_then(|json| io::stdout().write_all(&json).map_err(|it| it.to_string())) {
        Ok(()) => ExitCode::SUCCESS,
        Err(why) => {
            let _ = writeln!(io::stderr(), "{why}");
            ExitCode::FAILURE
        }
    }
}
