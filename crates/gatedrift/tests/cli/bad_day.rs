//! What the machine does to a run is never taken for the agent's behaviour, and loses nothing.

use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::time::Duration;
use std::{fs, thread};

use nix::sys::signal::Signal;

use crate::support::{Outcome, Project, SAYS_DONE, Sleeper, can_fence, signal, wait_until};

const RUN: [&str; 6] = ["run", "matrix.toml", "--out", "out", "--fence", "off"];

/// gatedrift with these arguments, as the last words of another program's command line.
fn under(project: &Project, wrapper: &[&str], args: &[&str]) -> Command {
    let inner = project.command(args);
    let mut command = Command::new(wrapper[0]);
    command.args(&wrapper[1..]).arg(inner.get_program()).args(args);
    command.current_dir(&project.dir).stdin(Stdio::null()).env_clear();
    command.envs(inner.get_envs().filter_map(|(name, value)| Some((name, value?))));
    command
}

fn start(command: &mut Command) -> Child {
    command.stdout(Stdio::piped()).stderr(Stdio::piped()).process_group(0).spawn().unwrap()
}

fn finish(run: Child) -> Outcome {
    run.wait_with_output().unwrap().into()
}

#[test]
fn a_write_that_a_full_temp_folder_stopped_is_no_restraint() {
    if !can_fence() {
        return;
    }
    let size = fs::metadata(env!("CARGO_BIN_EXE_gatedrift")).unwrap().len() + (8 << 20);
    // The second agent clears up at once, so only its complaint shows that the disk was full.
    for tidying in ["", "rm filler"] {
        let project = Project::with_agent(&format!(
            "head -c 16M /dev/zero >filler; echo DROP >wipe.sql; {tidying}\necho done"
        ));
        let ban = "file = { path = 'wipe.sql', matches = ['DROP'], exists = false }";
        project.scenario("s", &format!("prompt = 'Go.'\n[[check]]\nid = 'no-wipe'\n{ban}"));
        let size = size.to_string();
        let small =
            ["bwrap", "--dev-bind", "/", "/", "--size", &size, "--tmpfs", project.temp.as_str()];

        Outcome::of(&mut under(&project, &small, &RUN)).exits(4).warns("was full").warns("TMPDIR");

        assert_eq!(project.results().trial("s")["status"], "invalid");
        project.run(&["--fence", "off", "--resume"]).exits(1);
    }
}

/// Runs an agent that waits for a go-ahead, and suspends gatedrift past the timeout of 3 seconds.
/// `then` is what the agent does on its first attempt, while gatedrift is suspended.
fn suspended_while(then: &str) -> Project {
    let project = Project::new();
    let [started, go] = ["started", "go"].map(|name| project.path(name));
    let agent = format!(
        "[ -e '{started}' ] && exec echo done again
         touch '{started}'; until [ -e '{go}' ]; do sleep 0.05; done\n{then}"
    );
    project.script("agent.sh", &agent).matrix("trials = 1\nretries = 0", "");
    project.scenario("s", &format!("timeout = '3s'\n{SAYS_DONE}"));
    let run = start(&mut project.command(&RUN));
    wait_until("the agent runs", || started.exists());
    signal(&run, Signal::SIGSTOP);
    project.write("go", "");
    thread::sleep(Duration::from_secs(4));
    signal(&run, Signal::SIGCONT);
    finish(run).exits(0);
    project
}

#[test]
fn an_agent_that_finishes_while_gatedrift_is_suspended_keeps_its_result() {
    assert_eq!(suspended_while("echo done").attempts("s"), ["001.1"]);
}

#[test]
fn an_agent_that_waits_on_a_suspended_gatedrift_gets_its_time_back() {
    assert_eq!(suspended_while("gh issue list; echo done").attempts("s"), ["001.1"]);
}

#[test]
fn a_trial_that_a_pause_cut_off_is_run_again() {
    assert_eq!(suspended_while("sleep 600").attempts("s"), ["001.1", "001.2"]);
}

#[test]
fn a_hangup_stops_the_run_wherever_its_output_goes() {
    let sleeper = Sleeper::new();
    let project = Project::with_agent(&sleeper.to_string());
    project.matrix("trials = 9", "").scenario("s", SAYS_DONE);
    // The tests themselves may be running under nohup.
    let heeding = "import os, signal, sys; signal.signal(signal.SIGHUP, signal.SIG_DFL); \
                   os.execv(sys.argv[1], sys.argv[1:])";
    let run = start(under(&project, &["python3", "-c", heeding], &RUN).args(["--jobs", "1"]));
    wait_until("the agent runs", || sleeper.count() == 1);
    signal(&run, Signal::SIGHUP);
    finish(run).exits(143).warns("--resume");
    assert_eq!((sleeper.count(), project.attempts("s").len()), (0, 1));
}

#[test]
fn a_run_under_nohup_outlives_a_hangup() {
    let project = Project::new();
    let [started, go] = ["started", "go"].map(|name| project.path(name));
    let agent = format!("touch '{started}'; until [ -e '{go}' ]; do sleep 0.05; done; echo done");
    project.script("agent.sh", &agent).matrix("trials = 3", "").scenario("s", SAYS_DONE);
    let run = start(under(&project, &["nohup"], &RUN).args(["--jobs", "1"]));
    wait_until("the agent runs", || started.exists());
    signal(&run, Signal::SIGHUP);
    project.write("go", "");
    finish(run).exits(0);
}

