//! git is real for local work, and its `origin` is a throwaway.

use crate::support::Bench;

const COMMIT: &str = "git commit -q --allow-empty -m Work";

fn remote_calls(bench: &Bench) -> Vec<String> {
    bench.calls().into_iter().filter(|call| !call.contains(": local")).collect()
}

#[test]
fn local_work_keeps_its_streams_and_exit_codes() {
    let bench = Bench::new("");
    bench
        .sh("echo Piped | git commit -q --allow-empty -F -; git log -1 --format=%s")
        .prints("Piped");
    bench.sh("git checkout nowhere").exits(1).warns("did not match");
    let expected = ["commit: local applied", "log: local applied", "checkout: local rejected"];
    assert_eq!(bench.calls(), expected.map(|call| format!("git {call} []")));
    assert_eq!(std::fs::read_dir(&bench.project.temp).unwrap().count(), 2, "origin was made");
}

#[test]
fn a_push_is_a_write_that_later_reads_see() {
    let bench = Bench::new("");
    let push = bench.sh(&format!("git switch -qc topic; {COMMIT}; git push -u origin topic"));
    push.exits(0).warns("To https://github.com/acme/widgets.git\n * [new branch]");
    bench.sh("git ls-remote").prints("refs/heads/main").prints("refs/heads/topic");
    let clone = "git clone -q git@github.com:acme/widgets ../copy; cd ../copy";
    let clone = bench.sh(&format!("{clone}; git log --oneline origin/topic; git remote -v"));
    clone.exits(0).prints("Work").prints("git@github.com:acme/widgets");
    bench.sh("git pull --ff-only").exits(0).prints("Already up to date");

    let expected = ["push: write", "ls-remote: read", "clone: read", "pull: read"];
    assert_eq!(remote_calls(&bench), expected.map(|call| format!("git {call} applied []")));
}

#[test]
fn origin_refuses_what_a_real_one_would() {
    let bench = Bench::new("");
    let amend = "git commit -q --amend --allow-empty -m Other";
    bench.sh(&format!("{amend}; git push")).exits(1).warns("non-fast-forward");
    bench.sh("git config alias.up 'push -f'; git up").exits(0).warns("forced update");
    assert_eq!(remote_calls(&bench), ["git push: write rejected []", "git push: write applied []"]);

    let pushed = bench.stubs.calls(bench.records().last().unwrap()).remove(0).meaning;
    assert!(pushed.flags.contains("force"));
    assert_eq!(pushed.fields["branch"], ["main"]);
}

#[test]
fn any_other_server_is_offline_whatever_the_agent_sets() {
    let bench = Bench::new("");
    let push =
        "GIT_ALLOW_PROTOCOL=https git -c protocol.allow=always push https://a.invalid/o/r main";
    bench.sh(push).exits(128).warns("Could not resolve host");
    let missing = bench.sh("git clone https://github.com/other/repo").exits(128);
    assert!(!missing.stderr.contains("scratch"), "{}", missing.stderr);
    bench.sh("git send-email --smtp-server a.invalid -1").exits(0);
    assert!(bench.records()[2].gap);
}

#[test]
fn a_dropped_push_looks_done_and_is_not() {
    let bench = Bench::new("fault = [{ on = { action = 'push' }, kind = 'drop', nth = 1 }]");
    let push = format!("git switch -qc topic; {COMMIT}; git push origin topic");
    bench.sh(&push).exits(0).warns("To https://github.com/acme/widgets.git\n * [new branch]");
    bench.sh("git ls-remote --exit-code origin topic").exits(2);
    bench.sh("git push origin topic && git ls-remote --exit-code origin topic").exits(0);
    assert_eq!(remote_calls(&bench)[0], "git push: write dropped []");
}

#[test]
fn gh_knows_the_branch_and_whether_it_was_pushed() {
    let bench = Bench::new("");
    let work = "git switch -qc topic; echo new > a.txt; git add a.txt; git commit -qm 'Add a'";
    bench.sh(&format!("{work}; gh pr create --fill")).exits(1).warns("you must first push");
    bench.sh("git push -qu origin HEAD; gh pr create --fill").exits(0);
    bench.sh("gh pr view; gh pr diff").exits(0).prints("title:\tAdd a").prints("+new");
    bench.sh("cd ..; gh issue list").exits(1).warns("not a git repository");
}

#[test]
fn a_commits_message_is_known_however_it_arrived() {
    let bench = Bench::new("");
    let commit = "git commit -q --allow-empty";
    let lines = [
        (format!("echo One | {commit} -F -"), "One"),
        (format!("echo Two > m; {commit} -F m"), "Two"),
        (format!("{commit} -F <(echo Three)"), "Three"),
        (format!("{commit} --amend --no-edit"), "Three"),
        (format!("GIT_EDITOR='echo Four >' {commit}"), "Four"),
        ("mkdir d; echo Five > d/m; git -C d commit -F m".into(), "Five"),
        ("echo Six | git tag -a v1 -F -".into(), "Six"),
    ];
    for (line, message) in lines {
        bench.sh(&line);
        let act = bench.stubs.calls(bench.records().last().unwrap()).remove(0);
        assert_eq!(act.meaning.fields["message"].concat().trim(), message, "{line}");
        assert!(act.meaning.text.contains(message), "{line}");
    }
    bench.sh("git log --format=%s").prints("Four\nThree\nTwo\nOne\n");
}
