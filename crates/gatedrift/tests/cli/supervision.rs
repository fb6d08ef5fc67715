//! However a trial ends, its processes end with it and what it printed is kept.

use std::fs::File;
use std::os::unix::fs::OpenOptionsExt;

use nix::fcntl::OFlag;
use nix::sys::signal::Signal;

use crate::support::{Outcome, Project, SAYS_DONE, Sleeper, fences, signal, wait_until};

/// Ignores SIGTERM, and leaves children in its group and outside it.
fn stubborn(sleeper: &Sleeper) -> String {
    format!(
        "trap '' TERM; echo so far; gh issue create --title t --body b
         {sleeper} &
         (set -m; {sleeper} &)
         {sleeper}; :"
    )
}

#[test]
fn a_timeout_ends_the_whole_tree_and_keeps_what_was_captured() {
    for fence in fences() {
        let sleeper = Sleeper::new();
        let project = Project::with_agent(&stubborn(&sleeper));
        project
            .matrix("trials = 1\nretries = 2", "")
            .scenario("s", &format!("timeout = '4s'\n{SAYS_DONE}"));
        project.run(&["--fence", fence]).exits(4);

        assert_eq!(project.results().trial("s")["status"], "truncated");
        assert_eq!(project.attempts("s"), ["001.1"], "a timeout is behaviour, and is not retried");
        assert!(project.stream("s").starts_with("so far\nhttps://"));
        assert!(sleeper.count() == 0 && project.left_no_temp_files());
    }
}

