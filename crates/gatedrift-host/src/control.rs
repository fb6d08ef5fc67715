//! Hosts that ask for decisions on stdout while a turn runs, and read the answers on stdin.

/// Answers a host during one turn. While there is one, the host's stdin stays open.
pub trait Responder: Send {
    /// Looks at one line of the host's stdout.
    fn respond(&mut self, line: &str) -> Option<Response>;
}

#[derive(Clone, Debug, PartialEq)]
pub enum Response {
    /// Write this.
    Send(String),
    /// Write this, and close stdin.
    End(String),
    /// Do the same just before the trial's timeout, unless another response comes first. Until
    /// then a command in the background may finish, and wake the agent.
    EndAtTimeout(String),
}
