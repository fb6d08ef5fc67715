//! Where the container's gatedrift comes from.

use std::fs;
use std::process::Command;

use super::kit::Contained;
use crate::support::Outcome;

const OURS: &str = env!("CARGO_BIN_EXE_gatedrift");

#[test]
fn a_release_brings_its_own_and_another_version_is_refused_before_it_is_told_anything() {
    let Some(project) = Contained::with_agent("echo done") else { return };
    project.shell(&format!("mkdir ~/release; cp '{OURS}' ~/release"));
    let run = || {
        let (mut command, usual) =
            (Command::new(project.home.join("release/gatedrift")), project.campaign(&[]));
        let env = usual.get_envs().filter_map(|(name, value)| Some((name, value?)));
        Outcome::of(command.args(usual.get_args()).env_clear().envs(env).current_dir(&project.dir))
    };
    let other = format!("echo 0.1.0+0123456789ab; cat > '{}/out/told'", project.dir);
    project.script("../home/release/gatedrift-linux", &other);
    run().exits(2).warns("gatedrift-linux is version 0.1.0+0123456789ab, not ");
    assert_eq!(project.read("out/told"), "");

    fs::remove_dir_all(project.path("out")).unwrap();
    project.shell("ln -f ~/release/gatedrift ~/release/gatedrift-linux");
    run().exits(0);
    assert!(project.calls("run")[1].contains("/.cache/gatedrift/linux/"));
}

#[test]
fn where_this_one_does_not_run_one_is_built_once_from_the_sources_that_it_carries() {
    let Some(project) = Contained::with_agent("echo done") else { return };
    project.use_docker(&format!(
        r#"case $* in
          *'source={OURS}'*) echo 'version GLIBC_2.39 not found' >&2; exit 1 ;;
          build*) exec cp -R "${{@: -1}}" ~/context ;;
          run*builder*) exec cat '{OURS}' ;;
          rmi*) exit ;;
        esac"#
    ));
    project
        .run(&[])
        .exits(0)
        .warns("GLIBC_2.39 not found")
        .warns("building gatedrift for the container");
    project.run(&["--resume"]).exits(0);
    assert_eq!(project.calls("build").len(), 1);

    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["tree", "--locked", "--offline", "--edges=normal", "--package=gatedrift"]);
    let source = project.home.join("context/source");
    Outcome::of(cargo.current_dir(&source)).exits(0).prints("gatedrift-sandbox");
    assert!(source.join("crates/gatedrift-calls/stubs/gh.toml").is_file());
}
