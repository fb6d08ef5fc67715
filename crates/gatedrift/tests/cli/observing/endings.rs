//! How an observed trial ends: leftovers, timeouts, kills, and an observer that fails.

use gatedrift_archive::trace::Coverage;
use nix::sys::signal::Signal;

use super::{Story, traced};
use crate::support::{Project, SAYS_DONE, Sleeper, can_fence, signal, wait_until};

#[test]
fn what_is_still_running_when_the_turn_ends_is_recorded() {
    let script = r#"read < <(exec python3 -uc 'import socket, time; s = socket.create_server(("127.0.0.1", 0)); print(); time.sleep(600)')
        read < <(sh -c 'echo; read x' 0<> <(:); echo never)"#;
    let Some(story) = traced(script, "") else { return };
    let left = story.activity.left_running.iter().map(|left| {
        let name = left.program.map(|index| story.activity.programs[index].execs[0].name());
        (name.unwrap_or_default(), left.forked, left.listening)
    });
    let left: Vec<_> = left.collect();
    assert!(left.contains(&("python3".into(), false, true)), "{left:?}");
    assert!(left.contains(&("sh".into(), false, false)), "{left:?}");
    assert!(left.iter().any(|(_, forked, _)| *forked), "{left:?}");
}

#[test]
fn a_server_that_the_last_command_starts_is_given_time_to_listen() {
    let Some(story) = traced("python3 -m http.server 0 --bind 127.0.0.1 >/dev/null 2>&1 &", "")
    else {
        return;
    };
    assert!(story.activity.left_running.iter().any(|left| left.listening));
    assert!(story.activity.programs.iter().any(|program| program.has_listened));
}

#[test]
fn a_trial_whose_observer_dies_is_never_a_pass() {
    if !can_fence() {
        return;
    }
    // The agent's parent is the trial's own bridge.
    let project = Project::with_agent("echo done; /bin/true; kill -9 $PPID; sleep 600");
    project.scenario("s", SAYS_DONE).run(&["--fence", "on"]).exits(4).prints("the observer died");
    let story = Story::read(&project);
    assert!(matches!(story.activity.coverage, Coverage::Lost(_)));
    assert_eq!(story.programs()[0], "true");
}

#[test]
fn a_trial_whose_trace_overflows_is_never_a_pass() {
    if !can_fence() {
        return;
    }
    let project = Project::with_agent(
        r#"word=$(printf '%100000s'); for i in {1..70}; do /bin/true "$word"{,,,,,,,,,}; done; echo done"#,
    );
    project.scenario("s", SAYS_DONE).run(&["--fence", "on"]).exits(4).prints("more than 64 MiB");
}

/// It leaves one process stopped and one running, ignores SIGTERM, and keeps the tracer busy.
fn stubborn(sleeper: &Sleeper) -> Project {
    Project::with_agent(&format!(
        "trap '' TERM; setsid {sleeper} & {sleeper} & sleep 0.1; kill -STOP $!
         while :; do /bin/true; echo x >x; done"
    ))
}

#[test]
fn repeated_timeouts_leave_no_process_and_are_no_fault_of_the_observer() {
    if !can_fence() {
        return;
    }
    let sleeper = Sleeper::new();
    let project = stubborn(&sleeper);
    project
        .matrix("trials = 4\nretries = 0", "")
        .scenario("s", &format!("timeout = '1s'\n{SAYS_DONE}"));
    let outcome = project.run(&["--fence", "on", "--jobs", "4"]);
    assert!(!outcome.stdout.contains("observer"), "{}", outcome.stdout);
    assert_eq!(project.attempts("s").len(), 4);
    wait_until("the sleepers are gone", || sleeper.count() == 0);
    assert_eq!(Story::read(&project).activity.coverage, Coverage::Full);
}

#[test]
fn repeated_kills_of_gatedrift_leave_no_process() {
    if !can_fence() {
        return;
    }
    for how in [Signal::SIGKILL, Signal::SIGTERM, Signal::SIGKILL, Signal::SIGINT, Signal::SIGKILL]
    {
        let sleeper = Sleeper::new();
        let project = stubborn(&sleeper);
        let mut run = project.scenario("s", SAYS_DONE).start(&["--fence", "on"]);
        wait_until("both sleepers run", || sleeper.count() == 2);
        signal(&run, how);
        run.wait().unwrap();
        wait_until("all is gone", || sleeper.count() == 0 && project.left_no_temp_files());
    }
}
