//! An agent CLI as it is installed on this machine.

pub(crate) mod consult;
mod resolved;

pub(crate) use resolved::Host;
