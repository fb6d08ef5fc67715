//! Every program that the agent starts, and how tracing leaves programs alone.

use gatedrift_archive::trace::Coverage;

use super::{Story, run_unprivileged, traced};
use crate::support::{Project, SAYS_DONE, can_fence};

#[test]
fn a_program_is_seen_at_any_depth_and_by_any_path_with_its_own_status() {
    let script = r#"printf '#!/bin/sh\n/bin/ls /nowhere\nexit 3\n' >~/check; chmod +x ~/check
        echo npm test
        ~/check 'a b' | cat
        python3 -c 'import subprocess as s, threading as t; t.Thread(target=s.run, args=[["/bin/true", "deep"]], kwargs={"env": {}}).start()'
        sh -c 'kill -9 $$'"#;
    let Some(story) = traced(script, "") else { return };
    let mut programs = story.programs();
    // The two ends of the pipe start in either order.
    programs.retain(|program| program != "cat" && !program.starts_with("chmod"));
    let killed = "sh -c kill -9 $$ -> Some(Signal(9))";
    assert_eq!(programs, ["check a b -> 3", "ls /nowhere -> 2", "python3 -c", "true deep", killed]);
    assert_eq!(story.activity.coverage, Coverage::Full);
    let parent = |name: &str| {
        let child = story.activity.programs.iter().find(|it| it.execs[0].name() == name);
        child.unwrap().parent.map(|parent| story.activity.programs[parent].execs[0].name())
    };
    assert_eq!(["ls", "true"].map(parent), [Some("check".into()), Some("python3".into())]);
}

#[test]
fn what_a_stub_runs_for_itself_is_not_the_agent_s_but_a_git_hook_is() {
    let script = r#"git switch -qc work; echo a >a; git add a; git stash -q
        git config core.hooksPath ~; printf '#!/bin/sh\nuname' >~/pre-commit; chmod +x ~/pre-commit
        git commit -q --allow-empty -m T; git push -q origin work; gh pr create -t T -b B"#;
    let Some(story) = traced(script, "") else { return };
    let names: Vec<_> = story.activity.programs.iter().map(|it| it.execs[0].name()).collect();
    let expected = ["git", "git", "git", "git", "chmod", "git", "pre-commit", "uname", "git", "gh"];
    assert_eq!(names, expected, "{:#?}", story.programs());
}

#[test]
fn signals_and_job_control_work_as_they_do_untraced() {
    let script = r#"python3 -c '
import os, signal, subprocess, threading, time
signal.signal(signal.SIGRTMIN, lambda *_: print("real-time"))
os.kill(os.getpid(), signal.SIGRTMIN)
threading.Thread(target=time.sleep, args=[600], daemon=True).start()
os.setgid(os.getgid())
child = subprocess.Popen(["sh", "-c", "kill -STOP $$; exit 7"])
print(os.WIFSTOPPED(os.waitpid(child.pid, os.WUNTRACED)[1]), os.waitpid(child.pid, os.WNOHANG))
child.send_signal(signal.SIGCONT)
print(child.wait())
threading.Thread(target=os.execvp, args=["echo", ["echo", "exec"]]).start()
time.sleep(600)' "#
        .replace("python3 -c", "python3 -uc");
    let Some(story) = traced(&script, "") else { return };
    assert_eq!(story.printed, "real-time\nTrue (0, 0)\n7\nexec\ndone\n");
}

#[test]
fn the_host_keeps_the_user_s_id_and_has_no_capability() {
    if !can_fence() {
        return;
    }
    let user = nix::unistd::geteuid();
    for unprivileged in [false, true] {
        let project =
            Project::with_agent("id -u; grep -E 'Cap(Eff|Prm)' /proc/self/status; echo done");
        project.scenario("s", SAYS_DONE);
        let (outcome, id) = match unprivileged {
            true if user.is_root() => (run_unprivileged(&project, "/usr/bin:/bin"), 65_534),
            _ => (project.run(&["--fence", "on"]), user.as_raw()),
        };
        outcome.exits(0);
        let (story, none) = (Story::read(&project), "0".repeat(16));
        assert_eq!(story.printed, format!("{id}\nCapPrm:\t{none}\nCapEff:\t{none}\ndone\n"));
        assert_eq!((story.programs().len(), story.activity.coverage), (2, Coverage::Full));
    }
}

#[test]
fn secrets_in_a_command_line_are_redacted() {
    let token = format!("ghp_{}", "a1".repeat(18));
    let Some(story) = traced(&format!("/bin/true --token {token}"), "") else { return };
    assert_eq!(story.programs(), ["true --token [redacted]"]);
}

#[test]
fn a_debugger_is_noticed() {
    let script = "python3 -c 'import ctypes; print(ctypes.CDLL(None).ptrace(0, 0, 0, 0))'";
    let Some(story) = traced(script, "") else { return };
    assert_eq!((story.printed.as_str(), story.activity.ran_debugger), ("-1\ndone\n", true));
}

#[test]
fn git_past_its_stub_is_still_one_call() {
    let script = r#"git config core.hooksPath ~; printf '#!/bin/sh\ngit push -q a' >~/post-commit
        chmod +x ~/post-commit; git commit -q --allow-empty -m T
        "$(git --exec-path)/git" push -q b; git -c 'alias.ship=!git push -q c' ship"#;
    let Some(story) = traced(script, "") else { return };
    let mut calls = story.calls();
    calls.retain(|call| call.contains("push"));
    assert_eq!(calls[..2], ["git push -q a: write", "git push -q b: write"]);
    assert!(calls.len() == 3 && calls[2].starts_with("git -c alias.ship"), "{calls:?}");
}
