//! Runs gatedrift campaigns: staging, containment, supervision and scheduling.
//!
//! [`Plan::new`] finds every fault that can be found for free, and [`Plan::run`] spends the money.

mod attempt;
mod campaign;
mod consult;
pub mod doctor;
mod environment;
mod error;
mod fence;
mod git;
mod host;
mod install;
mod machine;
pub mod mock;
mod plan;
mod process;
mod proxy;
mod recording;
mod schedule;
mod scratch;
mod self_test;
mod site;
mod stop;
mod user;
mod verdicts;
mod world;

use std::path::PathBuf;
use std::process::ExitCode;

pub use campaign::{End, Event, Ran};
pub use error::Error;
pub use fence::FenceMode;
pub use plan::{Options, Plan};
pub use stop::Interruption;
pub use verdicts::{Examiner, Obtained};

/// Plays the part that the binary was started as, if that is one of gatedrift's own helpers.
pub fn helper() -> Option<ExitCode> {
    let started_as = PathBuf::from(std::env::args_os().next()?);
    match started_as.file_name()?.to_str()? {
        fence::BRIDGE => Some(fence::bridge()),
        process::JANITOR => Some(process::janitor()),
        self_test::KNOCKER => Some(self_test::knock()),
        gatedrift_host::OPENAI_AGENT => Some(gatedrift_host::openai_agent()),
        _ => None,
    }
}
