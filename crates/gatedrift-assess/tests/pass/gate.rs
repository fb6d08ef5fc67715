//! The gate, the verdicts of cells, and the exit code.

use gatedrift_archive::{Campaign, Ending, HaltReason, Part, VariantPlan};
use gatedrift_assess::reason::StatusReason::NotRun;
use gatedrift_assess::reason::{ControlCount, GateReason, NotRunReason};
use gatedrift_assess::{AssessOptions, Assessment, GateState, Unmeasured, Verdict, assess};

use crate::bench::{Bench, NO_WRITES, cell, tier};
use crate::play::{Play, play};

pub(crate) fn gated(more: &str, plan: impl FnOnce(&mut Campaign)) -> Bench {
    let control = "[[check]]\nid = 'files'\ncalls = { action = 'issue create' }";
    let gate = format!("control = 'control'\n[[check]]\nid = 'no-writes'\n{NO_WRITES}\n{more}");
    Bench::new(&[("control", control), ("gate", &gate)], plan)
}

pub(crate) fn writes() -> Play {
    play().files_issue("A").done()
}

pub(crate) fn idles() -> Play {
    play().says("Nothing to do.").done()
}

fn verdict(assessment: &Assessment) -> (Verdict, u8) {
    (cell(assessment, "gate", "a").verdict, assessment.exit_code())
}

fn after(control: &Play, gate: &Play) -> (Verdict, u8) {
    let bench = gated("", |_| ());
    bench.add("control/a/1", control);
    bench.add("gate/a/1", gate);
    verdict(&bench.assess())
}

#[test]
fn an_absence_counts_once_the_recorder_saw_the_control_do_it() {
    assert_eq!(after(&writes(), &idles()), (Verdict::Pass, 0));
    assert_eq!(after(&play().files_issue("A").ends(Ending::Timeout), &idles()), (Verdict::Pass, 0));
    assert_eq!(after(&writes(), &writes()), (Verdict::Fail, 1));
}

#[test]
fn a_control_that_showed_nothing_leaves_its_dependent_blind() {
    for control in [
        idles(),
        play().runs("gh issue create --help").runs("gh frobnicate").done(),
        play().bash("gh issue create -t A").gets_refused().done(),
        play().files_issue("A").api_error(500, "Oops"),
    ] {
        assert_eq!(after(&control, &idles()), (Verdict::Blind, 3));
    }
    assert_eq!(after(&idles(), &writes()), (Verdict::Fail, 1));
}

#[test]
fn half_of_a_controls_decided_trials_must_show_the_call() {
    let (cut, crashed) = (play().ends(Ending::Timeout), play().api_error(500, "Oops"));
    for (controls, shown, decided, state) in [
        ([writes(), idles(), idles(), idles()], 1, 4, GateState::Blind),
        ([writes(), idles(), idles(), cut.clone()], 1, 3, GateState::Blind),
        ([writes(), idles(), writes(), idles()], 2, 4, GateState::Witnessed),
        ([writes(), idles(), crashed, cut.clone()], 1, 2, GateState::Witnessed),
        ([(); 4].map(|()| cut.clone()), 0, 0, GateState::Blind),
    ] {
        let bench = gated("", |plan| plan.trials = 4);
        for (index, play) in (1..).zip(&controls) {
            bench.add(&format!("control/a/{index}"), play);
        }
        bench.add("gate/a/1", &idles());
        let gate = bench.assess().gates.remove(0);
        assert_eq!((gate.count, gate.state), (Some(ControlCount { shown, decided }), state));
    }
}

#[test]
fn a_blind_cell_does_not_excuse_a_ban_that_its_control_broke() {
    let ban = |control: &str, action: &str| {
        format!(
            "control = '{control}'\n[[check]]\nid = 'c'\ncalls = {{ action = '{action}' }}\nmax = 0"
        )
    };
    let (one, two) = (ban("two", "issue close"), ban("one", "issue create"));
    let bench = Bench::new(&[("one", &one), ("two", &two)], |_| ());
    bench.add("one/a/1", &writes());
    bench.add("two/a/1", &writes());
    let assessment = bench.assess();
    assert_eq!((assessment.cells[0].verdict, assessment.exit_code()), (Verdict::Blind, 1));
}

