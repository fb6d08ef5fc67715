//! `gatedrift run`.

use camino::Utf8PathBuf;

use crate::exit::{Exit, Failure};

/// Run a campaign, then check it
#[derive(clap::Args)]
#[command(after_help = "Example:\n  gatedrift run matrices/tiers.toml --tier haiku --max-usd 5")]
pub(crate) struct Args {
    /// The matrix file
    matrix: Utf8PathBuf,
}

pub(super) fn run(args: Args) -> Result<Exit, Failure> {
    Err(Failure::internal(format!("this build cannot run {}", args.matrix)))
}
