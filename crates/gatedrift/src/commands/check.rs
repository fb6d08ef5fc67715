//! `gatedrift check`.

use camino::{Utf8Path, Utf8PathBuf};
use gatedrift_archive::Archive;
use gatedrift_assess::{AssessOptions, Assessor};
use gatedrift_report::Report;
use gatedrift_spec::{Matrix, Scenario};

use crate::campaigns;
use crate::exit::{Exit, Failure};
use crate::output;

/// Check an archive: validity, checks, the gate and rates. It starts no process and costs nothing
#[derive(clap::Args)]
#[command(after_help = "Example:\n  gatedrift check campaigns/tiers --current")]
pub(crate) struct Args {
    /// The folder that `gatedrift run` wrote; by default, the newest in campaigns/
    archive: Option<Utf8PathBuf>,
    /// Print every section, and not only the results and what to act on
    #[arg(long)]
    full: bool,
    /// Print the results as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    checks: Checks,
}

/// Which checks to apply, for every command that reads an archive.
#[derive(Clone, Copy, Default, clap::Args)]
pub(super) struct Checks {
    /// Take the checks and measures from the source files as they are now
    #[arg(long)]
    pub(super) current: bool,
    /// Leave out the judged checks
    #[arg(long)]
    pub(super) mechanical: bool,
}

impl Checks {
    pub(super) fn open(self, archive: &Utf8Path) -> Result<Assessor, Failure> {
        let archive = Archive::open(archive)?;
        match self.current {
            true => self.by_matrix(&archive, &matrix(&archive)?),
            false => Ok(Assessor::new(&archive, &Scenario::archived(&archive)?, &self.options())?),
        }
    }

    /// With the checks of this matrix in place of the archive's own.
    pub(super) fn by_matrix(self, archive: &Archive, matrix: &Matrix) -> Result<Assessor, Failure> {
        let inputs = gatedrift_run::current_fingerprint(matrix)?;
        let answers_as = matrix.tiers.iter().map(|it| (it.name.clone(), it.answers_as.clone()));
        let options = AssessOptions {
            judge: gatedrift_run::current_judge(matrix, archive),
            answers_as: answers_as.collect(),
            ..self.options()
        };
        Assessor::with_current(archive, &matrix.scenarios, &inputs, &options)
            .map_err(Failure::input)
    }

    fn options(self) -> AssessOptions {
        AssessOptions { mechanical: self.mechanical, ..AssessOptions::default() }
    }
}

/// The campaign's matrix as it is now. A copy that moved with the archive comes first.
pub(super) fn matrix(archive: &Archive) -> Result<Matrix, Failure> {
    let campaign = archive.campaign();
    let beside = archive.root().join(&campaign.matrix_from_archive).canonicalize_utf8().ok();
    let Some(path) = beside.into_iter().chain([campaign.matrix.clone()]).find(|it| it.is_file())
    else {
        let (root, matrix) = (archive.root(), &campaign.matrix);
        return Err(Failure::input(format!(
            "{root} was run from {matrix}, which is gone; restore it"
        )));
    };
    Ok(Matrix::load(&path)?)
}

pub(super) fn run(args: Args) -> Result<Exit, Failure> {
    let assessor = args.checks.open(&campaigns::named_or_newest(args.archive)?)?;
    print(&assessor, args.json, args.full)
}

/// Checks an archive by its own checks, and prints the results.
pub(super) fn conclude(archive: &Archive, json: bool) -> Result<Exit, Failure> {
    print(&Checks::default().open(archive.root())?, json, false)
}

fn print(assessor: &Assessor, json: bool, full: bool) -> Result<Exit, Failure> {
    let results = assessor.assess()?;
    let (report, archive) = (Report::new(&results), assessor.archive().root());
    match (json, full) {
        (true, _) => output::print_exact(&report.json()),
        (false, true) => output::print(&report.terminal_in_full(archive)),
        (false, false) => output::print(&report.terminal_summary(archive)),
    }?;
    Ok(results.conclusion.into())
}
