//! Starts the host as the user, without the bridge's capabilities, and ready to be traced.
//!
//! That work belongs between `fork` and `exec`. A second run of this binary does it, since Rust
//! allows no safe code there.

use std::ffi::OsString;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command};
use std::{fs, io};

use nix::sched::{CloneFlags, unshare};
use nix::sys::signal::{SigSet, Signal, raise};

use crate::program::give_key;
use crate::protocol::BridgeSettings;
use crate::system::Env;

/// The name under which the binary is the launcher.
pub(crate) const LAUNCHER: &str = ".launcher";

pub(super) struct HostCommand {
    pub(super) command: Vec<OsString>,
    /// `None` for the bridge's own.
    pub(super) env: Option<Env>,
    pub(super) stdio: [OwnedFd; 3],
    pub(super) key: Option<OwnedFd>,
}

impl HostCommand {
    /// It has the bridge's own environment and descriptors.
    pub(super) fn inheriting(command: Vec<OsString>) -> io::Result<Self> {
        let stdio = [
            io::stdin().as_fd().try_clone_to_owned()?,
            io::stdout().as_fd().try_clone_to_owned()?,
            io::stderr().as_fd().try_clone_to_owned()?,
        ];
        Ok(Self { command, env: None, stdio, key: None })
    }
}

/// If the settings ask for tracing, the child stops itself before it becomes the host.
pub(super) fn spawn(
    binary: &Path,
    settings: &BridgeSettings,
    host: HostCommand,
) -> io::Result<Child> {
    let HostCommand { command, env, stdio: [stdin, stdout, stderr], key } = host;
    let mut launcher = Command::new(binary);
    launcher.arg0(LAUNCHER).arg(settings.to_argument()).args(&command);
    if let Some(env) = env {
        // By name, since an earlier turn may have put another folder in its place.
        launcher.env_clear().envs(env).current_dir(&settings.scope.workspace);
    }
    give_key(&mut launcher, key)?;
    let launcher = launcher.stdin(stdin).stdout(stdout).stderr(stderr).spawn();
    launcher.map_err(|error| cannot_start(&command, &error))
}

/// Returns only if it fails.
pub(super) fn become_host(settings: &BridgeSettings, command: &[OsString]) -> io::Error {
    match prepare(settings) {
        Ok(()) => cannot_start(command, &host(command).exec()),
        Err(error) => error,
    }
}

fn prepare(settings: &BridgeSettings) -> io::Result<()> {
    SigSet::from(Signal::SIGTERM).thread_unblock()?;
    if settings.abilities.names {
        // Capabilities belong to a user namespace, so the bridge's mean nothing in a nested one.
        unshare(CloneFlags::CLONE_NEWUSER)?;
        fs::write("/proc/self/setgroups", "deny")?;
        fs::write("/proc/self/uid_map", format!("{} 0 1", settings.uid))?;
        fs::write("/proc/self/gid_map", format!("{} 0 1", settings.gid))?;
        gatedrift_ptrace::drop_capability_bounds()?;
    }
    if settings.abilities.tracing {
        raise(Signal::SIGSTOP)?;
        gatedrift_ptrace::install_filter(!settings.scope.watchlist.reads.is_empty())?;
    }
    Ok(())
}

fn host(command: &[OsString]) -> Command {
    let mut host = Command::new(command.first().cloned().unwrap_or_default());
    host.args(command.iter().skip(1));
    host
}

fn cannot_start(command: &[OsString], error: &io::Error) -> io::Error {
    io::Error::other(format!(
        "cannot start {}: {error}; if it needs files that the fence hides, list them in the tier's `mounts`",
        host(command).get_program().display()
    ))
}
