//! The bridge: the first program inside the fence. It starts the host, traces it, and carries the
//! trial's connections out to the proxy.
//!
//! Its arguments are its [`BridgeSettings`] as JSON, and then a command line. Without one, it takes
//! orders for as long as its trial lasts.

mod hosts;
mod launcher;
mod orders;
mod origin;
mod relay;
mod reporter;
mod resolver;
mod tracer;

use std::env;
use std::ffi::OsString;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;

use nix::sys::signal::{SigSet, Signal};

use self::hosts::Hosts;
use self::launcher::HostCommand;
pub(crate) use self::launcher::LAUNCHER;
use self::origin::HostPipes;
use self::relay::Relay;
use self::reporter::Reporter;
use self::resolver::Names;
use self::tracer::Tracing;
use super::protocol::{BridgeSettings, shell_code};

pub(crate) fn bridge() -> ExitCode {
    run().unwrap_or_else(|error| fail(&error)).into()
}

/// The step between the bridge and the host. It returns only if the host cannot be started.
pub(crate) fn launcher() -> ExitCode {
    let launch =
        |(_, settings, command): (_, _, Vec<_>)| launcher::become_host(&settings, &command);
    fail(&arguments().map_or_else(|error| error, launch)).into()
}

/// Gives the exit code.
fn run() -> io::Result<u8> {
    let (binary, settings, command) = arguments()?;
    // The fence ends with this process, which must therefore outlast the host's grace period.
    SigSet::from(Signal::SIGTERM).thread_block()?;
    let bin = binary.parent().unwrap_or(Path::new("/"));
    let reporter = Arc::new(Reporter::connect(bin, settings.is_observed)?);
    let (names, pipes) = (Arc::new(Names::default()), Arc::new(HostPipes::default()));
    let relay =
        Relay::bind(bin, &settings, names.clone(), pipes.clone(), reporter.clone())?.start();
    if settings.abilities.names {
        resolver::serve(resolver::bind()?, names.clone(), reporter.clone());
    }
    let tracing =
        settings.abilities.tracing.then(|| Tracing::new(&settings, names, reporter.clone()));
    let hosts = Arc::new(Hosts { binary, settings, pipes, tracing: tracing.transpose()? });

    let code = match command.is_empty() {
        true => orders::obey(&hosts).map(|()| 0)?,
        false => shell_code(hosts.run(HostCommand::inheriting(command)?)?),
    };

    relay.finish();
    reporter.finish();
    Ok(code)
}

/// The path that started this process, its settings, and the host's command line.
fn arguments() -> io::Result<(PathBuf, BridgeSettings, Vec<OsString>)> {
    let mut args = env::args_os();
    let own_path = args.next().unwrap_or_default().into();
    let settings = serde_json::from_slice(args.next().unwrap_or_default().as_encoded_bytes())?;
    Ok((own_path, settings, args.collect()))
}

/// Says why, and gives the exit code of a shell that cannot start a command.
fn fail(error: &io::Error) -> u8 {
    let _ = writeln!(io::stderr(), "{error}");
    127
}
