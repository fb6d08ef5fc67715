//! Runs a program in a trial's workspace, under the containment in force.

use std::io::{self, Write};
use std::os::fd::OwnedFd;
use std::time::Duration;

use camino::Utf8PathBuf;
use command_fds::{CommandFdExt, FdMapping};
use gatedrift_archive::Ending;

use gatedrift_host::KeyHandover;
use rustix::fs::OFlags;
use tokio::process::Command;
use tokio::time::Instant;

use super::dirs::TrialDirs;
use super::environment;
use super::fence::{Fence, FenceMounts};
use super::machine::Machine;
use super::protocol::{Abilities, BRIDGE, BridgeSettings};
use super::proxy::Proxy;
use crate::Error;
use crate::loan::{LENDER, Loan};
use crate::system::Env;
use crate::system::process::{Pipes, Process, Watch, supervise};

/// A command line, with what it needs beyond what every trial has.
#[derive(Clone, Debug, Default)]
pub struct Program {
    pub path: Utf8PathBuf,
    pub args: Vec<String>,
    pub env: Env,
    pub mounts: FenceMounts,
    pub key: Option<KeyHandover>,
    /// The variables that a traced trial keeps out of `/proc`.
    pub secret_variables: Vec<String>,
    /// Inside the fence, the programs that it starts for the agent cannot reach the model.
    pub guards_model: bool,
    /// The fence leaves out the overlays of packages, which only one fence at a time may mount.
    pub needs_no_packages: bool,
}

/// All that a short-lived program printed.
#[derive(Debug)]
pub struct Output {
    pub ending: Ending,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
}

impl TrialDirs {
    /// Gives a program's environment, and the pipe with its key if it takes one.
    pub(crate) fn get_ready(
        &self,
        machine: &Machine,
        program: &Program,
        proxy: &Proxy,
    ) -> Result<(Env, Option<OwnedFd>), Error> {
        let mut env = environment::of_trial(machine, self, proxy, &program.env);
        // This comes before the fence, which mounts the trust store that it writes.
        proxy
            .add_authority(&mut env, self, machine)
            .map_err(Error::cannot("stage a certificate"))?;
        let hand_over = || match &program.key {
            None => Ok((None, None)),
            // It must be emptied later, and is opened now, as the agent could swap its path.
            Some(KeyHandover::File(path)) => Ok((Some(self.open(path, OFlags::WRONLY)?), None)),
            Some(KeyHandover::Pipe(key)) => {
                let (reader, mut writer) = io::pipe()?;
                writer.write_all(key.as_bytes()).map(|()| (None, Some(reader.into())))
            }
        };
        let (key_file, key_pipe) = hand_over().map_err(Error::cannot("give the host its key"))?;
        proxy.expect_host(key_file);
        Ok((env, key_pipe))
    }

    pub(crate) fn unfenced(
        &self,
        program: &Program,
        env: Env,
        key: Option<OwnedFd>,
    ) -> io::Result<Command> {
        let mut command = Command::new(&program.path);
        command.args(&program.args).current_dir(&self.workspace).env_clear().envs(env);
        give_key(command.as_std_mut(), key).map(|()| command)
    }

