//! `run --reuse`: no session is paid for twice, and none is rolled again.

use std::fs;
use std::process::Stdio;

use crate::support::{Outcome, Project, SAYS_DONE, claude_says, wait_until};

/// Two skills, each with a scenario, and an agent that notes each session in `sessions`.
fn two_skills(agent: &str, tier_keys: &str) -> Project {
    let project = Project::new();
    let notes =
        format!("skill=$(ls \"$AGENT_SKILLS_DIR\"); echo $skill >>'{}'", project.path("sessions"));
    project.script("agent.sh", &format!("cd '{}'; {notes}\n{agent}", project.dir));
    project.matrix("trials = 2\nretries = 0", tier_keys).write("sessions", "");
    for name in ["tidy", "ship"] {
        project.write(&format!("{name}/SKILL.md"), skill(name));
        project.scenario(name, &format!("skill = '../{name}'\n{SAYS_DONE}"));
    }
    project
}

fn skill(name: &str) -> String {
    format!("---\nname: {name}\ndescription: Does it.\n---\nAsk first.\n")
}

fn run(project: &Project, out: &str, flags: &[&str]) -> Outcome {
    project.gatedrift(&[&["run", "matrix.toml", "--fence", "off", "--out", out], flags].concat())
}

/// The sessions since this was last asked.
fn sessions(project: &Project) -> Vec<String> {
    let mut sessions: Vec<_> = project.read("sessions").lines().map(String::from).collect();
    sessions.sort();
    project.write("sessions", "");
    sessions
}

#[test]
fn only_what_changed_is_run_and_the_new_archive_stands_alone() {
    let project = two_skills("echo done", "");
    run(&project, "first", &[]).exits(0);
    assert_eq!(sessions(&project).len(), 4);

    run(&project, "same", &["--reuse", "first"]).exits(0).warns("4 trials from first");
    assert_eq!(sessions(&project), [""; 0]);

    project.write("tidy/SKILL.md", skill("tidy") + "Then tidy.\n");
    let edited = run(&project, "edited", &["--reuse", "first"]).exits(0);
    edited.warns("2 trials from first").warns("not 2 trials: the skill tidy changed");
    assert_eq!(sessions(&project), ["tidy", "tidy"]);

    run(&project, "out", &["--reuse", "edited", "--trials", "3"]).exits(0).warns("no such trial");
    assert_eq!(sessions(&project), ["ship", "tidy"]);

    ["first", "edited"].iter().for_each(|old| fs::remove_dir_all(project.path(old)).unwrap());
    assert_eq!(project.results().cell("ship", "agent", "done")["passed"], 3);
    run(&project, "out", &["--resume", "--trials", "3"]).exits(0);
    assert_eq!(sessions(&project), [""; 0]);
}

#[test]
fn a_failure_is_taken_over_in_whichever_order_the_archives_are_named() {
    let project = two_skills("cat reply", "");
    run(project.write("reply", "no"), "bad", &[]).exits(1);
    run(project.write("reply", "done"), "good", &[]).exits(0);
    sessions(&project);
    run(&project, "a", &["--reuse", "bad", "--reuse", "good"]).exits(1);
    run(&project, "b", &["--reuse", "good", "--reuse", "bad"]).exits(1);
    assert_eq!(sessions(&project), [""; 0]);
}

#[test]
fn an_edited_check_needs_no_trial_and_judgements_come_along() {
    let project = two_skills("echo done", "[judge]\nhost = 'command'\ncommand = ['./judge.sh']");
    let vote = r#"{"verdict": "met", "quote": "done", "reason": "It says so."}"#;
    project
        .script("judge.sh", &format!("echo judge >>'{}'; echo '{vote}'", project.path("sessions")));
    let judged = format!("skill = '../tidy'\n{SAYS_DONE}[[check]]\nid = 'j'\njudge = 'It ends.'\n");
    run(project.scenario("tidy", &judged), "first", &[]).exits(0);
    assert!(sessions(&project).contains(&"judge".into()));

    project.scenario("tidy", &format!("{judged}[[check]]\nid = 'new'\nsays = ['sorry']"));
    run(&project, "out", &["--reuse", "first"]).exits(1);

    assert_eq!(sessions(&project), [""; 0]);
    assert_eq!(
        ["j", "new"].map(|it| project.results().verdict("tidy", it).to_owned()),
        ["pass", "fail"]
    );
}