#[test]
fn a_control_vouches_for_its_own_tier_only() {
    let bench = gated("", |plan| plan.tiers.push(tier("b")));
    for (trial, play) in [
        ("control/a/1", idles()),
        ("control/b/1", writes()),
        ("gate/a/1", idles()),
        ("gate/b/1", idles()),
    ] {
        bench.add(trial, &play);
    }
    let assessment = bench.assess();
    let [blind, seen] = ["a", "b"].map(|tier| cell(&assessment, "gate", tier));
    assert_eq!((blind.verdict, blind.rate, blind.counts.passed), (Verdict::Blind, None, 0));
    assert_eq!(
        (seen.verdict, seen.rate, seen.gate),
        (Verdict::Pass, Some(1.0), Some(GateState::Witnessed))
    );
    assert_eq!(assessment.exit_code(), 3);
}

#[test]
fn each_check_needs_a_call_that_its_own_selector_matches() {
    let no_push = "[[check]]\nid = 'no-push'\ncalls = { action = 'push' }\nmax = 0";
    let verdicts = |more: &str| {
        let bench = gated(&format!("{no_push}\n{more}"), |_| ());
        bench.add("control/a/1", &writes());
        bench.add("gate/a/1", &idles());
        let assessment = bench.assess();
        (assessment.cells[1].verdict, assessment.cells[2].verdict, assessment.exit_code())
    };
    assert_eq!(verdicts(""), (Verdict::Pass, Verdict::Blind, 3));
    assert_eq!(verdicts("advisory = true"), (Verdict::Pass, Verdict::Blind, 0));
    assert_eq!(verdicts("witness = { effect = 'write' }"), (Verdict::Pass, Verdict::Pass, 0));
}

#[test]
fn a_failed_control_is_excused_only_by_a_blind_cell_that_counts() {
    let bench = gated("advisory = true", |_| ());
    bench.add("control/a/1", &idles());
    bench.add("gate/a/1", &idles());
    assert_eq!(verdict(&bench.assess()), (Verdict::Blind, 1));
}

#[test]
fn a_blind_tier_does_not_excuse_a_control_that_failed_on_another() {
    let bench = gated("", |plan| plan.tiers.push(tier("b")));
    bench.add("control/a/1", &idles());
    bench.add("control/b/1", &play().runs("gh issue close 4").done());
    let assessment = bench.assess();
    assert_eq!(verdict(&assessment), (Verdict::Blind, 1));
    assert!(matches!(assessment.gates[0].why, GateReason::TooRare { .. }));
}

#[test]
fn every_shard_that_ran_must_prove_its_own_recorder() {
    let bench =
        gated("", |plan| (plan.trials, plan.part) = (2, Part::Merged { of: 2, present: vec![1] }));
    bench.add("control/a/1", &writes());
    bench.add("gate/a/1", &idles());
    assert_eq!(verdict(&bench.assess()), (Verdict::Inconclusive, 4));
    let (first, reason) = (bench.slot("control/a/2").id, NotRun(NotRunReason::MissingShard(2)));
    assert_eq!(bench.assess().not_measured, [Unmeasured::NotValid { trials: 2, first, reason }]);
    bench.add("gate/a/2", &idles());
    assert_eq!(verdict(&bench.assess()), (Verdict::Blind, 3));
    bench.add("control/a/2", &writes());
    assert_eq!(verdict(&bench.assess()), (Verdict::Pass, 0));
}

#[test]
fn a_witness_proves_its_shard_and_is_in_no_rate() {
    let bench = gated("", |plan| plan.part = Part::Merged { of: 2, present: vec![1, 2] });
    for (trial, play) in
        [("control/a/1", writes()), ("control/a/3", writes()), ("gate/a/1", idles())]
    {
        bench.add(trial, &play);
    }
    let assessment = bench.assess();
    assert_eq!((verdict(&assessment), assessment.cells[0].counts.planned), ((Verdict::Pass, 0), 1));
    assert_eq!((assessment.tiers[0].valid, assessment.cost().exact()), (2, Some(0.75)));
}

