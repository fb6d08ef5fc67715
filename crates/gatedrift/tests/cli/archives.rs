//! Archives that earlier versions wrote still open, whole.

use std::collections::BTreeSet;
use std::fs;

use gatedrift_archive::{FORMAT, Tree};

use crate::support::{Project, Results, repository};

/// Beside each archive, a `.txt` file lists its cells' verdicts and its trials' statuses.
#[test]
fn an_archive_of_every_released_format_gives_its_recorded_results() {
    let project = Project::new();
    for format in 1..FORMAT {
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
fn a_released_archive_finds_its_stored_judgements_and_script_verdicts() {
    let project = Project::frozen("format-1-project");
    for check in [&["check", "out"][..], &["check", "out", "--current"]] {
        let checked = project.gatedrift(check).exits(0).prints("5 of 5 cells pass");
        assert!(!checked.stdout.contains("has changed"), "{}", checked.stdout);
    }
    let judged = project.gatedrift(&["judge", "out", "--fence", "off"]).exits(0);
    judged.warns("stored 0 judgements and 0 script verdicts");
}

#[test]
fn a_released_archive_resumes_and_runs_only_what_it_lacks() {
    let project = Project::frozen("format-1-project");
    fs::remove_dir_all(project.path("out/trials/gate/scripted@with/002.1")).unwrap();
    project.gatedrift(&["check", "out"]).exits(4);
    let before = Tree::read(&project.path("out"), |_| false).unwrap();

    project.run(&["--resume", "--fence", "off"]).exits(0).warns("7 of 8 trials are in the archive");

    let after = Tree::read(&project.path("out"), |_| false).unwrap();
    assert!(before.files().all(|(path, file)| after.get(path) == Some(file)));
    assert_eq!(project.results().all("trials", &[("status", "valid")]).len(), 8);
}

#[test]
fn an_archive_of_a_later_format_asks_for_an_upgrade() {
    let project = Project::new();
    project.write("out/campaign.json", format!("{{\"format\": {}}}", FORMAT + 1));
    project.gatedrift(&["check", "out"]).exits(2).warns("upgrade gatedrift");
}
