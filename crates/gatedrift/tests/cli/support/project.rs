//! A user's folder of scenarios, with a HOME and a temp folder of its own.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::{Command, Stdio};

use camino::{Utf8Path, Utf8PathBuf};
use gatedrift_archive::Tree;
use tempfile::TempDir;

use super::{Outcome, Results, has_fence, repository};

/// No agent CLI that is installed on the machine may be found, so this is not the user's PATH.
const PATH: &str = "/usr/bin:/bin";

pub(crate) struct Project {
    /// The project's folder, in which commands run. Its name has a space and an accent.
    pub(crate) dir: Utf8PathBuf,
    pub(crate) home: Utf8PathBuf,
    /// gatedrift's TMPDIR.
    pub(crate) temp: Utf8PathBuf,
    _root: TempDir,
}

impl Project {
    pub(crate) fn new() -> Self {
        let root = tempfile::Builder::new().prefix("t").tempdir_in("/tmp").unwrap();
        let base = Utf8Path::from_path(root.path()).unwrap().canonicalize_utf8().unwrap();
        let [dir, home, temp] = ["my projé", "home", "tmp"].map(|name| base.join(name));
        [&dir, &home, &temp].into_iter().for_each(|dir| fs::create_dir(dir).unwrap());
        Self { dir, home, temp, _root: root }
    }

    /// A project with a copy of the repository's example suites and matrices.
    pub(crate) fn examples() -> Self {
        let project = Self::new();
        for folder in ["scenarios", "matrices", "plugin"] {
            let tree = Tree::read(&repository().join(folder), |_| false).unwrap();
            tree.write(&project.path(folder)).unwrap();
        }
        project
    }

    /// A copy of a folder of `tests/archives`, which a released version wrote.
    pub(crate) fn frozen(name: &str) -> Self {
        let project = Self::new();
        let dir = repository().join("crates/gatedrift/tests/archives").join(name);
        let copied = Command::new("cp").arg("-RP").args([&dir.join("."), &project.dir]).status();
        assert!(copied.unwrap().success());
        project
    }

    /// A project whose `matrix.toml` runs `scenarios/*.toml` once, on the tier `agent`, which is
    /// this bash script.
    pub(crate) fn with_agent(script: &str) -> Self {
        let project = Self::new();
        project.script("agent.sh", script);
        project.matrix("trials = 1\nretries = 0", "");
        project
    }

    /// Writes `matrix.toml` with these top-level keys, the tier `agent`, and then `rest`: more keys
    /// of that tier, and more tables.
    pub(crate) fn matrix(&self, top: &str, rest: &str) -> &Self {
        let tier = "[[tier]]\nname = \"agent\"\nhost = \"command\"\ncommand = [\"./agent.sh\"]";
        self.write("matrix.toml", format!("scenarios = [\"scenarios\"]\n{top}\n{tier}\n{rest}\n"))
    }

    /// Writes a `matrix.toml` that runs `scenarios/*.toml` once, on a tier `agent` with these keys.
    pub(crate) fn one_tier(&self, keys: &str) -> &Self {
        self.one_tier_on("scenarios", keys)
    }

    pub(crate) fn one_tier_on(&self, scenarios: &str, keys: &str) -> &Self {
        let top = format!("scenarios = ['{scenarios}']\ntrials = 1\nretries = 0");
        self.write("matrix.toml", format!("{top}\n[[tier]]\nname = 'agent'\n{keys}\n"))
    }

    pub(crate) fn scenario(&self, id: &str, toml: &str) -> &Self {
        self.write(&format!("scenarios/{id}.toml"), toml)
    }

    pub(crate) fn path(&self, relative: &str) -> Utf8PathBuf {
        self.dir.join(relative)
    }

    pub(crate) fn write(&self, path: &str, content: impl AsRef<[u8]>) -> &Self {
        let path = self.path(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
        self
    }

    /// Writes an executable bash script.
    pub(crate) fn script(&self, path: &str, body: &str) -> &Self {
        self.write(path, format!("#!/usr/bin/env bash\n{body}\n"));
        fs::set_permissions(self.path(path), fs::Permissions::from_mode(0o755)).unwrap();
        self
    }

    pub(crate) fn read(&self, path: &str) -> String {
        let bytes = fs::read(self.path(path)).unwrap_or_else(|error| panic!("{path}: {error}"));
        String::from_utf8_lossy(&bytes).into_owned()
    }

    /// gatedrift, with nothing of the test's own environment.
    pub(crate) fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_gatedrift"));
        command.args(args).current_dir(&self.dir).stdin(Stdio::null()).env_clear();
        // Without a fence, a tier that passes for a model has to be let run.
        let starts_agents =
            matches!(args, ["run" | "judge" | "doctor", ..]) || args.contains(&"--judge");
        if starts_agents && !args.iter().any(|it| it.starts_with("--fence")) && !has_fence() {
            command.arg("--fence=off");
        }
        command.env("PATH", PATH).env("HOME", &self.home).env("TMPDIR", &self.temp);
        command
    }

    pub(crate) fn gatedrift(&self, args: &[&str]) -> Outcome {
        Outcome::of(&mut self.command(args))
    }

    /// Runs `matrix.toml` into the archive `out`, fenced if that works here.
    pub(crate) fn run(&self, flags: &[&str]) -> Outcome {
        self.gatedrift(&[&["run", "matrix.toml", "--out", "out"], flags].concat())
    }

    /// What `check --json` says of the archive `out`.
    pub(crate) fn results(&self) -> Results {
        Results(self.gatedrift(&["check", "out", "--json"]).json())
    }

    /// What the agent printed in the first attempt of a scenario's first trial.
    pub(crate) fn stream(&self, scenario: &str) -> String {
        self.read(&format!("out/trials/{scenario}/agent/001.1/stream.txt"))
    }
}
