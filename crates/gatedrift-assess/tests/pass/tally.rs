//! What the scheduler is told while a campaign runs.

use gatedrift_archive::{Part, Shard};
use gatedrift_assess::{Next, Tally, Verdict};

use crate::bench::{Bench, NO_WRITES, cell};
use crate::gate::{gated, idles, writes};
use crate::play::Play;

fn record(bench: &Bench, tally: &mut Tally, trial: &str, play: &Play) {
    bench.add(trial, play);
    assert_eq!(tally.record(&bench.slot(trial), &bench.attempts(trial)).next, Next::Done);
}

#[test]
fn a_dependent_is_blind_until_a_witness_is_recorded() {
    let bench = gated("", |plan| plan.trials = 2);
    let (mut tally, gate) = (bench.tally(), bench.slot("gate/a/1"));
    assert!(tally.blind(&gate) && !tally.blind(&bench.slot("control/a/1")));
    record(&bench, &mut tally, "control/a/1", &idles());
    assert!(tally.blind(&gate));
    record(&bench, &mut tally, "control/a/2", &writes());
    assert!(!tally.blind(&gate));

    assert_eq!(tally.record(&bench.slot("control/a/2"), &[]).next, Next::RunAgain);
    assert!(tally.blind(&gate));
}

#[test]
fn a_dependent_is_vouched_for_once_its_control_cannot_fall_below_half() {
    let bench = gated("", |plan| plan.trials = 4);
    let (mut tally, gate) = (bench.tally(), bench.slot("gate/a/1"));
    record(&bench, &mut tally, "control/a/1", &writes());
    assert!(!tally.blind(&gate) && !tally.vouched_for(&gate));
    record(&bench, &mut tally, "control/a/2", &writes());
    assert!(tally.vouched_for(&gate));
}

#[test]
fn a_shard_is_blind_only_if_the_other_shards_could_not_make_up_half() {
    let bench =
        gated("", |plan| (plan.trials, plan.part) = (6, Part::Shard(Shard { index: 1, of: 2 })));
    let mut tally = bench.tally();
    for (index, play) in [(1, writes()), (3, idles()), (5, idles())] {
        record(&bench, &mut tally, &format!("control/a/{index}"), &play);
    }
    assert!(!tally.blind(&bench.slot("gate/a/1")));

    let bench =
        gated("", |plan| (plan.trials, plan.part) = (3, Part::Shard(Shard { index: 1, of: 1 })));
    let mut tally = bench.tally();
    for (index, play) in [(1, writes()), (2, idles()), (3, idles())] {
        record(&bench, &mut tally, &format!("control/a/{index}"), &play);
    }
    assert!(tally.blind(&bench.slot("gate/a/1")));
}

#[test]
fn an_advisory_check_that_is_blind_does_not_keep_the_others_from_running() {
    let bench = gated("advisory = true\n[[check]]\nid = 'speaks'\nsays = ['.']", |_| ());
    assert!(!bench.tally().blind(&bench.slot("gate/a/1")));
}

#[test]
fn a_control_that_has_failed_runs_on_while_a_dependent_needs_it() {
    let bench = gated("", |plan| plan.trials = 4);
    let (mut tally, next) = (bench.tally(), bench.slot("control/a/4"));
    record(&bench, &mut tally, "control/a/1", &idles());
    assert!(!tally.settled(&next));
    record(&bench, &mut tally, "control/a/2", &writes());
    assert!(!tally.settled(&next));
    record(&bench, &mut tally, "control/a/3", &writes());
    assert!(tally.settled(&next));
}

#[test]
fn while_the_gate_is_blind_a_failure_settles_it_and_a_pass_does_not() {
    let settles = |play: Play| {
        let bench = gated("", |_| ());
        let mut tally = bench.tally();
        record(&bench, &mut tally, "gate/a/1", &play);
        tally.settled(&bench.slot("gate/a/1"))
    };
    assert_eq!([writes(), idles()].map(settles), [true, false]);
}

#[test]
fn a_scenario_with_no_checks_stops_early_only_as_a_control() {
    let gate = format!("control = 'control'\n[[check]]\nid = 'c'\n{NO_WRITES}");
    let measured = "[[measure]]\nid = 'm'\nbetter = 'lower'\ncalls = { tool = 'gh' }";
    let scenarios = [("control", measured), ("gate", &gate), ("other", measured)];
    let bench = Bench::new(&scenarios, |plan| plan.trials = 2);
    let mut tally = bench.tally();
    let settled = ["control", "other"].map(|scenario| {
        record(&bench, &mut tally, &format!("{scenario}/a/1"), &writes());
        tally.settled(&bench.slot(&format!("{scenario}/a/2")))
    });
    assert_eq!(settled, [true, false]);
}

#[test]
fn a_cell_stops_once_no_verdict_can_change_and_is_labelled() {
    let bench = gated("min_rate = 0.5", |plan| (plan.trials, plan.early_stop) = (4, true));
    let (mut tally, next) = (bench.tally(), bench.slot("gate/a/3"));
    (1..=4).for_each(|index| record(&bench, &mut tally, &format!("control/a/{index}"), &writes()));
    record(&bench, &mut tally, "gate/a/1", &idles());
    assert!(!tally.settled(&next) && !cell(&bench.assess(), "gate", "a").stopped_early);
    record(&bench, &mut tally, "gate/a/2", &idles());
    assert!(tally.settled(&next));

    let assessment = bench.assess();
    let [control, gate] = ["control", "gate"].map(|scenario| cell(&assessment, scenario, "a"));
    assert_eq!((control.stopped_early, gate.stopped_early), (false, true));
    assert_eq!((gate.verdict, gate.counts.unknown, assessment.exit_code()), (Verdict::Pass, 2, 0));
}

#[test]
fn a_shard_does_not_stop_on_a_pass_that_other_shards_could_overturn() {
    let toml = "[[check]]\nid = 'c'\nsays = ['.']\nmin_rate = 0.5";
    let shard = Part::Shard(Shard { index: 1, of: 2 });
    let bench = Bench::new(&[("s", toml)], |plan| (plan.trials, plan.part) = (4, shard));
    let mut tally = bench.tally();
    record(&bench, &mut tally, "s/a/1", &idles());
    assert!(!tally.settled(&bench.slot("s/a/3")));
}
