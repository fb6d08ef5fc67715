//! Surveys the repository after a turn: what the agent's new commits change, and which files differ
//! only because the workspace moved to somebody else's commits.
//!
//! An agent's repository can name programs in its settings, so git runs on it only inside the fence.

mod git;
mod refs;
mod surveyor;

use std::collections::BTreeSet;
use std::time::Duration;

use gatedrift_archive::Ending;
use gatedrift_archive::trace::Survey;

pub(crate) use self::refs::Refs;
use self::surveyor::Commission;
pub(crate) use self::surveyor::survey;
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
    let ask = async {
        let path = dirs.link(SURVEYOR).map_err(|error| error.to_string())?;
        let (program, input) =
            (Program { path, guards_model: true, ..Program::default() }, json_line(&commission));
        let output = dirs.output_behind(machine, &program, proxy, &input, TIMEOUT).await;
        let output = output.map_err(|it| it.to_string())?.map_err(|it| it.to_string())?;
        match output.ending {
            Ending::Exit(0) => serde_json::from_slice(&output.stdout).map_err(|it| it.to_string()),
            Ending::Exit(_) => Err(output.last_words()),
            _ => Err("git did not finish".into()),
        }
    };
    Some(ask.await.unwrap_or_else(|why| Survey { failure: Some(why), ..Survey::default() }))
}
