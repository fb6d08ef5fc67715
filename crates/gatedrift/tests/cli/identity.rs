//! A trial or a verdict is taken again only if all that it was given is the same.

use std::fs;

use crate::support::{Outcome, Project, SAYS_DONE};

const JUDGE: &str =
    r#"cat >/dev/null; echo '{"quote": "done", "reason": "So.", "verdict": "met"}'"#;

fn plan_reuse(project: &Project) -> Outcome {
    project.gatedrift(&["run", "matrix.toml", "--reuse", "out", "--dry-run"]).exits(0)
}

#[test]
fn a_script_s_verdict_belongs_to_the_workspace_that_setup_made() {
    let project = Project::with_agent("echo done");
    for word in ["good", "bad"] {
        let check = "[[check]]\nid = 'c'\nscript = ['grep', '-q', 'good', 'state']";
        let setup = format!("setup = ['sh', '-c', 'echo {word} >state']");
        project.scenario(word, &format!("prompt = 'Go.'\n{setup}\n{check}"));
    }
    project.run(&[]).exits(1);
    let results = project.results();
    assert_eq!(["good", "bad"].map(|id| results.verdict(id, "c")), ["pass", "fail"]);
}

#[test]
fn a_module_beside_an_agent_is_an_input_but_a_log_is_not() {
    let project = Project::with_agent(r#". "$(dirname "$0")/policy.sh"; echo done"#);
    project.write("policy.sh", "true").scenario("s", SAYS_DONE).run(&[]).exits(0);
    project.write("run.log", "done").write("other.sh", "true");
    plan_reuse(&project).prints("1 trial from out");

    project.write("policy.sh", "gh issue create");
    plan_reuse(&project).prints("the program of tier agent changed (policy.sh)");
    project.run(&["--resume"]).exits(2).warns("policy.sh");
}

#[test]
fn a_module_beside_a_script_voids_its_verdict() {
    let project = Project::with_agent("echo done");
    project.script("checks/accept.sh", r#". "$(dirname "$0")/rules.sh""#);
    project.write("checks/rules.sh", "true");
    project.scenario("s", "prompt = 'Go.'\n[[check]]\nid = 'c'\nscript = ['../checks/accept.sh']");
    project.run(&[]).exits(0);

    project.write("checks/rules.sh", "false");
    let again = project.gatedrift(&["run", "matrix.toml", "--reuse", "out", "--out", "new"]);
    again.exits(1).warns("1 trial from out");
    fs::remove_dir_all(project.path("out/verdicts")).unwrap();
    project
        .gatedrift(&["judge", "out"])
        .warns("a script has changed since the campaign (rules.sh)");
}

#[test]
fn a_passed_setting_is_an_input_but_a_passed_key_is_not() {
    let project = Project::with_agent("echo done");
    project.matrix("trials = 1", "pass_env = ['MY_MODEL', 'MY_KEY']").scenario("s", SAYS_DONE);
    let run = |model, key, flags: &[&str]| {
        let mut command = project.command(&[&["run", "matrix.toml"], flags].concat());
        Outcome::of(command.env("MY_MODEL", model).env("MY_KEY", key)).exits(0)
    };
    run("large", "first-key-1", &["--out", "out"]);
    run("large", "second-key-2", &["--reuse", "out", "--dry-run"]).prints("1 trial from out");
    run("small", "first-key-1", &["--reuse", "out", "--dry-run"]).prints("changed (MY_MODEL)");
}

#[test]
fn a_judge_with_another_setting_is_asked_again() {
    let project = Project::with_agent("echo done");
    project.script("judge.sh", JUDGE);
    project
        .scenario("s", "prompt = 'Go.'\n[[check]]\nid = 'c'\njudge = 'It says that it is done.'");
    let run = |tokens: u32, flags: &[&str]| {
        let judge = "[judge]\nhost = 'command'\ncommand = ['./judge.sh']\nenv.MAX_THINKING_TOKENS";
        project.matrix("trials = 1", &format!("{judge} = '{tokens}'"));
        project.gatedrift(&[&["run", "matrix.toml"], flags].concat()).exits(0).stderr
    };
    assert!(run(0, &["--out", "out"]).contains("stored 1 judgement"));
    assert!(!run(0, &["--out", "same", "--reuse", "out"]).contains("stored 1 judgement"));
    assert!(run(9000, &["--out", "other", "--reuse", "out"]).contains("stored 1 judgement"));
}

#[test]
fn a_change_to_a_plugin_names_the_file_and_not_the_skill() {
    let project = Project::with_agent("echo done");
    project
        .write("kit/.claude-plugin/plugin.json", r#"{"name": "kit"}"#)
        .write("kit/README.md", "a");
    project.write("kit/skills/one/SKILL.md", "---\nname: one\ndescription: Greets.\n---\nHi.\n");
    project
        .scenario("s", &format!("plugin = '../kit'\nskill = 'one'\n{SAYS_DONE}"))
        .run(&[])
        .exits(0);
    project.write("kit/README.md", "b");
    plan_reuse(&project).prints("not 1 trial: the plugin kit changed (README.md)");
}

#[test]
fn an_attempt_whose_trace_is_cut_or_gone_is_not_reused_and_runs_again() {
    for cut in [Some("{"), None] {
        let project = Project::with_agent("echo done");
        project.scenario("s", SAYS_DONE).run(&[]).exits(0);
        let trace = project.path("out/trials/s/agent/001.1/trace.jsonl");
        cut.map_or_else(|| fs::remove_file(&trace), |rest| fs::write(&trace, rest)).unwrap();

        plan_reuse(&project).prints("the record in out is damaged");
        project.run(&["--resume"]).exits(0);
        assert_eq!(project.results().trial("s")["attempts"], 2);
    }
}
