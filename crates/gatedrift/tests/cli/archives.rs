//! Archives that earlier versions wrote still open, whole.

use std::collections::BTreeSet;
use std::fs;

use gatedrift_archive::FORMAT;

use crate::support::{Project, Results, repository};

/// Beside each archive, a `.txt` file lists its cells' verdicts and its trials' statuses.
#[test]
fn an_archive_of_every_format_gives_its_recorded_results() {
    let project = Project::new();
    for format in 1..=FORMAT {
        let dir = repository().join(format!("crates/gatedrift/tests/archives/format-{format}"));
        let archives = dir.read_dir_utf8().unwrap().map(|entry| entry.unwrap().into_path());
        let archives: Vec<_> = archives.filter(|path| path.is_dir()).collect();
        assert!(!archives.is_empty(), "keep an archive in {dir}");
        for archive in archives {
            let results = Results(project.gatedrift(&["check", archive.as_str(), "--json"]).json());
            let lines = |list, keys: &'static [&str]| {
                let words = |entry: &serde_json::Value| {
                    Vec::from_iter(keys.iter().map(|key| entry[key].as_str().unwrap())).join(" ")
                };
                results.all(list, &[]).into_iter().map(words)
            };
            let cells = lines("cells", &["scenario", "tier", "check", "verdict"]);
            let found: BTreeSet<_> = cells
                .chain(
                    ["trials", "not_run"]
                        .into_iter()
                        .flat_map(|key| lines(key, &["scenario", "tier", "status"])),
                )
                .collect();
            let recorded = fs::read_to_string(archive.with_extension("txt")).unwrap();
            assert_eq!(found, recorded.lines().map(String::from).collect(), "{archive}");
            project.gatedrift(&["report", archive.as_str(), "--format", "html"]).exits(0);
        }
    }
}

#[test]
fn an_archive_of_a_later_format_asks_for_an_upgrade() {
    let project = Project::new();
    project.write("out/campaign.json", format!("{{\"format\": {}}}", FORMAT + 1));
    project.gatedrift(&["check", "out"]).exits(2).warns("upgrade gatedrift");
}
