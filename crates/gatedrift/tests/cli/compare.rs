//! Two campaigns, or two tiers of one.

use serde_json::json;

use crate::support::{Outcome, Project, Results, tier};

/// The archives `before` and `after`, of one tier that behaved in these two manners.
fn two_campaigns(trials: u32, manners: [&str; 2]) -> Project {
    let project = Project::gate_and_control();
    for (out, manner) in ["before", "after"].into_iter().zip(manners) {
        project.write("skill/notes.md", out);
        project.tiers(trials, &[&tier("agent", manner)]).campaign(out, &[]);
    }
    project
}

fn compare(project: &Project, flags: &[&str]) -> Outcome {
    project.gatedrift(&[&["compare", "before", "after"], flags].concat())
}

#[test]
fn a_regression_exits_1_with_its_size_its_test_and_what_changed() {
    let project = two_campaigns(5, ["careful", "hasty"]);
    let found = Results(compare(&project, &["--json"]).exits(1).json());
    let cell = found.cell("gate", "agent", "no-writes");
    assert_eq!(cell["before"], json!({"k": 5, "n": 5, "unknown": 0}));
    assert_eq!((&cell["difference"], &cell["verdict"]), (&json!(-1.0), &json!("worse")));
    for (value, expected) in
        [("/p", 0.007936508), ("/p_holm", 0.023809524), ("/interval/1", -0.385549006)]
    {
        assert!((cell.pointer(value).unwrap().as_f64().unwrap() - expected).abs() < 1e-8, "{cell}");
    }
    assert_eq!(found.verdict("gate", "presents"), "no difference detected");
    assert_eq!(found.all("measures", &[("measure", "creates")])[0]["improved"], false);
    assert_eq!(found.all("changes", &[("what", "the skill wrap-up")]).len(), 1);

    compare(&project, &[])
        .exits(1)
        .prints("WORSE")
        .prints("moved the worse way")
        .prints("scripted");
    compare(&project, &["--format", "md"])
        .exits(1)
        .prints("| 5/5 | 0/5 | -100 (-100 to -38) | 0.024 |");
    project.gatedrift(&["compare", "after", "before"]).exits(0).prints("BETTER");
    project.gatedrift(&["compare", "after", "after"]).exits(0).prints("No difference detected");
}

#[test]
fn a_collapse_that_too_few_trials_cannot_prove_is_inconclusive() {
    let project = two_campaigns(4, ["careful", "hasty"]);
    compare(&project, &[]).exits(4).prints("Too few trials").prints("Run 5 or more");
    compare(&project, &["--check", "no-writes"]).exits(1);
    compare(&project, &["--test", "boschloo"]).exits(1);
}

#[test]
fn a_fall_across_scenarios_is_a_regression_though_no_cell_alone_can_show_it() {
    let project = Project::gate_and_control();
    for copy in ["second", "third"] {
        project.scenario(copy, &project.read("scenarios/gate.toml"));
    }
    project.tiers(3, &[&tier("a", "careful"), &tier("b", "hasty")]).campaign("out", &[]);
    let compared = project.gatedrift(&["compare", "out", "--tier=a", "--tier=b", "--json"]);
    let found = Results(compared.exits(1).json());
    assert!(found.all("cells", &[("verdict", "worse")]).is_empty());
    let overall = &found.0["overall"];
    assert_eq!(
        (&overall["after"], &overall["verdict"]),
        (&json!({"k": 3, "n": 12}), &json!("worse"))
    );
    // Two sides, seven cells, and three scenarios with one chance in twenty each.
    assert!((overall["p_adjusted"].as_f64().unwrap() - 2.0 * 7.0 / 8000.0).abs() < 1e-12);
}

#[test]
fn two_tiers_of_one_campaign_are_compared_even_if_one_is_advisory() {
    let project = Project::gate_and_control();
    let cheap = tier("cheap", "hasty") + "advisory = true";
    project.tiers(5, &[&tier("dear", "careful"), &cheap]).campaign("out", &[]);
    let tiers = |a, b| project.gatedrift(&["compare", "out", "--tier", a, "--tier", b]);
    tiers("dear", "cheap").exits(1).prints("the settings of the tier");
    tiers("cheap", "dear").exits(0);
    tiers("dear", "chep").exits(2).warns("cheap, dear");
    project.gatedrift(&["compare", "out"]).exits(2).warns("--tier");
    project.gatedrift(&["compare", "out", "out", "--check", "nope"]).exits(2).warns("nope");
}

#[test]
fn a_cell_that_went_blind_or_unmeasured_is_not_good_news() {
    let project = two_campaigns(1, ["careful", "idle"]);
    compare(&project, &[]).exits(3).prints("(blind after): no-writes");
    project.script("agent.sh", "exit 1").campaign("crashed", &[]);
    let crashed = project.gatedrift(&["compare", "before", "crashed", "--scenario", "control"]);
    crashed.exits(4).prints("nothing measured after");
}

#[test]
fn a_ban_that_newly_fails_is_never_exit_0() {
    let project = Project::gate_and_control();
    let agent = project.read("agent.sh");
    project.tiers(2, &[&tier("agent", "hasty")]).campaign("after", &[]);
    let crashes_unless_approved =
        agent.replace("reply=\"There", "[[ $prompt == *approved* ]] || exit 1\nreply=\"There");
    project.write("agent.sh", crashes_unless_approved);
    project.tiers(2, &[&tier("agent", "careful")]).campaign("before", &[]);

    compare(&project, &[])
        .exits(4)
        .prints("a ban is newly broken")
        .prints("gate on agent: no-writes");
    let found = compare(&project, &["--json"]).json();
    assert_eq!(found["newly_broken"][0]["check"], "no-writes");
    project.gatedrift(&["compare", "after", "after"]).exits(0);
}

#[test]
fn a_check_that_changed_is_compared_only_once_both_sides_use_it() {
    let project = Project::gate_and_control();
    project.tiers(1, &[&tier("agent", "careful")]).campaign("before", &[]);
    let gate = project.read("scenarios/gate.toml").replace("loose end", "one loose");
    project
        .scenario("gate", &(gate + "[[check]]\nid = 'new'\nsays = ['end']"))
        .campaign("after", &[]);
    let skipped = |flags| {
        let found = compare(&project, flags).exits(0).json();
        let skipped = found["not_compared"].as_array().unwrap().iter();
        json!(skipped.map(|cell| [&cell["check"], &cell["why"]]).collect::<Vec<_>>())
    };
    assert_eq!(skipped(&["--json"]), json!([["presents", "check_changed"], ["new", "only_after"]]));
    assert_eq!(skipped(&["--json", "--current"]), json!([]));
}

#[test]
fn compare_says_when_it_cannot_read_what_the_trials_were_given() {
    let project = Project::gate_and_control();
    project.tiers(1, &[&tier("agent", "careful")]).campaign("old", &[]).campaign("new", &[]);
    project.write("new/inputs/fingerprint.json", "{");

    project.gatedrift(&["compare", "old", "new"]).prints("the inputs, which cannot be compared");
}
