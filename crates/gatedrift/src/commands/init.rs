//! `gatedrift init`.

use camino::Utf8PathBuf;
use gatedrift_spec::Starter;

use crate::exit::{Exit, Failure};
use crate::output;

/// Write scenarios and matrices that run at once; nothing is overwritten
#[derive(clap::Args)]
#[command(after_help = "Example:\n  gatedrift init --skill .claude/skills/release")]
pub(crate) struct Args {
    /// The project's folder
    #[arg(default_value = ".")]
    dir: Utf8PathBuf,
    /// Your skill's folder or SKILL.md, in place of the built-in example
    #[arg(long, value_name = "PATH")]
    skill: Option<Utf8PathBuf>,
    /// Write a GitHub Actions workflow too; in a project that has matrices, only that
    #[arg(long)]
    workflow: bool,
}

pub(super) fn run(args: Args) -> Result<Exit, Failure> {
    let needs_no_suite =
        args.workflow && args.skill.is_none() && args.dir.join("matrices").is_dir();
    let mut starter = match needs_no_suite {
        true => Starter::empty(&args.dir),
        false => Starter::plan(&args.dir, args.skill.as_deref())?,
    };
    if args.workflow {
        starter.add_workflow();
    }
    starter.write()?;
    output::print(&output::inert(&starter.to_string()))?;
    Ok(Exit::Success)
}
