//! `gatedrift coverage`.

use camino::{Utf8Path, Utf8PathBuf};
use gatedrift_archive::Archive;
use gatedrift_assess::Assessment;
use gatedrift_assess::calibration::RuleCoverage;
use gatedrift_run::FenceMode;
use gatedrift_spec::rules::Rulebook;
use gatedrift_spec::{Matrix, Scenario};

use super::check::Checks;
use super::flags::fence_mode;
use super::samples;
use crate::container::{self, Folders};
use crate::exit::{Exit, Failure};
use crate::output;

/// List a skill's rules, with the checks that cover each and whether samples prove them. It starts no model
#[derive(clap::Args)]
#[command(after_help = "Example:\n  gatedrift coverage matrices/demo.toml")]
pub(crate) struct Args {
    /// A matrix, a scenario, or a folder of scenarios
    matrix: Utf8PathBuf,
    /// Add each check's rates in this archive
    archive: Option<Utf8PathBuf>,
    /// Contain the samples; where that fails, only `off` runs them
    #[arg(long, default_value = "auto", value_parser = fence_mode())]
    fence: FenceMode,
    /// Run no sample, and so call no check proven
    #[arg(long)]
    skip_samples: bool,
    /// Print the rules as JSON
    #[arg(long)]
    json: bool,
}

pub(super) fn run(args: Args) -> Result<Exit, Failure> {
    let mut matrix = Matrix::load_or_gather(&args.matrix)?;
    if matrix.scenarios.iter().all(|scenario| scenario.tested_dir().is_none()) {
        return Err(Failure::input(format!(
            "no scenario of {} has rules to list; give one a `skill`, a `plugin` or `instructions`",
            args.matrix
        )));
    }
    let rulebook = Rulebook::of(&matrix.scenarios)?;
    let archive = args.archive.as_deref().map(|root| open(root, &matrix)).transpose()?;

    let mut proof = None;
    if !args.skip_samples {
        let folders = Folders { read: Vec::from_iter(args.archive.clone()), written: None };
        if let Some(exit) = container::enter(&matrix, args.fence, &folders)? {
            return Ok(exit);
        }
        proof = gatedrift_run::try_samples(&matrix, samples::free(args.fence))?;
        match &proof {
            None => output::note(&format!("warning: {}", samples::NO_FENCE)),
            Some(proof) if !proof.all_matched() => {
                output::note("warning: a sample does not match; `gatedrift calibrate` says why");
            }
            Some(_) => {}
        }
    }
    proof.iter().for_each(|proof| proof.vouch_for_bans(&mut matrix.scenarios));
    let assessment = archive.map(|archive| assess(&archive, &matrix)).transpose()?;

    let coverage = RuleCoverage {
        rulebook: &rulebook,
        proof: proof.as_ref(),
        assessment: assessment.as_ref(),
    };
    match args.json {
        true => output::print_exact(&gatedrift_report::coverage_json(&coverage))?,
        false => output::print(&gatedrift_report::coverage(&coverage))?,
    }
    Ok(Exit::Success)
}

fn open(root: &Utf8Path, matrix: &Matrix) -> Result<Archive, Failure> {
    let archive = Archive::open(root)?;
    let is_gone = |then: &Scenario| matrix.scenarios.iter().all(|now| now.id != then.id);
    match Scenario::archived(&archive)?.into_iter().find(is_gone) {
        Some(Scenario { id, .. }) => Err(Failure::input(format!(
            "{root} has the scenario {id}, which is not among these; give the matrix that it was run from"
        ))),
        None => Ok(archive),
    }
}

/// By today's checks, since it is those that quote the rules.
fn assess(archive: &Archive, matrix: &Matrix) -> Result<Assessment, Failure> {
    Ok(Checks::default().by_matrix(archive, matrix)?.assess()?)
}
