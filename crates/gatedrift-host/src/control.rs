//! Hosts that stay for a whole trial. They ask for decisions on stdout, and read the answers, and
//! each later turn, on stdin.

use std::time::Duration;

/// Answers a host for as long as it runs. While there is one, the host's stdin stays open.
pub trait Responder: Send {
    /// Looks at one line of the host's stdout.
    fn respond(&mut self, line: &str) -> Option<Response>;

    /// Goes on after a [`Response::Pause`].
    fn resume(&mut self, cue: Cue) -> Response;

    /// Whether this turn has left a command in the background, whose end would wake the agent.
    fn awaits_a_command(&self) -> bool;
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cue<'a> {
    /// The user's next message, which answers any open question.
    Say(&'a str),
    /// Takes in what the host has done during the pause, and then pauses again.
    CatchUp,
    /// The same, and any open question is dismissed.
    Dismiss,
    /// Nothing more will be said.
    Leave,
}

/// One that is for later is dropped if another comes first, as when a command in the background
/// ends and wakes the agent.
#[derive(Clone, Debug, PartialEq)]
pub enum Response {
    /// Write this.
    Send(String),
    /// Write this. The turn is over `after` this long, and the host waits for the user.
    Pause { text: String, after: Duration },
    /// Write this, and close stdin.
    End(String),
    /// Do the same just before the trial's timeout.
    EndAtTimeout(String),
}
