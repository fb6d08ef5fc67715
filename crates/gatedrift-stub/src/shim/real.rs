//! Runs the real program that a shim stands in front of.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::process::Command;
use std::{env, io, thread};

use gatedrift_archive::Bytes;
use nix::sys::signal::{SigSet, Signal, kill};
use nix::unistd::Pid;

use super::print;

/// Counts the shims above this one. A wrapper that looks its tool up on PATH again would find the
/// shim, and the two would start each other for ever.
const NESTING: &str = "_NESTING";
const MAX_NESTING: u32 = 32;

/// What a shell exits with when it finds a program but cannot start it.
const CANNOT_START: i32 = 126;

/// The program's exit code, or `None` if PATH has no such program but the shim.
pub(super) fn run(tool: &str, args: &[Bytes], variables: &BTreeMap<String, String>) -> Option<i32> {
    let mut command = Command::new(find(tool)?);
    let nesting = env::var(NESTING).ok().and_then(|count| count.parse().ok()).unwrap_or(0);
    command.args(args.iter().map(|arg| OsStr::from_bytes(&arg.0)));
    command.envs(variables).env(NESTING, (nesting.min(MAX_NESTING) + 1).to_string());
    let code = match nesting {
        MAX_NESTING.. => Err(io::Error::other("it keeps starting itself")),
        _ => wait_for(command),
    };
    Some(code.unwrap_or_else(|error| {
        print(io::stderr(), format!("{tool}: {error}\n").as_bytes());
        CANNOT_START
    }))
}

/// Every shim is a hard link to the same file.
fn find(tool: &str) -> Option<PathBuf> {
    let shim = env::current_exe().ok()?.metadata().ok()?;
    let is_real = |path: &PathBuf| {
        path.metadata().is_ok_and(|file| {
            let is_shim = (file.dev(), file.ino()) == (shim.dev(), shim.ino());
            file.is_file() && file.mode() & 0o111 != 0 && !is_shim
        })
    };
    env::split_paths(&env::var_os("PATH")?).map(|dir| dir.join(tool)).find(is_real)
}

/// Passes signals on, so that `kill $!` stops the server that `npm start &` began.
fn wait_for(mut command: Command) -> io::Result<i32> {
    let mut child = command.spawn()?;
    let pid = Pid::from_raw(child.id().cast_signed());
    // Blocked only now, since a child inherits the mask.
    let signals = SigSet::from_iter([Signal::SIGHUP, Signal::SIGINT, Signal::SIGTERM]);
    signals.thread_block()?;
    thread::spawn(move || {
        while let Ok(signal) = signals.wait() {
            _ = kill(pid, signal);
        }
    });
    let status = child.wait()?;
    Ok(status.code().unwrap_or(128 + status.signal().unwrap_or(0)))
}
