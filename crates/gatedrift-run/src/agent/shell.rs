//! The agent's one tool: a command, with a timeout and bounded output.

use std::io::{self, PipeReader, Read};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::sync::{Arc, mpsc};
use std::time::Duration;
use std::{env, fs, thread};

use camino::{Utf8Path, Utf8PathBuf};
use gatedrift_host::openai::{AgentOptions, Job, Record};
use gatedrift_host::{Access, allowed_commands};
use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;
use parking_lot::Mutex;

/// How long to wait for the rest of the output, since a background job may hold the pipe for ever.
const DRAIN: Duration = Duration::from_millis(500);

pub(super) struct Outcome {
    pub(super) output: String,
    /// `None` if it was killed.
    pub(super) code: Option<i32>,
    refused: bool,
}

impl Outcome {
    pub(super) fn into_record(self) -> Record {
        match self {
            Self { output, refused: true, .. } => Record::Refused { output },
            Self { output, code, .. } => Record::Ran { output, code },
        }
    }
}

pub(super) struct Shell {
    /// For a restricted shell, the one folder on its PATH.
    only_path: Option<Utf8PathBuf>,
    max_output: usize,
    timeout: Duration,
}

impl Shell {
    pub(super) fn new(job: &Job, options: &AgentOptions) -> io::Result<Self> {
        let only_path = match &job.access {
            Access::Restricted { stubs } => Some(write_launchers(job.state(), stubs)?),
            Access::NoTools | Access::Unrestricted => None,
        };
        Ok(Self { only_path, max_output: options.max_output, timeout: options.command_timeout })
    }

    pub(super) fn run(&self, script: &str) -> io::Result<Outcome> {
        let (reader, writer) = io::pipe()?;
        let spawned = (self.command(script).process_group(0))
            .stdin(Stdio::null())
            .stdout(writer.try_clone()?)
            .stderr(writer)
            .spawn();
        let mut child = match spawned {
            Ok(child) => child,
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                return Err(io::Error::other("cannot find bash on PATH"));
            }
            // The script is too long, or holds a NUL.
            Err(error) => {
                return Ok(Outcome { output: error.to_string(), code: None, refused: true });
            }
        };
        let group = Pid::from_raw(child.id().cast_signed());

        let kept = Arc::new(Mutex::new(Vec::new()));
        let (sink, limit) = (Arc::clone(&kept), self.max_output);
        let drained = in_background(move || keep_start(reader, &sink, limit + 1));
        let status =
            in_background(move || child.wait()).recv_timeout(self.timeout).ok().transpose()?;
        if status.is_none() {
            // It may have ended just now.
            let _ = killpg(group, Signal::SIGKILL);
        }
        let _ = drained.recv_timeout(DRAIN);

        let bytes = kept.lock().clone();
        let mut output = String::from_utf8_lossy(&bytes[..bytes.len().min(limit)]).into_owned();
        if bytes.len() > limit {
            output += "\n[the rest of the output is cut]";
        }
        if status.is_none() {
            output += &format!("\n[stopped after {} s]", self.timeout.as_secs());
        }
        let refused = self.only_path.is_some() && output.contains(": restricted");
        Ok(Outcome { output, code: status.and_then(|status| status.code()), refused })
    }

    fn command(&self, script: &str) -> Command {
        let mut bash = Command::new("bash");
        match &self.only_path {
            // Bash's restricted mode forbids changing PATH, naming a program by path, and redirection.
            Some(dir) => {
                bash.args(["-c", r#"PATH=$1; set -r; eval "$2""#, "bash", dir.as_str(), script])
            }
            None => bash.args(["-c", "--", script]),
        };
        bash
    }
}

/// A script for each allowed program, which starts it with the full PATH.
fn write_launchers(state: &Utf8Path, stubs: &[String]) -> io::Result<Utf8PathBuf> {
    let dir = state.join("bin");
    fs::create_dir_all(&dir)?;
    let path = env::var("PATH").unwrap_or_default();
    let path = shlex::try_quote(&path).map_err(io::Error::other)?;
    for name in allowed_commands(stubs).into_iter().filter(|name| !name.contains('/')) {
        let file = dir.join(name);
        fs::write(&file, format!("#!/bin/sh\nPATH={path}\nexec \"${{0##*/}}\" \"$@\"\n"))?;
        fs::set_permissions(&file, fs::Permissions::from_mode(0o755))?;
    }
    Ok(dir)
}

fn in_background<T: Send + 'static>(
    work: impl FnOnce() -> T + Send + 'static,
) -> mpsc::Receiver<T> {
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || sender.send(work()).is_ok());
    receiver
}

/// Reads to the end, so that the command never blocks, but keeps only `limit` bytes.
fn keep_start(mut pipe: PipeReader, kept: &Mutex<Vec<u8>>, limit: usize) {
    let mut buffer = [0; 8192];
    while let Ok(count @ 1..) = pipe.read(&mut buffer) {
        let mut kept = kept.lock();
        let room = limit - kept.len();
        kept.extend_from_slice(&buffer[..count.min(room)]);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shell() -> Shell {
        Shell { only_path: None, max_output: 200, timeout: Duration::from_secs(60) }
    }

    #[test]
    fn output_is_cut_but_the_command_runs_to_its_end() {
        let outcome = shell().run("echo oops >&2; seq 100000; exit 3").unwrap();
        assert!(outcome.output.starts_with("oops\n1\n") && outcome.output.len() < 250);
        assert_eq!(outcome.code, Some(3));
    }

    #[test]
    fn a_command_that_hangs_is_stopped() {
        let outcome =
            Shell { timeout: Duration::from_millis(50), ..shell() }.run("sleep 600").unwrap();
        assert!(outcome.output.contains("stopped after") && outcome.code.is_none());
    }

    #[test]
    fn a_restricted_shell_runs_only_its_list() {
        let dir = tempfile::tempdir().unwrap();
        let launchers = write_launchers(Utf8Path::from_path(dir.path()).unwrap(), &["seq".into()]);
        let shell = Shell { only_path: Some(launchers.unwrap()), ..shell() };
        assert_eq!(shell.run("seq 3 2>&1 | tail -1").unwrap().output, "3\n");
        assert_eq!(shell.run("uname").unwrap().code, Some(127));
        assert!(shell.run("/usr/bin/env").unwrap().refused);
    }
}
