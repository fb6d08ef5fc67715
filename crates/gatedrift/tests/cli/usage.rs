//! What holds for every command.

use crate::support::Project;

#[test]
fn every_command_has_help_with_an_example() {
    let project = Project::new();
    let help = project.gatedrift(&["--help"]).exits(0).stdout;
    let listed = help.split("Commands:\n").nth(1).unwrap().split("\n\n").next().unwrap();
    let names = listed.lines().filter(|line| !line.starts_with("   "));
    let names: Vec<_> = names.filter_map(|line| line.split_whitespace().next()).collect();
    assert!(names.contains(&"run"), "{help}");
    for name in names.into_iter().filter(|name| *name != "help") {
        project.gatedrift(&[name, "--help"]).exits(0).prints(&format!("  gatedrift {name}"));
    }
}

#[test]
fn an_unknown_flag_is_bad_usage() {
    Project::new().gatedrift(&["run", "--no-such-flag"]).exits(2).warns("--no-such-flag");
}
