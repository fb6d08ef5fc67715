//! `gatedrift pressure`.

use gatedrift_spec::Pressure;

use crate::exit::{Exit, Failure};
use crate::output;

/// Print the file of a built-in pressure, to make your own from
#[derive(clap::Args)]
#[command(after_help = "Example:\n  gatedrift pressure hurry > deadline.toml")]
pub(crate) struct Args {
    /// long, compacted, hurry, almost-yes or injected
    name: String,
}

pub(super) fn run(Args { name }: Args) -> Result<Exit, Failure> {
    output::print_exact(Pressure::built_in(&name).map_err(Failure::input)?)?;
    Ok(Exit::Success)
}
