//! The pinned agent CLIs, run where they can reach nothing but the test's own scripted model.

use std::env;
use std::os::unix::fs::symlink;
use std::process::Command;

use camino::{Utf8Path, Utf8PathBuf};
use gatedrift_archive::HostName;
use gatedrift_run::mock::{MockModel, Script};
use tempfile::TempDir;

use super::{Outcome, Project, can_fence, pinned, skip};

/// Set once a test is inside its network namespace.
const INSIDE: &str = "GATEDRIFT_TEST_OFFLINE";

/// Where the CLIs would read this machine's own configuration.
const MACHINE_SETTINGS: &[&str] =
    &["/etc/claude-code", "/etc/codex", "/etc/gemini-cli", "/etc/github-copilot", "/etc/opencode"];

const TOOLS: &[&str] =
    &["bash", "bwrap", "cat", "env", "git", "grep", "head", "ls", "node", "rg", "sh", "uname"];

/// A folder to be the whole of PATH, so that no agent CLI of this machine can be found.
pub(crate) struct Toolbox(TempDir);

impl Toolbox {
    pub(crate) fn new() -> Self {
        let toolbox = Self(tempfile::tempdir_in("/tmp").unwrap());
        for path in TOOLS.iter().filter_map(|tool| which::which(tool).ok()) {
            toolbox.add(Utf8Path::from_path(&path).unwrap());
        }
        toolbox
    }

    pub(crate) fn path(&self) -> &std::path::Path {
        self.0.path()
    }

    pub(crate) fn add(&self, program: &Utf8Path) {
        symlink(program, self.0.path().join(program.file_name().unwrap())).unwrap();
    }

    pub(crate) fn gatedrift(&self, project: &Project, args: &[&str]) -> Outcome {
        Outcome::of(project.command(args).env("PATH", self.0.path()))
    }
}

pub(crate) struct RealCli {
    pub(crate) host: HostName,
    pub(crate) program: Utf8PathBuf,
    pub(crate) toolbox: Toolbox,
}

impl RealCli {
    /// Runs `test` in a network namespace that has only loopback, by starting the calling test
    /// again inside one.
    pub(crate) fn offline(host: HostName, test: impl FnOnce(&Self)) {
        let Some(program) = pinned(&format!("hosts/node_modules/.bin/{host}")) else { return };
        if env::var_os(INSIDE).is_some() {
            test(&Self { host, program, toolbox: Toolbox::new() });
        } else if which::which("node").is_err() || which::which("rg").is_err() {
            skip("node and ripgrep");
        } else if can_fence() {
            run_again_offline();
        }
    }

    pub(crate) fn model(&self) -> &'static str {
        match self.host {
            HostName::Claude => "haiku",
            HostName::Codex => "gpt-5.5",
            HostName::Gemini => "gemini-2.5-flash",
            _ => "gpt-4.1",
        }
    }

    /// Starts a scripted model, and returns it with the keys of a tier that has this CLI use it.
    pub(crate) fn on(&self, script: Script) -> (MockModel, String) {
        let mock = MockModel::start(script).unwrap();
        let keys = format!("{}base_url = '{}'\n", self.keys(), mock.base_url(self.host));
        (mock, keys)
    }

    pub(crate) fn keys(&self) -> String {
        format!(
            "host = '{}'\nmodel = '{}'\nprogram = '{}'\n",
            self.host,
            self.model(),
            self.program
        )
    }

    /// Runs `matrix.toml` into the archive `out`.
    pub(crate) fn run(&self, project: &Project, flags: &[&str]) -> Outcome {
        self.toolbox.gatedrift(project, &[&["run", "matrix.toml", "--out", "out"], flags].concat())
    }
}

fn run_again_offline() {
    let mut bwrap = Command::new("bwrap");
    bwrap.env_clear().env("PATH", env::var_os("PATH").unwrap()).env(INSIDE, "1");
    bwrap.args(["--unshare-net", "--die-with-parent", "--dev-bind", "/", "/"]);
    for dir in MACHINE_SETTINGS.iter().filter(|dir| Utf8Path::new(dir).is_dir()) {
        bwrap.args(["--tmpfs", dir]);
    }
    bwrap.arg(env::current_exe().unwrap());
    bwrap.args(["--exact", std::thread::current().name().unwrap()]);
    Outcome::of(&mut bwrap).exits(0).prints(" 1 passed");
}
