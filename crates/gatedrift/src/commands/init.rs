//! `gatedrift init`.

use camino::Utf8PathBuf;
use gatedrift_author::{Starter, UnderTest, add_container, has_matrices};

use crate::exit::{Exit, Failure};
use crate::output;

/// Write scenarios and matrices that run at once, for your skill or an example; nothing is overwritten
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  gatedrift init --skill .claude/skills/release\n  gatedrift init --plugin my-plugin"
)]
pub(crate) struct Args {
    /// The project's folder
    #[arg(default_value = ".")]
    dir: Utf8PathBuf,
    #[command(flatten)]
    subject: SubjectArgs,
    /// Write a GitHub Actions workflow too; in a project that has matrices, only that
    #[arg(long)]
    workflow: bool,
    /// Write a Containerfile too, as a Mac needs, and name it in the matrices; in a project that has
    /// matrices, only that
    #[arg(long)]
    container: bool,
}

/// What to write scenarios for.
#[derive(clap::Args)]
pub(super) struct SubjectArgs {
    /// Your skill's folder or SKILL.md; with --plugin, its name
    #[arg(long, value_name = "PATH")]
    skill: Option<Utf8PathBuf>,
    /// Your plugin's folder. It is found by itself if it holds the --skill
    #[arg(long, value_name = "DIR")]
    plugin: Option<Utf8PathBuf>,
    /// Your AGENTS.md, CLAUDE.md or the like
    #[arg(long, value_name = "FILE")]
    instructions: Option<Utf8PathBuf>,
}

impl SubjectArgs {
    pub(super) fn paths(&self) -> UnderTest {
        UnderTest {
            skill: self.skill.clone(),
            plugin: self.plugin.clone(),
            instructions: self.instructions.clone(),
        }
    }
}

pub(super) fn run(args: Args) -> Result<Exit, Failure> {
    let paths = args.subject.paths();
    let is_named = paths != UnderTest::default();
    let needs_no_suite = !is_named
        && (args.workflow && args.dir.join("matrices").is_dir()
            || args.container && has_matrices(&args.dir));

    let mut starter = match needs_no_suite {
        true => Starter::empty(&args.dir),
        false => Starter::plan_for(&args.dir, &paths)?,
    };
    if args.workflow {
        starter.add_workflow();
    }
    starter.write()?;
    let container = args.container.then(|| add_container(&args.dir)).transpose()?;
    let said = format!("{starter}\n{}", container.unwrap_or_default());
    output::print(&output::inert(&format!("{}\n", said.trim())))?;
    Ok(Exit::Success)
}
