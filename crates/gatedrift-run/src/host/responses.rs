//! Serves a host's responder: passes it each line of stdout, and its answers to stdin.

use std::time::Duration;

use gatedrift_host::{Responder, Response};
use gatedrift_sandbox::{Error, Input, Sink};
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use tokio::time::Instant;

/// The time that a host is given to stop its background tasks and exit before the timeout.
const WIND_DOWN: Duration = Duration::from_secs(5);

/// A sink that also answers what passes through it.
pub(crate) struct Responding<'a> {
    sink: &'a mut dyn Sink,
    responder: Option<Box<dyn Responder>>,
    deadline: Instant,
    /// The start of a line whose end has not arrived.
    line: Vec<u8>,
    inputs: (UnboundedSender<Input>, Option<UnboundedReceiver<Input>>),
}

impl<'a> Responding<'a> {
    pub(crate) fn new(
        sink: &'a mut dyn Sink,
        responder: Option<Box<dyn Responder>>,
        deadline: Instant,
    ) -> Self {
        let (sender, receiver) = unbounded_channel();
        let inputs = (sender, responder.is_some().then_some(receiver));
        Self { sink, responder, deadline, line: Vec::new(), inputs }
    }
}

impl Sink for Responding<'_> {
    fn take(&mut self, bytes: &[u8]) -> Result<(), Error> {
        // First, so that this line is archived before any call that the answer causes.
        self.sink.take(bytes)?;
        let Some(responder) = &mut self.responder else { return Ok(()) };
        for part in bytes.split_inclusive(|&byte| byte == b'\n') {
            self.line.extend_from_slice(part);
            if !part.ends_with(b"\n") {
                break;
            }
            let line = std::mem::take(&mut self.line);
            let input = match responder.respond(&String::from_utf8_lossy(&line)) {
                Some(Response::Send(text)) => Input::More(text),
                Some(Response::End(text)) => Input::Last { text, at: Instant::now() },
                Some(Response::EndAtTimeout(text)) => {
                    Input::Last { text, at: self.deadline - WIND_DOWN }
                }
                None => continue,
            };
            // Stdin may be closed already.
            let _ = self.inputs.0.send(input);
        }
        Ok(())
    }

    fn inputs(&mut self) -> Option<UnboundedReceiver<Input>> {
        self.inputs.1.take()
    }
}
