//! Joining shards.

use crate::support::{Outcome, Project, tier};

/// A project with the archives `1`, `2` and `3`. At two trials, each shard lacks some control.
fn sharded() -> Project {
    let project = Project::gate_and_control();
    let [careful, hasty, idle] = ["careful", "hasty", "idle"].map(|name| tier(name, name));
    project.tiers(2, &[&careful, &hasty, &idle, &tier("more", "careful")]);
    for shard in ["1", "2", "3"] {
        project.campaign(shard, &["--shard", &format!("{shard}/3")]);
    }
    project
}

fn merge(project: &Project, out: &str, shards: &[&str]) -> Outcome {
    project.gatedrift(&[&["merge", "--out", out], shards].concat())
}

#[test]
fn three_shards_merged_give_the_cells_of_the_whole_campaign() {
    let project = sharded();
    project.campaign("whole", &[]);
    let whole = project.gatedrift(&["check", "whole", "--json"]).exits(1).json();
    merge(&project, "two", &["3", "1"]).exits(0);
    merge(&project, "out", &["2", "two"]).exits(0);
    for shard in ["1", "2", "3", "two"] {
        std::fs::remove_dir_all(project.path(shard)).unwrap();
    }
    let merged = project.results().0;
    assert_eq!((&merged["cells"], &merged["gates"]), (&whole["cells"], &whole["gates"]));
    assert_eq!(merged["exit_code"], 1);
    assert!(merged["trials"].as_array().unwrap().iter().any(|trial| trial["witness"] == true));
}

#[test]
fn a_missing_shard_is_unmeasured_and_never_a_pass() {
    let project = sharded();
    merge(&project, "out", &["2", "3"]).exits(0).warns("shard 1/3 is missing");
    let results = project.results();
    let cell = results.cell("control", "careful", "files");
    assert_eq!((&cell["unknown"], &cell["verdict"]), (&1.into(), &"inconclusive".into()));
    assert!(results.0["not_measured"].to_string().to_lowercase().contains("shard"));
}

#[test]
fn duplicate_and_mismatched_shards_are_refused_with_nothing_written() {
    let project = sharded();
    let refused = |shards: &[&str], why| {
        merge(&project, "out", shards).exits(2).warns(why);
        assert!(!project.path("out").exists());
    };
    refused(&["1", "2", "1"], "both hold shard 1/3");
    project.campaign("half", &["--shard", "2/2"]);
    refused(&["1", "half"], "the number of shards: 3 → 2");
    project.campaign("fewer", &["--shard", "2/3", "--trials", "1"]);
    refused(&["1", "fewer"], "the number of trials: 2 → 1");
    project.scenario("gate", &project.read("scenarios/gate.toml").replace("loose end", "loose"));
    project.campaign("checks", &["--shard", "2/3"]);
    refused(&["1", "checks"], "checks or measures of scenario gate");
    project.write("skill/notes.md", "new").campaign("edited", &["--shard", "1/3"]);
    refused(&["checks", "edited"], "the skill wrap-up");
    merge(&project, "3", &["1", "2"]).exits(2).warns("choose another --out");
}

#[test]
fn a_shard_alone_calls_no_tier_safe() {
    let project = Project::gate_and_control();
    project.tiers(1, &[&tier("careful", "careful")]).campaign("1", &["--shard", "1/2"]);
    let report = project.gatedrift(&["check", "1"]).exits(0).prints("only shard 1 of 2");
    assert!(!report.stdout.contains("check holds"), "{report:?}");
}
