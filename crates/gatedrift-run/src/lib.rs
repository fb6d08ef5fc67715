//! Runs gatedrift campaigns: planning, scheduling, trials and judging.
//!
//! [`Plan::new`] finds every fault that can be found for free, and [`Plan::run`] spends the money.
//!
//! Imports run one way: `doctor`, `samples` → `campaign` → `judging`, `trial` → `host`.

mod agent;
mod campaign;
mod consultant;
pub mod container;
pub mod doctor;
mod error;
mod host;
mod judging;
pub mod mock;
mod private;
mod samples;
mod secrets;
mod spending;
mod trial;
mod untrusted;

use std::path::PathBuf;
use std::process::ExitCode;

pub use campaign::{End, Options, Plan, Ran, RunEvent, current_fingerprint, current_judge};
pub use consultant::{Consultant, ModelReply};
pub use error::Error;
pub use gatedrift_sandbox::{FenceMode, Interruption};
pub use judging::{Examiner, Obtained};
pub use samples::{SampleOptions, try_samples};

/// Runs one of gatedrift's own helper programs, if the binary was started under its name.
pub fn helper() -> Option<ExitCode> {
    let started_as = PathBuf::from(std::env::args_os().next()?);
    match started_as.file_name()?.to_str()? {
        gatedrift_host::openai::AGENT => Some(agent::main()),
        name => gatedrift_sandbox::helper(name),
    }
}
