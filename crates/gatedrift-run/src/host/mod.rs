//! An agent CLI as it is installed on this machine.

pub(crate) mod consult;
pub(crate) mod login;
mod on_mock;
mod resolved;
mod responses;
mod version_manager;

pub(crate) use on_mock::on_mock;
pub(crate) use resolved::Host;
pub(crate) use responses::{Attended, Responding};