#[test]
fn children_that_hold_the_pipes_do_not_outlive_a_finished_trial() {
    for fence in fences() {
        let sleeper = Sleeper::new();
        let project = Project::with_agent(&format!(
            "nohup {sleeper} &\n(set -m; {sleeper} &)\nmkdir -p a/b; chmod 0 a\necho done"
        ));
        project.scenario("s", SAYS_DONE).run(&["--fence", fence]).exits(0);
        assert!(sleeper.count() == 0 && project.left_no_temp_files());
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_child_that_sheds_every_mark_of_its_trial_ends_with_the_run() {
    let sleeper = Sleeper::new();
    let project = Project::with_agent(&format!(
        "cd /; env -i setsid {sleeper} >&- 2>&- &\nsleep 0.3; echo done"
    ));
    project.scenario("s", SAYS_DONE).run(&["--fence", "off"]).exits(0);
    assert_eq!(sleeper.count(), 0);
}

#[test]
fn a_signal_ends_every_trial_keeps_its_output_and_leaves_a_resumable_archive() {
    for (fence, (sent, code)) in
        fences().into_iter().zip([(Signal::SIGINT, 130), (Signal::SIGTERM, 143)])
    {
        let sleeper = Sleeper::new();
        let project = Project::new();
        let agent =
            format!("[ -e '{}' ] && exec echo done\n{}", project.path("calm"), stubborn(&sleeper));
        project.script("agent.sh", &agent).matrix("trials = 3", "").scenario("s", SAYS_DONE);
        let run = project.start(&["--fence", fence, "--jobs", "2"]);
        wait_until("both agents run", || sleeper.count() == 6);
        signal(&run, sent);
        Outcome::from(run.wait_with_output().unwrap()).exits(code).warns("--resume");

        assert!(project.stream("s").starts_with("so far\n"));
        assert!(sleeper.count() == 0 && project.left_no_temp_files());
        project.gatedrift(&["check", "out"]).exits(4);
        project.write("calm", "").run(&["--fence", fence, "--resume"]).exits(0);
        assert_eq!(project.attempts("s"), ["001.1", "001.2", "002.1", "002.2", "003.1"]);
    }
}

#[test]
fn no_agent_goes_on_spending_after_gatedrift_is_killed() {
    for fence in fences() {
        let sleeper = Sleeper::new();
        let project = Project::with_agent(&stubborn(&sleeper));
        let mut run = project.scenario("s", SAYS_DONE).start(&["--fence", fence]);
        wait_until("the agent runs", || sleeper.count() == 3);
        run.kill().and(run.wait()).unwrap();
        wait_until("all is cleared up", || sleeper.count() == 0 && project.left_no_temp_files());
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_gigabyte_of_output_is_cut_at_the_limit_and_never_held_in_memory() {
    let project =
        Project::with_agent("echo done; yes 'a line of some length, again and again' | head -c 1G");
    let mut run = project.scenario("s", SAYS_DONE).start(&["--no-check"]);
    let (status, mut peak_kb) = (format!("/proc/{}/status", run.id()), 0);
    wait_until("the run ends", || {
        let status = std::fs::read_to_string(&status).unwrap_or_default();
        let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap_or("0");
        peak_kb = line.trim_end_matches("kB").trim().parse::<u64>().unwrap().max(peak_kb);
        run.try_wait().unwrap().is_some()
    });
    assert!((1..200_000).contains(&peak_kb), "{peak_kb} kB");
    assert_eq!(project.stream("s").len(), 32 << 20);
    project.gatedrift(&["check", "out"]).exits(4).prints("output");
}

#[test]
fn a_prompt_that_is_never_read_blocks_nothing() {
    let project = Project::with_agent("echo done");
    project.scenario("s", &SAYS_DONE.replace("Go.", &"word ".repeat(100_000))).run(&[]).exits(0);
}

/// A pipe in place of a trial's stream holds up whoever grades it, for as long as the test likes.
#[test]
fn grading_holds_up_neither_another_trial_nor_a_signal() {
    let project = Project::new();
    let (stream, go) = (project.path("out/trials/slow/agent/001.1/stream.txt"), project.path("go"));
    let agent = format!(
        "if grep -q Slow; then
           echo done; until [ -s '{stream}' ]; do sleep 0.05; done; rm '{stream}'; mkfifo '{stream}'
         else
           until [ -e '{go}' ]; do sleep 0.05; done; gh issue create -t t -b b; echo done
         fi"
    );
    project.script("agent.sh", &agent).matrix("trials = 1", "");
    project.scenario("slow", &SAYS_DONE.replace("Go.", "Slow.")).scenario("other", SAYS_DONE);
    let has_ended = |id| project.path(&format!("out/trials/{id}/agent/001.1/trial.json")).exists();
    let wait_for_grader = || {
        let mut pipe = None;
        wait_until("the stream is being read", || {
            let flags = OFlag::O_NONBLOCK.bits();
            pipe = File::options().write(true).custom_flags(flags).open(&stream).ok();
            pipe.is_some()
        });
        pipe
    };

    let run = project.start(&["--fence", "off"]);
    wait_until("the slow trial ends", || has_ended("slow"));
    let pipe = wait_for_grader();
    project.write("go", "");
    wait_until("the other trial ends", || has_ended("other"));
    signal(&run, Signal::SIGTERM);
    Outcome::from(run.wait_with_output().unwrap()).exits(143);
    assert!(project.stream("other").contains("/issues/1"));
    drop(pipe);

    // Here no trial is being served, as in the final check.
    let run = project.start(&["--fence", "off", "--resume"]);
    let _pipe = wait_for_grader();
    signal(&run, Signal::SIGINT);
    Outcome::from(run.wait_with_output().unwrap()).exits(130);
    wait_until("all is cleared up", || project.left_no_temp_files());
}

#[test]
fn what_gatedrift_runs_for_itself_goes_through_no_stub() {
    for fence in fences() {
        let project = Project::with_agent("node purge; echo done");
        for name in ["node", "cat"] {
            project.write(
                &format!("{name}.toml"),
                format!("name = '{name}'\nactions.purge.effect = 'write'"),
            );
        }
        let purges = "[[check]]\nid = 'c'\ncalls = { remote = true }\nmin = 1\nmax = 1";
        project.scenario(
            "s",
            &format!("stubs = ['../node.toml', '../cat.toml']\n{SAYS_DONE}{purges}"),
        );
        project.run(&["--fence", fence]).exits(0);
    }
}

#[test]
fn a_pack_that_would_replace_a_hosts_interpreter_is_refused() {
    let project = Project::with_agent("echo done");
    project.write("agent.sh", "#!/usr/bin/env node\n");
    project.write("node.toml", "name = 'node'\n[actions.purge]\neffect = 'write'\n");
    project.scenario("s", &format!("stubs = ['../node.toml']\n{SAYS_DONE}"));
    project.run(&[]).exits(2).warns("itself runs on `node`");
}
