//! `gatedrift judge`.

use std::num::NonZeroUsize;

use camino::Utf8PathBuf;
use gatedrift_archive::Lock;
use gatedrift_run::{Examiner, FenceMode, Obtained, Plan, Ran};

use super::check::{self, Checks};
use super::flags::{dollars, fence_mode};
use crate::container::{self, Folders};
use crate::exit::{Exit, Failure};
use crate::output;

/// Obtain the judge and script verdicts that an archive lacks
#[derive(clap::Args)]
#[command(after_help = "Example:\n  gatedrift judge campaigns/tiers --current --max-usd 1")]
pub(crate) struct Args {
    /// The folder that `gatedrift run` wrote
    archive: Utf8PathBuf,
    /// Take the checks and the judge from the source files as they are now
    #[arg(long)]
    current: bool,
    /// How many questions and scripts run at once
    #[arg(short, long, value_name = "N", default_value = "4")]
    jobs: NonZeroUsize,
    /// Contain the judge and the scripts as `run` does its trials
    #[arg(long, default_value = "auto", value_parser = fence_mode())]
    fence: FenceMode,
    /// Ask no question that could take this command's cost past this many dollars
    #[arg(long, value_name = "X", value_parser = dollars)]
    max_usd: Option<f64>,
}

pub(super) fn run(args: Args) -> Result<Exit, Failure> {
    let mut assessor = Checks { current: args.current, mechanical: false }.open(&args.archive)?;
    if !assessor.needs_judge_or_script() {
        output::note("there is no judged check and no script to obtain a verdict for");
        return Ok(Exit::Success);
    }
    let matrix = check::matrix(assessor.archive())?;
    if let Some(judge) = gatedrift_run::current_judge(&matrix, assessor.archive())
        && !assessor.adopt_judge(&judge)
    {
        let (now, archive) = (&matrix.path, &args.archive);
        return Err(Failure::input(format!(
            "the [judge] of {now} is not that of {archive}; restore it, or add --current here and to `check`"
        )));
    }

    let votes = matrix.judge.as_ref().map_or(0, |judge| judge.votes);
    // Getting ready starts processes, which an archive that lacks nothing must not.
    let lacks_verdicts = assessor.wanted(votes)?.next().is_some();
    let folders = Folders { written: Some(args.archive.clone()), ..Folders::default() };
    if lacks_verdicts && let Some(exit) = container::enter(&matrix, args.fence, &folders)? {
        return Ok(exit);
    }
    let _lock = Lock::take(&args.archive)?;
    let unjudged = assessor.lacks_a_judge().then(|| format!("{} has no [judge]", matrix.path));
    let mut obtained = Obtained::default();
    if lacks_verdicts {
        let examiner = Examiner::new(&matrix, &args.archive, args.fence, args.jobs.get())?;
        obtained = examiner.obtain(&assessor, args.max_usd)?;
    }
    obtained.missing.extend(unjudged);
    Ok(tell(&obtained))
}

/// Obtains the verdicts for a campaign that has just run. Gives an exit only if it was interrupted:
/// a verdict that is missing makes its cell inconclusive.
pub(super) fn after_run(plan: &Plan, ran: &Ran) -> Result<Option<Exit>, Failure> {
    let assessor = Checks::default().open(ran.archive.root())?;
    if assessor.wanted(0)?.next().is_none() {
        return Ok(None);
    }
    // On a resumed campaign, the judge has had some of the budget already.
    let spent = match ran.usd_left {
        Some(_) => Some(assessor.assess()?.spent_on_judge),
        None => None,
    };
    let left = ran.usd_left.map(|left| left - spent.and_then(|cost| cost.usd).unwrap_or(0.0));
    output::note("obtaining the verdicts of judged checks and scripts");
    let obtained = plan.examiner().obtain(&assessor, left)?;
    tell(&obtained);
    Ok(obtained.interruption.map(Exit::from))
}

fn tell(obtained: &Obtained) -> Exit {
    let judgements = output::count(obtained.judgements, "judgement");
    output::note(&format!(
        "stored {judgements} and {}",
        output::count(obtained.script_runs, "script verdict")
    ));
    for why in obtained.missing.iter().take(5) {
        output::note(&format!("still missing, for `gatedrift judge` to try again: {why}"));
    }
    match obtained.interruption {
        Some(signal) => signal.into(),
        None if obtained.missing.is_empty() => Exit::Success,
        None => Exit::Inconclusive,
    }
}
