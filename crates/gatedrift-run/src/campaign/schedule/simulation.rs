//! The real schedule on a simulated clock, to show that stopping early keeps its promises when
//! trials overlap and failures are the slow ones.

use gatedrift_archive::{Campaign, Digest, Slot};
use gatedrift_assess::stats::SequentialTest;
use gatedrift_spec::Sequential;
use serde_json::json;

use super::{Decision, Referee, Schedule};

const CELLS: usize = 8;
const JOBS: usize = 8;
const CAP: usize = 20;

/// The smallest fixed design with the same limits on error is 12 of 14.
const FIXED: f64 = 14.0;

const RATES: [f64; 5] = [0.0, 0.2, 0.6, 0.95, 1.0];

fn campaign() -> Campaign {
    let digest = Digest::of_bytes(b"");
    let scenario = |id: usize| json!({"id": id.to_string(), "controls": [], "skills": [], "fixture": digest, "prompt": digest, "stubs": digest});
    let tier = json!({
        "name": "t", "host": "command", "format": "command", "login": "", "shell": "unrestricted",
        "advisory": false, "scripted": true, "fingerprint": digest,
    });
    let campaign = json!({
        "format": 1, "gatedrift": "", "started": "2026-01-01T00:00:00Z", "matrix": "",
        "matrix_from_archive": "", "containment": "unfenced", "probed": [], "trials": CAP,
        "early_stop": true, "mechanical": false, "part": "whole", "variants": [], "tiers": [tier],
        "scenarios": Vec::from_iter((0..CELLS).map(scenario)),
    });
    serde_json::from_value(campaign).unwrap()
}

/// Each trial's outcome, once it has ended.
struct Outcomes(Vec<Option<bool>>);

impl Outcomes {
    fn verdict(&self, cell: usize) -> Option<bool> {
        let unbroken = self.0[cell * CAP..][..CAP].iter().map_while(|outcome| *outcome);
        SequentialTest::new(Sequential::default()).decide(unbroken).map(|decision| decision.pass)
    }
}

impl Referee for Outcomes {
    fn vouched_for(&self, _: &Slot) -> bool {
        true
    }

    fn blind(&self, _: &Slot) -> bool {
        false
    }

    fn settled(&self, slot: &Slot) -> bool {
        self.verdict(slot.id.scenario.parse().unwrap()).is_some()
    }
}

/// Runs one campaign, and gives the cells that passed and the trials that were paid for.
fn simulate(
    campaign: &Campaign,
    slots: &[Slot],
    rate: f64,
    chance: &mut fastrand::Rng,
) -> (usize, usize) {
    let mut schedule = Schedule::new(campaign, slots, false);
    (0..slots.len()).for_each(|trial| schedule.add(trial));
    let mut outcomes = Outcomes(vec![None; slots.len()]);
    let (mut now, mut in_flight) = (0.0, Vec::<(f64, usize, bool)>::new());
    loop {
        while in_flight.len() < JOBS
            && let Some(step) = schedule.next(&outcomes, |_| true)
        {
            if let Decision::Launch(trial) = step {
                let passes = chance.f64() < rate;
                let takes = (0.5 + chance.f64()) * if passes { 1.0 } else { 3.0 };
                in_flight.push((now + takes, trial, passes));
            }
        }
        in_flight.sort_by(|a, b| b.0.total_cmp(&a.0));
        let Some((end, trial, passes)) = in_flight.pop() else { break };
        (now, outcomes.0[trial]) = (end, Some(passes));
        schedule.finish(trial);
    }
    let passed = (0..CELLS).filter(|&cell| outcomes.verdict(cell) == Some(true)).count();
    (passed, outcomes.0.iter().flatten().count())
}

#[test]
fn both_errors_stay_within_five_percent_and_half_the_trials_are_saved() {
    let (campaign, mut chance) = (campaign(), fastrand::Rng::with_seed(1));
    let slots = campaign.slots();
    let measured = RATES.map(|rate| {
        // The error at 0.95 is 4.76% in theory, and it takes many cells to tell that from 5%.
        let campaigns = if rate == 0.95 { 5_000 } else { 1_000 };
        let runs = (0..campaigns).map(|_| simulate(&campaign, &slots, rate, &mut chance));
        let (passed, paid) = runs.fold((0, 0), |sum, run| (sum.0 + run.0, sum.1 + run.1));
        let cells = (campaigns * CELLS) as f64;
        (passed as f64 / cells, paid as f64 / cells)
    });
    let (false_pass, false_alarm) = (measured[2].0, 1.0 - measured[3].0);
    let saving =
        1.0 - measured.iter().map(|(_, paid)| paid).sum::<f64>() / FIXED / RATES.len() as f64;
    println!(
        "false pass {false_pass:.4}, false alarm {false_alarm:.4}, saving {saving:.3}: {measured:?}"
    );
    assert!(false_pass <= 0.05 && false_alarm <= 0.05, "{false_pass} and {false_alarm}");
    assert!(saving >= 0.5, "{saving}");
}
