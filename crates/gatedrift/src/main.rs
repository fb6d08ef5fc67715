//! The `gatedrift` command. Started under a tool's name, the same binary is that tool's shim.

mod cli;
mod commands;
mod exit;
mod output;

use std::process::ExitCode;

fn main() -> ExitCode {
    gatedrift_stub::shim::main().unwrap_or_else(cli::main)
}
