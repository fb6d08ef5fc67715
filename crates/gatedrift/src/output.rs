//! Results go to stdout, and everything else to stderr. Neither panics on a closed pipe.

use std::io::{self, ErrorKind, Write};

pub(crate) use gatedrift_report::{count, inert};

use crate::exit::Failure;

/// Prints a result. Its colours are dropped unless stdout is a terminal that wants them.
pub(crate) fn print(text: &str) -> Result<(), Failure> {
    write(anstream::stdout().lock(), text)
}

/// Prints a document byte for byte.
pub(crate) fn print_exact(text: &str) -> Result<(), Failure> {
    write(io::stdout().lock(), text)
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
    let _ = io::stderr().write_all(format!("{}\n", inert(text)).as_bytes());
}
