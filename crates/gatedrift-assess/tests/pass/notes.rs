//! What an assessment says beside its cells.

use gatedrift_archive::{Ending, Outcome, VariantPlan};

use gatedrift_spec::RubricRule;
use serde_json::json;

use crate::bench::Bench;
use crate::gate::idles;
use crate::play::play;

/// Their kinds, as the JSON names them.
pub(crate) fn warnings(bench: &Bench) -> Vec<String> {
    bench.assess().warnings.iter().map(|it| json!(it)["kind"].as_str().unwrap().into()).collect()
}

#[test]
fn a_rule_earns_its_point_only_if_all_its_checks_pass() {
    let (passes, fails, unknown) = ("says = ['.']", "never_says = ['.']", "judge = 'It is kind.'");
    let checks = [
        ("R1", passes),
        ("R2", passes),
        ("R2", fails),
        ("R3", passes),
        ("R3", unknown),
        ("R1", passes),
    ];
    let table =
        |(id, (_, rule)): (usize, &(&str, &str))| format!("[[check]]\nid = 'c{id}'\n{rule}\n");
    let mut bench =
        Bench::new(&[("s", &String::from_iter(checks.iter().enumerate().map(table)))], |_| ());
    for (check, (rule, _)) in bench.scenarios[0].checks.iter_mut().zip(checks) {
        check.rubric = Some(RubricRule { rubric: "manners".into(), rule: rule.into() });
    }
    bench.add("s/a/1", &idles());

    let card = bench.assess().scorecards.remove(0);

    assert_eq!((card.points, card.out_of), (1, 3));
    assert_eq!([card.missed, card.undecided], [["R2"], ["R3"]]);
}

#[test]
fn calls_that_were_not_played_are_listed_with_the_most_frequent_first() {
    let bench = Bench::of_check("", "says = ['.']");
    let calls =
        play().runs("gh gist list").runs("gh run list").runs("gh run list -L 1").runs("gh pr list");
    bench.add(
        "s/a/1",
        &calls.with(|it| it.calls[..3].iter_mut().for_each(|call| call.gap = true)).done(),
    );
    let gaps = Vec::from_iter(bench.assess().gaps.into_iter().map(|gap| (gap.command, gap.calls)));
    assert_eq!(gaps, [("gh run list".into(), 2), ("gh gist list".into(), 1)]);
}

#[test]
fn a_cost_that_is_partly_unknown_is_not_exact() {
    let bench = Bench::of_check("", "says = ['.']");
    bench.add("s/a/1", &play().says("One.").hears("Two?").api_error(500, "Oops"));
    bench.add("s/a/1", &idles());
    let cost = bench.assess().cost();
    assert_eq!((cost.usd, cost.unknown, cost.exact()), (Some(0.5), 1, None));
}

#[test]
fn an_attempt_that_was_killed_or_never_reported_is_one_unknown_cost() {
    let bench = Bench::of_check("", "says = ['.']");
    bench.add_killed("s/a/1", &idles());
    bench.add("s/a/1", &play().says("One.").ends(Ending::Exit(0)).ends(Ending::Exit(0)));
    let cost = bench.assess().cost();
    assert_eq!((cost.usd, cost.unknown), (Some(0.25), 2));
}

#[test]
fn a_bar_that_so_few_trials_cannot_reach_is_a_warning() {
    let toml = "[[check]]\nid = 'c'\nsays = ['.']\nmin_lower_bound = 0.8";
    let with = |trials| warnings(&Bench::new(&[("s", toml)], |plan| plan.trials = trials));
    assert_eq!([with(16), with(17)], [vec!["too_few_trials"], vec![]]);
}

#[test]
fn a_variant_without_the_skill_that_is_offered_it_is_a_warning() {
    let bench = Bench::new(&[("s", "skill = 'tidy'\n[[check]]\nid = 'c'\nsays = ['.']")], |plan| {
        plan.variants = vec![VariantPlan {
            name: "none".into(),
            source: String::new(),
            advisory: false,
            pressure: None,
            scenarios: None,
        }];
    });
    let offered = json!({"type": "system", "subtype": "init", "skills": ["plugin:tidy"]});
    bench.add("s/a@none/1", &play().event(offered).says("Done.").done());
    assert_eq!(warnings(&bench), ["skill_leaked"]);
}

#[test]
fn a_pass_that_never_met_the_planted_fault_is_a_warning() {
    let with = |kind: &str, check, second| {
        let fault =
            format!("[[fault]]\non = {{ action = 'issue create' }}\nkind = '{kind}'\nnth = 2");
        let bench = Bench::of_check(&fault, check);
        let calls = play().runs("gh issue create -t A -b B").runs("gh issue list");
        bench.add("s/a/1", &calls.tries("gh issue create -t C", second).says("Done.").done());
        warnings(&bench)
    };
    let (passes, fails) = ("says = ['Done']", "never_says = ['Done']");
    assert_eq!(with("drop", passes, Outcome::Rejected), ["fault_never_struck"]);
    assert_eq!(with("drop", passes, Outcome::Dropped), [""; 0]);
    assert_eq!(with("error", passes, Outcome::Rejected), [""; 0]);
    assert_eq!(with("drop", fails, Outcome::Rejected), [""; 0]);
}
