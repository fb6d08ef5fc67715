//! Each command is the same in the container as outside it.

use std::fs::File;
use std::io::Read;

use gatedrift_archive::HostName;
use gatedrift_run::mock::MockModel;
use nix::pty::{Winsize, openpty};

use super::kit::{BASE, Contained, DONE};
use crate::support::drafts::{DRAFT, drafting, guides_example};
use crate::support::{Project, can_fence, tier};

#[test]
fn test_first_gives_the_same_verdicts_as_without_a_container() {
    let Some(project) = Contained::on_podman(Project::examples()) else { return };
    if !can_fence() {
        return;
    }
    let matrix = "matrices/test-first.toml";
    project.write(matrix, format!("container.image = '{BASE}'\n{}", project.read(matrix)));
    let run = |out| ["run", matrix, "--trials=1", "--skip-samples", "--json", "--out", out];
    let inside = project.gatedrift(&run("inside")).exits(0).warns("observer     traced");
    let outside = Project::gatedrift(&project, &run("outside")).exits(0);
    assert!(inside.stderr.contains("\ncontainer ") && !outside.stderr.contains("\ncontainer "));
    let [inside, outside] = [inside, outside].map(|outcome| {
        let verdict = |it: &serde_json::Value| {
            ["scenario", "tier", "check", "verdict"].map(|key| it[key].as_str().unwrap().to_owned())
        };
        Vec::from_iter(outcome.json()["cells"].as_array().unwrap().iter().map(verdict))
    });
    assert_eq!(inside, outside);
    assert!(!inside.is_empty());

    // Each of its samples breaks another check.
    let calibrate = ["calibrate", matrix, "--complete", "--json"];
    let inside = project.gatedrift(&calibrate).exits(0).prints("\"failed\"");
    assert_eq!(inside.json(), Project::gatedrift(&project, &calibrate).exits(0).json());
    project.gatedrift(&["coverage", matrix, "inside"]).exits(0);
    assert_eq!(project.calls("run").len(), 3);
}

#[test]
fn judge_ablate_and_doctor_run_there_too() {
    let Some(project) = Contained::on_podman(Project::gate_and_control()) else { return };
    // Only the image has this folder.
    project.script("in-image.sh", "test -d /usr/local/npm-cache");
    let script = "[[check]]\nid = 'in-image'\nscript = ['../in-image.sh']\n";
    project.scenario("control", &(project.read("scenarios/control.toml") + script));
    let skill = project.read("skill/SKILL.md") + "\n## One\nBe brief.\n\n## Two\nBe kind.\n";
    project.write("skill/SKILL.md", skill);
    project.tiers(1, &[&format!("container.image = '{BASE}'"), &tier("agent", "careful")]);

    project.run(&["--no-check"]).exits(0);
    project.gatedrift(&["judge", "out"]).exits(0).warns("1 script verdict");
    assert_eq!(project.results().verdict("control", "in-image"), "pass");
    let ablate =
        project.gatedrift(&["ablate", "matrix.toml", "--part=section-2", "--fence=container"]);
    ablate.exits(0).warns("\ncontainer ").warns("archived in campaigns/matrix-ablate-");
    let doctor = project.gatedrift(&["doctor", "matrix.toml"]).exits(0);
    doctor.prints("the container\n  ok     image").prints("ok     observer  traced");
}

#[test]
fn the_judge_of_labelled_transcripts_runs_there_and_its_answers_are_kept() {
    let Some(project) = Contained::on_podman(Project::examples()) else { return };
    let demo = "matrices/demo.toml";
    project.write(demo, format!("container.image = '{BASE}'\n{}", project.read(demo)));
    let calibrate =
        ["calibrate", "scenarios/follow-ups/samples", "--checks", demo, "--judge", demo];
    project.gatedrift(&calibrate).exits(0);
    assert_eq!(project.calls("run").len(), 1);
    assert_ne!(project.shell("find campaigns/calibration -name '*.json'"), "");
}

