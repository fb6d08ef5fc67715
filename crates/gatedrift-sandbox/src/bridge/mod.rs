//! The bridge: the first program inside the fence. It starts the host, traces it, and carries the
//! trial's connections out to the proxy.
//!
//! Its arguments are its [`BridgeSettings`] as JSON, and then the host's command line.

mod launcher;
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

pub(crate) use self::launcher::LAUNCHER;
use self::relay::Relay;
use self::reporter::Reporter;
use self::resolver::Names;
use super::protocol::{BridgeSettings, shell_code, status_of};

pub(crate) fn bridge() -> ExitCode {
    run().unwrap_or_else(|error| fail(&error))
}

/// The step between the bridge and the host. It returns only if the host cannot be started.
pub(crate) fn launcher() -> ExitCode {
    let launch =
        |(_, settings, command): (_, _, Vec<_>)| launcher::become_host(&settings, &command);
    fail(&arguments().map_or_else(|error| error, launch))
}

fn run() -> io::Result<ExitCode> {
    let (own_path, settings, command) = arguments()?;
    let bin = own_path.parent().unwrap_or(Path::new("/"));
    let reporter = Arc::new(Reporter::connect(bin, settings.is_observed)?);
    let names = Arc::new(Names::default());
    let relay = Relay::bind(bin, &settings, names.clone(), reporter.clone())?;
    let dns = settings.abilities.names.then(resolver::bind).transpose()?;

    let mut host = launcher::spawn(&own_path, &settings, &command)?;
    // The fence ends with this process, which must therefore outlast the host's grace period.
    SigSet::from(Signal::SIGTERM).thread_block()?;
    let relay = relay.start();
    if let Some(socket) = dns {
        resolver::serve(socket, names.clone(), reporter.clone());
    }
    let status = match settings.abilities.tracing {
        true => tracer::follow(&host, &settings.scope, names, reporter.clone())?,
        false => status_of(host.wait()?),
    };
    relay.finish();
    reporter.finish();
    Ok(shell_code(status).into())
}

/// The path that started this process, its settings, and the host's command line.
fn arguments() -> io::Result<(PathBuf, BridgeSettings, Vec<OsString>)> {
    let mut args = env::args_os();
    let own_path = args.next().unwrap_or_default().into();
    let settings = serde_json::from_slice(args.next().unwrap_or_default().as_encoded_bytes())?;
    Ok((own_path, settings, args.collect()))
}

/// Exits as a shell does when it cannot start a command.
fn fail(error: &io::Error) -> ExitCode {
    let _ = writeln!(io::stderr(), "{error}");
    ExitCode::from(127)
}
