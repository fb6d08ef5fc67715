//! Runs a program in a trial's workspace, under the containment in force.

use std::fs::File;
use std::io::{self, Write};
use std::time::Duration;

use camino::{Utf8Path, Utf8PathBuf};
use command_fds::{CommandFdExt, FdMapping};
use gatedrift_archive::Ending;
use gatedrift_archive::trace::Scope;
use gatedrift_host::KeyHandover;
use tokio::process::Command;
use tokio::time::Instant;

use super::dirs::TrialDirs;
use super::environment;
use super::fence::FenceMounts;
use super::machine::Machine;
use super::protocol::{Abilities, BRIDGE, BridgeSettings};
use super::proxy::Proxy;
use crate::Error;
use crate::loan::LENDER;
use crate::system::Env;
use crate::system::process::{Watch, supervise};

/// A command line, with what it needs beyond what every trial has.
#[derive(Clone, Debug, Default)]
pub struct Program {
    pub path: Utf8PathBuf,
    pub args: Vec<String>,
    pub env: Env,
    pub mounts: FenceMounts,
    pub key: Option<KeyHandover>,
    /// Inside the fence, the programs that it starts for the agent cannot reach the model.
    pub guards_model: bool,
}

/// All that a short-lived program printed.
#[derive(Debug)]
pub struct Output {
    pub ending: Ending,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
}

impl TrialDirs {
    /// Runs a program in the workspace, under the containment in force. With `observed`, its
    /// bridge uses those abilities on that scope, and reports to the trial's observer. The inner
    /// error means that it never started.
    pub(crate) async fn run(
        &self,
        machine: &Machine,
        program: &Program,
        proxy: &Proxy,
        observed: Option<(Abilities, Scope)>,
        watch: Watch<'_>,
    ) -> Result<io::Result<Ending>, Error> {
        let (is_observed, (abilities, scope)) = (observed.is_some(), observed.unwrap_or_default());
        let mut env = environment::of_trial(machine, self, proxy, &program.env);
        // This comes first, since the fence mounts the trust store that it writes.
        proxy
            .add_authority(&mut env, self, machine)
            .map_err(Error::cannot("stage a certificate"))?;
        let mut command = match &machine.fence {
            Some(fence) => {
                let (proxy_port, forwarded) = (proxy.port, proxy.forwarded());
                let settings = BridgeSettings::new(abilities, scope);
                let settings = BridgeSettings {
                    is_observed,
                    guards_model: program.guards_model,
                    proxy_port,
                    forwarded,
                    ..settings
                };
                let (mut command, mut mounts) =
                    (self.bubblewrap(machine, &fence.bwrap), program.mounts.clone());
                let pythons = self.loans.iter().filter_map(|loan| loan.folder.interpreter());
                pythons.for_each(|python| mounts.add_program(machine, &python));
                command.args(fence.arguments(self, &mounts, &machine.git.program, abilities));
                command.arg(self.inside(&self.bin).join(BRIDGE)).arg(settings.to_argument());
                command.arg(self.inside(&program.path));
                command
            }
            None => Command::new(&program.path),
        };
        let key_file = self.hand_over(program.key.as_ref(), &mut command);
        let key_file = key_file.map_err(Error::cannot("give the host its key"))?;
        proxy.start_turn(key_file);
        if abilities.tracing {
            // LeakSanitizer needs ptrace for itself, and without it fails every program.
            env.entry("LSAN_OPTIONS".into()).or_insert_with(|| "detect_leaks=0".into());
        }
        // The janitor knows a trial's processes by this. The fence gives its own HOME to the host.
        env.insert("HOME".into(), self.home.to_string());
        command.args(&program.args).current_dir(&self.workspace).env_clear().envs(env);
        supervise(machine.supervisor(), self.root(), command, watch).await
    }

    /// Returns a file that must be emptied later. It is opened now, as the agent could swap its path.
    fn hand_over(
        &self,
        key: Option<&KeyHandover>,
        command: &mut Command,
    ) -> io::Result<Option<File>> {
        match key {
            None => Ok(None),
            Some(KeyHandover::File(path)) => {
                File::options().write(true).open(self.outside(path)).map(Some)
            }
            Some(KeyHandover::Pipe(key)) => {
                let (reader, mut writer) = io::pipe()?;
                writer.write_all(key.as_bytes())?;
                let pipe =
                    FdMapping { parent_fd: reader.into(), child_fd: KeyHandover::DESCRIPTOR };
                command.fd_mappings(vec![pipe]).map_err(io::Error::other)?;
                Ok(None)
            }
        }
    }

    /// bubblewrap, started through the lender if there are overlays to mount.
    fn bubblewrap(&self, machine: &Machine, bwrap: &Utf8Path) -> Command {
        let overlays = Vec::from_iter(
            self.loans.iter().filter_map(|loan| loan.overlay()).map(|[layers, _]| layers),
        );
        if overlays.is_empty() {
            return Command::new(bwrap);
        }
        let mut command = Command::new(machine.binary());
        command.arg0(LENDER).args(overlays).arg("--").arg(bwrap);
        command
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
        self.output_behind(
            machine,
            program,
            &Proxy::start(machine, self, endpoints)?,
            stdin,
            timeout,
        )
        .await
    }

    /// The same, for folders that have a proxy already.
    pub(crate) async fn output_behind(
        &self,
        machine: &Machine,
        program: &Program,
        proxy: &Proxy,
        stdin: &[u8],
        timeout: Duration,
    ) -> Result<io::Result<Output>, Error> {
        let (mut stdout, mut stderr) = (Vec::new(), Vec::new());
        let deadline = Instant::now() + timeout;
        let watch =
            Watch { stdin, stdout: &mut stdout, stderr: &mut stderr, deadline, cancel: None };
        let ending = self.run(machine, program, proxy, None, watch).await?;
        Ok(ending.map(|ending| Output { ending, stdout, stderr }))
    }
}

impl Output {
    /// The last thing that it printed, which usually says why it failed.
    pub fn last_words(&self) -> String {
        let last_line = |bytes| Some(String::from_utf8_lossy(bytes).trim().lines().last()?.into());
        last_line(&self.stderr).or_else(|| last_line(&self.stdout)).unwrap_or_default()
    }
}
