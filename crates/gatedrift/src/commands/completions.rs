//! `gatedrift completions`.

use clap_complete::Shell;

use crate::exit::{Exit, Failure};
use crate::output;

/// Print a completion script for a shell
#[derive(clap::Args)]
#[command(after_help = "Example:\n  gatedrift completions zsh > ~/.zfunc/_gatedrift")]
pub(crate) struct Args {
    /// Left out, it is the one that SHELL names, or else bash
    shell: Option<Shell>,
}

pub(super) fn run(args: Args, mut interface: clap::Command) -> Result<Exit, Failure> {
    let shell = args.shell.or_else(Shell::from_env).unwrap_or(Shell::Bash);
    // Into memory first, since the generator panics on a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut interface, "gatedrift", &mut script);
    output::print_exact(&String::from_utf8_lossy(&script))?;
    Ok(Exit::Success)
}
