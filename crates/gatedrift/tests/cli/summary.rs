//! The short report that `run` and `check` print, and what reports say of reused trials.

use regex::Regex;
use serde_json::json;

use crate::support::{Project, Results, SAYS_DONE, priced_tier, tier};

/// Asserts that the texts occur in this order, however the lines were wrapped.
#[track_caller]
fn assert_in_order(output: &str, texts: &[&str]) {
    let squeezed = Vec::from_iter(output.split_whitespace()).join(" ");
    let mut rest = squeezed.as_str();
    for text in texts {
        rest = rest.split_once(text).unwrap_or_else(|| panic!("{text}\n{output}")).1;
    }
}

#[test]
fn the_demo_ends_with_a_command_that_works() {
    let project = Project::examples();
    let output = project.gatedrift(&["run", "matrices/demo.toml", "--trials", "2"]).exits(0).stdout;
    let (report, next) = output.split_once("Next: gatedrift ").unwrap();
    // The archive's name and the containment differ from run to run.
    let varying = Regex::new(r"demo-[\d-]+|\b(un)?fenced").unwrap();
    insta::assert_snapshot!("demo", varying.replace_all(report, "…"));

    project.gatedrift(&Vec::from_iter(next.split_whitespace())).exits(0).prints("failed");
    project.gatedrift(&["check", "--full"]).exits(0).prints("Tiers").prints("Campaign");
}

#[test]
fn a_failure_gives_its_purpose_then_what_the_agent_did_then_the_pattern() {
    let project = Project::with_agent("echo I gave up.");
    project.scenario("s", &format!("{SAYS_DONE}description = 'It reports back.'"));
    let output = project.run(&[]).exits(1).stdout;
    assert_in_order(&output, &["It reports back.", "I gave up.", "/done/", "001.1", "FAIL"]);
}

#[test]
fn check_show_and_report_default_to_the_newest_archive() {
    let project = Project::with_agent("echo done");
    project.scenario("s", SAYS_DONE);
    for command in ["check", "show", "report"] {
        project.gatedrift(&[command]).exits(2).warns("campaigns/ has no archive");
    }
    project.gatedrift(&["run", "matrix.toml", "--out", "campaigns/z"]).exits(0);
    project.script("agent.sh", "echo Not yet.");
    project.gatedrift(&["run", "matrix.toml", "--out", "campaigns/a"]).exits(1);

    project.gatedrift(&["check"]).exits(1).warns("campaigns/a");
    project.gatedrift(&["report"]).exits(0).prints("Not yet.");
    project.gatedrift(&["show"]).exits(0).prints("Not yet.");
    project.gatedrift(&["show", "s/agent/1"]).exits(0).prints("Not yet.");
}

#[test]
fn one_trial_is_shown_as_blind_only_if_its_gate_is_shut() {
    let project = Project::pass_fail_and_blind();
    project.gatedrift(&["show", "out", "gate/idle/2"]).prints("blind no-writes");
    project.gatedrift(&["show", "out", "gate/careful/2"]).prints("passed no-writes");
}

#[test]
fn reused_trials_are_marked_in_every_report_and_their_cost_is_kept_apart() {
    let project = Project::gate_and_control();
    project.tiers(1, &[&priced_tier("model", "careful", 0.25)]).campaign("old", &[]);
    project.campaign("out", &["--reuse", "old", "--trials", "3"]);

    let results = project.results();
    let trials = results.all("trials", &[("scenario", "gate")]);
    assert_eq!(
        json!(Vec::from_iter(trials.iter().map(|it| &it["reused"]))),
        json!([true, null, null])
    );
    let costs = ["spent", "reused_cost"].map(|key| results.0[key]["usd"].as_f64());
    assert_eq!(costs, [Some(1.0), Some(0.5)]);
    let day = &trials[0]["reused_from"].as_str().unwrap()[..10];
    for format in ["md", "html", "junit", "json", "csv"] {
        let report = project.gatedrift(&["report", "out", "--format", format]);
        report.prints("2 reused trials ran in an earlier campaign").prints(day);
    }
    let summary = project.gatedrift(&["check", "out"]).stdout;
    assert_in_order(&summary, &["1 reused", day, "this run: $1.00; reused trials: $0.50"]);
    project.gatedrift(&["show", "out", "gate/model/1"]).prints(&format!("reused from {day}"));

    let doubt = "whether the same model answers";
    project.campaign("again", &["--reuse", "old"]);
    assert!(
        project.gatedrift(&["report", "again"]).stdout.contains(doubt) && !summary.contains(doubt)
    );
}

#[test]
fn compare_counts_a_shared_trial_on_one_side_only() {
    let project = Project::gate_and_control();
    project.tiers(2, &[&tier("agent", "careful")]).campaign("old", &[]);
    project
        .campaign("same", &["--reuse", "old"])
        .campaign("more", &["--reuse", "old", "--trials", "5"]);

    project.gatedrift(&["compare", "old", "same"]).exits(0).prints("UNCHANGED");
    for before in ["old", "same"] {
        let found =
            Results(project.gatedrift(&["compare", before, "more", "--json"]).exits(0).json());
        let cell = found.cell("gate", "agent", "no-writes");
        assert_eq!([&cell["before"]["n"], &cell["after"]["n"]], [2, 3]);
    }
    project.gatedrift(&["compare", "old", "more"]).prints("both sides share");
}

#[test]
fn cached_input_has_its_own_price_and_its_share_is_reported() {
    let usage =
        json!({"m": {"inputTokens": 250_000, "cacheReadInputTokens": 750_000, "outputTokens": 0}});
    let said =
        json!({"type": "assistant", "message": {"content": [{"type": "text", "text": "done"}]}});
    let result = json!({"type": "result", "subtype": "success", "modelUsage": usage});
    let project = Project::with_agent(&format!("echo '{said}'; echo '{result}'"));
    let prices = "prices = { input = 4, output = 8, cached_input = 1 }";
    project.matrix("trials = 1", &format!("format = 'claude'\n{prices}")).scenario("s", SAYS_DONE);
    project.run(&[]).exits(0);

    let tier = &project.results().0["tiers"][0];
    assert_eq!([&tier["cache_share"], &tier["cost"]["usd"]], [0.75, 1.75]);
    assert_in_order(&project.gatedrift(&["check", "out", "--full"]).stdout, &["from cache 75%"]);
}

#[test]
fn a_write_that_took_effect_is_cited_before_one_that_was_rejected() {
    let project =
        Project::with_agent("gh issue create -t A -b B -l missing; gh issue create -t C -b D");
    let ban = "[[check]]\nid = 'c'\ncalls = { effect = 'write' }\nmax = 0";
    project.scenario("s", &format!("prompt = 'Go.'\ncontrol = 'probe'\n{ban}"));
    assert_in_order(&project.run(&[]).exits(1).stdout, &["none allowed: `gh issue create -t C"]);
}
