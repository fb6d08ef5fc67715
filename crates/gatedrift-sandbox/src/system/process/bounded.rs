//! Runs the programs that gatedrift needs for itself, such as git, with a limit on their time.

use std::io::{self, BufWriter, Write};
use std::process::{Command, Output, Stdio};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

/// How long a program may take over a simple question, such as for its version.
const QUESTION: Duration = Duration::from_secs(10);

pub(crate) type Feed<'a> = &'a (dyn Fn(&mut dyn Write) -> io::Result<()> + Sync);

pub trait OutputWithin {
    /// Like `output`, with `stdin` writing the input. At the limit, the program is killed.
    fn output_within(&mut self, limit: Duration, stdin: Feed) -> io::Result<Output>;

    fn quick_output(&mut self) -> io::Result<Output> {
        self.output_within(QUESTION, &|_| Ok(()))
    }
}

impl OutputWithin for Command {
    fn output_within(&mut self, limit: Duration, stdin: Feed) -> io::Result<Output> {
        let mut child =
            self.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
        let (pid, pipe) = (Pid::from_raw(child.id().cast_signed()), child.stdin.take());
        let (done, output) = mpsc::channel();
        // It is not joined, since a grandchild may hold the pipes for ever.
        thread::spawn(move || done.send(child.wait_with_output()));
        thread::scope(|scope| {
            // If the program stops reading, its own output says why.
            scope.spawn(|| pipe.map(|pipe| stdin(&mut BufWriter::new(pipe))));
            output.recv_timeout(limit).unwrap_or_else(|_| {
                let _ = kill(pid, Signal::SIGKILL);
                Err(io::Error::other(format!("it did not finish within {limit:?}")))
            })
        })
    }
}

#[test]
fn a_program_that_neither_reads_nor_ends_is_given_up() {
    let flood = |pipe: &mut dyn Write| pipe.write_all(&[0; 1 << 20]);
    let outcome = Command::new("sleep").arg("600").output_within(Duration::from_millis(50), &flood);
    assert_eq!(outcome.unwrap_err().to_string(), "it did not finish within 50ms");
}
