//! Runs a program with given input.

use std::io::{self, Write};
use std::process::{Command, Output, Stdio};
use std::thread;

/// Without `input`, stdin stays as the command has it.
pub(crate) fn output(command: &mut Command, input: Option<&[u8]>) -> io::Result<Output> {
    if input.is_some() {
        command.stdin(Stdio::piped());
    }
    let mut child = command.spawn()?;
    thread::scope(|scope| {
        if let Some((mut pipe, input)) = child.stdin.take().zip(input) {
            // A program may exit without reading it all, and its exit code then says why.
            scope.spawn(move || _ = pipe.write_all(input));
        }
        child.wait_with_output()
    })
}
