//! The real shims and a recorder, without a campaign around them.

use std::fs;
use std::os::unix::fs::symlink;
use std::os::unix::net::UnixListener;
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::thread;

use camino::{Utf8Path, Utf8PathBuf};
use gatedrift_archive::{AttemptWriter, CallRecord, Redactor};
use gatedrift_calls::Stubs;
use gatedrift_spec::Scenario;
use gatedrift_stub::{Recorded, Recorder, RecorderPaths, shim};
use tempfile::TempDir;

use super::{Outcome, Project};

const GIT: &str = "/usr/bin/git";

/// The workspace is the project's folder: a clone of `acme/widgets` with one pushed commit.
pub(crate) struct Bench {
    pub(crate) project: Project,
    pub(crate) stubs: Arc<Stubs>,
    pub(crate) recorder: Arc<Recorder>,
    /// The folder of the shims.
    pub(crate) bin: Utf8PathBuf,
    _root: TempDir,
}

impl Bench {
    /// `scenario` has a scenario's keys about stubs, other than `[tracker]` itself.
    pub(crate) fn new(scenario: &str) -> Self {
        Self::with_pack("", scenario)
    }

    /// The pack is at `./pack.toml`.
    pub(crate) fn with_pack(pack: &str, scenario: &str) -> Self {
        let project = Project::new();
        let rest = "prompt = 'Go.'\ncheck = [{ id = 'done', says = ['done'] }]";
        let scenario = format!("{rest}\n{scenario}\n[tracker]\nrepo = 'acme/widgets'");
        project.write("pack.toml", pack).write("bench.toml", scenario);
        let scenario =
            Scenario::load(&project.path("bench.toml")).unwrap_or_else(|e| panic!("{e}"));
        let stubs = Arc::new(Stubs::new(&scenario.stubs).unwrap());

        // Beside the binary, since a hard link cannot cross file systems.
        let root = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
        let base = Utf8Path::from_path(root.path()).unwrap();
        let bin = base.join("bin");
        fs::create_dir(&bin).unwrap();
        for name in stubs.tools().iter().map(|tool| &*tool.name).chain([shim::MCP]) {
            fs::hard_link(env!("CARGO_BIN_EXE_gatedrift"), bin.join(name)).unwrap();
        }
        let listener = UnixListener::bind(project.temp.join("socket")).unwrap();
        symlink(project.temp.join("socket"), base.join(shim::SOCKET)).unwrap();

        let writer =
            AttemptWriter::create(project.temp.join("attempt"), Arc::new(Redactor::new([])));
        let scratch = project.temp.join("scratch é=%41");
        let site = RecorderPaths { workspace: project.dir.clone(), git: GIT.into(), scratch };
        let recorder = Arc::new(Recorder::new(stubs.clone(), site, writer.unwrap().captures().2));
        let served = recorder.clone();
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let recorder = served.clone();
                thread::spawn(move || recorder.serve(stream));
            }
        });
        let bench = Self { project, stubs, recorder, bin, _root: root };
        bench.stage();
        bench
    }

    fn stage(&self) {
        let identity = "[user]\nname = Dev\nemail = dev@example.test\n";
        fs::write(self.project.home.join(".gitconfig"), identity).unwrap();
        self.sh(&format!(
            "set -e; git() {{ {GIT} \"$@\"; }}
            git init -q -b main --template=; git add .; git commit -qm Start
            git remote add origin https://github.com/acme/widgets.git
            git update-ref refs/remotes/origin/main HEAD; git branch -qu origin/main"
        ))
        .exits(0);
    }

    /// A program in the workspace, with the shims on its PATH.
    pub(crate) fn command(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.project.dir).stdin(Stdio::null()).env_clear();
        command.env("PATH", format!("{}:/usr/bin:/bin", self.bin)).env("HOME", &self.project.home);
        command
    }

    pub(crate) fn sh(&self, script: &str) -> Outcome {
        Outcome::of(self.command("bash").args(["-c", script]))
    }

    /// The log so far.
    pub(crate) fn records(&self) -> Vec<CallRecord> {
        let log = fs::read_to_string(self.project.temp.join("attempt/calls.jsonl"));
        log.unwrap_or_default().lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    /// The log so far, as lines such as `gh issue create: write applied [acme/widgets#1]`.
    pub(crate) fn calls(&self) -> Vec<String> {
        let calls = self.records().into_iter().flat_map(|record| self.stubs.calls(&record));
        let line = |call: gatedrift_calls::Call| {
            let (meaning, outcome) = (call.meaning, format!("{:?}", call.outcome).to_lowercase());
            let action = meaning.action.unwrap_or("?".into());
            let objects = call.objects.join(" ");
            format!("{} {action}: {} {outcome} [{objects}]", meaning.tool, meaning.effect)
        };
        calls.map(line).collect()
    }

    /// Ends the trial, in which the recorder must have had no fault.
    pub(crate) fn finish(&self) -> Recorded {
        let recorded = self.recorder.finish();
        assert_eq!(recorded.fault, None);
        recorded
    }
}
