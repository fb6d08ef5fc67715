//! Where an agent's programs run: a trial's own folders, the fence around them, and the proxy and
//! recorder that are its only ways out.

#[cfg(target_os = "linux")]
pub(crate) mod bridge;
pub(crate) mod dirs;
pub(crate) mod environment;
pub(crate) mod fence;
pub(crate) mod install;
pub(crate) mod machine;
mod network_log;
pub(crate) mod observation;
pub(crate) mod observer;
pub(crate) mod private;
pub(crate) mod program;
pub(crate) mod protocol;
pub(crate) mod proxy;
pub(crate) mod recording;
pub(crate) mod self_test;
mod stage;
mod upstream;
