//! The run's temp folder, and a process that clears up if gatedrift is killed outright.
//!
//! Without it, `kill -9` would leave agents running, and spending, with nobody to record them.

use std::io;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, ExitCode, Stdio};
use std::{env, fs};

use camino::{Utf8Path, Utf8PathBuf};
use nix::unistd::Pid;

use super::table;
use crate::Error;
use crate::system::scratch;

/// The name under which the binary is the janitor.
pub(crate) const JANITOR: &str = ".janitor";

#[derive(Debug)]
pub(crate) struct Janitor {
    binary: Utf8PathBuf,
    /// It waits for the end of its stdin, which comes however gatedrift ends.
    process: Child,
    dir: scratch::Dir,
}

impl Janitor {
    pub(crate) fn start(parent: &Utf8Path) -> Result<Self, Error> {
        let dir = scratch::Dir::create(parent, "tmp.")?;
        // While the janitor runs this copy, the system refuses to write to it through any shim.
        let binary = dir.path().join(JANITOR);
        env::current_exe()
            .and_then(|exe| fs::copy(exe, &binary))
            .map_err(Error::cannot(format!("copy gatedrift to {parent}")))?;
        let mut command = Command::new(&binary);
        command.env_clear().current_dir("/").process_group(0);
        command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        let process = command.spawn().map_err(Error::cannot(format!(
            "run a program in {parent} (set TMPDIR to a folder that allows it)"
        )))?;
        Ok(Self { binary, process, dir })
    }

    pub(crate) fn dir(&self) -> &Utf8Path {
        self.dir.path()
    }

    pub(crate) fn binary(&self) -> &Utf8Path {
        &self.binary
    }
}

impl Drop for Janitor {
    fn drop(&mut self) {
        let _ = self.process.kill().and_then(|()| self.process.wait());
    }
}

/// The janitor's `main`.
pub(crate) fn janitor() -> ExitCode {
    let exe = env::current_exe().ok().and_then(|exe| Utf8PathBuf::try_from(exe).ok());
    let is_ours = |dir: &&Utf8Path| dir.file_name().is_some_and(|name| name.starts_with("tmp."));
    let Some(dir) = exe.as_deref().and_then(Utf8Path::parent).filter(is_ours) else {
        return ExitCode::FAILURE;
    };
    let _ = io::copy(&mut io::stdin(), &mut io::sink());
    for _ in 0..100 {
        let mut strays = table::all();
        strays.retain(|&pid| pid != Pid::this() && table::lives_under(pid, dir));
        if strays.is_empty() {
            break;
        }
        strays.into_iter().for_each(table::kill_tree);
    }
    scratch::remove(dir);
    ExitCode::SUCCESS
}
