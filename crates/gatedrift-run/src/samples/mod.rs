//! Runs scenarios' scripted samples as the trials of a throwaway campaign. No model plays a part,
//! unless a judge is asked for.

mod player;

use std::collections::BTreeMap;

use camino::Utf8Path;
use gatedrift_archive::{Containment, Slot};
use gatedrift_assess::calibration::{Proof, TriedSample};
use gatedrift_assess::{AssessOptions, Assessor, EventTimeline, Wanted};
use gatedrift_sandbox::{FenceMode, Machine, scratch, temp_dir};
use gatedrift_spec::{Matrix, Scenario};

use self::player::{Cast, Player};
use crate::Error;
use crate::campaign::{End, Options, Plan};
use crate::private::private_paths;

#[derive(Clone, Copy, Debug)]
pub struct SampleOptions<'a> {
    /// Only `Off` lets a sample run without a fence.
    pub fence: FenceMode,
    pub jobs: usize,
    /// Where the answers of the matrix's judge are kept. With `None`, judged checks are not tried.
    pub judge_answers: Option<&'a Utf8Path>,
}

/// `None` if there are samples, and no fence to run them in. Of the matrix's tiers, a sample gets
/// only what its programs may need: their mounts, and their variables that are not secret.
pub fn try_samples(matrix: &Matrix, options: SampleOptions) -> Result<Option<Proof>, Error> {
    let casts = Vec::from_iter(matrix.scenarios.iter().flat_map(Cast::all_of));
    if !casts.is_empty() && options.fence == FenceMode::Auto && !has_fence()? {
        return Ok(None);
    }

    let mut tried = BTreeMap::new();
    for player in Player::ALL {
        let (positions, own): (Vec<_>, Vec<&Cast>) =
            casts.iter().enumerate().filter(|(_, cast)| cast.player() == player).unzip();
        let Some(first) = own.first() else { continue };
        let rehearsal = Matrix {
            path: matrix.path.clone(),
            tiers: vec![player.tier(&matrix.tiers, &first.sample.place)],
            judge: matrix.judge.clone().filter(|_| options.judge_answers.is_some()),
            container: matrix.container.clone(),
            ..Matrix::without_tiers(own.iter().map(|cast| cast.as_played()).collect())
        };
        let trials = own.iter().zip(play(rehearsal, options)?);
        let results = trials
            .map(|(cast, trial)| TriedSample::new(cast.scenario, cast.number, cast.sample, trial));
        tried.extend(positions.into_iter().zip(results));
    }
    let has_judge = options.judge_answers.is_some() && matrix.judge.is_some();
    Ok(Some(Proof::new(&matrix.scenarios, tried.into_values().collect(), has_judge)))
}

/// This must be known before a plan is made, since that runs each scenario's `setup`.
fn has_fence() -> Result<bool, Error> {
    Ok(Machine::new(FenceMode::Auto, &[])?.containment() != Containment::Unfenced)
}

/// The one trial of each of the matrix's scenarios, in their order.
fn play(matrix: Matrix, options: SampleOptions) -> Result<Vec<EventTimeline>, Error> {
    let dir = scratch::Dir::create(&temp_dir(&private_paths(&matrix, &matrix.path)), "")?;
    let campaign = Options {
        out: dir.path().join("archive"),
        jobs: options.jobs,
        fence: options.fence,
        keep_going: true,
        mechanical: matrix.judge.is_none(),
        is_rehearsal: true,
        ..Options::default()
    };
    let plan = Plan::new(matrix, campaign, &|| ())?;
    let ran = plan.run(&mut |_| ())?;
    if let End::Interrupted(signal) = ran.end {
        return Err(Error::Interrupted(signal));
    }

    let assessor = |mechanical| {
        let options = AssessOptions { mechanical, ..AssessOptions::default() };
        Assessor::new(&ran.archive, &Scenario::archived(&ran.archive)?, &options)
    };
    if let Some(signal) = plan.examiner().obtain(&assessor(true)?, None)?.interruption {
        return Err(Error::Interrupted(signal));
    }
    if let Some(answers) = options.judge_answers {
        judge(&plan, &assessor(false)?, answers)?;
    }
    let (_, mut timelines) = assessor(false)?.assess_with_timelines(|timeline| timeline)?;
    let last_attempt = |slot: Slot| {
        let found = timelines.remove(&slot.id).and_then(|mut attempts| attempts.pop());
        found.ok_or_else(|| Error::Machine(format!("{} was not run", slot.id.scenario)))
    };
    ran.archive.campaign().slots().into_iter().map(last_attempt).collect()
}

/// The answers are paid for, so they are kept in `answers`, and only copied into the archive.
fn judge(plan: &Plan, assessor: &Assessor, answers: &Utf8Path) -> Result<(), Error> {
    let open = assessor.wanted(0)?.filter_map(|wanted| match wanted {
        Wanted::Judgement { key, question, .. } => Some((key, question)),
        Wanted::Script { .. } => None,
    });
    let (keys, questions): (Vec<_>, Vec<_>) = open.unzip();
    let answers = plan.examiner().answer(&Vec::from_iter(&questions), answers)?;
    for (key, judgement) in keys.iter().zip(answers.iter().flat_map(|it| &it.judgements)) {
        assessor.archive().store_verdict(key, judgement)?;
    }
    Ok(())
}
