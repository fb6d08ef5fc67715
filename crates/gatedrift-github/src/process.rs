//! Runs a program with given input.

use std::io::{self, Read, Write};
use std::process::{Command, Output, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

/// Without `input`, stdin stays as the command has it. A program that prints more than `limit`
/// bytes to a pipe loses the pipe, which ends it. One that keeps its stdout open past `time_limit`
/// is killed.
pub fn output(
    command: &mut Command,
    input: Option<&[u8]>,
    limit: u64,
    time_limit: Option<Duration>,
) -> io::Result<Output> {
    if input.is_some() {
        command.stdin(Stdio::piped());
    }
    let mut child = command.spawn()?;
    thread::scope(|scope| {
        if let Some((mut pipe, input)) = child.stdin.take().zip(input) {
            // A program may exit without reading it all, and its exit code then says why.
            scope.spawn(move || _ = pipe.write_all(input));
        }
        let (reading, has_read) = mpsc::channel::<()>();
        let reader = child.stdout.take().map(|pipe| {
            scope.spawn(move || {
                let (_reading, mut stdout) = (reading, Vec::new());
                pipe.take(limit).read_to_end(&mut stdout).map(|_| stdout)
            })
        });
        if time_limit.is_some_and(|it| has_read.recv_timeout(it) == Err(RecvTimeoutError::Timeout))
        {
            child.kill().and_then(|()| child.wait())?;
            return Err(io::ErrorKind::TimedOut.into());
        }
        let output = child.wait_with_output()?;
        let stdout = reader.and_then(|reader| reader.join().ok()).transpose()?;
        Ok(Output { stdout: stdout.unwrap_or_default(), ..output })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_program_that_never_ends_is_killed_at_the_time_limit() {
        let mut sleep = Command::new("sleep");
        let result =
            output(sleep.arg("1000").stdout(Stdio::piped()), None, 1, Some(Duration::ZERO));
        assert_eq!(result.unwrap_err().kind(), io::ErrorKind::TimedOut);
    }
}
