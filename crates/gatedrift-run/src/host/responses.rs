//! Serves a host's responder: passes it each line of stdout, and its answers to stdin.

use std::time::Duration;

use gatedrift_host::{Cue, Responder, Response};
use gatedrift_sandbox::{Error, Input, Sink};
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use tokio::time::Instant;

/// The time that a host is given to stop its background tasks and exit before the timeout.
const WIND_DOWN: Duration = Duration::from_secs(5);

/// What is kept of a host that stays from one turn to the next.
pub(crate) struct Attended {
    pub(crate) responder: Box<dyn Responder>,
    /// The start of a line whose end has not arrived. It is held back, so that no turn ends in it.
    pub(crate) line: Vec<u8>,
}

/// A sink that also answers what passes through it.
pub(crate) struct Responding<'a> {
    sink: &'a mut dyn Sink,
    host: Option<&'a mut Attended>,
    deadline: Instant,
    inputs: (UnboundedSender<Input>, Option<UnboundedReceiver<Input>>),
}

impl<'a> Responding<'a> {
    /// With a `cue`, the host is one that has paused.
    pub(crate) fn new(
        sink: &'a mut dyn Sink,
        mut host: Option<&'a mut Attended>,
        cue: Option<Cue>,
        deadline: Instant,
    ) -> Self {
        let (sender, receiver) = unbounded_channel();
        let first = host.as_mut().zip(cue).map(|(host, cue)| host.responder.resume(cue));
        let inputs = (sender, host.is_some().then_some(receiver));
        let responding = Self { sink, host, deadline, inputs };
        first.into_iter().for_each(|response| responding.send(response));
        responding
    }

    fn send(&self, response: Response) {
        // Stdin may be closed already.
        let send = |input| _ = self.inputs.0.send(input);
        match response {
            Response::Send(text) => send(Input::More(text)),
            Response::Pause { text, after } => {
                send(Input::More(text));
                send(Input::Pause { at: Instant::now() + after });
            }
            Response::End(text) => send(Input::Last { text, at: Instant::now() }),
            Response::EndAtTimeout(text) => {
                send(Input::Last { text, at: self.deadline - WIND_DOWN })
            }
        }
    }
}

impl Sink for Responding<'_> {
    fn take(&mut self, bytes: &[u8]) -> Result<(), Error> {
        for part in bytes.split_inclusive(|&byte| byte == b'\n') {
            let Some(host) = &mut self.host else { return self.sink.take(bytes) };
            host.line.extend_from_slice(part);
            if !part.ends_with(b"\n") {
                break;
            }
            let line = std::mem::take(&mut host.line);
            // First, so that this line is archived before any call that the answer causes.
            self.sink.take(&line)?;
            if let Some(response) = host.responder.respond(&String::from_utf8_lossy(&line)) {
                self.send(response);
            }
        }
        Ok(())
    }

    fn inputs(&mut self) -> Option<UnboundedReceiver<Input>> {
        self.inputs.1.take()
    }
}
