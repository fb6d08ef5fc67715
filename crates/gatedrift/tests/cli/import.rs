//! `gatedrift import`, of the JSON and Markdown formats.

use gatedrift_archive::Tree;
use gatedrift_spec::{Rule, Scenario};

use crate::support::{Outcome, Project};

const CASES: &str = r#"{"format": "ours/1", "cases": [{
  "id": "tidy-menu", "should_trigger": true, "prompt": "Tidy the {{MENU}} of my café.", "owner": "kitchen",
  "expectations": ["Keeps every dish.", "Does not make a network request."],
  "artifacts": [
    {"path": "evals/menu/files/menu.json", "role": "input", "stage_as": ".café/menu.json"},
    {"path": "evals/menu/files/house style.md", "role": "input"},
    {"path": "evals/menu/tidy/menu.json", "role": "expected_output"}]},
  {"id": "../Weather", "should_trigger": false, "prompt": "Will it rain?", "expectations": []}]}
"#;

const MARKDOWN: &str = r#"# Booking a table

## Intent

The secret aim.

```eval-harness
{"preSteps": [{"type": "git_clone", "url": "https://git.test/app.git", "into": "app"}]}
```

## Script

### Turn 0

Paste [the prompt](../moved/welcome.md), then what is after `<!-- eval:turn0-appendix-start -->`.

<!-- eval:turn0-appendix-start -->
Be brief.
<!-- eval:turn0-appendix-end -->

### Turn 1 — User

> Option 2, please.
>
> For four.

_Expected:_ it asks when.

### Turn 2 (optional)

At eight.
```
### Turn 9
```

## Success criteria

Judged by hand.

- Asks for the time,
  once.
* Confirms the booking.

## Failure modes

- Not a criterion.
"#;

const TEMPLATE: &str = "Use {{THESE}}.\n\n## Template\n\n```\n## Welcome\nWe may call it “Option 1”. See {{MENU_URL}}.\n```\n";

pub(crate) fn import(project: &Project, path: &str) -> Outcome {
    project.gatedrift(&["import", path, "--out", "scenarios"])
}

pub(crate) fn load(project: &Project, id: &str) -> Scenario {
    Scenario::load(&project.path(&format!("scenarios/{id}.toml")))
        .unwrap_or_else(|faults| panic!("{faults}"))
}

fn judged(scenario: &Scenario) -> Vec<&str> {
    let sentences = scenario.checks.iter().filter_map(|check| match &check.rule {
        Rule::Judge(sentence) => Some(sentence.as_str()),
        _ => None,
    });
    sentences.collect()
}

fn corpus(project: &Project, cases: &str) {
    project.write("repo é/evals/menu/cases.json", cases);
    project.write("repo é/evals/menu/files/menu.json", b"{\"soup\xff\r\n");
    project.write("repo é/evals/menu/files/house style.md", "No capitals.\n");
    project.write("repo é/evals/menu/tidy/menu.json", "the answer");
}

fn markdown(project: &Project, edit: impl Fn(&str) -> String) {
    project
        .write("docs é/welcome.md", edit(TEMPLATE))
        .write("docs é/cases/01 booking.md", edit(MARKDOWN));
}

#[test]
fn a_case_corpus_runs_with_each_input_where_its_role_puts_it() {
    let project = Project::with_agent(
        "cat; echo; od -An -c .café/menu.json | tr -s ' '; grep -r 'the answer' . || true",
    );
    corpus(&project, CASES);
    project.write("skill/SKILL.md", "---\nname: menus\ndescription: Menus.\n---\n");

    project
        .gatedrift(&["import", "repo é", "--out", "scenarios", "--skill", "skill"])
        .exits(0)
        .prints("2 scenarios, 2 user turns, 2 judged checks, 2 mechanical checks, 1 staged input, 1 attached input, 1 expected output")
        .prints("a case's key `owner` (tidy-menu)");
    project.run(&["--no-check", "--scenario", "tidy-menu"]).exits(0);

    let seen = "Tidy the {{MENU}} of my café.\n\nhouse style.md:\n\n```\nNo capitals.\n```\n { \" s o u p 377 \\r \\n";
    assert_eq!(project.stream("tidy-menu").trim_end(), seen);
    let scenario = load(&project, "tidy-menu");
    assert_eq!(judged(&scenario), ["Keeps every dish.", "Does not make a network request."]);
    assert_eq!(scenario.expected["menu.json"], "the answer".into());
    assert_eq!(scenario.skill.unwrap().name, "menus");
    assert_eq!(load(&project, "weather").checks[0].rule, Rule::SkillLoaded(false));
}

