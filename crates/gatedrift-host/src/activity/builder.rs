//! Turns a trace's entries into the agent's commands, programs and edits.

use std::collections::{HashMap, HashSet};

use gatedrift_archive::trace::{self, EditKind, Entry, Event, Exec, Method, Position, ProgramId};

use super::lineage::{Lineage, Role};
use super::{Activity, AgentCommand, AgentEdit, AgentProgram, LeftRunning};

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
    /// For each new file, the program that created it, and that program's edits of it.
    new_files: HashMap<String, (ProgramId, Vec<usize>)>,
    /// The edits of files that turned out to be temporary.
    temporary: HashSet<usize>,
}

pub(super) fn build(trace: &trace::Trace, lineage: Lineage) -> Activity {
    let activity =
        Activity { method: trace.method, coverage: trace.coverage.clone(), ..Activity::default() };
    let (running, new_files, temporary) = Default::default();
    let mut builder = Builder { activity, lineage, running, new_files, temporary };
    for turn in trace.entries.chunk_by(|a, b| a.at.turn == b.at.turn) {
        builder.add_turn(turn);
    }
    let Builder { mut activity, temporary, .. } = builder;
    let edits = activity.edits.into_iter().enumerate();
    activity.edits = edits.filter(|(at, _)| !temporary.contains(at)).map(|(_, it)| it).collect();
    activity
}

impl Builder {
    fn add_turn(&mut self, entries: &[Entry]) {
        self.lineage.clear();
        self.running.clear();
        self.new_files.clear();
        let launchers = launchers(entries);
        for Entry { at, event, .. } in entries {
            match event {
                Event::Exec(exec) => self.add_exec(*at, exec),
                Event::Exit { program, status } => {
                    for &index in self.running.get(program).into_iter().flat_map(|it| &it.process) {
                        let program = &mut self.activity.programs[index];
                        (program.status, program.ended) = (Some(*status), Some(*at));
                    }
                }
                Event::Edit(edit) if self.is_agents(edit, &launchers) => self.add_edit(*at, edit),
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
        });
        programs.len() - 1
    }

    fn is_agents(&self, edit: &trace::Edit, launchers: &HashSet<ProgramId>) -> bool {
        self.lineage.node(edit.program).is_none_or(|node| match node.role {
            Role::Hook(shell) => launchers.contains(&shell),
            _ => !node.checks_out,
        })
    }

    fn add_edit(&mut self, at: Position, edit: &trace::Edit) {
        self.note_action(Some(edit.program));
        let Running { program, command, .. } = self.find(Some(edit.program));
        let index = self.activity.edits.len();
        // `git apply` and linkers replace a file by deleting it first.
        if let Some(last) = self.activity.edits.last_mut()
            && (last.kind, edit.kind) == (EditKind::Deleted, EditKind::Created)
            && (&last.path, last.program) == (&edit.path, program)
            && last.at.is_some_and(|deleted| deleted.seq + 1 == at.seq)
            && !self.temporary.contains(&(index - 1))
        {
            last.kind = EditKind::Changed;
            return;
        }
        // Editors save to a temporary file, and rename that over the real one.
        let earlier = self.new_files.remove(&edit.path).filter(|(by, _)| *by == edit.program);
        match (edit.kind, earlier.map(|(_, edits)| edits)) {
            (EditKind::Created, _) => {
                self.new_files.insert(edit.path.clone(), (edit.program, vec![index]));
            }
            (EditKind::Changed, Some(mut edits)) => {
                edits.push(index);
                self.new_files.insert(edit.path.clone(), (edit.program, edits));
            }
            (EditKind::Deleted, Some(edits)) if edit.renamed && self.is_latest(edits[0]) => {
                self.temporary.extend(edits.into_iter().chain([index]));
            }
            _ => {}
        }
        let (path, kind) = (edit.path.clone(), edit.kind);
        self.activity.edits.push(AgentEdit { at: Some(at), path, kind, program, command });
    }

    /// Whether no program of the agent's has started since this edit.
    fn is_latest(&self, edit: usize) -> bool {
        self.activity.programs.last().map(|program| program.at) < self.activity.edits[edit].at
    }

    fn note_action(&mut self, program: Option<ProgramId>) {
        if let Some(running) = program.and_then(|id| self.running.get_mut(&id)) {
            running.has_acted = true;
        }
    }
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
