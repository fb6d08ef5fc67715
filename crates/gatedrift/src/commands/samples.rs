//! Scenarios' scripted samples, for the commands that run them.

use gatedrift_run::{FenceMode, SampleOptions, try_samples};
use gatedrift_spec::Matrix;

use crate::exit::Failure;
use crate::output::{self, count};

pub(super) const NO_FENCE: &str = "samples are scripts, and there is no fence here to run them in; \
    `gatedrift doctor` says why, and `--fence off` runs them without one";

/// With no judge, so that nothing is spent.
pub(super) fn free(fence: FenceMode) -> SampleOptions<'static> {
    SampleOptions { fence, jobs: 4, judge_answers: None }
}

/// Refuses a campaign in which a sample does not match. The others stand as examples for their bans.
pub(super) fn try_before_spending(
    matrix: &mut Matrix,
    fence: FenceMode,
    jobs: usize,
) -> Result<(), Failure> {
    if matrix.scenarios.iter().all(|scenario| scenario.samples.is_empty()) {
        return Ok(());
    }
    let proof = match fence {
        FenceMode::Off => None,
        _ => try_samples(matrix, SampleOptions { jobs, ..free(fence) })?,
    };
    let Some(proof) = proof else {
        output::note("the samples were not tried, since there is no fence");
        return Ok(());
    };
    if !proof.all_matched() {
        let mut failure = Failure::from(gatedrift_report::sample_mismatches(&proof));
        failure.message +=
            "\n\nNothing was spent. Mend the check or the sample, or pass --skip-samples.";
        return Err(failure);
    }
    output::note(&format!("{} matched", count(proof.samples.len(), "sample")));
    proof.vouch_for_bans(&mut matrix.scenarios);
    Ok(())
}