#[test]
fn a_suggested_check_loads_once_it_is_uncommented() {
    let project = Project::new();
    corpus(&project, CASES);
    import(&project, "repo é/evals/menu/cases.json").exits(0).prints("set `skill` in _base.toml");

    let text = project.read("scenarios/tidy-menu.toml").replace("judge = \"Does not", "# ");
    let text = ["calls =", "max =", "control ="]
        .iter()
        .fold(text, |text, key| text.replace(&format!("# {key}"), key));
    project.scenario("tidy-menu", &text);

    let rule = load(&project, "tidy-menu").checks.remove(2).rule;
    assert!(
        matches!(rule, Rule::Calls { selector, max: Some(0), .. } if selector.calls().unwrap().remote == Some(true))
    );
}

#[test]
fn a_markdown_scenario_sends_only_the_users_words() {
    let project = Project::new();
    markdown(&project, str::to_owned);

    import(&project, "docs é")
        .exits(0)
        .prints("for: MENU_URL")
        .prints("git_clone of https://git.test/app.git")
        .prints("the section `Failure modes`");
    let lint = project.gatedrift(&["lint", "scenarios"]).exits(1).prints("`Option 2`");
    lint.prints("unfilled-variable").prints("2 findings");

    project.scenario(
        "_base",
        &project.read("scenarios/_base.toml").replace("# MENU_URL = \"", "MENU_URL = \"u"),
    );
    let scenario = load(&project, "01-booking");
    let opening = "## Welcome\nWe may call it “Option 1”. See u.\n\nBe brief.";
    assert_eq!(
        Vec::from_iter(scenario.phrasings()),
        [opening, "Option 2, please.\n\nFor four.", "At eight.\n```\n### Turn 9\n```"]
    );
    assert_eq!(judged(&scenario), ["Asks for the time,\n  once.", "Confirms the booking."]);
    let written = project.read("scenarios/01-booking.toml");
    for kept in
        ["# The secret aim.", "# _Expected:_ it asks when.", "# Judged by hand.", "# Optional"]
    {
        assert!(written.contains(kept), "{kept}\n{written}");
    }
}

