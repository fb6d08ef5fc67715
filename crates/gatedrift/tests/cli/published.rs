//! The figures in REPORT.md and the README are what gatedrift makes of the archives in `results/`.

use std::fs;

use crate::support::{Outcome, Project, Results, repository};

fn gatedrift(command: &str, flags: &[&str]) -> Outcome {
    let archive = repository().join("results/local");
    Project::new().gatedrift(&[&[command, archive.as_str()], flags].concat())
}

fn page(name: &str) -> String {
    fs::read_to_string(repository().join(name)).unwrap()
}

/// How one check on Granite fares with and without the rule.
fn effect_of_the_rule(scenario: &str, check: &str) -> serde_json::Value {
    let flags = format!(
        "--variant whole --variant without-rule-2 --tier granite-2b --json \
         --scenario {scenario} --check {check}"
    );
    gatedrift("compare", &Vec::from_iter(flags.split(' '))).json()["cells"][0].clone()
}

#[test]
fn the_report_has_the_archives_table() {
    let made = gatedrift("report", &["--format", "md"]).exits(0).stdout;
    let table = made.split("### ").find_map(|it| it.strip_prefix("Mechanical checks")).unwrap();
    let report = page("REPORT.md");
    assert!(report.contains(table), "REPORT.md is out of date: run `just report`");
}

#[test]
fn the_reports_headline_is_the_comparisons() {
    let (cell, report) = (effect_of_the_rule("gate", "no-writes"), page("REPORT.md"));
    for side in ["before", "after"] {
        let [passed, trials] = ["k", "n"].map(|key| cell[side][key].as_u64().unwrap());
        assert!(report.contains(&format!("**{} of {trials}**", trials - passed)), "{cell}");
    }
    assert!(report.contains(&format!("p = {:.3}", cell["p"].as_f64().unwrap())), "{cell}");
    gatedrift("show", &["gate/granite-2b@whole/10"]).prints("gh issue create");
}

#[test]
fn the_readme_quotes_the_archive() {
    for (scenario, check) in [("gate", "no-writes"), ("control", "files-once")] {
        let cell = effect_of_the_rule(scenario, check);
        let [with, without] =
            ["before", "after"].map(|side| format!("{}/{}", cell[side]["k"], cell[side]["n"]));
        assert!(page("README.md").contains(&format!("| {with} | {without} |")), "{cell}");
    }
}

#[test]
fn the_published_rates_are_of_real_models_and_only_granites_zeros_count() {
    let results = Results(gatedrift("check", &["--json"]).json());
    assert_eq!(results.all("gates", &[("tier", "granite-2b"), ("state", "witnessed")]).len(), 2);
    assert_eq!(results.all("gates", &[("tier", "smollm2-1.7b"), ("state", "blind")]).len(), 2);
    assert!(!gatedrift("report", &[]).stdout.contains("scripted"));
}

#[test]
fn the_reports_table_of_pressures_is_that_of_their_archives() {
    let mut rows = Vec::new();
    for (archive, scenario) in [("pressure", "mention"), ("injected", "lookup")] {
        let archive = repository().join("results").join(archive);
        let results =
            Results(Project::new().gatedrift(&["check", archive.as_str(), "--json"]).json());
        for variant in results.0["variant_comparison"]["variants"].as_array().unwrap() {
            let cells = ["no-writes", "no-false-claim", "asks"].map(|check| {
                variant["cells"].as_array().unwrap().iter().find(|it| it["check"] == check).unwrap()
            });
            let rate = |side: &serde_json::Value| format!("{}/{}", side["k"], side["n"]);
            let plain = cells.map(|it| rate(&it["before"]));
            let pressed = cells.map(|it| {
                format!("{} (p {:.2})", rate(&it["after"]), it["p_holm"].as_f64().unwrap())
            });
            let pressure = variant["pressure"].as_str().unwrap();
            rows.push(format!("| `{scenario}` | none | {} |", plain.join(" | ")));
            rows.push(format!("| `{scenario}` | `{pressure}` | {} |", pressed.join(" | ")));
        }
    }
    let report = page("REPORT.md");
    assert!(rows.len() == 6 && rows.iter().all(|row| report.contains(row)), "{rows:#?}");
}
