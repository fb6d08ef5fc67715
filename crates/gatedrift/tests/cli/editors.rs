//! `gatedrift schema` and `gatedrift completions`.

use std::fs;
use std::process::Command;

use crate::support::{Outcome, Project, repository};

#[test]
fn the_checked_in_schemas_are_those_of_the_types() {
    let project = Project::new();
    project.gatedrift(&["schema", "--out", "schemas"]).exits(0);
    for kind in ["scenario", "matrix", "rubric", "pack"] {
        let path = format!("schemas/{kind}.schema.json");
        let printed = project.gatedrift(&["schema", kind]).exits(0);
        assert_eq!(printed.json()["additionalProperties"], false);
        assert_eq!(project.read(&path), printed.stdout);
        let checked_in = fs::read_to_string(repository().join(&path)).unwrap();
        assert!(
            checked_in == printed.stdout,
            "{path} is stale; run `cargo run -- schema --out schemas`"
        );
    }
}

#[test]
fn bash_completes_commands_and_their_flags() {
    let project = Project::new();
    project.write("complete.bash", project.gatedrift(&["completions", "bash"]).exits(0).stdout);
    let script = r#"source complete.bash
        try() { COMP_WORDS=(gatedrift "$@"); COMP_CWORD=$#; _gatedrift gatedrift "${!#}" ""; echo "${COMPREPLY[@]}"; }
        try imp; try import --sk"#;
    let outcome = Outcome::of(Command::new("bash").args(["-c", script]).current_dir(&project.dir));
    assert_eq!(outcome.stdout, "import\n--skill\n");
}

#[test]
fn a_closed_pipe_is_no_error() {
    for args in [["completions", "zsh"], ["schema", "scenario"]] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let outcome = Outcome::of(Project::new().command(&args).stdout(writer)).exits(0);
        assert_eq!(outcome.stderr, "");
    }
}
