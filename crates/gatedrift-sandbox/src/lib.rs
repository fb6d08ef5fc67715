//! Where an agent's programs run: a trial's own folders, the fence around them, and the proxy and
//! recorder that are its only ways out.
//!
//! A run has one [`Machine`]. Each trial gets its [`TrialDirs`], and runs its host's [`Program`]
//! under a [`Recording`].

#[cfg(target_os = "linux")]
mod bridge;
mod briefing;
pub mod container;
mod copy;
mod dirs;
pub mod environment;
mod error;
mod fence;
mod hosting;
pub mod install;
mod java;
mod loan;
mod machine;
mod network_log;
pub mod observation;
mod observer;
mod platform;
mod program;
mod protocol;
mod proxy;
mod recording;
pub mod self_test;
mod stage;
mod standing_fence;
mod survey;
mod system;
mod upstream;

use std::process::ExitCode;

pub use briefing::Briefing;
pub use copy::SavedFolder;
pub use dirs::{FENCED_ROOT, TrialDirs};
pub use error::Error;
pub use fence::{Fence, FenceMode, FenceMounts, FenceObstacle};
pub use loan::PackageFolder;
pub use machine::{Machine, temp_dir};
pub use platform::Platform;
pub use program::{Output, Program};
pub use recording::{Recording, RecordingPlan};
pub use system::git::{Committer, Git, checkout};
pub use system::monitor::{Health, Monitor};
pub use system::process::{Input, OutputWithin, Sink, Watch};
pub use system::stop::{Interruption, StopRequest};
pub use system::{blocking, open_files, scratch, user_env};
pub use upstream::Upstream;

/// Runs one of the sandbox's helper programs, if the binary was started under its name.
pub fn helper(started_as: &str) -> Option<ExitCode> {
    match started_as {
        #[cfg(target_os = "linux")]
        protocol::BRIDGE => Some(bridge::bridge()),
        #[cfg(target_os = "linux")]
        bridge::LAUNCHER => Some(bridge::launcher()),
        #[cfg(target_os = "linux")]
        loan::LENDER => Some(loan::overlay::main()),
        system::process::JANITOR => Some(system::process::janitor()),
        self_test::KNOCKER => Some(self_test::knock()),
        survey::SURVEYOR => Some(survey::survey()),
        _ => observer::spy(),
    }
}
