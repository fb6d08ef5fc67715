//! Runs gatedrift campaigns: staging, containment, supervision and scheduling.
//!
//! [`Plan::new`] finds every fault that can be found for free, and [`Plan::run`] spends the money.
//!
//! Imports run one way: `doctor` → `campaign` → `judging`, `trial` → `host` → `sandbox` → `system`.

mod campaign;
pub mod doctor;
mod error;
mod host;
mod judging;
pub mod mock;
mod sandbox;
mod spending;
mod system;
mod trial;

use std::path::PathBuf;
use std::process::ExitCode;

pub use campaign::{End, Event, Options, Plan, Preparation, Ran, current_fingerprint};
pub use error::{Error, Interruption};
pub use judging::{Examiner, Obtained};
pub use sandbox::fence::FenceMode;

use crate::sandbox::{observer, self_test};
use crate::system::process;

/// Runs one of gatedrift's own helper programs, if the binary was started under its name.
pub fn helper() -> Option<ExitCode> {
    let started_as = PathBuf::from(std::env::args_os().next()?);
    match started_as.file_name()?.to_str()? {
        #[cfg(target_os = "linux")]
        sandbox::protocol::BRIDGE => Some(sandbox::bridge::bridge()),
        #[cfg(target_os = "linux")]
        sandbox::bridge::LAUNCHER => Some(sandbox::bridge::launcher()),
        process::JANITOR => Some(process::janitor()),
        self_test::KNOCKER => Some(self_test::knock()),
        gatedrift_host::OPENAI_AGENT => Some(gatedrift_host::openai_agent()),
        _ => observer::spy(),
    }
}
