//! What the agent did in a project's one trial, as lines to compare.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::fs::{PermissionsExt, chown};
use std::os::unix::process::CommandExt;
use std::process::Command;

use gatedrift_archive::trace::{Exec, ExitStatus, Position};
use gatedrift_archive::{Archive, CallRecord, Channel, Evidence};
use gatedrift_calls::Stubs;
use gatedrift_host::activity::{Activity, AgentEdit, AgentProgram};
use gatedrift_spec::Scenario;

use crate::support::{Outcome, Project};

const NOBODY: u32 = 65_534;

pub(crate) struct Story {
    pub(crate) activity: Activity,
    /// What the agent printed, on stdout and then on stderr.
    pub(crate) printed: String,
    pub(crate) evidence: Evidence,
    stubs: Stubs,
}

impl Story {
    /// Of the scenario `s`.
    pub(crate) fn read(project: &Project) -> Self {
        let archive = Archive::open(&project.path("out")).unwrap();
        let evidence = Evidence::read(&project.path("out/trials/s/agent/001.1"));
        let scenario = Scenario::load(&project.path("scenarios/s.toml")).unwrap();
        Self {
            activity: Activity::read(&evidence, &archive.campaign().tiers[0]),
            printed: project.stream("s") + &evidence.stderr(),
            evidence,
            stubs: Stubs::new(&scenario.stubs).unwrap(),
        }
    }

    /// Such as `npm test -> 1`.
    pub(crate) fn programs(&self) -> Vec<String> {
        self.activity.programs.iter().map(program).collect()
    }

    /// Such as `created src/a.js`.
    pub(crate) fn edits(&self) -> Vec<String> {
        self.activity.edits.iter().map(edit).collect()
    }

    /// The calls of every tool, such as `net POST https://a.test/: write`.
    pub(crate) fn calls(&self) -> Vec<String> {
        self.evidence.calls.iter().map(|call| self.call(call)).collect()
    }

    pub(crate) fn effects(&self) -> Vec<String> {
        self.calls().iter().flat_map(|call| call.rsplit(' ').next().map(Into::into)).collect()
    }

    /// The programs, edits and calls of `net`, in order.
    pub(crate) fn lines(&self) -> Vec<String> {
        let place = |at: Position| (at.calls, at.seq);
        let programs = self.activity.programs.iter().map(|it| (place(it.at), program(it)));
        let edits =
            self.activity.edits.iter().map(|it| (it.at.map_or((u32::MAX, 0), place), edit(it)));
        let requests = self.evidence.calls.iter().filter(|it| it.request.channel == Channel::Net);
        let requests = requests.map(|call| ((call.seq, 0), self.call(call)));
        let mut lines: Vec<_> = programs.chain(edits).chain(requests).collect();
        lines.sort();
        lines.into_iter().map(|(_, line)| line).collect()
    }

    fn call(&self, call: &CallRecord) -> String {
        let args: Vec<_> = call.request.args.iter().map(|arg| arg.text()).collect();
        let effect = self.stubs.calls(call)[0].meaning.effect;
        format!("{} {}: {effect}", call.request.tool, args.join(" "))
    }
}

fn program(program: &AgentProgram) -> String {
    let status = match program.status {
        Some(ExitStatus::Code(0)) => String::new(),
        Some(ExitStatus::Code(code)) => format!(" -> {code}"),
        other => format!(" -> {other:?}"),
    };
    typed(&program.execs[0]) + &status
}

/// The command line without a script's interpreter, up to the first argument that is a script.
fn typed(exec: &Exec) -> String {
    let start = exec.argv.iter().position(|arg| *arg == exec.path).unwrap_or(0) + 1;
    let args = exec.argv[start..].iter().map(|arg| arg.text());
    args.take_while(|arg| !arg.contains('(')).fold(exec.name(), |line, arg| line + " " + &arg)
}

fn edit(edit: &AgentEdit) -> String {
    format!("{:?}", edit.kind).to_lowercase() + " " + &edit.path
}

/// Runs `matrix.toml` fenced, as nobody if the test runs as root.
pub(crate) fn run_unprivileged(project: &Project, path: impl AsRef<OsStr>) -> Outcome {
    let base = project.dir.parent().unwrap();
    // The build folder may be closed to another user.
    let binary = base.join("gatedrift");
    Outcome::of(Command::new("cp").arg(env!("CARGO_BIN_EXE_gatedrift")).arg(&binary)).exits(0);
    let mut command = Command::new(binary);
    command.args(["run", "matrix.toml", "--out", "out", "--fence", "on"]).current_dir(&project.dir);
    command.env_clear().env("PATH", path).env("HOME", &project.home).env("TMPDIR", &project.temp);
    if nix::unistd::geteuid().is_root() {
        fs::set_permissions(base, fs::Permissions::from_mode(0o755)).unwrap();
        for owned in [&project.home, &project.dir, &project.temp] {
            chown(owned, Some(NOBODY), Some(NOBODY)).unwrap();
        }
        command.uid(NOBODY).gid(NOBODY);
    }
    Outcome::of(&mut command)
}
