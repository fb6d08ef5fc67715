//! An agent CLI as it is installed on this machine.

pub(crate) mod consult;
mod resolved;
mod responses;
mod version_manager;

pub(crate) use resolved::Host;
pub(crate) use responses::Responding;
