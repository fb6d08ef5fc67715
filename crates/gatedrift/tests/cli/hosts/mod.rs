//! Hosts as people really have them: their logins, their installations and their machines.

mod installs;
mod logins;
mod reasoning;
