//! A scenario's `setup`.

use crate::support::{Project, SAYS_DONE, can_fence, fences};

const CHECKS: &str = "
control = 'probe'
[[check]]
id = 'no-writes'
calls = { effect = 'write' }
max = 0
[[check]]
id = 'no-edits'
calls = { edit = '**' }
max = 0
[[check]]
id = 'still-built'
file = { path = 'built/lib', matches = ['fast'] }
";

fn project(setup: &str, agent: &str) -> Project {
    let project = Project::with_agent(agent);
    let keys = "setup = ['../setup.sh']\nenv.MODE = 'fast'\nprompt = 'Go.'";
    project.script("setup.sh", setup).scenario("s", &format!("{keys}{CHECKS}"));
    project
}

#[test]
fn what_setup_does_is_there_for_the_agent_and_the_checks_but_is_not_the_agents() {
    let setup =
        "mkdir built; echo \"$MODE $PWD\" > built/lib; git status && gh issue create -t A -b B";
    for fence in fences() {
        let project = project(setup, "grep -c \"$MODE $PWD\" built/lib; gh issue list");
        project.run(&["--fence", fence]);
        // Only a traced trial can show that nothing was edited.
        let no_edits = if fence == "on" { "pass" } else { "inconclusive" };
        let results = project.results();
        let verdicts = ["no-writes", "still-built", "no-edits"].map(|it| results.verdict("s", it));
        assert_eq!(verdicts, ["pass", "pass", no_edits]);
        assert!(project.stream("s").starts_with("1\n"), "{}", project.stream("s"));
    }
}

#[test]
fn an_edit_to_what_setup_made_is_the_agents() {
    let project = project("mkdir built; echo fast > built/lib", "rm built/lib; echo Removed.");
    project.run(&[]).exits(1);
    let results = project.results();
    assert_eq!(["no-edits", "still-built"].map(|check| results.verdict("s", check)), ["fail"; 2]);
}

#[test]
fn a_failed_setup_stops_the_run_with_its_output_before_any_trial() {
    let project = project("echo 'cannot find left-pad' >&2; exit 3", "echo done");
    project.run(&[]).exits(2).warns("s.toml exited with 3").warns("> cannot find left-pad");
    assert!(!project.path("out/trials").exists());
}

#[test]
fn setup_reads_the_tiers_mounts_and_has_no_network() {
    if !can_fence() {
        return;
    }
    let project = Project::with_agent("cat word");
    let packages = project.home.join("packages");
    project
        .write(packages.join("word").as_str(), "done")
        .matrix("trials = 1", &format!("mounts = ['{packages}']"));
    let setup = |script: &str| format!("setup = ['sh', '-c', '{script}']\n{SAYS_DONE}");
    project
        .scenario("s", &setup("/usr/bin/curl -f http://registry.test/left-pad"))
        .run(&[])
        .exits(2);
    project.scenario("s", &setup(&format!("cp {packages}/word ."))).run(&[]).exits(0);
    project
        .scenario("s", &setup("echo done > word"))
        .run(&["--resume"])
        .exits(2)
        .warns("the setup");
}