    /// The fence and its bridge, with the mounts that `program` needs. If there are overlays, the
    /// lender starts first and mounts them.
    pub(crate) fn fenced(
        &self,
        machine: &Machine,
        fence: &Fence,
        program: &Program,
        proxy: &Proxy,
        settings: BridgeSettings,
    ) -> Command {
        let settings = BridgeSettings {
            guards_model: program.guards_model,
            secret_variables: program.secret_variables.clone(),
            proxy_port: proxy.port,
            forwarded: proxy.forwarded(),
            ..settings
        };
        let loans = if program.needs_no_packages { &[] } else { &self.loans[..] };
        let overlays =
            Vec::from_iter(loans.iter().filter_map(Loan::overlay).map(|[layers, _]| layers));
        let mut command =
            Command::new(if overlays.is_empty() { &fence.bwrap } else { machine.binary() });
        if !overlays.is_empty() {
            command.arg0(LENDER).args(overlays).arg("--").arg(&fence.bwrap);
        }
        let mut mounts = program.mounts.clone();
        let pythons = loans.iter().filter_map(|loan| loan.folder.interpreter());
        pythons.for_each(|python| mounts.add_program(machine, &python));
        command.args(fence.arguments(
            self,
            loans,
            &mounts,
            &machine.git.program,
            settings.abilities,
        ));
        command.arg(self.inside(&self.bin).join(BRIDGE)).arg(settings.to_argument());
        // The janitor knows a trial's processes by this. The fence gives its own HOME to the host.
        command.current_dir(self.root()).env_clear().env("HOME", &self.home);
        command
    }

    /// As the fence sees it.
    pub(crate) fn command_line(&self, program: &Program) -> Vec<String> {
        [vec![self.inside(&program.path).into()], program.args.clone()].concat()
    }

    /// Runs a program that is not under test, and that can reach only the `endpoints`.
    pub async fn output(
        &self,
        machine: &Machine,
        program: &Program,
        endpoints: &[String],
        stdin: &[u8],
        timeout: Duration,
    ) -> Result<io::Result<Output>, Error> {
        let proxy = Proxy::start(machine, self, endpoints)?;
        let output = self.output_behind(machine, program, &proxy, stdin, timeout).await;
        machine.children.end_orphans_of(self.root());
        output
    }

    /// The same, in the folders of a trial, whose own processes are left alone.
    pub(crate) async fn output_behind(
        &self,
        machine: &Machine,
        program: &Program,
        proxy: &Proxy,
        stdin: &[u8],
        timeout: Duration,
    ) -> Result<io::Result<Output>, Error> {
        let ((mut env, key), supervisor) =
            (self.get_ready(machine, program, proxy)?, machine.supervisor());
        let start = || {
            let command = match &machine.fence {
                Some(fence) => {
                    let settings = BridgeSettings::new(Abilities::default(), Default::default());
                    let mut command = self.fenced(machine, fence, program, proxy, settings);
                    env.remove("HOME");
                    command.args(self.command_line(program)).envs(env);
                    give_key(command.as_std_mut(), key).map(|()| command)?
                }
                None => self.unfenced(program, env, key)?,
            };
            let (pipes, stdio) = Pipes::new()?;
            Ok((Process::start(supervisor, command, stdio)?, pipes))
        };
        let (mut process, mut pipes) = match start() {
            Ok(started) => started,
            Err(error) => return Ok(Err(error)),
        };
        let (mut stdout, mut stderr) = (Vec::new(), Vec::new());
        let deadline = Instant::now() + timeout;
        let mut watch =
            Watch { stdin, stdout: &mut stdout, stderr: &mut stderr, deadline, cancel: None };
        let ending = supervise(supervisor, &mut process, &mut pipes, &mut watch).await;
        process.finish(supervisor).await;
        Ok(Ok(Output { ending: ending?.unwrap_or(Ending::Interrupted), stdout, stderr }))
    }
}

/// Puts the pipe that holds a key at the descriptor where the host looks for it.
pub(crate) fn give_key(
    command: &mut std::process::Command,
    pipe: Option<OwnedFd>,
) -> io::Result<()> {
    let Some(parent_fd) = pipe else { return Ok(()) };
    let mapping = FdMapping { parent_fd, child_fd: KeyHandover::DESCRIPTOR };
    command.fd_mappings(vec![mapping]).map(drop).map_err(io::Error::other)
}

impl Output {
    /// The last thing that it printed, which usually says why it failed.
    pub fn last_words(&self) -> String {
        let last_line = |bytes| Some(String::from_utf8_lossy(bytes).trim().lines().last()?.into());
        last_line(&self.stderr).or_else(|| last_line(&self.stdout)).unwrap_or_default()
    }
}
