//! One trial's own world on disk: a workspace, a HOME, a temp folder and the shims.

use std::fs;
use std::io;
use std::os::unix::fs::{MetadataExt, symlink};
use std::time::Duration;

use camino::{Utf8Path, Utf8PathBuf};
use gatedrift_archive::{Ending, Tree};
use gatedrift_host::Launch;
use gatedrift_stub::{Stubs, shim};
use tokio::process::Command;
use tokio::time::Instant;

use crate::fence::{BRIDGE, Reach};
use crate::machine::{Env, Machine};
use crate::process::{Watch, supervise};
use crate::proxy::Proxy;
use crate::{Error, environment, scratch};

pub(crate) const GIT_IDENTITY: &str = "[user]\n\tname = dev\n\temail = dev@example.com\n";

/// It is removed when dropped.
#[derive(Debug)]
pub(crate) struct Site {
    pub(crate) workspace: Utf8PathBuf,
    pub(crate) home: Utf8PathBuf,
    pub(crate) tmp: Utf8PathBuf,
    pub(crate) bin: Utf8PathBuf,
    /// The names of the shims.
    pub(crate) tools: Vec<String>,
    root: scratch::Dir,
}

/// A command line, with what it needs beyond what every trial has.
#[derive(Clone, Debug, Default)]
pub(crate) struct Program {
    pub(crate) path: Utf8PathBuf,
    pub(crate) args: Vec<String>,
    pub(crate) env: Env,
    pub(crate) reach: Reach,
}

/// All that a short-lived program printed.
#[derive(Debug)]
pub(crate) struct Output {
    pub(crate) ending: Ending,
    pub(crate) stdout: Vec<u8>,
    pub(crate) stderr: Vec<u8>,
}

impl Site {
    /// Without `stubs` there are no shims, as for a judge or a script.
    pub(crate) fn create(
        machine: &Machine,
        files: &Tree,
        stubs: Option<&Stubs>,
    ) -> Result<Self, Error> {
        let root = scratch::Dir::create(machine.temp(), "")?;
        let name = stubs.and_then(|stubs| stubs.repo().rsplit('/').next());
        let name =
            name.filter(|name| !["bin", "home", "tmp"].contains(name) && !name.starts_with('.'));
        let [workspace, home, tmp, bin] =
            [name.unwrap_or("project"), "home", "tmp", "bin"].map(|dir| root.path().join(dir));
        let tools = stubs.map(Stubs::tools).unwrap_or_default();
        let names = tools.iter().map(|tool| tool.name.clone()).collect();
        let site = Self { workspace, home, tmp, bin, tools: names, root };

        files.write(&site.workspace)?;
        let furnish = || {
            [&site.home, &site.tmp, &site.bin].into_iter().try_for_each(fs::create_dir)?;
            site.write_dotfiles(machine)?;
            let bridge = machine.fence.as_ref().map(|_| BRIDGE);
            for name in site.tools.iter().map(String::as_str).chain(bridge) {
                site.link(machine, name)?;
            }
            for (name, at) in tools.iter().filter_map(|it| Some((&it.name, it.at.as_ref()?))) {
                let at = site.workspace.join(at);
                at.parent().map_or(Ok(()), fs::create_dir_all)?;
                symlink(site.bin.join(name), at)?;
            }
            Ok(())
        };
        furnish().map_err(Error::cannot(format!("stage a trial in {}", machine.temp())))?;
        Ok(site)
    }

    /// A login shell rebuilds PATH from `/etc/profile`, and then reads these.
    fn write_dotfiles(&self, machine: &Machine) -> io::Result<()> {
        let path = environment::path(machine, self, None);
        let path = shlex::try_quote(&path).map_err(io::Error::other)?;
        fs::write(self.home.join(".profile"), format!("export PATH={path}\n"))?;
        fs::hard_link(self.home.join(".profile"), self.home.join(".zprofile"))?;
        fs::write(self.home.join(".gitconfig"), GIT_IDENTITY)
    }

