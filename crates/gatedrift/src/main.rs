//! The `gatedrift` command. Started under a tool's name, the same binary is that tool's shim.

mod auditing;
mod campaigns;
mod cli;
mod commands;
mod estimate;
mod exit;
mod output;
mod preview;
mod progress;

use std::process::ExitCode;

fn main() -> ExitCode {
    gatedrift_run::helper().or_else(gatedrift_stub::shim::main).unwrap_or_else(cli::main)
}
