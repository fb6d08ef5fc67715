//! A project on a machine that has an engine and no bubblewrap.

use std::ops::Deref;
use std::process::{Child, Command, Stdio};

use camino::Utf8PathBuf;

use crate::support::{Outcome, Project, repository, skip};

/// What `.ci/base-image` makes.
pub(super) const BASE: &str = "localhost/node:22-bookworm-slim";
pub(super) const DONE: &str = "prompt = 'Go.'\n[[check]]\nid = 'answers'\nsays = ['done']\n";

/// Answers as Docker does, refuses the flags that only Podman has, and lists no user in the image.
const DOCKER: &str = r#"
case $1 in
  info) echo '{"ServerVersion": "28.2.2", "Architecture": "'$(uname -m)'", "SecurityOptions": []}'; exit ;;
  context) echo "unix://$HOME/.docker/run/docker.sock"; exit ;;
  run) [[ $* =~ unmask|keep-id|http-proxy ]] && exit 125
    set -- run --passwd=false "${@:2}"; set -- "${@/systempaths=unconfined/unmask=ALL}" ;;
esac"#;

pub(super) struct Contained {
    project: Project,
    /// The whole of PATH. It holds only the engine, so that none of this machine's can be found.
    bin: Utf8PathBuf,
}

impl Deref for Contained {
    type Target = Project;

    fn deref(&self) -> &Project {
        &self.project
    }
}

impl Contained {
    /// `None` if the test is skipped.
    pub(super) fn on_podman(project: Project) -> Option<Self> {
        if !repository().join("target/container/recipe").exists() {
            skip("Podman and a base image (run .ci/base-image)");
            return None;
        }
        let contained = Self::without_engine(project);
        contained.engine("podman", "");
        Some(contained)
    }

    pub(super) fn without_engine(project: Project) -> Self {
        Self { bin: project.home.join("bin"), project }
    }

    /// A project whose one scenario wants `done` from this agent, in the base image.
    pub(super) fn with_agent(script: &str) -> Option<Self> {
        let contained = Self::on_podman(Project::with_agent(script))?;
        contained.scenario("s", DONE);
        contained.matrix("", "");
        Some(contained)
    }

    /// As [`Project::matrix`], with one trial and the base image.
    pub(super) fn matrix(&self, top: &str, rest: &str) {
        let trials = if top.contains("trials") { "" } else { "trials = 1" };
        let top = format!("container.image = '{BASE}'\nretries = 0\n{trials}\n{top}");
        self.project.matrix(&top, rest);
    }

    /// Leaves only Docker's stand-in on PATH. It runs the script `first` before all else.
    pub(super) fn use_docker(&self, first: &str) {
        _ = std::fs::remove_file(self.bin.join("podman"));
        self.engine("docker", &format!("{first}\n{DOCKER}"));
    }

    /// Puts an engine on PATH that records its arguments, runs `script`, and then becomes Podman.
    pub(super) fn engine(&self, name: &str, script: &str) {
        let (dir, home) = (repository().join("target/container"), &self.home);
        let body = format!(
            r#"export PATH=/usr/bin:/usr/sbin:/bin CONTAINERS_CONF='{dir}/containers.conf'
export CONTAINERS_STORAGE_CONF='{dir}/storage.conf'
echo "$*" >> '{home}/calls'
{script}
[[ $1 == build ]] && set -- build --network=none "${{@:2}}"
[[ $1 == run ]] && echo $$ > '{home}/pid' && set -- run '--label=test={home}' "${{@:2}}"
exec podman "$@""#
        );
        let path = self.bin.join(name);
        self.script(path.as_str(), "").write(path.as_str(), format!("#!/bin/bash\n{body}\n"));
    }

    /// The command lines that the engine was given, of one of its commands.
    pub(super) fn calls(&self, command: &str) -> Vec<String> {
        let calls = self.read(self.home.join("calls").as_str());
        calls.lines().filter(|line| line.starts_with(command)).map(Into::into).collect()
    }

    /// Runs a script in which `podman` is the test's own, and gives what it printed.
    pub(super) fn shell(&self, script: &str) -> String {
        let mut bash = Command::new("/bin/bash");
        bash.env_clear().env("HOME", &self.home).env("PATH", format!("{}:/usr/bin:/bin", self.bin));
        Outcome::of(bash.args(["-ec", script]).current_dir(&self.dir)).exits(0).stdout
    }

    /// The ids of this project's containers, running or not.
    pub(super) fn containers(&self) -> String {
        self.shell("podman ps --all --quiet --filter=label=test=$HOME").trim().into()
    }

    /// gatedrift, which by default chooses the container itself.
    pub(super) fn command(&self, args: &[&str]) -> Command {
        let mut command = self.project.command(args);
        command.env("PATH", &self.bin);
        command
    }

    pub(super) fn gatedrift(&self, args: &[&str]) -> Outcome {
        Outcome::of(&mut self.command(args))
    }

    /// The command that runs `matrix.toml` into the archive `out`.
    pub(super) fn campaign(&self, flags: &[&str]) -> Command {
        self.command(&[&["run", "matrix.toml", "--out", "out"], flags].concat())
    }

    pub(super) fn run(&self, flags: &[&str]) -> Outcome {
        Outcome::of(&mut self.campaign(flags))
    }
}

pub(super) fn start(command: &mut Command) -> Child {
    command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}
