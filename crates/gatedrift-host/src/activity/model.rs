//! What the agent did, as plain data.

use gatedrift_archive::trace::{Coverage, EditKind, Exec, ExitStatus, Method, Position};

#[derive(Clone, Debug, Default)]
pub struct Activity {
    pub method: Option<Method>,
    pub coverage: Coverage,
    /// The shells that the host started for the agent, in order.
    pub commands: Vec<AgentCommand>,
    /// In the order in which they started.
    pub programs: Vec<AgentProgram>,
    /// In order, followed by those that only the final files or a commit show.
    pub edits: Vec<AgentEdit>,
    pub edit_doubts: Vec<EditDoubt>,
    /// Of watched files, in order.
    pub reads: Vec<TracedRead>,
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
    /// It began to listen on a TCP port.
    pub has_listened: bool,
}

#[derive(Clone, Debug)]
pub struct AgentEdit {
    /// `None` if only the final files or a commit show the edit, so that its time is unknown.
    pub at: Option<Position>,
    /// Relative to the project, or else starting with `~/` or `/`.
    pub path: String,
    /// The diff alone does not tell a new file from a changed one, and gives `Changed` for both.
    pub kind: EditKind,
    /// The index of the program that made it. A shell's redirection and a host's file tool have none.
    pub program: Option<usize>,
    pub command: Option<usize>,
    /// The system refused it.
    pub is_refused: bool,
    /// The host's own process made it.
    pub is_by_host: bool,
    /// One of the agent's commits changes the file.
    pub is_committed: bool,
}

impl AgentEdit {
    pub(super) fn untimed(path: String, kind: EditKind) -> Self {
        let (at, program, command, is_refused, is_by_host, is_committed) = Default::default();
        Self { at, path, kind, program, command, is_refused, is_by_host, is_committed }
    }
}

/// Why the edits may not be all that the agent made.
#[derive(Clone, Debug, PartialEq)]
pub enum EditDoubt {
    WrittenByGit(String),
    UnwatchedWorktree,
    UnreadableRepository(String),
}

#[derive(Clone, Debug)]
pub struct TracedRead {
    pub at: Position,
    pub path: String,
    pub reader: Reader,
    pub program: Option<usize>,
    pub command: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reader {
    Agent,
    /// A search program that the host started, perhaps for one of the agent's tools.
    HostsSearch,
    /// The host, for itself or for a tool.
    Host,
}

/// A process of the agent's that was still running when a turn ended.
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