#[test]
fn every_shape_of_evals_json_is_read() {
    for (text, id) in [
        (
            r#"{"skill_name": "menus", "evals": [{"id": 1, "prompt": "P", "expected_output": "x", "assertions": ["S."]}]}"#,
            "case-01",
        ),
        (
            r#"{"evals": [{"id": 7, "task": "P", "expectations": [{"text": "S.", "type": "tone"}]}]}"#,
            "case-07",
        ),
        (
            r#"[{"id": 2, "name": "Two ways", "prompt": "P", "assertions": [{"id": "2.1", "text": "S."}]}]"#,
            "02-two-ways",
        ),
        (r#"[{"id": "probe", "prompt": "P", "expected_output": "S.", "files": null}]"#, "probe-2"),
    ] {
        let project = Project::new();
        project
            .write("menus/SKILL.md", "---\ndescription: Menus.\n---\n")
            .write("menus/evals/evals.json", text);
        import(&project, "menus/evals/evals.json").exits(0);
        let scenario = load(&project, id);
        assert_eq!((scenario.phrasings().collect(), judged(&scenario)), (vec!["P"], vec!["S."]));
        assert_eq!(scenario.skill.unwrap().name, "menus");
    }
}

#[test]
fn files_and_trigger_sets_are_found_in_a_skills_folder() {
    let project = Project::new();
    project.write("menus/evals/files/old/a.csv", "1,2");
    project.write(
        "menus/evals/evals.json",
        r#"[{"prompt": "P", "files": ["evals/files/old", "gone.txt"]}]"#,
    );
    project.write(
        "menus/evals/triggers.json",
        r#"[{"query": "Q", "should_trigger": true}, {"query": "R", "should_trigger": false}]"#,
    );

    import(&project, "menus").exits(0).prints("`gone.txt` was not found").prints("(trigger set)");

    assert_eq!(load(&project, "triggers/case-02").checks[0].rule, Rule::SkillLoaded(false));
    project.write("scenarios/menus/files/gone.txt", "");
    assert_eq!(
        Vec::from_iter(load(&project, "menus/case-01").staged.into_keys()),
        ["gone.txt", "old/a.csv"]
    );
}

#[test]
fn a_path_that_escapes_is_refused_and_nothing_is_written() {
    let project = Project::new();
    project.write("private.txt", "mine");
    for (from, to, message) in [
        (".café/menu.json", "../menu.json", "would leave the workspace"),
        (".café/menu.json", "/tmp/menu.json", "would leave the workspace"),
        (".café/menu.json", ".git/hooks/pre-commit", "would leave the workspace"),
        ("evals/menu/files/menu.json", "../private.txt", "would leave the evals' own folders"),
    ] {
        corpus(&project, &CASES.replace(from, to));
        import(&project, "repo é").exits(2).warns("cases.json:5:").warns(message);
    }
    std::os::unix::fs::symlink(project.path("private.txt"), project.path("repo é/link")).unwrap();
    corpus(&project, &CASES.replace("evals/menu/files/menu.json", "link"));
    import(&project, "repo é").exits(2).warns("a link that leads out");
    assert!(!project.path("scenarios").exists());
}

#[test]
fn what_is_not_evals_is_told_by_its_cause() {
    let project = Project::new();
    for (path, text, message) in [
        ("a.json", "[\n{\"prompt\": \"P\",}]", "a.json:2:"),
        ("a.json", "{\"name\": \"a package\"}", "there are no cases here"),
        ("a.json", "{\"evals\": [7, {\"id\": 2}]}", "case 2: it has no `prompt`"),
        ("a.json", "[{\"query\": \"Q\", \"should_trigger\": \"no\"}]", "must be true or false"),
        ("a.md", "# Notes", "import reads cases.json"),
        ("a.md", "### Turn 1\n\n## Next", "`Turn 1` is empty"),
    ] {
        import(project.write(path, text), path).exits(2).warns(message);
    }
    import(&project, "gone.json").exits(2).warns("cannot read it");
}

#[test]
fn an_import_can_be_repeated_but_never_overwrites() {
    let project = Project::new();
    corpus(&project, CASES);
    import(&project, "repo é").exits(0);
    import(&project, "repo é").exits(0);

    project.scenario("weather", "# edited");
    import(&project, "repo é").exits(2).warns("weather.toml: it exists already");

    assert_eq!(project.read("scenarios/weather.toml"), "# edited");
}

#[test]
fn a_bom_and_other_line_ends_import_as_clean_files_do() {
    let imported = |edit: fn(&str) -> String| {
        let project = Project::new();
        corpus(&project, &edit(CASES));
        markdown(&project, edit);
        import(&project, ".").exits(0);
        Tree::read(&project.path("scenarios"), |_| false).unwrap()
    };
    assert_eq!(
        imported(|text| format!("\u{feff}{}", text.replace('\n', "\r\n"))),
        imported(str::to_owned)
    );
    assert_eq!(imported(|text| text.replace('\n', "\r")), imported(str::to_owned));
}

#[test]
fn a_bad_case_or_file_is_listed_and_does_not_stop_the_others() {
    let project = Project::new();
    let cases = r#"[{"prompt": "P", "assertions": ["Asks.", 7, {"type": "length"}],
        "files": ["/etc/hostname", "../../../private.txt"]}, {"id": 2}]"#;
    project.write("repo/a/evals.json", cases).write("repo/b/evals.json", "{");
    project.write("repo/.git/HEAD", "").write("private.txt", "mine");

    let outcome = import(&project, "repo").exits(0).prints("could not be read (2)");

    let outcome = outcome.prints("case 2: it has no `prompt`").prints("b/evals.json:1:");
    outcome.prints("no check can decide").prints("`/etc/hostname` is outside the project");
    let scenario = load(&project, "case-01");
    assert_eq!((scenario.checks.len(), scenario.staged.len()), (1, 0));
    assert!(project.read("scenarios/_base.toml").contains("case 2: it has no `prompt`"));
}

