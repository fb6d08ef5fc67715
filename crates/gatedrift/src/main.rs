//! The `gatedrift` command. Started under a tool's name, the same binary is that tool's shim.

mod auditing;
mod campaigns;
mod cli;
mod commands;
mod container;
mod estimate;
mod exit;
mod output;
mod preview;
mod progress;
mod untraced;

use std::process::ExitCode;

fn main() -> ExitCode {
    let helper = gatedrift_run::helper().or_else(container::guest);
    helper.or_else(gatedrift_stub::shim::main).unwrap_or_else(cli::main)
}
