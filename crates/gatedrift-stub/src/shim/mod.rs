//! The client that stands in for a tool inside a trial.

pub(crate) mod filter;
pub(crate) mod gather;
mod orders;
mod real;
pub(crate) mod wire;

use std::ffi::OsString;
use std::io::{self, BufRead, IsTerminal, Read, Write};
use std::os::fd::AsFd;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{env, fs};

use gatedrift_archive::Request;
use gatedrift_calls::Stubs;
use gatedrift_calls::inputs::STDIN;
use nix::poll::{PollFd, PollFlags, poll};

use crate::shim::wire::{FileContent, INPUT_LIMIT, Opening, ShimCommand, Wire};

/// The one argument with which any shim tests that it reaches the recorder.
pub const PROBE: &str = gatedrift_calls::PROBE;

/// The recorder's socket, relative to the folder that holds a trial's shims and its workspace.
pub const SOCKET: &str = "bin/.sock";

/// The recorder's socket, for the shims that the fence binds over real tools.
pub const FENCED_SOCKET: &str = "/run/.sock";

/// The shim that serves a pack over MCP; its one argument is the server's name.
pub const MCP: &str = ".mcp";

/// The exit code when the recorder cannot be reached. No stubbed tool uses it.
const UNREACHABLE: u8 = 125;

/// Acts as the tool that this executable is named after; `None` if it is gatedrift itself.
pub fn main() -> Option<ExitCode> {
    let program = own_path()?;
    let name = program.file_name()?.to_string_lossy();
    if name.starts_with("gatedrift") {
        return None;
    }
    let argv: Vec<_> = env::args_os().collect();
    if argv.first().is_some_and(|started_as| started_as == filter::WORKER) {
        return Some(filter::work());
    }
    let code = match argv.get(1..).unwrap_or_default() {
        [only] if only == PROBE => call(&program, &Opening::Probe),
        [server] if name == MCP => serve_mcp(&program, &server.to_string_lossy()),
        _ => call(&program, &Opening::Command(command_line(&program, argv))),
    };
    Some(ExitCode::from(code.unwrap_or_else(|error| {
        print(io::stderr(), format!("{name}: {error}\n").as_bytes());
        UNREACHABLE
    })))
}

/// The request that a command line makes from this process's folder and stdin, without running it.
/// An input that is not there stays unknown.
pub fn request(stubs: &Stubs, tool: &str, args: Vec<OsString>) -> Request {
    let args = args.into_iter().map(|arg| arg.into_vec().into()).collect();
    let mut request = Request { tool: tool.into(), args, ..Request::default() };
    _ = gather::inputs(stubs, &mut request, |wanted| {
        Ok(match wanted.name == STDIN && !is_stdin_ready() {
            true => FileContent::Unreadable(String::new()),
            false => orders::read(&wanted),
        })
    });
    request.facts.unreadable.clear();
    request
}

/// Whether stdin has something to read. A terminal, or an idle pipe, would block for ever.
fn is_stdin_ready() -> bool {
    let stdin = io::stdin();
    !stdin.is_terminal()
        && poll(&mut [PollFd::new(stdin.as_fd(), PollFlags::POLLIN)], 2000u16) != Ok(0)
}

/// macOS gives the path of the symbolic link that started us, where Linux gives its target.
fn own_path() -> Option<PathBuf> {
    let path = env::current_exe().ok()?;
    if cfg!(target_os = "macos") && path.is_symlink() {
        path.canonicalize().ok()
    } else {
        Some(path)
    }
}

fn command_line(program: &Path, argv: Vec<OsString>) -> ShimCommand {
    ShimCommand {
        program: program.to_string_lossy().into(),
        argv: argv.into_iter().map(|arg| arg.into_vec().into()).collect(),
        cwd: env::current_dir().unwrap_or_default().to_string_lossy().into(),
        gh_repo: env::var("GH_REPO").ok(),
        // Shells set SHLVL. `env -i` removes it, but HOME too.
        from_host: env::var_os("HOME").is_some() && env::var_os("SHLVL").is_none(),
    }
}

fn call(program: &Path, opening: &Opening) -> io::Result<u8> {
    let stream = connect(program)?;
    let mut wire = Wire::new(&stream);
    let code = wire.send(opening).and_then(|()| orders::follow(&mut wire));
    code.map_err(|error| io::Error::other(format!("the recorder did not answer: {error}")))
}

fn serve_mcp(program: &Path, server: &str) -> io::Result<u8> {
    let mut stdin = io::stdin().lock();
    loop {
        let mut message = Vec::new();
        if stdin.by_ref().take(INPUT_LIMIT as u64).read_until(b'\n', &mut message)? == 0 {
            return Ok(0);
        }
        if !message.ends_with(b"\n") {
            stdin.skip_until(b'\n')?;
        }
        match call(program, &Opening::Mcp { server: server.into(), message: message.into() })? {
            0 => {}
            code => return Ok(code),
        }
    }
}

/// Hosts strip variables from the environment, so the socket is found from the shim's own place.
fn connect(program: &Path) -> io::Result<UnixStream> {
    let near = program.ancestors().skip(1).map(|folder| folder.join(SOCKET));
    let Some(socket) = near.chain([FENCED_SOCKET.into()]).find(|socket| socket.exists()) else {
        return Err(io::Error::other(
            "cannot find the recorder; outside a trial, this program's name must start with `gatedrift`",
        ));
    };
    let stream = UnixStream::connect(&socket).or_else(|error| match error.kind() {
        io::ErrorKind::InvalidInput => connect_from_within(&socket),
        _ => Err(error),
    });
    stream.map_err(|error| {
        io::Error::other(format!("cannot reach the recorder at {}: {error}", socket.display()))
    })
}

/// A socket's address holds about a hundred bytes, so a longer path is cut down to its file name.
fn connect_from_within(socket: &Path) -> io::Result<UnixStream> {
    let here = fs::File::open(".")?;
    env::set_current_dir(socket.parent().unwrap_or(socket))?;
    let stream = UnixStream::connect(socket.file_name().unwrap_or_default());
    nix::unistd::fchdir(&here)?;
    stream
}

/// A reader that has gone, such as `head`, is not an error of the tool's.
fn print(mut stream: impl Write, bytes: &[u8]) {
    _ = stream.write_all(bytes).and_then(|()| stream.flush());
}
