//! `gatedrift lint`.

use camino::Utf8PathBuf;
use gatedrift_spec::Lint;

use crate::exit::{Exit, Failure};
use crate::output;

/// Find scenarios that would measure the wrong thing, at no cost
#[derive(clap::Args)]
#[command(after_help = "Example:\n  gatedrift lint scenarios")]
pub(crate) struct Args {
    /// Scenarios, matrices, rubrics, packs, or folders to search
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<Utf8PathBuf>,
    /// Print the findings as JSON
    #[arg(long)]
    json: bool,
}

pub(super) fn run(args: Args) -> Result<Exit, Failure> {
    let lint = Lint::of(&args.paths);
    if args.json {
        output::print_exact(&format!("{:#}\n", serde_json::json!(lint)))?;
    } else if !lint.findings.is_empty() {
        output::print(&output::inert(&format!("{}\n\n{}\n", lint.findings, summary(&lint))))?;
    } else if lint.errors.is_empty() {
        output::print(&format!("{}\n", summary(&lint)))?;
    }
    Ok(lint.errors.or(if lint.findings.is_empty() { Exit::Success } else { Exit::Failed })?)
}

fn summary(lint: &Lint) -> String {
    format!(
        "{} in {}",
        output::count(lint.findings.len(), "finding"),
        output::count(lint.scenarios, "scenario")
    )
}