#[test]
fn the_common_dialects_give_the_same_scenario() {
    for document in [
        r#"[{"id": "a", "question": "P", "ground_truth": "All.", "expected_behavior": ["Asks."]}]"#,
        r#"{"test_cases": [{"id": "a", "input": "P", "expected": "Asks."}]}"#,
        r#"{"groups": [{"title": "G", "tests": [{"id": "a", "prompt": "P", "checks": [{"criterion": "Asks."}]}]}]}"#,
        r#"{"evals": {"a": {"input": {"prompt": "P"}, "expected": {"must": ["Asks."]}}}}"#,
        r#"{"id": "a", "query": "P", "expected_behavior": "Asks."}"#,
        "{\"id\": \"a\", \"messages\": [{\"role\": \"user\", \"content\": \"P\"}], \"rubric\": [\"Asks.\"]}\n{\"task\": \"Q\"}",
    ] {
        let project = Project::new();
        import(project.write("evals/set.json", document), "evals").exits(0);
        let scenario = load(&project, "a");
        let rules = Vec::from_iter(scenario.checks.iter().map(|check| check.rule.clone()));
        assert_eq!(
            (scenario.phrasings().collect(), rules),
            (vec!["P"], vec![Rule::Judge("Asks.".into())])
        );
    }
}

#[test]
fn lists_of_bare_prompts_are_a_trigger_set_for_the_skill_that_they_name() {
    let project = Project::new();
    let set =
        r#"{"skill": "tidy", "should_trigger": ["A"], "should_not_trigger": [{"query": "B"}]}"#;
    project.write("evals/evals.json", set).write("skills/tidy/SKILL.md", "Tidy.");
    import(&project, "evals").exits(0);
    for (id, loads) in [("case-01", true), ("case-02", false)] {
        let scenario = load(&project, id);
        assert_eq!(scenario.checks[0].rule, Rule::SkillLoaded(loads));
        assert_eq!(scenario.skill.unwrap().name, "tidy");
    }
}

#[test]
fn typed_assertions_and_inline_files_tell_a_good_agent_from_a_bad_one() {
    let evals = r#"{"evals": [{"id": "a", "turns": ["Tidy up.", {"user": "Go on."}],
        "files": [{"path": "docs/todo.md", "content": "- paging"}, {"b.txt": "1+1"}, "../shared.txt"],
        "must_not_contain": ["sorry?"],
        "assertions": [
            {"id": "finds", "type": "regex", "pattern": "PAG+ING", "flags": "i"},
            {"id": "all", "type": "contains_all", "values": ["1+1", "shared"]},
            {"id": "any", "type": "contains-any", "values": ["nothing", "paging"]},
            {"id": "made", "type": "file_exists", "path": "out.md"},
            {"id": "holds", "type": "file_contains", "path": "out.md", "value": "done"}]}]}"#;
    let good = "cat docs/todo.md b.txt shared.txt; echo done > out.md; echo sorry";
    for (agent, verdict) in [(good, "pass"), ("echo '11, sorry?'", "fail")] {
        let project = Project::with_agent(agent);
        project.write("set/evals/evals.json", evals).write("set/shared.txt", "shared");
        import(&project, "set")
            .exits(0)
            .prints("2 user turns, 6 mechanical checks, 3 staged inputs");
        project.run(&[]);
        for check in ["finds", "all", "any", "made", "holds", "expect-6"] {
            assert_eq!(project.results().verdict("a", check), verdict, "{check}");
        }
    }
}
