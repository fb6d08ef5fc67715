//! However a run ends, no container is left and no finished trial is lost.

use std::process::Child;

use nix::sys::signal::Signal;

use super::kit::{Contained, start};
use crate::support::{Outcome, Sleeper, signal, wait_until};

/// A run whose first trial has finished, and whose second sleeps until the file `resumed` exists.
fn half_done() -> Option<(Contained, Sleeper, Child)> {
    let sleeper = Sleeper::new();
    let agent = format!("grep -q Wait && [[ ! -e ${{0%/*}}/resumed ]] && {sleeper}; echo done");
    let project = Contained::with_agent(&agent)?;
    project.scenario("t", &project.read("scenarios/s.toml").replace("Go.", "Wait."));
    let run = start(&mut project.campaign(&["--jobs=1"]));
    wait_until("the second trial runs", || sleeper.count() == 1);
    Some((project, sleeper, run))
}

#[track_caller]
fn resumes_with_its_first_trial(project: &Contained) {
    project.write("resumed", "");
    project.run(&["--resume"]).exits(0).warns("1 of 2 trials are in the archive already");
    assert_eq!(project.attempts("s"), ["001.1"]);
}

#[test]
fn ctrl_c_and_sigterm_end_the_trials_in_good_order() {
    for (sent, code) in [(Signal::SIGINT, 130), (Signal::SIGTERM, 143)] {
        let Some((project, sleeper, run)) = half_done() else { return };
        signal(&run, sent);
        let outcome = Outcome::from(run.wait_with_output().unwrap());
        outcome.exits(code).warns("ending the trials in flight").warns("with --resume");
        assert_eq!((sleeper.count(), &*project.containers()), (0, ""));
        resumes_with_its_first_trial(&project);
    }
}

#[test]
fn kill_9_ends_the_container_even_if_the_engines_client_is_killed_too() {
    for kills_client in [false, true] {
        let Some((project, sleeper, mut run)) = half_done() else { return };
        if kills_client {
            signal(&run, Signal::SIGSTOP);
            project.shell("kill -9 $(cat ~/pid)");
        }
        run.kill().and(run.wait()).unwrap();
        wait_until("the container is gone", || project.containers().is_empty());
        assert_eq!(sleeper.count(), 0);
        resumes_with_its_first_trial(&project);
    }
}

#[test]
fn a_container_that_is_killed_is_reported_as_that() {
    let Some((project, _, run)) = half_done() else { return };
    project.shell(&format!("podman kill {}", project.containers()));
    let outcome = Outcome::from(run.wait_with_output().unwrap());
    outcome.exits(5).warns("the container ended before gatedrift did");
    resumes_with_its_first_trial(&project);
}

#[test]
fn ctrl_z_pauses_the_run_inside_too() {
    let Some((project, _, run)) = half_done() else { return };
    let table = format!(
        "podman top {} state args | grep -c '^T *gatedrift run' || :",
        project.containers()
    );
    for (sent, paused) in [(Signal::SIGTSTP, "1\n"), (Signal::SIGCONT, "0\n")] {
        wait_until("the pause has begun outside", || {
            sent == Signal::SIGTSTP || project.shell(&format!("ps -o state= {}", run.id())) == "T\n"
        });
        signal(&run, sent);
        wait_until("the run inside has followed", || project.shell(&table) == paused);
    }
    signal(&run, Signal::SIGINT);
    Outcome::from(run.wait_with_output().unwrap()).exits(130);
}
