//! Hosts as people really have them: their logins, their installations, and what they load.

mod installs;
pub(crate) mod kit;
mod logins;
mod reasoning;
mod setup;
mod staging;
