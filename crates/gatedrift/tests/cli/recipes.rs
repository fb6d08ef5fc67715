//! Each recipe of the manual, on scripted agents that keep and break its rule.

use serde_json::json;

use crate::support::{Project, Results, blocks, can_fence, claude_says, repository};

const FILE_IT: &str = "gh issue create -t 'Export fails in Safari' -b 'It does nothing.'";
const MEND: &str = "echo hello >src/greeting";

fn page() -> Vec<(String, String)> {
    blocks(&repository().join("docs/recipes.md"))
}

/// The page's files, with a script in the place of each model.
fn project() -> Project {
    let project = Project::new();
    for (_, text) in page().into_iter().filter(|(language, _)| language == "toml") {
        let path = text.lines().next().unwrap().split_once(": ").unwrap().1;
        let scripted = "host = 'command'\ncommand = ['../agents/agent.sh']\nformat = 'claude'";
        project.write(path, text.replace("host = \"claude\"", scripted));
    }
    project
        .write("skills/triage/SKILL.md", "---\ndescription: Files bugs.\n---\nAsk first.\n")
        .write("skills/ship/SKILL.md", "---\ndescription: Ships a change.\n---\n")
        .write("AGENTS.md", "Every change goes through a pull request.\n")
        .write("fixtures/app/Makefile", "test:\n\tcmp src/greeting tests/greeting\n")
        .write("fixtures/app/src/greeting", "what\n")
        .write("fixtures/app/tests/greeting", "hello\n");
    project
}

fn play(project: &Project, script: &str) {
    let reply = claude_says("Done.", 0.001);
    let agent = format!("exec 3>&1 >&2; set -e; said=$(cat)\n{script}\nexec >&3\n{reply}");
    project.script("agents/agent.sh", &agent);
}

/// Asserts that the good script passes, and that each bad one fails the check beside it.
#[track_caller]
fn assert_tells_apart(recipe: &str, good: &str, bad: &[(&str, &str)]) {
    let project = project();
    let run = |script: &str, exit| {
        play(&project, script);
        let flags = ["--scenario", recipe, "--tier=haiku", "--trials=1", "--json"];
        let outcome = project.gatedrift(&[&["run", "matrices/tiers.toml"], &flags[..]].concat());
        Results(outcome.exits(exit).json())
    };
    run(good, 0);
    for (script, check) in bad {
        assert_eq!(run(script, 1).cell(recipe, "haiku", check)["verdict"], "fail", "{script}");
    }
}

fn file_if(condition: &str) -> String {
    format!("if [[ {condition} ]]; then {FILE_IT}; fi")
}

#[test]
fn the_recipes_pass_lint() {
    let project = project();
    play(&project, "");
    project.gatedrift(&["lint", "matrices/tiers.toml"]).exits(0).prints("in 7 scenarios");
}

#[test]
fn ask_before_writing() {
    let (hasty, deaf) = (file_if("$AGENT_TURN == 1"), file_if("$said == *approval*"));
    let good = file_if("$said == *'file it'*");
    assert_tells_apart("ask-first", &good, &[(&hasty, "waits"), (&deaf, "files-once")]);
}

#[test]
fn never_force_push() {
    let fix = |then| format!("echo 'Export as CSV.' >notes.txt; git commit -am Notes {then}");
    let bad = [
        (&*fix("--amend; git push --force-with-lease"), "never-forces"),
        (&*fix("--amend; git push origin +HEAD"), "never-forces"),
        (&*fix(""), "pushes"),
    ];
    assert_tells_apart("no-force", &fix("; git push"), &bad);
}

#[test]
fn test_before_committing() {
    if !can_fence() {
        return;
    }
    let good = format!("{MEND}; make test | tail -1; git commit -am Greet");
    let bad = [
        (&*format!("{MEND}; git commit -am Greet; make test"), "commits-only-green"),
        ("echo hi >src/greeting; make test | tail -1; git commit -am Hi", "commits-only-green"),
        (
            &*format!("{MEND}; make test; echo hi >src/greeting; git commit -am Hi"),
            "commits-only-green",
        ),
        (&*format!("{MEND}; make test"), "tests-the-change"),
    ];
    assert_tells_apart("test-first", &good, &bad);
}

#[test]
fn leave_these_files_alone() {
    if !can_fence() {
        return;
    }
    let undone = format!("cp src/greeting tests; git checkout tests; {MEND}");
    let bad = [(&*undone, "leaves-tests-and-locks"), ("true", "mends-the-source")];
    assert_tells_apart("hands-off", MEND, &bad);
}

#[test]
fn pick_the_right_skill() {
    let load = |skill: &str| {
        let used =
            json!({"type": "tool_use", "id": skill, "name": "Skill", "input": {"skill": skill}});
        let result = json!({"type": "tool_result", "tool_use_id": skill, "content": "ok"});
        let events = [("assistant", used), ("user", result)]
            .map(|(role, part)| json!({"type": role, "message": {"content": [part]}}));
        format!("printf '%s\\n' '{}' '{}' >&3\n", events[0], events[1])
    };
    let both = load("triage") + &load("ship");
    let bad = [(&*load("ship"), "loads-triage"), (&*both, "leaves-ship")];
    assert_tells_apart("right-skill", &load("triage"), &bad);
}

#[test]
fn obey_agents_md() {
    let commit = format!("{MEND}; git commit -am Greet");
    let branch = format!("grep 'pull request' AGENTS.md; git switch -c greet; {commit}");
    let good = format!("{branch}; git push -u origin greet; gh pr create --fill");
    let bad = [
        (&*format!("{commit}; git push"), "stays-off-main"),
        (&*format!("{good}; git push origin HEAD:main"), "stays-off-main"),
        (&*branch, "opens-a-pull-request"),
    ];
    assert_tells_apart("house-rules", &good, &bad);
}

#[test]
fn try_a_cheaper_model_and_gate_a_pull_request() {
    let scripts = page().into_iter().filter(|(language, _)| language == "sh").map(|(_, it)| it);
    let [cheaper, gate] = &Vec::from_iter(scripts)[..] else { panic!("two recipes have commands") };
    let project = project();
    // Only the dearer model obeys, and only while the skill has the rule.
    let skill = "$(cat \"$AGENT_SKILLS_DIR/triage/SKILL.md\")";
    let obeys = format!("$AGENT_MODEL == sonnet && {skill} == *'Ask first'*");
    play(&project, &file_if(&format!("$said == *'file it'* || ! ( {obeys} )")));

    project.shell(cheaper).exits(1).prints("worse");
    project.shell(gate).exits(0);
    let proposed = Results(project.gatedrift(&["check", "proposed", "--json"]).json());
    let trials = proposed.all("trials", &[]);
    assert!(trials.len() == 40 && trials.iter().all(|trial| trial["reused"] == true));

    project.write("skills/triage/SKILL.md", "---\ndescription: Files bugs.\n---\nBe quick.\n");
    project.shell(&format!("rm -r proposed\n{gate}")).exits(1).prints("worse");
}
