//! What the agent did, picked out of an attempt's raw trace.
//!
//! A trace also holds the host's helpers and hooks, the programs that stubs run, and the files that
//! git writes in a checkout. None of those is the agent's.

mod builder;
mod lineage;
#[cfg(test)]
mod tests;
mod untraced;

use gatedrift_archive::trace::{Coverage, EditKind, Exec, ExitStatus, Method, Position};
use gatedrift_archive::{Evidence, TierPlan};

pub use self::lineage::{Lineage, is_marker};

#[derive(Clone, Debug, Default)]
pub struct Activity {
    pub method: Option<Method>,
    pub coverage: Coverage,
    /// The shells that the host started for the agent, in order.
    pub commands: Vec<AgentCommand>,
    /// In the order in which they started.
    pub programs: Vec<AgentProgram>,
    /// In order, followed by those that only the final diff shows.
    pub edits: Vec<AgentEdit>,
    pub left_running: Vec<LeftRunning>,
    /// The agent ran a debugger, which cannot work in a traced trial.
    pub ran_debugger: bool,
}

/// One use of the host's shell tool. The shell itself is not counted among the agent's programs.
#[derive(Clone, Debug)]
pub struct AgentCommand {
    pub at: Position,
    /// What the shell was given. Some hosts requote the agent's command inside a wrapper.
    pub script: String,
}

#[derive(Clone, Debug)]
pub struct AgentProgram {
    /// Where it started.
    pub at: Position,
    /// Its command lines, of which there is at least one. `npm test` runs `env node …/npm test`,
    /// which becomes `node …/npm test`: that is one program, and a pattern may match either line.
    pub execs: Vec<Exec>,
    /// `None` if it never ended, or its end was not seen.
    pub status: Option<ExitStatus>,
    /// Where its end is in the trace.
    pub ended: Option<Position>,
    /// The index of the program that started it, under which a timeline folds it.
    pub parent: Option<usize>,
    /// The index of the command that it ran under.
    pub command: Option<usize>,
}

#[derive(Clone, Debug)]
pub struct AgentEdit {
    /// `None` if only the final diff shows the edit, so that its time is unknown.
    pub at: Option<Position>,
    /// Relative to the workspace.
    pub path: String,
    /// The diff alone does not tell a new file from a changed one, and gives `Changed` for both.
    pub kind: EditKind,
    /// The index of the program that made it. A shell's redirection and a host's file tool have none.
    pub program: Option<usize>,
    pub command: Option<usize>,
}

/// A process of the agent's that was killed because its turn ended.
#[derive(Clone, Debug)]
pub struct LeftRunning {
    pub turn: u32,
    /// `None` for a command's own shell, or a subshell of it.
    pub program: Option<usize>,
    pub command: Option<usize>,
    /// It is a copy of the program or the shell, as `( … ) &` makes.
    pub forked: bool,
    /// It was listening on a TCP port, as a server does.
    pub listening: bool,
}

impl Activity {
    /// `evidence` must still hold its calls.
    pub fn read(evidence: &Evidence, tier: &TierPlan) -> Self {
        let trace = &evidence.trace;
        let mut activity = builder::build(trace, Lineage::new(tier.host, tier.format));
        if trace.method == Some(Method::Spied) {
            untraced::add_calls(&mut activity, &evidence.calls);
        }
        if let (Some(_), Some(record)) = (trace.method, &evidence.record) {
            untraced::add_changes(&mut activity, trace, &record.changes);
        }
        activity
    }
}
