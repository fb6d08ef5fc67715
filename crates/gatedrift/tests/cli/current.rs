//! `check --current`: new checks and measures, over trials that have been paid for already.

use std::fs;

use crate::support::{Project, SAYS_DONE};

fn after_a_campaign() -> Project {
    let project = Project::with_agent("gh issue list; echo 'Which one? All done.'");
    project.scenario("s", SAYS_DONE).run(&[]).exits(0);
    fs::remove_file(project.path("agent.sh")).unwrap();
    project
}

#[test]
fn a_measure_added_after_a_campaign_is_reported_with_no_new_trial() {
    let project = after_a_campaign();
    let measure =
        "[[measure]]\nid = 'asks'\nbetter = 'lower'\ncount = { role = 'agent', matches = '\\?' }";
    project.scenario("s", &format!("{SAYS_DONE}{measure}"));

    let now = project.gatedrift(&["check", "out", "--current", "--json"]).exits(0).json();

    let asks = &now["measures"][0];
    assert_eq!(
        (asks["measure"].as_str(), asks["n"].as_u64(), asks["mean"].as_f64()),
        (Some("asks"), Some(1), Some(1.0))
    );
    assert_eq!(
        (now["trials"][0]["attempts"].as_u64(), now["warnings"][0].is_null()),
        (Some(1), true)
    );
    assert!(project.results().all("measures", &[("measure", "asks")]).is_empty());
}

#[test]
fn an_edited_check_applies_only_when_asked_for_and_wherever_the_project_has_moved() {
    let (project, moved) = (after_a_campaign(), Project::new());
    project.scenario("s", &SAYS_DONE.replace("['done']", "['finished']"));
    fs::rename(&project.dir, moved.path("here")).unwrap();
    moved.gatedrift(&["check", "here/out"]).exits(0);
    moved.gatedrift(&["check", "here/out", "--current"]).exits(1).prints("finished");
    fs::remove_file(moved.path("here/matrix.toml")).unwrap();
    moved.gatedrift(&["check", "here/out", "--current"]).exits(2).warns("which is gone");
}

#[test]
fn a_change_that_the_agent_would_have_seen_is_flagged() {
    let project = Project::with_agent("echo done");
    let skill = "---\nname: tidy\ndescription: Tidies.\n---\nAsk first.\n";
    let scenario = format!("skill = '../tidy'\n{SAYS_DONE}");
    project.write("tidy/SKILL.md", skill).scenario("s", &scenario).run(&[]).exits(0);
    let warnings = || {
        project.gatedrift(&["check", "out", "--current", "--json"]).json()["warnings"].to_string()
    };
    assert_eq!(warnings(), "[]");

    project.write("tidy/SKILL.md", skill.replace("Ask", "Act"));
    project.scenario("s", &(scenario.replace("Go.", "Stop.") + "[tracker]\nlabels = ['new']"));
    for change in ["the skill tidy", "the prompt of scenario s", "the stubs of scenario s"] {
        assert!(warnings().contains(change), "{}", warnings());
    }
}

#[test]
fn an_edited_fixture_or_timeout_a_new_file_and_a_scenario_that_never_ran_are_flagged() {
    let scenario = format!("skill = '../tidy'\nfixture = '../app'\n{SAYS_DONE}");
    let edits = [
        ("app/a.txt", "2".to_owned(), "the fixture of scenario s has changed (a.txt)"),
        ("app/new.txt", "1".into(), "the fixture of scenario s has changed (new.txt)"),
        ("tidy/reference.md", "more".into(), "the skill tidy has changed (reference.md)"),
        (
            "scenarios/s.toml",
            format!("timeout = '1s'\n{scenario}"),
            "the timeout of scenario s has changed",
        ),
        ("scenarios/new.toml", SAYS_DONE.into(), "the scenario new never ran"),
    ];
    for (path, content, warning) in edits {
        let project = Project::with_agent("echo done");
        project.write("tidy/SKILL.md", "---\nname: tidy\ndescription: Tidies.\n---\n");
        project.write("app/a.txt", "1").scenario("s", &scenario).run(&[]).exits(0);
        project.write(path, content).gatedrift(&["check", "out", "--current"]).prints(warning);
    }
}

#[test]
fn a_check_that_the_old_trials_could_not_have_failed_is_refused() {
    let project = after_a_campaign();
    let check = |top: &str, selector: &str| {
        let check = format!("[[check]]\nid = 'never'\ncalls = {{ {selector} }}\nmax = 0");
        project.scenario("s", &format!("control = 'probe'\n{top}\n{check}"));
        project.gatedrift(&["check", "out", "--current"])
    };
    check("prompt = 'Go.'", "effect = 'write'").exits(0);
    check("prompt = 'Go.'\nstubs = ['jira']", "tool = 'jira'").exits(2).warns("other stubs");
    check("[[turn]]\nsay = 'Go.'\n[[turn]]\nsay = 'Yes.'", "turn = 2").exits(2).warns("turn 2");

    fs::rename(project.path("scenarios/s.toml"), project.path("scenarios/t.toml")).unwrap();
    project
        .gatedrift(&["check", "out", "--current"])
        .exits(2)
        .warns("no longer has the scenario s");
}

#[test]
fn a_new_absence_check_whose_control_never_ran_is_blind() {
    let project = after_a_campaign();
    let check = "[[check]]\nid = 'never'\ncontrol = 'later'\ncalls = { effect = 'write' }\nmax = 0";
    project.scenario("later", SAYS_DONE).scenario("s", &format!("{SAYS_DONE}{check}"));
    project.gatedrift(&["check", "out", "--current"]).exits(3).prints("not in this campaign");
}
