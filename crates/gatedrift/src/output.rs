//! Results go to stdout, and everything else to stderr. Neither panics on a closed pipe.

use std::env;
use std::io::{self, ErrorKind, Write};

pub(crate) use gatedrift_report::{count, inert};

use crate::exit::Failure;

/// Prints a result. Its colours are dropped unless stdout is a terminal that wants them.
pub(crate) fn print(text: &str) -> Result<(), Failure> {
    write(anstream::stdout().lock(), &without_runner_commands(text))
}

/// Prints a document byte for byte, except on GitHub Actions, where stdout may be the job's log.
pub(crate) fn print_exact(text: &str) -> Result<(), Failure> {
    let text = match env::var_os("GITHUB_ACTIONS") {
        None => text.into(),
        // In JSON this escape keeps the value, and no line can start with `::`.
        Some(_) if text.starts_with(['{', '[']) => text.replace("##[", "##\\u005b"),
        Some(_) => without_runner_commands(text),
    };
    write(io::stdout().lock(), &text)
}

/// GitHub's runner obeys `##[…]` anywhere in a line of the log, and `::…` at its start. An agent's
/// words could then hide output or forge an error, so each gets a backslash.
fn without_runner_commands(text: &str) -> String {
    let line = |line: &str| {
        let shown = anstream::adapter::strip_str(line).to_string();
        let is_command =
            shown.trim_start_matches(|c: char| !c.is_ascii_graphic()).starts_with("::");
        if is_command { line.replacen("::", "\\::", 1) } else { line.into() }
    };
    text.split_inclusive(['\n', '\r']).map(line).collect::<String>().replace("##[", "##\\[")
}

fn write(mut stdout: impl Write, text: &str) -> Result<(), Failure> {
    match stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()) {
        // A reader that has seen enough, such as `head`, does not change the verdict.
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(Failure::internal(format!("cannot write to stdout: {error}")))
        }
        _ => Ok(()),
    }
}

/// Prints a line on stderr. It may quote a user or an agent, so it cannot steer the terminal.
pub(crate) fn note(text: &str) {
    let _ =
        io::stderr().write_all(format!("{}\n", without_runner_commands(&inert(text))).as_bytes());
}
