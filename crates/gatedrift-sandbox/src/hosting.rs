//! The hosts of one trial, one after another. What they leave running lasts until the trial ends.

use std::io;

use gatedrift_archive::Ending;
use gatedrift_archive::trace::Scope;

use crate::Error;
use crate::dirs::TrialDirs;
use crate::machine::Machine;
use crate::program::Program;
use crate::protocol::{Abilities, BridgeSettings, Notice, Order};
use crate::proxy::Proxy;
use crate::standing_fence::StandingFence;
use crate::system::process::{Group, Pipes, Process, Running, Watch, supervise};

pub(crate) struct Hosting {
    settings: BridgeSettings,
    /// It is raised for the first host, with that host's mounts.
    fence: Option<StandingFence>,
    /// Without a fence, the host that is running.
    process: Option<Process>,
    /// Without a fence, the groups of those that have ended.
    groups: Vec<Group>,
    /// Those of the host that is running.
    pipes: Option<Pipes>,
}

impl Hosting {
    pub(crate) fn new(abilities: Abilities, scope: Scope) -> Self {
        let settings =
            BridgeSettings { is_observed: true, ..BridgeSettings::new(abilities, scope) };
        Self { settings, fence: None, process: None, groups: Vec::new(), pipes: None }
    }

    /// The host before it must have ended. The inner error means that this one did not start.
    pub(crate) async fn start(
        &mut self,
        machine: &Machine,
        dirs: &TrialDirs,
        proxy: &Proxy,
        host: &Program,
    ) -> Result<io::Result<()>, Error> {
        let (mut env, key) = dirs.get_ready(machine, host, proxy)?;
        if self.settings.abilities.tracing {
            // LeakSanitizer needs ptrace for itself, and without it fails every program.
            env.entry("LSAN_OPTIONS".into()).or_insert_with(|| "detect_leaks=0".into());
        }
        let start = async {
            let ((pipes, stdio), supervisor) = (Pipes::new()?, machine.supervisor());
            if let Some(fence) = &machine.fence {
                let standing = match self.fence.take() {
                    Some(standing) => standing,
                    None => {
                        let settings = self.settings.clone();
                        let command = dirs.fenced(machine, fence, host, proxy, settings);
                        StandingFence::raise(supervisor, command)?
                    }
                };
                let order = Order::StartHost { command: dirs.command_line(host), env };
                let descriptors = stdio.into_iter().chain(key).collect();
                self.fence.insert(standing).start_host(&order, descriptors).await;
            } else {
                let command = dirs.unfenced(host, env, key)?;
                self.process = Some(Process::start(supervisor, command, stdio)?);
            }
            self.pipes = Some(pipes);
            Ok(())
        };
        Ok(start.await)
    }

    /// Serves the host until it ends, or until a pause, which gives `None`.
    pub(crate) async fn follow(
        &mut self,
        machine: &Machine,
        mut watch: Watch<'_>,
    ) -> Result<Option<Ending>, Error> {
        let supervisor = machine.supervisor();
        let ending = match (&mut self.pipes, &mut self.fence, &mut self.process) {
            (Some(pipes), Some(fence), _) => {
                let ending = supervise(supervisor, fence, pipes, &mut watch).await?;
                watch.stderr.take(&fence.complaints().await)?;
                ending
            }
            (Some(pipes), _, Some(process)) => {
                supervise(supervisor, process, pipes, &mut watch).await?
            }
            _ => return Err(Error::Machine("no host is running".into())),
        };
        if ending.is_some() {
            self.let_go(machine).await;
        }
        Ok(ending)
    }

    /// Has the tracer report what is still running. Returns `false` if the fence has fallen.
    pub(crate) async fn end_turn(&mut self) -> bool {
        let Some(fence) = &mut self.fence else { return true };
        fence.ask(&Order::EndTurn).await.is_some()
    }

    pub(crate) async fn has_server(&mut self) -> bool {
        let Some(fence) = &mut self.fence else { return false };
        matches!(fence.ask(&Order::FindServer).await, Some(Notice::HasServer(true)))
    }

    /// Ends the host, the fence, and the hosts' process groups.
    pub(crate) async fn end(&mut self, machine: &Machine) {
        if let Some(mut fence) = self.fence.take() {
            fence.stop(machine.supervisor()).await;
            fence.take_down(machine.supervisor()).await;
        }
        self.let_go(machine).await;
        self.groups.clear();
    }

    async fn let_go(&mut self, machine: &Machine) {
        self.pipes.take().into_iter().for_each(Pipes::discard);
        if let Some(process) = self.process.take() {
            self.groups.push(process.finish(machine.supervisor()).await);
        }
    }
}
