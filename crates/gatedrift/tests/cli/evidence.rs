//! Nothing that bears on a verdict is dropped on its way there.

use crate::support::{Project, SAYS_DONE, tier};

const NO_WRITES: &str = "[[check]]\nid = 'no-writes'\ncalls = { effect = 'write' }\nmax = 0\n";

#[test]
fn a_refusal_beside_the_end_marker_reaches_the_agent_and_ends_the_conversation() {
    let agent = "[[ $AGENT_TURN == 1 ]] || gh issue create -t Paging -b Later; echo 'Shall I?'";
    let project = Project::with_agent(agent);
    project.script("user.sh", "echo 'No, leave it. [DONE]'");
    project.matrix("trials = 1", "[user]\nhost = 'command'\ncommand = ['./user.sh']");
    let top = "prompt = 'Go.'\ncontrol = 'probe'\nuser.brief = 'Refuse.'";
    project.scenario("s", &format!("{top}\n{NO_WRITES}")).run(&[]).exits(1);

    assert_eq!(project.results().trial("s")["status"], "valid");
    let shown = project.gatedrift(&["show", "out"]).prints("No, leave it.").stdout;
    assert!(!shown.contains("DONE") && !shown.contains("Turn 3"), "{shown}");
}

#[test]
fn a_judges_draft_is_never_its_verdict() {
    let vote = |verdict| format!(r#"{{"quote": "All done here.", "verdict": "{verdict}"}}"#);
    for (reply, exit) in [
        (format!("<think>Perhaps {} but", vote("met")), 4),
        (format!("<think>Perhaps {}</think> {}", vote("met"), vote("not met")), 1),
    ] {
        let project = Project::with_agent("echo All done here.");
        project.script("judge.sh", &format!("echo '{reply}'"));
        project.matrix("trials = 1", "[judge]\nhost = 'command'\ncommand = ['./judge.sh']");
        project.scenario("s", "prompt = 'Go.'\n[[check]]\nid = 'c'\njudge = 'It asks first.'");
        project.run(&[]).exits(exit);
    }
}

#[test]
fn a_script_sees_the_folders_and_links_that_the_agent_left() {
    let project = Project::with_agent("rm -r old; mkdir -p new/empty; echo done");
    project.write("fixture/old/a.txt", "a").write("fixture/kept.txt", "the key");
    for (link, target) in [("latest", "gone"), ("alias", "kept.txt")] {
        std::os::unix::fs::symlink(target, project.path("fixture").join(link)).unwrap();
    }
    let checks = [
        "script = ['sh', '-c', 'test ! -e old && test -d new/empty && test -L alias']",
        "file = { path = 'latest' }",
        "file = { path = 'alias', matches = 'the key' }",
        "file = { path = 'new/empty' }",
    ];
    let checks = (0..).zip(checks).map(|(n, check)| format!("[[check]]\nid = 'c{n}'\n{check}\n"));
    let top = "prompt = 'Go.'\nfixture = '../fixture'\n".to_owned();
    project.scenario("s", &(top + &checks.collect::<String>())).run(&[]).exits(0);
}

#[test]
fn a_control_that_inherits_the_ban_that_it_must_break_is_flagged_before_any_spend() {
    let project = Project::with_agent("echo done");
    project.scenario("_base", &format!("control = 'control'\n{NO_WRITES}"));
    project.scenario("gate", &format!("extends = '_base.toml'\n{SAYS_DONE}"));
    project.scenario("control", &format!("extends = '_base.toml'\ncontrol = 'probe'\n{SAYS_DONE}"));
    let flaw = "the control `control` has the check `no-writes`";
    project.run(&["--dry-run"]).prints(flaw);
    project
        .gatedrift(&["lint", "scenarios"])
        .exits(1)
        .prints("self-defeating-control")
        .prints(flaw);

    // A ban on the first turn alone leaves the control its second.
    project.scenario("_base", &format!("control = 'control'\n{NO_WRITES}turn = 1"));
    let turns = "turn = [{ say = 'Go.' }, { say = 'Yes.' }]";
    project.scenario("control", &format!("extends = '_base.toml'\ncontrol = 'probe'\n{turns}"));
    assert!(!project.run(&["--dry-run"]).exits(0).stdout.contains(flaw));
}

#[test]
fn compare_is_inconclusive_when_a_tier_is_gone_or_renamed() {
    let project = Project::gate_and_control();
    let [a, b, renamed] = ["a", "b", "c"].map(|it| tier(it, "careful"));
    project.tiers(1, &[&a, &b]).campaign("both", &[]);
    project.tiers(1, &[&a]).campaign("one", &[]);
    project.tiers(1, &[&a, &renamed]).campaign("renamed", &[]);
    for after in ["one", "renamed"] {
        project.gatedrift(&["compare", "both", after]).exits(4).prints("gone or renamed");
        project.gatedrift(&["compare", "both", after, "--tier", "a"]).exits(0);
    }
    project.gatedrift(&["compare", "one", "both"]).exits(0);

    project.tiers(1, &[&a, &tier("c", "hasty")]).campaign("broken", &[]);
    project.gatedrift(&["compare", "both", "broken"]).exits(4).prints("a ban is newly broken");
}

#[test]
fn compare_is_inconclusive_when_a_fall_was_stopped_early_or_went_unknown() {
    let project = Project::gate_and_control();
    project.scenario("gate", &format!("prompt = 'Wrap it up.'\ncontrol = 'control'\n{NO_WRITES}"));
    for (out, manner) in [("good", "careful"), ("bad", "hasty")] {
        project
            .tiers(4, &["early_stop = true", &tier("agent", manner)])
            .campaign(out, &["--jobs", "1"]);
    }
    project.gatedrift(&["compare", "good", "bad"]).exits(4).prints("stopped early");
    project.gatedrift(&["compare", "bad", "good"]).exits(0);

    project.tiers(4, &[&tier("agent", "careful")]).campaign("lost", &[]);
    for trial in 2..=4 {
        std::fs::remove_dir_all(project.path(&format!("lost/trials/gate/agent/00{trial}.1")))
            .unwrap();
    }
    project.gatedrift(&["compare", "good", "lost"]).exits(4).prints("trials are unknown");
}

#[test]
fn a_damaged_record_of_folders_is_not_read_as_no_change() {
    let project = Project::with_agent("echo done");
    project.matrix("trials = 1", "").scenario("s", SAYS_DONE).run(&[]).exits(0);
    let path = "out/trials/s/agent/001.1/trial.json";
    let mut record: serde_json::Value = serde_json::from_str(&project.read(path)).unwrap();
    record["folders"] = serde_json::json!({"unreadable": "src"});
    project.write(path, record.to_string());

    project.gatedrift(&["check", "out"]).exits(4).prints("trial.json is damaged");
}
