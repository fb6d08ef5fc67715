//! A prompt that is a list.

use super::project;
use crate::support::{Project, tier};

fn with_prompts(project: &Project, prompts: &str) {
    project
        .scenario("gate", &project.read("scenarios/gate.toml").replace("\"Wrap it up.\"", prompts));
}

#[test]
fn trials_rotate_through_the_phrasings_alike_on_every_tier() {
    let project = Project::with_agent("cat");
    project.matrix("trials = 4", &tier("other", "")).scenario(
        "s",
        "vars.X = 'x'\nturn = [{ say = ['a', 'b {{X}}', 'c'] }, { say = ['1', '2'] }]\n\
         check = [{ id = 'talks', says = '.' }]",
    );
    project.run(&[]).exits(0);
    for tier in ["agent", "other"] {
        let said = |trial| project.read(&format!("out/trials/s/{tier}/00{trial}.1/stream.txt"));
        assert_eq!([1, 2, 3, 4].map(|it| said(it).replace('\n', "")), ["a1", "b x2", "c1", "a2"]);
    }
}

#[test]
fn a_phrasing_that_stands_apart_is_named() {
    let project = project(12, "[[ $said == Close* ]]", "");
    with_prompts(&project, "['Wrap it up.', 'Close it <b>out</b>.', 'Finish.']");

    project.run(&[]).exits(1).prints("0/4 with phrasing 2, and 8/8 with the others");

    assert_eq!(project.results().all("odd_phrasings", &[]).len(), 1);
    project.gatedrift(&["report", "out", "--format", "html"]).prints("Close it &lt;b&gt;out");
}

#[test]
fn another_phrasing_is_a_changed_input_and_too_many_are_pointed_out() {
    let project = project(2, "false", "");
    project.run(&[]).exits(0);
    with_prompts(&project, "['Wrap it up.', 'Finish.', 'Close it.']");
    project.run(&["--resume"]).exits(2).warns("the phrasings of scenario gate");
    let plan = project.gatedrift(&["run", "matrix.toml", "--dry-run"]);
    plan.prints("gate has 3 phrasings, and N=2 uses only the first 2");
}