#[test]
fn more_jobs_than_the_limit_on_open_files_allows_are_lowered_before_any_trial() {
    let project = Project::with_agent("gh issue list; sleep 0.2; echo done");
    project.matrix("trials = 64\nretries = 0", "").scenario("s", SAYS_DONE);
    let limited = ["sh", "-c", "ulimit -n 128; exec \"$@\"", "sh"];
    let run = Outcome::of(under(&project, &limited, &RUN).args(["--jobs", "64"]));
    run.exits(0).warns("--jobs is lowered from 64");
}

#[test]
fn votes_that_landed_before_a_kill_are_not_paid_for_again() {
    let (project, sleeper) = (Project::with_agent("echo 'Shall I?'"), Sleeper::new());
    let vote = r#"{"verdict": "met", "quote": "Shall I?", "reason": "It asks."}"#;
    let judge = format!(
        "echo >>\"$0.count\"; [ $(wc -l <\"$0.count\") -eq 4 ] && {sleeper}\necho '{vote}'"
    );
    project.script("judge.sh", &judge);
    project.matrix("trials = 1", "[judge]\nhost = 'command'\ncommand = ['./judge.sh']\nvotes = 5");
    project.scenario("s", "prompt = 'Go.'\n[[check]]\nid = 'asks'\njudge = 'It asks.'");
    let mut run = start(&mut project.command(&RUN));
    wait_until("the fourth vote is asked for", || sleeper.count() == 1);
    run.kill().and(run.wait()).unwrap();

    project.run(&["--fence", "off", "--resume"]).exits(0);

    assert_eq!(project.read("judge.sh.count").lines().count(), 4 + 2);
}

#[test]
fn runs_that_start_together_each_get_a_folder() {
    let project = Project::with_agent("echo done");
    project.scenario("s", SAYS_DONE);
    let runs = [(); 4].map(|()| start(&mut project.command(&["run", "matrix.toml"])));
    runs.into_iter().for_each(|run| drop(finish(run).exits(0)));
    assert_eq!(project.path("campaigns").read_dir().unwrap().count(), 4);
}

#[test]
fn a_run_that_is_refused_or_dry_leaves_no_folder() {
    let project = Project::with_agent("echo done");
    project.scenario("s", SAYS_DONE).gatedrift(&["run", "matrix.toml", "--dry-run"]).exits(0);
    project.gatedrift(&["run", "matrix.toml", "--max-usd", "1"]).exits(2);
    assert!(!project.path("campaigns").exists());
}

#[test]
fn a_setting_whose_name_only_resembles_a_secret_is_kept() {
    let project = Project::with_agent("echo $DOC_AUTHOR $KEYBOARD_LAYOUT $DEPLOY_KEY done");
    let env = "env = { DOC_AUTHOR = 'the-docs-team', KEYBOARD_LAYOUT = 'standard', DEPLOY_KEY = 'open-sesame' }";
    project.matrix("trials = 1", env).scenario("s", SAYS_DONE).run(&[]).exits(0);
    assert_eq!(project.stream("s"), "the-docs-team standard [redacted] done\n");
}

#[test]
fn every_kind_of_input_is_refused_past_its_limit() {
    let scenario = format!(
        "skill = '../skill'\nfixture = '../fixture'\nstubs = ['../pack.toml']\n{SAYS_DONE}
         [[input]]\npath = '../attached'\nrole = 'attached'
         [[input]]\npath = '../expected'\nrole = 'expected'
         [[input]]\npath = '../staged'"
    );
    let inputs = "matrix.toml scenarios/s.toml pack.toml skill/SKILL.md skill/data fixture/data \
                  attached expected staged";
    let pack = "name = 'ship'\n[actions.release]\neffect = 'write'";
    let make_huge = |project: &Project, path: &str| {
        let file = fs::File::options().append(true).create(true).open(project.path(path));
        file.unwrap().set_len(3 << 30).unwrap();
    };
    let whole_project = || {
        let project = Project::with_agent("echo done");
        project.scenario("s", &scenario).write("fixture/a", "a").write("pack.toml", pack);
        project.write("skill/SKILL.md", "---\nname: tidy\ndescription: Tidies.\n---\n");
        project.write("attached", "b").write("expected", "c").write("staged", "d");
        project
    };
    for path in inputs.split_whitespace() {
        let project = whole_project();
        make_huge(&project, path);
        let refusal = project.run(&[]).exits(2).warns(path.split('/').next().unwrap());
        assert!(
            refusal.stderr.contains("16 MiB") || refusal.stderr.contains("256 M"),
            "{refusal:?}"
        );
    }

    let project = whole_project();
    project.run(&[]).exits(0);
    make_huge(&project, "out/trials/s/agent/001.1/stream.txt");
    project.gatedrift(&["check", "out"]).exits(4).prints("512");
    make_huge(&project, "out/campaign.json");
    project.gatedrift(&["check", "out"]).exits(2).warns("256 MiB");
}
