//! Finds the program behind the shim of a version manager, such as asdf.
//!
//! A shim chooses a version from files in the user's HOME, which a trial does not have. So the
//! choice is made once, outside the trial.

use std::process::Command;

use camino::{Utf8Path, Utf8PathBuf};
use gatedrift_sandbox::install::{interpreter, script_text};
use gatedrift_sandbox::{Machine, OutputWithin};

/// Each of these answers `which NAME` with the path that its shim would run.
const MANAGERS: &[&str] = &["asdf", "mise", "nodenv", "pyenv", "rbenv", "volta"];

/// A program, past any shim.
#[derive(Debug)]
pub(super) struct Installed {
    pub(super) program: Utf8PathBuf,
    /// The real interpreter of a script whose interpreter on PATH is a shim.
    pub(super) interpreter: Option<Utf8PathBuf>,
}

pub(super) fn resolve(found: Utf8PathBuf, machine: &Machine) -> Installed {
    let program = behind_shim(&found, machine).unwrap_or(found);
    let interpreter = interpreter(&program).and_then(|name| {
        let shim = machine.which(&name)?;
        // A package runs on the version of Node that it was installed with.
        let beside = program.with_file_name(shim.file_name()?);
        let real = behind_shim(&shim, machine)?;
        Some(if beside.is_file() && beside != shim { beside } else { real })
    });
    Installed { program, interpreter }
}

fn behind_shim(shim: &Utf8Path, machine: &Machine) -> Option<Utf8PathBuf> {
    let mut which = Command::new(manager(shim, machine)?);
    let output = which.args(["which", shim.file_name()?]).quick_output().ok()?;
    let path = Utf8PathBuf::from(String::from_utf8_lossy(&output.stdout).trim());
    (output.status.success() && path.is_absolute() && path.is_file()).then_some(path)
}

/// The manager that a shim is a link to, or that it hands over to with `exec`.
fn manager(shim: &Utf8Path, machine: &Machine) -> Option<Utf8PathBuf> {
    let real = shim.canonicalize_utf8().ok()?;
    let linked = real.file_name()?.trim_end_matches("-shim");
    if MANAGERS.contains(&linked) {
        return Some(real.with_file_name(linked));
    }
    script_text(&real)?.lines().find_map(|line| {
        let words = shlex::split(line.trim().strip_prefix("exec ")?)?;
        let [program, action, ..] = &words[..] else { return None };
        let is_manager = MANAGERS.contains(&Utf8Path::new(program).file_name()?);
        (is_manager && action == "exec").then(|| machine.which(program))?
    })
}
