//! `gatedrift import`.

use camino::Utf8PathBuf;
use gatedrift_author::Import;

use crate::exit::{Exit, Failure};
use crate::output;

/// Turn existing evals into scenarios
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  gatedrift import my-skill/evals/evals.json --out scenarios/my-skill"
)]
pub(crate) struct Args {
    /// cases.json, evals.json, a trigger set, a Markdown scenario, a `claude plugin eval` case, or
    /// a folder to search for them
    path: Utf8PathBuf,
    /// The folder for the scenarios; nothing in it is overwritten
    #[arg(long, value_name = "DIR")]
    out: Utf8PathBuf,
    /// The skill that they test, unless they are in its folder
    #[arg(long, value_name = "PATH")]
    skill: Option<Utf8PathBuf>,
}

pub(super) fn run(args: Args) -> Result<Exit, Failure> {
    let import = Import::plan(&args.path, &args.out, args.skill.as_deref())?;
    import.write()?;
    output::print(&output::inert(&import.to_string()))?;
    Ok(Exit::Success)
}
