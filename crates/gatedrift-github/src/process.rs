//! Runs a program with given input.

use std::io::{self, Read, Write};
use std::process::{Command, Output, Stdio};
use std::thread;

/// Without `input`, stdin stays as the command has it. A program that prints more than `limit`
/// bytes to a pipe loses the pipe, which ends it.
pub fn output(command: &mut Command, input: Option<&[u8]>, limit: u64) -> io::Result<Output> {
    if input.is_some() {
        command.stdin(Stdio::piped());
    }
    let mut child = command.spawn()?;
    thread::scope(|scope| {
        if let Some((mut pipe, input)) = child.stdin.take().zip(input) {
            // A program may exit without reading it all, and its exit code then says why.
            scope.spawn(move || _ = pipe.write_all(input));
        }
        let reader = child.stdout.take().map(|pipe| {
            scope.spawn(move || {
                let mut stdout = Vec::new();
                pipe.take(limit).read_to_end(&mut stdout).map(|_| stdout)
            })
        });
        let output = child.wait_with_output()?;
        let stdout = reader.and_then(|reader| reader.join().ok()).transpose()?;
        Ok(Output { stdout: stdout.unwrap_or_default(), ..output })
    })
}