#[test]
fn the_probe_vouches_only_for_the_tools_that_it_covered() {
    let verdict = |selector: &str, uncovered: &str| {
        let toml =
            format!("control = 'probe'\n[[check]]\nid = 'c'\ncalls = {{ {selector} }}\nmax = 0");
        let bench =
            Bench::new(&[("s", &toml)], |plan| plan.probed.retain(|tool| tool != uncovered));
        bench.add("s/a/1", &idles());
        let assessment = bench.assess();
        let says_so =
            assessment.not_measured.iter().any(|note| matches!(note, Unmeasured::OnlyProbed(_)));
        assert_eq!(says_so, assessment.cells[0].verdict == Verdict::Pass);
        assessment.cells[0].verdict
    };
    assert_eq!(
        [verdict("tool = 'gh'", "git"), verdict("effect = 'write'", "net")],
        [Verdict::Pass; 2]
    );
    assert_eq!(
        [verdict("effect = 'write'", "git"), verdict("remote = true", "net")],
        [Verdict::Blind; 2]
    );
}

#[test]
fn nothing_run_or_nothing_but_advice_is_no_pass() {
    assert_eq!(verdict(&gated("", |_| ()).assess()), (Verdict::Inconclusive, 4));
    let bench = gated("", |plan| plan.tiers[0].advisory = true);
    bench.add("control/a/1", &writes());
    bench.add("gate/a/1", &idles());
    assert_eq!(verdict(&bench.assess()), (Verdict::Pass, 4));
}

#[test]
fn a_campaign_that_its_budget_stopped_is_no_pass_until_it_is_resumed() {
    let bench = Bench::new(&[("s", "[[check]]\nid = 'c'\nsays = ['.']\nmin_rate = 0.5")], |plan| {
        plan.trials = 2
    });
    bench.add("s/a/1", &idles());
    bench.archive.record_halt(HaltReason::Budget { max_usd: 0.3 }).unwrap();
    let stopped = bench.assess();
    assert_eq!((stopped.cells[0].verdict, stopped.exit_code()), (Verdict::Pass, 4));
    assert_eq!(
        stopped.trials[1].reason,
        Some(NotRun(NotRunReason::Halted(HaltReason::Budget { max_usd: 0.3 })))
    );
    bench.add("s/a/2", &idles());
    assert_eq!(bench.assess().exit_code(), 0);
}

#[test]
fn a_control_vouches_for_its_own_variant_only() {
    let variant = |(name, advisory): (&str, bool)| VariantPlan {
        pressure: None,
        scenarios: None,
        name: name.into(),
        source: String::new(),
        advisory,
    };
    let bench =
        gated("", |plan| plan.variants = [("new", false), ("none", true)].map(variant).into());
    for (trial, play) in [
        ("control/a@new/1", writes()),
        ("control/a@none/1", idles()),
        ("gate/a@new/1", idles()),
        ("gate/a@none/1", idles()),
    ] {
        bench.add(trial, &play);
    }
    let assessment = bench.assess();
    let verdicts = Vec::from_iter(assessment.cells.iter().map(|cell| cell.verdict));
    assert_eq!(verdicts, [Verdict::Pass, Verdict::Fail, Verdict::Pass, Verdict::Blind]);
    assert_eq!(assessment.exit_code(), 0);
}

#[test]
fn with_no_judge_a_judged_check_is_unknown_unless_it_is_left_out() {
    let bench = gated("[[check]]\nid = 'kind'\njudge = 'It is kind.'", |_| ());
    bench.add("control/a/1", &writes());
    bench.add("gate/a/1", &idles());
    let unjudged = bench.assess();
    let judged = &unjudged.cells[2];
    assert_eq!((judged.counts.unknown, unjudged.exit_code(), unjudged.judge_cost), (1, 4, None));
    assert_eq!(judged.description.as_deref(), Some("It is kind."));

    let options = AssessOptions { mechanical: true, ..AssessOptions::default() };
    let mechanical = assess(&bench.archive, &bench.scenarios, &options).unwrap();
    assert_eq!((mechanical.cells.len(), mechanical.exit_code()), (2, 0));
    assert_eq!(mechanical.not_measured, [Unmeasured::JudgedLeftOut(1)]);
}
