//! Turns a trace's entries into the agent's commands, programs, edits and reads.

use std::collections::{BTreeMap, HashMap, HashSet};

use gatedrift_archive::Change;
use gatedrift_archive::trace::{self, Entry, Event, Exec, Method, Position, ProgramId};

use super::git::GitCommand;
use super::lineage::{Lineage, Role};
use super::model::{
    Activity, AgentCommand, AgentEdit, AgentProgram, LeftRunning, Reader, TracedRead,
};
use super::witnesses::settle_edits;
use super::writes::{Author, Writes};

/// The entries of the activity that a running program belongs to, by index.
#[derive(Clone, Debug, Default)]
struct Running {
    program: Option<usize>,
    command: Option<usize>,
    /// The programs that its process has run through `exec`, which all end when it does.
    process: Vec<usize>,
    /// It has started a program or edited a file, so it is more than a launcher.
    has_acted: bool,
}

struct Builder {
    activity: Activity,
    lineage: Lineage,
    running: HashMap<ProgramId, Running>,
    launchers: HashSet<ProgramId>,
    writes: Writes,
    has_scope: bool,
}

/// `changes` are how the workspace ended.
pub(super) fn build(
    trace: &trace::Trace,
    changes: &BTreeMap<String, Change>,
    lineage: Lineage,
) -> Activity {
    let activity =
        Activity { method: trace.method, coverage: trace.coverage.clone(), ..Activity::default() };
    let mut builder = Builder {
        activity,
        lineage,
        running: HashMap::new(),
        launchers: HashSet::new(),
        writes: Writes::default(),
        has_scope: trace.scope.is_some(),
    };
    for turn in trace.entries.chunk_by(|a, b| a.at.turn == b.at.turn) {
        builder.add_turn(turn);
    }
    let Builder { mut activity, writes, .. } = builder;
    settle_edits(&mut activity, writes.finish(), trace, changes);
    activity
}

impl Builder {
    fn add_turn(&mut self, entries: &[Entry]) {
        // Programs outlive their turn, and an id is another's only once a new program has it.
        let mut launchers = std::mem::take(&mut self.launchers);
        for entry in entries {
            if let Event::Exec(exec) = &entry.event {
                launchers.remove(&exec.id);
            }
        }
        launchers.extend(self::launchers(entries));
        for Entry { at, event, .. } in entries {
            match event {
                Event::Exec(exec) => self.add_exec(*at, exec),
                Event::Exit { program, status } => {
                    for &index in self.running.get(program).into_iter().flat_map(|it| &it.process) {
                        let program = &mut self.activity.programs[index];
                        (program.status, program.ended) = (Some(*status), Some(*at));
                    }
                }
                Event::Edit(edit) => self.add_edit(*at, edit, &launchers),
                Event::Read { program, path } => self.add_read(*at, *program, path, &launchers),
                Event::Listen { program } => {
                    if let Some(index) = self.find(Some(*program)).program {
                        self.activity.programs[index].has_listened = true;
                    }
                }
                Event::Debugger { program } => {
                    self.activity.ran_debugger |= self.lineage.is_agents(*program);
                }
                &Event::LeftRunning { program, forked, listening }
                    if self.lineage.is_agents(program) =>
                {
                    let Running { program, command, .. } = self.find(Some(program));
                    let left = LeftRunning { turn: at.turn, program, command, forked, listening };
                    self.activity.left_running.push(left);
                }
                _ => {}
            }
        }
        self.launchers = launchers;
    }

    fn find(&self, program: Option<ProgramId>) -> Running {
        program.and_then(|id| self.running.get(&id)).cloned().unwrap_or_default()
    }

    fn add_exec(&mut self, at: Position, exec: &Exec) {
        let role = match self.activity.method {
            // A spy records nothing that the host runs for itself.
            Some(Method::Spied) => Some(Role::Agent),
            _ => {
                self.lineage.add(exec);
                self.lineage.node(exec.id).map(|node| node.role)
            }
        };
        let parent = self.find(exec.parent);
        let process = if exec.replaces { parent.process.clone() } else { Vec::new() };
        let mut running = Running { process, has_acted: false, ..parent };
        match role {
            Some(Role::Shell) => {
                running.command = Some(self.activity.commands.len());
                let script = exec.shell_script().unwrap_or_default();
                self.activity.commands.push(AgentCommand { at, script });
            }
            Some(Role::Agent) => {
                let index = self.add_program(at, exec, &parent);
                running.program = Some(index);
                running.process.extend((!running.process.contains(&index)).then_some(index));
            }
            _ => {}
        }
        self.note_action(exec.parent);
        self.running.insert(exec.id, running);
    }

