//! Runs an agent's `--jq` or `--template`.
//!
//! The program may never end, or may overflow its stack. So it runs in a child process of the shim,
//! under limits that the kernel enforces, and the shim reports a child that dies.

mod functions;
mod jq;
mod leniency;
mod syntax;
mod template;

use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode, Stdio};
use std::{env, io, thread};

use gatedrift_calls::filter::{FilterError, FilterProgram, Filtered, OutputFilter};
use gatedrift_github::process;
use nix::sys::resource::{Resource, setrlimit};

use super::wire::INPUT_LIMIT;

/// The name under which the shim starts itself as the child.
pub(super) const WORKER: &str = ".filter";

const CPU_SECONDS: u64 = 3;
const MEMORY_BYTES: u64 = 512 << 20;
const STACK_BYTES: usize = 64 << 20;

/// Runs a filter in a child process.
pub(super) fn apply_limited(filter: &OutputFilter) -> io::Result<Filtered> {
    let mut command = Command::new(env::current_exe()?);
    command.arg0(WORKER).env_clear().stdout(Stdio::piped()).stderr(Stdio::null());
    let output = process::output(&mut command, Some(&serde_json::to_vec(filter)?), u64::MAX, None)?;
    Ok(serde_json::from_slice(&output.stdout).unwrap_or_else(|_| over_limit(filter)))
}

/// The child: it reads a filter from stdin, and writes the result to stdout.
pub(super) fn work() -> ExitCode {
    let limits = [
        (Resource::RLIMIT_CORE, 0),
        (Resource::RLIMIT_CPU, CPU_SECONDS),
        (Resource::RLIMIT_DATA, MEMORY_BYTES),
    ];
    for (resource, limit) in limits {
        // This fails where the limit is lower already, and for memory on macOS.
        _ = setrlimit(resource, limit, limit);
    }
    let work = || {
        let filter = serde_json::from_reader(io::stdin().lock())?;
        let filtered = Some(apply(&filter)).filter(|it| it.stdout.len() <= INPUT_LIMIT);
        serde_json::to_writer(io::stdout(), &filtered.unwrap_or_else(|| over_limit(&filter)))
    };
    match thread::Builder::new().stack_size(STACK_BYTES).spawn(work).map(|thread| thread.join()) {
        Ok(Ok(Ok(()))) => ExitCode::SUCCESS,
        _ => ExitCode::FAILURE,
    }
}

/// Runs a filter in this process, with no limit.
pub(crate) fn apply(OutputFilter { program, inputs, now }: &OutputFilter) -> Filtered {
    let mut stdout = String::new();
    let result = inputs.iter().try_for_each(|input| match program {
        FilterProgram::Jq(source) => jq::jq(source, input, *now, &mut stdout),
        FilterProgram::Template(source) => template::template(source, input, *now, &mut stdout),
    });
    Filtered { stdout, error: result.err() }
}

fn over_limit(filter: &OutputFilter) -> Filtered {
    let message = match filter.program {
        FilterProgram::Jq(_) => "jq expression exceeded the evaluation limit",
        FilterProgram::Template(_) => "template: exceeded the evaluation limit",
    };
    Filtered { error: Some(FilterError::Unsupported(message.into())), ..Filtered::default() }
}
