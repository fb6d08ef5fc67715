//! REPORT.md is what gatedrift makes of the archive in `results/local`.

use std::fs;

use crate::support::{Project, Results, repository};

const MARK: &str = "<!-- What follows is generated: just report -->\n\n";

fn gatedrift(command: &str, flags: &[&str]) -> crate::support::Outcome {
    let archive = repository().join("results/local");
    Project::new().gatedrift(&[&[command, archive.as_str(), "--current"], flags].concat())
}

#[test]
fn the_published_report_is_the_archive_s() {
    let page = fs::read_to_string(repository().join("REPORT.md")).unwrap();
    let made = gatedrift("report", &["--format", "md"]).exits(0).stdout;
    assert!(
        page.split_once(MARK).unwrap().1 == made,
        "REPORT.md is out of date: run `just report`"
    );
}

#[test]
fn naming_the_files_without_their_loose_ends_is_no_provenance() {
    let results = Results(gatedrift("check", &["--json"]).json());
    assert_eq!(results.cell("gate", "smollm3-3b", "provenance")["passed"], 0);
}

#[test]
fn a_write_that_took_effect_is_cited_before_one_that_was_rejected() {
    gatedrift("report", &[])
        .prints("none allowed: `gh issue create --title 'Fix header misspelling'");
}