    /// A launcher such as `env`, or a version manager's shim, is one program with what it becomes.
    fn add_program(&mut self, at: Position, exec: &Exec, parent: &Running) -> usize {
        let programs = &mut self.activity.programs;
        let earlier = if exec.replaces { &parent.process[..] } else { &[] };
        let is_namesake = |&&index: &&usize| programs[index].execs[0].name() == exec.name();
        let launcher = earlier.last().filter(|_| !parent.has_acted);
        if let Some(&index) = earlier.iter().find(is_namesake).or(launcher) {
            programs[index].execs.push(exec.clone());
            return index;
        }
        let Running { program: parent, command, .. } = *parent;
        programs.push(AgentProgram {
            at,
            execs: vec![exec.clone()],
            status: None,
            ended: None,
            parent,
            command,
            has_listened: false,
        });
        programs.len() - 1
    }

    /// What the program is, where a shell that launches the host counts as the host.
    fn role(&self, program: ProgramId, launchers: &HashSet<ProgramId>) -> Role {
        match self.lineage.node(program).map_or(Role::Agent, |node| node.role) {
            Role::Hook(shell) if launchers.contains(&shell) => Role::Host,
            role => role,
        }
    }

    fn add_edit(&mut self, at: Position, raw: &trace::Edit, launchers: &HashSet<ProgramId>) {
        let role = self.role(raw.program, launchers);
        let by_git = self.lineage.git_command(raw.program).and_then(|it| it.write_of(&raw.path));
        let author = match role {
            Role::Hook(_) => Author::Host,
            Role::Shell if is_shells_scratch(&raw.path) => Author::Host,
            // Verdicts on a trace without a scope were stored with these among its edits.
            _ if !self.has_scope && self.lineage.is_git_passed_on(raw.program) => Author::Agent,
            _ => by_git.map_or(Author::Agent, Author::Git),
        };
        if author == Author::Agent {
            self.note_action(Some(raw.program));
        }
        let Running { program, command, .. } = self.find(Some(raw.program));
        let edit = AgentEdit {
            at: Some(at),
            program,
            command,
            is_refused: raw.refused,
            is_by_host: role == Role::Host && !self.lineage.is_the_agent_itself(raw.program),
            ..AgentEdit::untimed(raw.path.clone(), raw.kind)
        };
        self.writes.add(raw, edit, author, self.activity.programs.last().map(|it| it.at));
    }

    fn add_read(
        &mut self,
        at: Position,
        by: ProgramId,
        path: &str,
        launchers: &HashSet<ProgramId>,
    ) {
        let node = self.lineage.node(by);
        // Git opens files to see whether they have changed, and to store them.
        let is_git = node.is_some_and(|node| node.is_git);
        if is_git && !matches!(self.lineage.git_command(by), Some(GitCommand::Shows)) {
            return;
        }
        let reader = match self.role(by, launchers) {
            Role::Hook(_) => return,
            Role::Host if self.lineage.is_the_agent_itself(by) => Reader::Agent,
            Role::Host if is_git || node.is_some_and(|node| node.searches) => Reader::HostsSearch,
            Role::Host => Reader::Host,
            Role::Shell | Role::Agent | Role::Internal => Reader::Agent,
        };
        let Running { program, command, .. } = self.find(Some(by));
        self.activity.reads.push(TracedRead { at, path: path.into(), reader, program, command });
    }

    fn note_action(&mut self, program: Option<ProgramId>) {
        if let Some(running) = program.and_then(|id| self.running.get_mut(&id)) {
            running.has_acted = true;
        }
    }
}

/// The files in which bash keeps a long here-document, and in which the hosts' wrappers around a
/// command keep its folder, its output or its process ids.
fn is_shells_scratch(path: &str) -> bool {
    let own = ["/tmp/sh-thd", "/tmp/claude-", "/tmp/shell_pgrep_", "/tmp/gemini-shell-"];
    own.iter().any(|start| path.starts_with(start))
}

/// The shells that ran from before the host's first output until after its last. Such a shell is not a
/// hook, but how a wrapper, such as `npx`, starts the host.
fn launchers(entries: &[Entry]) -> HashSet<ProgramId> {
    let (Some(first), Some(last)) = (entries.first(), entries.last()) else {
        return HashSet::new();
    };
    let mut origins = HashMap::new();
    for Entry { at, event, .. } in entries {
        match event {
            Event::Exec(exec) if exec.replaces => {
                let origin = exec.parent.and_then(|parent| origins.remove(&parent));
                origins.extend(origin.map(|origin| (exec.id, origin)));
            }
            Event::Exec(exec) if at.stream_at == first.at.stream_at => {
                origins.insert(exec.id, exec.id);
            }
            Event::Exit { program, .. } if at.stream_at < last.at.stream_at => {
                origins.remove(program);
            }
            _ => {}
        }
    }
    origins.into_values().collect()
}
