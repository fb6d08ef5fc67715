//! The command line as a whole: global flags, logging, and the last word on errors.

use std::process::ExitCode;

use clap::{ArgAction, CommandFactory, Parser};
use tracing_subscriber::EnvFilter;

use crate::commands::Command;
use crate::output;

const EXIT_CODES: &str = "\
Exit codes:
  0    every cell passed
  1    a cell failed, or lint, calibrate, compare or doctor found a fault
  2    bad input or usage; nothing was spent
  3    blind: a control did not show what it must
  4    inconclusive, or stopped by a limit
  5    gatedrift itself could not go on
  130  interrupted (143 if terminated); the archive can be resumed

Example:
  gatedrift init && gatedrift run matrices/demo.toml";

/// Measures whether coding agents obey the skills that you ship.
#[derive(Parser)]
#[command(name = "gatedrift", version, after_help = EXIT_CODES, max_term_width = 100)]
struct Cli {
    /// Log what happens; twice for more. RUST_LOG takes precedence
    #[arg(short, long, action = ArgAction::Count, global = true)]
    verbose: u8,
    #[command(subcommand)]
    command: Command,
}

pub(crate) fn main() -> ExitCode {
    let cli = Cli::parse();
    start_logging(cli.verbose);
    let exit = cli.command.run(Cli::command).unwrap_or_else(|failure| {
        output::note(&failure.message);
        failure.exit
    });
    exit.into()
}

fn start_logging(verbose: u8) {
    let filter = match (EnvFilter::try_from_default_env(), verbose) {
        (Ok(filter), _) => filter,
        (_, 0) => return,
        (_, 1) => EnvFilter::new("gatedrift=debug"),
        (_, _) => EnvFilter::new("gatedrift=trace"),
    };
    tracing_subscriber::fmt()
        .with_env_filter(filter)
        .with_writer(anstream::stderr)
        .log_internal_errors(false)
        .init();
}