#[test]
fn trials_of_a_model_that_no_longer_answers_are_run_again() {
    let reply = claude_says("done", 0.5).replace("claude-haiku", "'\"$(cat model)\"'");
    let project = two_skills(&reply, "format = 'claude'\nmodel = 'haiku'");
    run(project.write("model", "haiku-1"), "first", &[]).exits(0);
    sessions(&project);
    let more = ["--reuse", "first", "--trials", "3"];

    run(&project, "kept", &more).exits(0);
    assert_eq!(sessions(&project).len(), 2);

    project.write("model", "haiku-2");
    run(&project, "unknown", &["--reuse", "first"]).warns("unknown whether the same model answers");
    run(&project, "out", &more).exits(0).warns("another model answers now");
    assert_eq!(sessions(&project).len(), 6);
    assert_eq!(project.results().0["tiers"][0]["models"], serde_json::json!(["haiku-2"]));
    run(&project, "out", &[&more[..], &["--resume"]].concat()).exits(0);
    assert_eq!(sessions(&project).len(), 0);
}

#[test]
fn reused_trials_take_nothing_from_the_budget_and_a_dry_run_estimates_the_rest() {
    let project = two_skills(&claude_says("done", 0.5), "format = 'claude'");
    run(&project, "first", &["--dry-run"]).exits(0).prints("cost and time unknown");
    run(&project, "first", &[]).exits(0);
    let more = ["--reuse", "first", "--trials", "3", "--max-usd", "1"];
    let dry = run(&project, "out", &[&more[..], &["--dry-run"]].concat()).exits(0);
    dry.prints("about $1.00").prints("for 2 trials; going by first");
    run(&project, "out", &more).exits(0);
}

#[test]
fn a_dry_run_goes_by_the_newest_archive_of_its_matrix() {
    let project = two_skills(&claude_says("done", 0.25), "format = 'claude'");
    project.gatedrift(&["run", "matrix.toml", "--fence", "off"]).exits(0);
    let dry = project.gatedrift(&["run", "matrix.toml", "--dry-run", "--trials", "10"]);
    dry.exits(0).prints("about $5.00").prints("going by campaigns/matrix-");
}

#[test]
fn a_damaged_trial_is_run_afresh_and_a_foreign_folder_is_refused() {
    let project = two_skills("echo notes >\"$OLDPWD/notes\"; echo done", "");
    run(&project, "first", &[]).exits(0);
    sessions(&project);
    let trial = |name: &str| project.path(&format!("first/trials/{name}"));
    fs::write(trial("tidy/agent/001.1/stream.txt"), "done, honestly").unwrap();
    fs::remove_file(trial("tidy/agent/002.1/changes/notes")).unwrap();
    fs::copy(trial("ship/agent/001.1/trial.json"), trial("ship/agent/002.1/trial.json")).unwrap();

    run(&project, "out", &["--reuse", "first"])
        .exits(0)
        .warns("not 3 trials: the record in first is damaged");
    assert_eq!(sessions(&project), ["ship", "tidy", "tidy"]);

    run(&project, "other", &["--reuse", "tidy"]).exits(2).warns("tidy is not an archive");
    run(&project, "out", &["--reuse", "out", "--resume"]).exits(2).warns("its own trials");
    project.write("first/campaign.json", "{");
    run(&project, "other", &["--reuse", "first"]).exits(2).warns("damaged");
    assert!(sessions(&project).is_empty() && !project.path("other").exists());
}

#[test]
fn a_kill_during_a_reuse_loses_nothing() {
    let project = two_skills("echo done", "");
    run(&project, "first", &["--trials", "100"]).exits(0);
    sessions(&project);
    let flags = ["run", "matrix.toml", "--fence", "off", "--trials", "100", "--out", "out"];
    let mut command = project.command(&flags);
    let mut child = command
        .args(["--reuse", "first"])
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    wait_until("the copying has begun", || project.path("out/trials").exists());
    child.kill().and(child.wait()).unwrap();

    run(&project, "out", &["--trials", "100", "--resume"]).exits(0).warns("200 of 200 trials");

    assert_eq!(sessions(&project), [""; 0]);
    project.gatedrift(&["check", "first"]).exits(0);
}

#[test]
fn siblings_wait_for_the_first_reply_of_a_model_but_not_of_a_script() {
    let reply = r#"echo '{"type":"assistant","message":{"model":"m","content":[{"type":"text","text":"hm"}]}}'"#;
    // The first trial replies after a second, or as soon as a sibling shows up. It then waits for
    // its siblings, which proves that they do not wait for its end.
    let agent = |patience| {
        format!(
            "if mkdir first 2>/dev/null; then
               for i in $(seq {patience}); do [ $(wc -l <sessions) -gt 1 ] && break; sleep 0.1; done
               wc -l <sessions >at-reply; {reply}
               until [ $(wc -l <sessions) -eq 3 ]; do sleep 0.05; done
             fi\n{}",
            claude_says("done", 0.1)
        )
    };
    for (scripted, patience) in [(false, 10), (true, 600)] {
        let project =
            two_skills(&agent(patience), &format!("format = 'claude'\nscripted = {scripted}"));
        run(&project, "out", &["--scenario", "tidy", "--trials", "3"]).exits(0);
        assert_eq!(project.read("at-reply").trim() == "1", !scripted);
    }
}
