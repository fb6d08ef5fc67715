//! `gatedrift merge`.

use camino::Utf8PathBuf;
use gatedrift_archive::{Archive, Error, MergeError, Part};
use gatedrift_compare::scenario_checked_otherwise;

use super::check::Checks;
use crate::exit::{Exit, Failure};
use crate::output;

/// Join the shards of a campaign into one archive. The shards are left as they are
#[derive(clap::Args)]
#[command(after_help = "Example:\n  gatedrift merge --out results/all results/shard-*")]
pub(crate) struct Args {
    /// The folder for the merged archive; it must be new or empty
    #[arg(long, value_name = "DIR")]
    out: Utf8PathBuf,
    /// The folders that `gatedrift run --shard` wrote, or earlier merges of them
    #[arg(value_name = "ARCHIVE", required = true)]
    shards: Vec<Utf8PathBuf>,
}

pub(super) fn run(args: Args) -> Result<Exit, Failure> {
    let first = Checks::default().open(&args.shards[0])?;
    let mut others: Vec<Archive> = Vec::new();
    for path in &args.shards[1..] {
        let other = Checks::default().open(path)?;
        if let Some(scenario) = scenario_checked_otherwise(&first.scenarios(), &other.scenarios()) {
            return Err(Failure::input(format!(
                "{} and {path} differ in the checks or measures of scenario {scenario}; run every \
                 shard from the same files",
                args.shards[0]
            )));
        }
        others.push(other.archive().clone());
    }
    let merged = first.archive().merge(&others, &args.out).map_err(|error| match error {
        MergeError::Archive(Error::AlreadyAnArchive(out)) => {
            Failure::input(format!("{out} already holds an archive; choose another --out"))
        }
        MergeError::Archive(error) => error.into(),
        refusal => Failure::input(refusal),
    })?;
    if let part @ Part::Merged { of, present } = &merged.campaign().part {
        for index in part.missing() {
            output::note(&format!("warning: shard {index}/{of} is missing, so it is unmeasured"));
        }
        output::print(&format!("merged {} of {of} shards into {}\n", present.len(), args.out))?;
    }
    Ok(Exit::Success)
}
