//! PATH spies, for a trial that is not traced. A spy stands first on PATH under a program's name,
//! reports the command line, runs the real program, and reports how that ended.

use std::ffi::{OsStr, OsString};
use std::io::{self, Read, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::symlink;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{self, Command, ExitCode};
use std::{env, thread};

use gatedrift_archive::trace::{Event, Exec, ExitStatus};
use nix::sys::signal::{SigSet, Signal, kill};
use nix::unistd::{Pid, getppid};

use super::outbound::{SSH_CLIENTS, destination};
use crate::dirs::TrialDirs;
use crate::protocol::{Report, TRACE_SOCKET, json_line, shell_code, status_of};

/// The name of the binary that every spy is a symbolic link to.
const SPY: &str = ".spy";

/// The hosts run their own work through these.
const NEVER_SPIED: &[&str] = &["bash", "env", "sh", "zsh"];

/// Holds a spy's pid, its name, and how many programs of that name on PATH it passed over.
const CALLER: &str = "_CALLER";

/// What ssh exits with when it cannot connect.
const SSH_FAILURE: i32 = 255;

/// Puts a spy among the shims for each of `programs` that `is_installed`, and has no shim.
/// Unless the fence `serves_names`, ssh gets one too: it ignores the proxy.
pub(crate) fn place_spies<'a>(
    dirs: &TrialDirs,
    programs: impl Iterator<Item = &'a str>,
    serves_names: bool,
    is_installed: impl Fn(&str) -> bool,
) -> io::Result<()> {
    let ssh = SSH_CLIENTS.iter().copied().filter(|_| !serves_names);
    let is_plain = |name: &&str| !NEVER_SPIED.contains(name) && !name.contains('/');
    for name in programs.chain(ssh).filter(is_plain).filter(|name| is_installed(name)) {
        dirs.link(SPY)?;
        match symlink(SPY, dirs.bin.join(name)) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
            result => result?,
        }
    }
    Ok(())
}

/// Plays the spy; `None` if the binary was not started as one.
pub(crate) fn spy() -> Option<ExitCode> {
    // macOS gives the path of the symbolic link that started us, where Linux gives its target.
    let own = env::current_exe().ok()?;
    let own = if cfg!(target_os = "macos") { own.canonicalize().ok()? } else { own };
    own.file_name().filter(|name| *name == SPY)?;
    let argv: Vec<_> = env::args_os().collect();
    let name = Path::new(argv.first()?).file_name()?.to_string_lossy().into_owned();
    Some(ExitCode::from(match run(&own, &name, &argv) {
        Ok(status) => shell_code(status),
        Err(error) => {
            let _ = writeln!(io::stderr(), "{name}: {error}");
            127
        }
    }))
}

fn run(own: &Path, name: &str, argv: &[OsString]) -> io::Result<ExitStatus> {
    // A version manager's shim may look the name up again, and find this spy once more.
    let prefix = format!("{} {name} ", getppid());
    let passed = env::var(CALLER).ok().and_then(|it| it.strip_prefix(&prefix)?.parse().ok());
    let skipped = passed.map_or(0, |passed: usize| passed + 1);
    let mut real = Command::new(find_real(own, name, skipped)?);
    real.args(&argv[1..]);
    // Shells set SHLVL, so without it the caller is the host. `env -i` removes HOME too.
    if passed.is_some() || (env::var_os("HOME").is_some() && env::var_os("SHLVL").is_none()) {
        return Err(real.env(CALLER, format!("{prefix}{skipped}")).exec());
    }

    let mut observer = UnixStream::connect(own.with_file_name(TRACE_SOCKET))?;
    let mut report = |event| {
        observer
            .write_all(&[Report::Event(event), Report::Sync].map(|it| json_line(&it)).concat())?;
        observer.read_exact(&mut [0])
    };
    let mut exec = Exec::default();
    (exec.id, exec.path) = (process::id().into(), name.into());
    exec.argv = argv.iter().map(|arg| OsStr::as_bytes(arg).into()).collect();
    exec.argv[0] = name.into();
    exec.cwd = env::current_dir().unwrap_or_default().to_string_lossy().into();
    let args: Vec<_> = exec.argv[1..].iter().map(|arg| arg.text().into_owned()).collect();
    let program = exec.id;
    report(Event::Exec(exec))?;
    let status = match destination(name, &args) {
        // The real ssh would find the user's keys, whatever HOME says.
        Some(address) => {
            let _ = writeln!(io::stderr(), "{name}: connect to {address}: Network is unreachable");
            ExitStatus::Code(SSH_FAILURE)
        }
        None => run_to_end(real.env(CALLER, format!("{} {name} 0", process::id())))?,
    };
    report(Event::Exit { program, status })?;
    Ok(status)
}

fn find_real(own: &Path, name: &str, skipped: usize) -> io::Result<PathBuf> {
    let found = which::which_all(name).into_iter().flatten();
    let mut others = found.filter(|path| path.canonicalize().is_ok_and(|real| real != own));
    others.nth(skipped).ok_or_else(|| io::Error::other("command not found"))
}

/// Passes on the signals by which the program would be asked to end.
fn run_to_end(command: &mut Command) -> io::Result<ExitStatus> {
    let mut child = command.spawn()?;
    let pid = Pid::from_raw(child.id().cast_signed());
    let signals = SigSet::from_iter([Signal::SIGHUP, Signal::SIGINT, Signal::SIGTERM]);
    signals.thread_block()?;
    thread::spawn(move || while signals.wait().and_then(|signal| kill(pid, signal)).is_ok() {});
    child.wait().map(status_of)
}
