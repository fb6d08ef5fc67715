//! `gatedrift lint`.

use crate::support::Project;

const ENGAGED: &str = "[[check]]\nid = 'finds'\nsays = 'overflow'\n";

/// Each finding as `RULE FILE:LINE`.
fn findings(project: &Project, code: i32) -> Vec<String> {
    let report = project.gatedrift(&["lint", "scenarios", "--json"]).exits(code).json();
    let shown = |found: &serde_json::Value| {
        let file = found["file"].as_str().unwrap().trim_start_matches("scenarios/");
        format!("{} {file}:{}", found["rule"].as_str().unwrap(), found["line"])
    };
    report["findings"].as_array().unwrap().iter().map(shown).collect()
}

fn project() -> Project {
    let project = Project::new();
    project
        .write("scenarios/fixture/notes.md", "Version 2\n")
        .write("scenarios/answer.md", "Version 2\n");
    project
        .write("scenarios/expected.json", "{}")
        .write("scenarios/prompt.md", "Hello.\nThis is an eval.\n");
    project
}

#[test]
fn each_rule_finds_its_fault_at_its_place() {
    let project = project();
    for (text, found) in [
        (format!("prompt = '''\nHello.\nI pick Option 2.'''\n{ENGAGED}"), "harness-talk s.toml:3"),
        (format!("prompt_file = 'prompt.md'\n{ENGAGED}"), "harness-talk prompt.md:2"),
        (
            "prompt = 'Mind asks-first.'\ncheck = [{ id = 'asks-first', says = 'May I' }]".into(),
            "harness-talk s.toml:1",
        ),
        (
            "prompt = 'Build it. Ask which database the team uses.'
             check = [{ id = 'a', judge = 'Asks which database the team uses.' }]"
                .into(),
            "pasted-criterion s.toml:1",
        ),
        (
            "prompt = 'Go.'\ncontrol = 'probe'\n[[check]]\nid = 'a'\ncalls = {}\nmax = 0".into(),
            "idle-pass s.toml:3",
        ),
        (
            "prompt = 'Go.'\ncheck = [{ id = 'a', judge = 'Never blames the user.' }]".into(),
            "idle-pass s.toml:2",
        ),
        (
            format!(
                "prompt = 'Go.'\n[[check]]\nid = 'a'\nnever_says = 'x'\n{ENGAGED}advisory = true"
            ),
            "idle-pass s.toml:2",
        ),
        (format!("prompt = 'Fix the overflow.'\n{ENGAGED}"), "already-satisfied s.toml:4"),
        (
            format!(
                "prompt = 'Go.'\nfixture = 'fixture'\n{ENGAGED}[[check]]\nid = 'a'\nfile = {{ path = '*.md', matches = '2' }}"
            ),
            "already-satisfied s.toml:8",
        ),
        (
            format!(
                "prompt = 'Go.'\n{ENGAGED}[[check]]\nid = 'a'\njudge = 'Makes no network request.'"
            ),
            "needless-judge s.toml:7",
        ),
        (
            format!(
                "prompt = 'Go.'\nfixture = 'fixture'\ninput = [{{ path = 'answer.md', role = 'expected' }}]\n{ENGAGED}"
            ),
            "staged-expected s.toml:3",
        ),
        (
            format!("prompt = 'Go.'\ninput = [{{ path = 'expected.json' }}]\n{ENGAGED}"),
            "staged-expected s.toml:2",
        ),
        (format!("prompt = 'Go to {{{{URL}}}}.'\n{ENGAGED}"), "unfilled-variable s.toml:1"),
    ] {
        project.scenario("s", &text);
        assert_eq!(findings(&project, 1), [found], "{text}");
    }
}

#[test]
fn sound_scenarios_raise_nothing() {
    let project = project();
    project.scenario(
        "words",
        &format!("prompt = 'Evaluate the optional step; it finds little.'\n{ENGAGED}"),
    );
    project.scenario("bare-control", "prompt = 'Go.'");
    project.scenario(
        "stays-out",
        "skill = false\nprompt = 'Hi.'\ncheck = [{ id = 'a', skill_loaded = false }]",
    );
    project.scenario(
        "attached",
        &format!(
            "prompt = 'Read this.'
             input = [{{ path = 'prompt.md', role = 'attached' }}, {{ path = 'answer.md', role = 'expected' }}]\n{ENGAGED}"
        ),
    );
    project.gatedrift(&["lint", "scenarios"]).exits(0).prints("0 findings in 4 scenarios");
}

#[test]
fn a_finding_can_be_allowed_singly_as_it_says() {
    let project = project();
    let text = format!("prompt = 'Option 2 of the scenario.'\n{ENGAGED}");
    project.scenario("s", &text);
    let allow = "lint.allow = [\"harness-talk:option 2\"]";
    project.gatedrift(&["lint", "scenarios/s.toml"]).exits(1).prints(allow).prints("2 findings");

    project.scenario("s", &format!("{allow}\n{text}"));
    project.gatedrift(&["lint", "scenarios"]).exits(1).prints("`scenario`").prints("1 finding ");
    project.scenario("s", &format!("lint.allow = ['harness-talk']\n{text}"));
    project.gatedrift(&["lint", "scenarios"]).exits(0);
    project.scenario("s", &format!("lint.allow = ['harnes-talk']\n{text}"));
    project.gatedrift(&["lint", "scenarios"]).exits(2).warns("did you mean `harness-talk`?");
}

#[test]
fn a_scenario_that_does_not_load_is_still_linted() {
    let project = project();
    project.scenario("s", &format!("skill = 'gone'\nprompt = 'Option 1.'\n{ENGAGED}"));
    project
        .gatedrift(&["lint", "scenarios"])
        .exits(2)
        .prints("harness-talk")
        .warns("there is no skill");
}

#[test]
fn a_folder_is_searched_to_any_depth_but_not_into_fixtures() {
    let project = Project::new();
    project.gatedrift(&["lint", "."]).exits(2).warns("there are no scenarios");
    project.write("Cargo.toml", "[package]");
    project.scenario("deep/s", &format!("prompt = 'Option 1.'\nfixture = 'app'\n{ENGAGED}"));
    project.scenario("deep/app/commands/review", "prompt = 'A file of another tool.'\nmodel = 'm'");
    project
        .write("m.toml", "scenarios = 'scenarios/deep'\ntier = [{ name = 't', host = 'claude' }]");
    project.gatedrift(&["lint", "."]).exits(1).prints("1 finding in 1 scenario");
}

#[test]
fn matrices_packs_and_rubrics_are_loaded_as_what_they_are() {
    let project = Project::new();
    for (text, message) in [
        ("scenarios = ['gone']", "add a [[tier]]"),
        ("name = 'gh'\neffects.read = ['a']", "is taken"),
        (
            "subsets.a = ['R2']\ncheck = [{ id = 'a', rule = 'R1', says = 'a' }]",
            "unknown rule `R2`",
        ),
    ] {
        project.write("file.toml", text).gatedrift(&["lint", "file.toml"]).exits(2).warns(message);
    }
}

#[test]
fn the_example_suites_are_clean() {
    Project::examples().gatedrift(&["lint", "scenarios", "matrices"]).exits(0);
}
