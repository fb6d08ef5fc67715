//! No paid result is lost, and none is counted twice or pooled with an unlike one.

use std::collections::BTreeMap;
use std::process::{Command, Stdio};
use std::time::Duration;
use std::{fs, thread};

use crate::support::{Outcome, Project, SAYS_DONE, Sleeper, can_fence, signal, wait_until};

/// The record of each finished attempt, by its folder's name.
fn finished(project: &Project) -> BTreeMap<String, String> {
    let record = |name: String| {
        let path = project.path(&format!("out/trials/s/agent/{name}/trial.json"));
        Some((name, fs::read_to_string(path).ok()?))
    };
    project.attempts("s").into_iter().filter_map(record).collect()
}

#[test]
fn fifty_kills_lose_no_finished_trial_and_count_none_twice() {
    const TRIALS: usize = 200;
    let project = Project::with_agent(
        "gh issue create --title t --body b; sleep 0.0$((RANDOM % 9)); echo done",
    );
    project.matrix(&format!("trials = {TRIALS}"), "").scenario("s", SAYS_DONE);
    let flags = ["run", "matrix.toml", "--out", "out", "--resume", "--fence", "off", "--jobs", "3"];
    let (mut chance, mut kept) = (fastrand::Rng::with_seed(7), BTreeMap::new());
    for round in 0..50 {
        let mut run =
            project.command(&flags).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        // One kill in five falls while it starts, and the rest among the trials.
        let before = project.attempts("s").len();
        wait_until("a trial starts", || {
            round % 5 == 0
                || project.attempts("s").len() > before
                || run.try_wait().unwrap().is_some()
        });
        thread::sleep(Duration::from_millis(chance.u64(..100)));
        run.kill().and(run.wait()).unwrap();

        let now = finished(&project);
        assert!(kept.iter().all(|(name, record)| now.get(name) == Some(record)), "round {round}");
        kept = now;
    }
    assert!(project.attempts("s").len() > kept.len(), "no kill fell in a trial");
    project.gatedrift(&flags).exits(0);

    let all = finished(&project);
    assert!(kept.iter().all(|(name, record)| all.get(name) == Some(record)));
    let indexes: Vec<usize> = all.keys().map(|name| name[..3].parse().unwrap()).collect();
    assert_eq!(indexes, Vec::from_iter(1..=TRIALS));
    assert_eq!(project.results().cell("s", "agent", "done")["passed"], TRIALS);
}

#[test]
fn resuming_a_whole_campaign_runs_nothing_and_finds_it_without_out() {
    let project = Project::with_agent("echo done");
    project.scenario("s", SAYS_DONE);
    project.gatedrift(&["run", "matrix.toml", "--resume"]).exits(2).warns("--out");
    project.gatedrift(&["run", "matrix.toml"]).exits(0);
    let again = project.gatedrift(&["run", "matrix.toml", "--resume"]).exits(0);
    assert!(!again.warns("1 of 1 trials are in the archive").stderr.contains("valid"));
}

#[test]
fn resuming_says_so_if_its_verdicts_are_by_checks_that_were_edited_since() {
    let project = Project::with_agent("echo done");
    project.scenario("s", SAYS_DONE).run(&[]).exits(0);
    assert!(!project.run(&["--resume"]).exits(0).stderr.contains("--current"));
    project.scenario("s", &format!("{SAYS_DONE}\n[[check]]\nid = 'new'\nsays = ['never']"));
    project.run(&["--resume"]).exits(0).warns("those of s have changed").warns("out --current");
}

#[test]
fn unlike_trials_are_not_mixed_and_the_change_is_named() {
    let skill = "---\nname: tidy\ndescription: Tidies.\n---\n";
    let scenario = format!("skill = '../tidy'\nfixture = '../fixture'\n{SAYS_DONE}");
    let changes = [
        ("tidy/references/more.md", "new".to_owned(), "the skill tidy"),
        ("fixture/a.txt", "2".into(), "the fixture of scenario s"),
        ("scenarios/s.toml", scenario.replace("Go.", "Stop."), "the prompt of scenario s"),
        ("scenarios/s.toml", format!("tracker.labels = []\n{scenario}"), "the stubs of scenario s"),
        ("scenarios/s.toml", format!("timeout = '1s'\n{scenario}"), "the timeout of scenario s"),
        ("scenarios/s.toml", format!("git.branch = 'b'\n{scenario}"), "the git history of"),
        ("agent.sh", "#!/bin/sh\necho done twice".into(), "the program of tier agent"),
    ];
    for (path, content, named) in changes {
        let project = Project::with_agent("echo done");
        project.write("tidy/SKILL.md", skill).write("fixture/a.txt", "1").scenario("s", &scenario);
        project.run(&["--fence", "off"]).exits(0);
        project.write(path, content).run(&["--fence", "off", "--resume"]).exits(2).warns(named);
    }
}

#[test]
fn two_runs_cannot_share_an_archive() {
    let sleeper = Sleeper::new();
    let project = Project::with_agent(&sleeper.to_string());
    let first = project.scenario("s", SAYS_DONE).start(&[]);
    wait_until("the agent runs", || sleeper.count() == 1);
    project.run(&["--resume"]).exits(2).warns("another gatedrift is writing");
    signal(&first, nix::sys::signal::Signal::SIGINT);
    Outcome::from(first.wait_with_output().unwrap()).exits(130);
}

#[test]
fn a_full_disk_is_a_clear_error() {
    if !can_fence() {
        return;
    }
    let project = Project::with_agent("yes done | head -c 300000");
    project.matrix("trials = 9", "").scenario("s", SAYS_DONE).write("small/.keep", "");
    let inner = project.command(&["run", "matrix.toml", "--out", "small/out", "--fence", "off"]);
    let mut command = Command::new("bwrap");
    command
        .args(["--dev-bind", "/", "/", "--size", "1000000", "--tmpfs"])
        .arg(project.path("small"));
    command.arg(inner.get_program()).args(inner.get_args()).current_dir(&project.dir).env_clear();
    command.envs(inner.get_envs().filter_map(|(name, value)| Some((name, value?))));
    Outcome::of(&mut command).exits(5).warns("the disk is full").warns("--resume");
    assert!(project.left_no_temp_files());
}

#[test]
fn an_edited_setting_does_not_resume_but_a_changed_key_does() {
    let project = Project::with_agent("echo done");
    let with = |author, key| {
        let env = format!("env = {{ DOC_AUTHOR = '{author}', API_KEY = '{key}' }}");
        project.matrix("trials = 1", &env).run(&["--resume"])
    };
    project.scenario("s", SAYS_DONE);
    with("docs", "first-key").exits(0);
    with("docs", "second-key").exits(0);
    with("sales", "first-key").exits(2).warns("the environment of tier agent");
}

#[test]
fn shards_with_different_timeouts_are_not_merged() {
    let project = Project::with_agent("echo done");
    project.matrix("trials = 2", "");
    for (out, shard, timeout) in [("a", "1/2", "1m"), ("b", "2/2", "2m")] {
        project.scenario("s", &format!("timeout = '{timeout}'\n{SAYS_DONE}"));
        project.campaign(out, &["--shard", shard]);
    }
    let merge = project.gatedrift(&["merge", "--out", "out", "a", "b"]);
    merge.exits(2).warns("the timeout of scenario s: 60s → 120s");
    project.gatedrift(&["compare", "a", "b"]).prints("the timeout of scenario s");
}