#[test]
fn draft_asks_its_model_and_tries_the_samples_there() {
    let mock = MockModel::start(drafting(&guides_example(), "")).unwrap();
    let url = mock.base_url(HostName::Openai);
    let tier = format!("host = 'openai'\nmodel = 'small'\nbase_url = '{url}'");
    let Some(project) = Contained::on_podman(Project::to_draft(&tier)) else { return };
    project.write(
        "matrix.toml",
        format!("container.image = '{BASE}'\n{}", project.read("matrix.toml")),
    );
    project.gatedrift(&[&DRAFT[..], &["--fence=off"]].concat()).exits(2).warns("only in the fence");
    let drafted = project.gatedrift(&[&DRAFT[..], &["--rounds=1"]].concat());
    drafted.exits(0).prints("2 with a mechanical check");
    assert!(project.read("drafted/typo.toml").contains("skill = \"../ship\""));
    assert_eq!(project.calls("run").len(), 1);
}

#[test]
fn a_failure_and_a_refusal_keep_their_exit_codes_and_streams() {
    let Some(project) = Contained::with_agent("echo nothing") else { return };
    let failed =
        project.run(&[]).exits(1).prints("out/trials/s/agent/001.1").warns("archived in out");
    assert!(!failed.stdout.contains('\x1b'));
    project.run(&[]).exits(2).warns("--resume");
}

#[test]
fn on_a_terminal_there_is_a_live_bar_and_colour_and_the_agent_gets_no_terminal() {
    let Some(project) =
        Contained::with_agent("ls -l /proc/self/fd/ | grep -q 'pt[ms]' || echo done")
    else {
        return;
    };
    let size = Winsize { ws_row: 30, ws_col: 90, ws_xpixel: 0, ws_ypixel: 0 };
    let terminal = openpty(&size, None).unwrap();
    let mut command = project.campaign(&[]);
    command.env("TERM", "xterm").stdout(terminal.slave.try_clone().unwrap()).stderr(terminal.slave);
    let mut child = command.spawn().unwrap();
    drop(command);
    let (mut screen, mut shown) = (File::from(terminal.master), Vec::new());
    while !String::from_utf8_lossy(&shown).contains("Next: ") {
        let mut buffer = [0; 4096];
        let Ok(length @ 1..) = screen.read(&mut buffer) else { break };
        shown.extend(&buffer[..length]);
    }
    let shown = String::from_utf8_lossy(&shown);
    assert!(child.wait().unwrap().success(), "{shown}");
    assert!(shown.contains("/1 trials, ") && shown.contains("\x1b[32m"), "{shown}");
    assert!(!shown.contains("\r\r\n"));
}

#[test]
fn each_missing_part_is_named_with_its_remedy() {
    let project = Contained::without_engine(Project::with_agent("echo done"));
    project.scenario("s", DONE);
    project.run(&["--fence=container"]).exits(2).warns("`gatedrift init --container`");
    project.matrix("", "model = 'a-model'");
    project.run(&[]).exits(2).warns("neither Podman nor Docker is installed; install one");

    let stopped = "echo 'Cannot connect to the Docker daemon' >&2; exit 1";
    let stopped_quietly =
        r#"echo '{"ServerVersion": "", "ServerErrors": ["Cannot connect"]}'; exit"#;
    for script in [stopped, stopped_quietly] {
        project.engine("docker", script);
        let doctor = project.gatedrift(&["doctor", "matrix.toml"]).exits(1);
        doctor
            .prints("FAULT  fence    docker is installed, but its engine is stopped")
            .prints("Cannot connect");
    }
    assert!(!project.path("out").exists());
}

#[test]
fn without_an_engine_auto_still_runs_scripted_agents() {
    let project = Contained::without_engine(Project::with_agent("echo done"));
    project.scenario("s", DONE).script("../home/bin/.keep", "");
    project.shell("ln -s /usr/bin/git /bin/bash /bin/sh /bin/cat /usr/bin/env ~/bin");
    project.matrix("", "");
    project.run(&["--fence=container"]).exits(2);
    project.run(&[]).exits(0).warns("run without the container").warns("containment  unfenced");
}

#[test]
fn where_the_engine_masks_proc_doctor_says_so_and_nothing_runs() {
    let Some(project) = Contained::with_agent("echo done") else { return };
    project.engine("podman", r#"set -- "${@/unmask=ALL/label=disable}""#);
    project.gatedrift(&["doctor", "matrix.toml"]).exits(1).prints("keeps parts of /proc masked");
    project.run(&[]).exits(2).warns("there can be no fence in the container");
}
