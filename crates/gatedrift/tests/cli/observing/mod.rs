//! What the observer records: programs, edits and network attempts, in one order with the calls.

mod edits;
mod endings;
mod fallback;
mod local;
mod prefix;
mod programs;
mod requests;
mod story;

pub(crate) use self::story::{Story, run_unprivileged};
use crate::support::{Project, SAYS_DONE, can_fence};

/// Runs a bash agent in the fence, on a scenario with these `tables`. `None` if there is no fence.
#[track_caller]
fn traced(script: &str, tables: &str) -> Option<Story> {
    can_fence().then(|| played(script, tables, "on"))
}

#[track_caller]
fn played(script: &str, tables: &str, fence: &str) -> Story {
    let project = Project::with_agent(&format!("{script}\necho done"));
    project.scenario("s", &format!("{SAYS_DONE}\n{tables}")).run(&["--fence", fence]).exits(0);
    Story::read(&project)
}
