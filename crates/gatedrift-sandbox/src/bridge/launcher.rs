//! Starts the host as the user, without the bridge's capabilities, and ready to be traced.
//!
//! That work belongs between `fork` and `exec`. A second run of this binary does it, since Rust
//! allows no safe code there.

use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command};
use std::{fs, io};

use nix::sched::{CloneFlags, unshare};
use nix::sys::signal::{Signal, raise};

use crate::protocol::{Abilities, BridgeSettings};

/// The name under which the binary is the launcher.
pub(crate) const LAUNCHER: &str = ".launcher";

/// If the settings ask for tracing, the child stops itself before it becomes the host.
pub(super) fn spawn(
    binary: &Path,
    settings: &BridgeSettings,
    command: &[OsString],
) -> io::Result<Child> {
    if settings.abilities == Abilities::default() {
        return host(command).spawn().map_err(|error| cannot_start(command, &error));
    }
    Command::new(binary).arg0(LAUNCHER).arg(settings.to_argument()).args(command).spawn()
}

/// Returns only if it fails.
pub(super) fn become_host(settings: &BridgeSettings, command: &[OsString]) -> io::Error {
    match prepare(settings) {
        Ok(()) => cannot_start(command, &host(command).exec()),
        Err(error) => error,
    }
}

fn prepare(settings: &BridgeSettings) -> io::Result<()> {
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
