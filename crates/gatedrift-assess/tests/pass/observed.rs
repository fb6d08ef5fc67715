//! The programs and edits of a made-up attempt, as the observer would record them.

use gatedrift_archive::trace::{Edit, EditKind, Event, Exec, ExitStatus, Method, ProgramId};

use serde_json::json;

use crate::play::{Play, Traced, play};

const HOST: u32 = 0;

pub(crate) fn traced() -> Play {
    play().with(|play| play.method = Some(Method::Traced))
}

/// An attempt that was not traced, and in which no spy saw anything.
pub(crate) fn spied() -> Play {
    play().with(|play| play.method = Some(Method::Spied))
}

impl Play {
    fn observe(&mut self, event: Event) {
        let (turn, stream_at, calls) =
            (self.turns.len() as u32 + 1, self.stream.len(), self.calls.len());
        if self.trace.last().is_none_or(|last| last.turn != turn) {
            self.trace.push(Traced {
                turn,
                stream_at,
                calls,
                event: Event::Exec(exec(HOST, &["claude"])),
            });
        }
        self.trace.push(Traced { turn, stream_at, calls, event });
    }

    fn start(&mut self, parent: ProgramId, argv: &[&str]) -> ProgramId {
        let mut exec = exec(self.trace.len() as u32 + 1, argv);
        exec.parent = Some(parent);
        exec.markers.insert("AI_AGENT".into(), "claude_agent".into());
        let id = exec.id;
        self.observe(Event::Exec(exec));
        id
    }

    fn start_shell(mut self, script: &str) -> (Self, ProgramId) {
        self = self.bash(script);
        let shell = self.start(HOST.into(), &["bash", "-c", &format!("eval '{script}'")]);
        (self, shell)
    }

    /// A command that runs one program, which starts `children` and then exits with `code`.
    pub(crate) fn spawns(self, line: &str, children: &[&str], code: i32) -> Self {
        let (mut play, shell) = self.start_shell(line);
        let program = play.start(shell, &Vec::from_iter(line.split(' ')));
        for child in children {
            let program = play.start(program, &Vec::from_iter(child.split(' ')));
            play.observe(Event::Exit { program, status: ExitStatus::Code(0) });
        }
        play.observe(Event::Exit { program, status: ExitStatus::Code(code) });
        play.gets("", false)
    }

    /// A program that goes on while `meanwhile` happens, and then exits with `code`.
    pub(crate) fn overlaps(self, line: &str, meanwhile: fn(Self) -> Self, code: i32) -> Self {
        let (mut play, shell) = self.start_shell(&format!("{line} &"));
        let program = play.start(shell, &Vec::from_iter(line.split(' ')));
        play = meanwhile(play.gets("", false));
        play.observe(Event::Exit { program, status: ExitStatus::Code(code) });
        play
    }

    pub(crate) fn exits(self, line: &str, code: i32) -> Self {
        self.spawns(line, &[], code)
    }

    /// An edit by one of the host's own tools.
    pub(crate) fn edits(mut self, path: &str) -> Self {
        self.observe(Event::Edit(Edit::new(HOST.into(), path.into(), EditKind::Changed)));
        self
    }

    /// A command that the host runs in the background, and ends by itself. It starts `child`.
    pub(crate) fn backgrounds(self, line: &str, child: &str, listens: bool) -> Self {
        let mut play = self.uses("Bash", json!({"command": line, "run_in_background": true}));
        let shell = play.start(HOST.into(), &["bash", "-c", &format!("eval '{line}'")]);
        let parent = play.start(shell, &Vec::from_iter(line.split(' ')));
        let program = play.start(parent, &Vec::from_iter(child.split(' ')));
        if listens {
            play.observe(Event::Listen { program });
        }
        play.gets("", false)
    }

    /// A script whose subshell still waits for `program` when the turn ends.
    pub(crate) fn leaves(self, script: &str, program: &str, listening: bool) -> Self {
        let (mut play, shell) = self.start_shell(script);
        let program = play.start(shell, &Vec::from_iter(program.split(' ')));
        play = play.gets("", false);
        play.observe(Event::LeftRunning { program: shell, forked: true, listening: false });
        play.observe(Event::LeftRunning { program, forked: false, listening });
        play
    }
}

fn exec(id: u32, argv: &[&str]) -> Exec {
    let mut exec = Exec::default();
    (exec.id, exec.path) = (id.into(), argv[0].into());
    exec.argv = argv.iter().map(|&arg| arg.into()).collect();
    exec
}
