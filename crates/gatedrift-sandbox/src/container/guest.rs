//! The container's first process. It starts the command, and ends the container when the link closes.

use std::fs::{self, File};
use std::io::{self, Write};
use std::os::fd::OwnedFd;
use std::os::unix::fs::symlink;
use std::os::unix::net::UnixListener;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, ExitCode, Stdio};
use std::sync::Arc;
use std::{env, thread};

use camino::Utf8Path;
use nix::pty::{Winsize, openpty};
use nix::sys::signal::{Signal, kill};
use nix::sys::termios::{SetArg, cfmakeraw, tcgetattr, tcsetattr};
use nix::unistd::Pid;

use super::binary::Build;
use super::environment::PROXY_SETTINGS;
use super::link::{Destination, Link, Message, Start};
use crate::briefing::{BRIEFED, HANDED, WAY_OUT};

/// Where the container has the binary, which is the guest when it is started by this path.
pub(super) const GUEST: &str = "/.gatedrift/gatedrift-guest";
/// The container's temp folder. It is a volume, since no overlay can be made on the image's own.
pub(super) const TEMP: &str = "/var/tmp";

/// Acts as the guest, if this process was started as that.
pub fn guest(build: &Build) -> Option<ExitCode> {
    (env::args_os().next()? == GUEST).then(|| match serve(build) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            _ = writeln!(io::stderr(), "{error}");
            ExitCode::FAILURE
        }
    })
}

fn serve(build: &Build) -> io::Result<()> {
    writeln!(io::stdout(), "{}", build.version())?;
    let (link, mut stdin) = (Link::new(io::stdout()), io::stdin().lock());
    let Some((Message::Start(start), _)) = link.receive(&mut stdin) else { return Ok(()) };
    furnish(&start)?;
    carry_connections(link.clone())?;
    let (child, outputs) = spawn(&start)?;
    let pid = Pid::from_raw(child.id().cast_signed());
    let reporting = link.clone();
    thread::spawn(move || report(&reporting, child, outputs));
    // Waiting for the link to close, even after the command, lets the engine deliver all output.
    while let Some((message, _)) = link.receive(&mut stdin) {
        if let Message::Signal(name) = message {
            _ = kill(pid, name.parse::<Signal>()?);
        }
    }
    Ok(())
}

fn furnish(Start { files, links, .. }: &Start) -> io::Result<()> {
    let about = |path: &Utf8Path, error| io::Error::other(format!("cannot make {path}: {error}"));
    let make_parent = |path: &Utf8Path| fs::create_dir_all(path.parent().unwrap_or(path));
    fs::create_dir_all(HANDED).map_err(|error| about(HANDED.as_ref(), error))?;
    for (path, text) in files {
        make_parent(path).and_then(|()| fs::write(path, text)).map_err(|it| about(path, it))?;
    }
    for (path, target) in links {
        make_parent(path).and_then(|()| symlink(target, path)).map_err(|it| about(path, it))?;
    }
    Ok(())
}

fn carry_connections(link: Arc<Link>) -> io::Result<()> {
    let listener = UnixListener::bind(format!("{HANDED}/{WAY_OUT}"))?;
    thread::spawn(move || {
        (0..).zip(listener.incoming().flatten()).for_each(|(id, it)| link.join(id, it, true));
    });
    Ok(())
}

/// Starts the command, and gives what it prints to, each with the message that carries it.
fn spawn(start: &Start) -> io::Result<(Child, Vec<(Message, File)>)> {
    let mut command = Command::new(GUEST);
    command.arg0("gatedrift").args(&start.args).current_dir(&start.cwd).stdin(Stdio::piped());
    for name in PROXY_SETTINGS {
        command.env_remove(name);
    }
    command.env("LANG", env::var("LANG").unwrap_or_else(|_| "C.UTF-8".into()));
    command.envs(&start.env).envs([("TMPDIR", TEMP), (BRIEFED, "1")]);
    let (reader, stdout) = stream(start.streams.stdout)?;
    let mut outputs = vec![(Message::Stdout, reader)];
    match start.streams.stderr.map(stream).transpose()? {
        Some((reader, stderr)) => {
            outputs.push((Message::Stderr, reader));
            command.stderr(stderr)
        }
        None => command.stderr(stdout.try_clone()?),
    };
    let mut child = command.stdout(stdout).spawn()?;
    let (stdin, briefing) = (child.stdin.take(), serde_json::to_vec(&start.briefing)?);
    thread::spawn(move || stdin.map(|mut stdin| stdin.write_all(&briefing)));
    Ok((child, outputs))
}

/// Both ends of a pipe, or of a terminal that changes no byte.
fn stream(like: Destination) -> io::Result<(File, OwnedFd)> {
    let Destination::Terminal { columns, rows } = like else {
        let (reader, writer) = io::pipe()?;
        return Ok((OwnedFd::from(reader).into(), writer.into()));
    };
    let size = Winsize { ws_row: rows, ws_col: columns, ws_xpixel: 0, ws_ypixel: 0 };
    let terminal = openpty(&size, None)?;
    let mut settings = tcgetattr(&terminal.slave)?;
    cfmakeraw(&mut settings);
    tcsetattr(&terminal.slave, SetArg::TCSANOW, &settings)?;
    // Unlike the originals, copies are closed on `exec`, so that no agent inherits them.
    Ok((terminal.master.try_clone()?.into(), terminal.slave.try_clone()?))
}

fn report(link: &Link, mut child: Child, outputs: Vec<(Message, File)>) {
    let status = thread::scope(|scope| {
        for (message, output) in outputs {
            scope.spawn(move || link.send_all(&message, output));
        }
        child.wait()
    });
    let code = status.ok().and_then(|it| it.code().or(it.signal().map(|signal| 128 + signal)));
    link.send(&Message::Exited(code.map_or(u8::MAX, |code| code as u8)), &[]);
}