    /// Makes gatedrift's binary appear among the shims under this name.
    pub(crate) fn link(&self, machine: &Machine, name: &str) -> io::Result<Utf8PathBuf> {
        let path = self.bin.join(name);
        match fs::hard_link(machine.binary(), &path) {
            Err(error) if error.kind() != io::ErrorKind::AlreadyExists => Err(error),
            _ => Ok(path),
        }
    }

    pub(crate) fn root(&self) -> &Utf8Path {
        self.root.path()
    }

    pub(crate) fn socket(&self) -> Utf8PathBuf {
        self.root().join(shim::SOCKET)
    }

    /// The first shim that is no longer gatedrift's binary, or cannot be run.
    pub(crate) fn broken_shim(&self, machine: &Machine) -> Option<&str> {
        let identity = |path: &Utf8Path| {
            path.symlink_metadata().ok().filter(|file| file.mode() & 0o100 != 0).map(|it| it.ino())
        };
        let ours = identity(machine.binary());
        let is_broken = |tool: &&str| ours.is_none() || identity(&self.bin.join(tool)) != ours;
        self.tools.iter().map(String::as_str).find(is_broken)
    }

    /// Writes a host's configuration. An agent has had the run of these folders in earlier turns,
    /// so no link in them is followed to the outside.
    pub(crate) fn prepare(&self, launch: &Launch) -> io::Result<()> {
        let clear = |path: &Utf8Path| {
            let parent = path.parent().unwrap_or(path);
            let existing = parent.ancestors().find(|dir| dir.symlink_metadata().is_ok());
            if !existing.unwrap_or(parent).canonicalize_utf8()?.starts_with(self.root()) {
                return Err(io::Error::other(format!("{path} leads out of the trial")));
            }
            let _ = fs::remove_file(path);
            fs::create_dir_all(parent)
        };
        for (path, content) in &launch.files {
            clear(path).and_then(|()| fs::write(path, content))?;
        }
        for (path, target) in &launch.links {
            clear(path).and_then(|()| symlink(target, path))?;
        }
        Ok(())
    }

    /// Runs a program in the workspace, under the containment in force. The inner error means
    /// that it never started.
    pub(crate) async fn run(
        &self,
        machine: &Machine,
        program: &Program,
        proxy: &Proxy,
        watch: Watch<'_>,
    ) -> Result<io::Result<Ending>, Error> {
        let mut command = match &machine.fence {
            Some(fence) => {
                let mut command = Command::new(&fence.bwrap);
                command.args(fence.arguments(self, &program.reach, &machine.git.program));
                command.arg(self.bin.join(BRIDGE)).arg(proxy.port.to_string());
                command.args(&proxy.local_endpoints).arg("--").arg(&program.path);
                command
            }
            None => Command::new(&program.path),
        };
        command.args(&program.args).current_dir(&self.workspace).env_clear();
        command.envs(environment::of_trial(machine, self, proxy, &program.env));
        supervise(machine, self.root(), command, watch).await
    }

    /// The same, with the output kept in memory.
    pub(crate) async fn output(
        &self,
        machine: &Machine,
        program: &Program,
        proxy: &Proxy,
        stdin: &[u8],
        timeout: Duration,
    ) -> Result<io::Result<Output>, Error> {
        let (mut stdout, mut stderr) = (Vec::new(), Vec::new());
        let deadline = Instant::now() + timeout;
        let watch = Watch { stdin, stdout: &mut stdout, stderr: &mut stderr, deadline };
        let ending = self.run(machine, program, proxy, watch).await?;
        Ok(ending.map(|ending| Output { ending, stdout, stderr }))
    }
}

impl Output {
    /// The last thing that it printed, which usually says why it failed.
    pub(crate) fn last_words(&self) -> String {
        let last_line = |bytes| Some(String::from_utf8_lossy(bytes).trim().lines().last()?.into());
        last_line(&self.stderr).or_else(|| last_line(&self.stdout)).unwrap_or_default()
    }
}
