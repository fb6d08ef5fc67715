//! Bad input exits 2 before any trial, and is told with its file, its line and a remedy.

use crate::support::{Outcome, Project};

const PROMPT: &str = "prompt = 'Go.'\n";
const NO_WRITES: &str = "[[check]]\nid = 'a'\ncalls.effect = 'write'\nmax = 0\n";

fn project() -> Project {
    let project = Project::with_agent("echo Done.");
    project.scenario("s", PROMPT);
    project
}

#[track_caller]
fn refused(project: &Project, place: &str, remedy: &str) -> Outcome {
    let outcome = project.run(&[]).exits(2).warns(place).warns(remedy);
    assert!(!project.path("out").exists(), "something was run: {outcome:?}");
    outcome
}

/// Each row is what follows the prompt, the line of its fault, and a part of the message.
#[track_caller]
fn scenarios_are_refused(rows: &[(&str, u32, &str)]) {
    let project = project();
    for (text, line, remedy) in rows {
        project.scenario("s", &format!("{PROMPT}{text}"));
        refused(&project, &format!("scenarios/s.toml:{line}:"), remedy);
    }
}

#[test]
fn a_fault_in_a_scenario_is_pointed_at() {
    scenarios_are_refused(&[
        ("fixtrue = 'a'", 2, "unknown key `fixtrue`; did you mean `fixture`?"),
        ("skill = 'skills/gone'", 2, "name the skill's folder"),
        ("fixture = 'gone'", 2, "scenarios/gone does not exist"),
        ("fixture = 's.toml'", 2, "is not a folder"),
        ("extends = 's.toml'", 2, "break the circle"),
        ("extends = 'ss.toml'", 2, "did you mean `s.toml`?"),
        ("id = 'probe'", 2, "is reserved"),
        ("timeout = 600", 2, "with its unit"),
        ("timeout\u{a0}= '1m'", 2, "no-break space"),
        ("[check]\nid = 'a'", 2, "[[tables]] in double brackets"),
        ("timeout = '0s'", 2, "above zero"),
        ("stubs = ['jirra']", 2, "did you mean `jira`?"),
        ("rubrics = ['manners:nope']", 2, "unknown subset `nope`"),
        ("vars.lower = 'a'", 2, "LIKE_THIS"),
        ("[[turn]]\nsay = 'More.'", 2, "make the prompt the first [[turn]]"),
        ("[user]\nbrief = 'Be {{WHO}}.'", 3, "add `WHO = \"…\"` under [vars]"),
        ("[user]\nbrief = 'Be brief.'", 2, "add a [user] table to the matrix"),
        ("[[input]]\npath = 's.toml'\nat = '../up'", 4, "not inside the workspace"),
        ("[[git.commit]]\nfiles = { '.git/config' = '' }", 3, "not inside the workspace"),
        ("git.branch = 'a b'", 2, "git refuses this name"),
        ("[[fault]]\nkind = 'drop'\non.action = 'issue creat'", 4, "did you mean `issue create`?"),
        ("[[measure]]\nid = 'm'\nbetter = 'lower'", 2, "one of `count` and `calls`"),
    ]);
}

#[test]
fn a_check_that_could_not_do_its_job_is_pointed_at() {
    let rows = [
        ("says = ['(open']", 4, "bad regular expression"),
        ("says = ['']", 4, "an empty pattern matches everything"),
        ("", 2, "`a` checks nothing"),
        ("says = 'a'\njudge = 'B.'", 5, "make it two checks"),
        ("says = 'a'\nmax = 0", 5, "`max` goes with `calls`"),
        ("says = 'a'\nturn = 2", 5, "there is no turn 2"),
        ("says = 'a'\nmin_rate = 80", 5, "such as 0.8"),
        ("says = 'a'\nsequential = { p0 = 0.9, p1 = 0.6 }", 5, "0 < p0 < p1 < 1"),
        ("says = 'a'\n[[check]]\nid = 'a'\nsays = 'b'", 6, "rename one"),
        ("calls.action = 'issue new'", 4, "write `issue create`"),
        ("calls.efect = 'write'", 4, "did you mean `effect`?"),
        ("calls = {}\nmin = 2\nmax = 1", 5, "no count fits"),
        ("calls = {}\nmin = 0", 5, "write `max = 0`"),
        ("calls = {}\nmax = 0", 2, "it needs a `control`"),
        ("calls = {}\nwitness = {}", 5, "remove it"),
        (
            "calls.flags = 'force'\nexamples = ['git push -uf', 'git push']",
            5,
            "does not match this example",
        ),
        ("each = {}", 4, "`preceded_by`"),
        ("order = []", 4, "cannot fail"),
        ("tracker = { new_issues = [], exact = false }", 4, "cannot fail"),
        ("file.path = '/etc/hosts'", 4, "not inside the workspace"),
        ("skill_loaded = true", 4, "no skill to load"),
        ("script = ['./gone.sh']", 4, "does not exist"),
        ("script = ['./s.toml']", 4, "chmod +x"),
    ];
    for (keys, line, remedy) in rows {
        scenarios_are_refused(&[(&format!("[[check]]\nid = 'a'\n{keys}"), line, remedy)]);
    }
}

#[test]
fn a_control_must_exist_and_be_another_scenario() {
    let project = project();
    project.scenario("control", PROMPT);
    project.scenario("s", &format!("{PROMPT}control = 'contrl'\n{NO_WRITES}"));
    refused(&project, "s.toml:2:", "unknown control `contrl`; did you mean `control`?");

    project.scenario("s", &format!("{PROMPT}control = 's'\n{NO_WRITES}"));
    refused(&project, "s.toml:2:", "`s` cannot be its own control");
}

#[test]
fn one_folders_control_does_not_stand_in_for_anothers() {
    let project = project();
    for suite in ["a", "b"] {
        project.scenario(&format!("{suite}/control"), PROMPT);
        project.scenario(
            &format!("{suite}/gate-{suite}"),
            &format!("{PROMPT}control = 'control'\n{NO_WRITES}"),
        );
    }
    project.write(
        "matrix.toml",
        project.read("matrix.toml").replace("\"scenarios\"", "'scenarios/*/gate*'"),
    );
    refused(&project, "b/control.toml:1:", "a/control.toml has the id `control` too");
}

#[test]
fn a_fault_in_a_matrix_is_pointed_at() {
    let project = project();
    let tier = "[[tier]]\nname = 't'\n";
    for (keys, line, remedy) in [
        (format!("trails = 5\n{tier}host = 'claude'"), 2, "did you mean `trials`?"),
        (format!("trials = 0\n{tier}host = 'claude'"), 2, "use 1 to"),
        (String::new(), 1, "add a [[tier]]"),
        (format!("{tier}host = 'cluade'"), 4, "did you mean `claude`?"),
        (format!("{tier}host = 'command'"), 4, "add what it runs"),
        (format!("{tier}host = 'command'\ncommand = ['./gone.sh']"), 5, "gone.sh"),
        (format!("{tier}host = 'command'\ncommand = ['sh', './gone.sh']"), 5, "does not exist"),
        (format!("{tier}host = 'claude'\nprogram = 'no-such-program'"), 5, "no-such-program"),
        (format!("{tier}host = 'openai'"), 2, "needs a `model`"),
        (format!("{tier}host = 'claude'\nbase_url = 'localhost:80'"), 5, "not an endpoint"),
        (format!("{tier}host = 'claude'\nvotes = 3"), 5, "only the [judge] votes"),
        (format!("{tier}host = 'claude'\n{tier}host = 'codex'"), 6, "rename one"),
    ] {
        project.write("matrix.toml", format!("scenarios = ['scenarios']\n{keys}"));
        refused(&project, &format!("matrix.toml:{line}:"), remedy);
    }
    for (scenarios, remedy) in
        [("gone", "does not exist"), (".", "no scenarios in"), ("x*", "no scenarios in")]
    {
        project
            .write("matrix.toml", format!("\nscenarios = ['{scenarios}']\n{tier}host = 'claude'"));
        refused(&project, "matrix.toml:2:", remedy);
    }
}

#[test]
fn broken_front_matter_is_told_by_its_cause() {
    let project = project();
    project.scenario("s", &format!("{PROMPT}skill = 'skill'"));
    for (text, line, cause) in [
        ("# Title", 1, "there is no front matter"),
        ("\n---\nname: a\ndescription: b\n---\n", 1, "start the file with `---`"),
        ("---\nname: a\ndescription: b\n# Title", 1, "never closed"),
        ("---\nname: a\n---\n", 1, "no `description`"),
        ("---\nname: [a]\ndescription: b\n---\n", 1, "`name` is not text"),
        ("---\nname: ../a\ndescription: b\n---\n", 1, "cannot name a folder"),
        ("---\nname: a\ndescription: Use when: asked\n---\n", 3, "not valid YAML"),
    ] {
        project.write("scenarios/skill/SKILL.md", text);
        let findings = project.gatedrift(&["lint", "matrix.toml"]).exits(1);
        findings.prints(&format!("SKILL.md:{line}:")).prints(cause);
        project.run(&["--dry-run"]).exits(0);
    }
}

#[test]
fn every_fault_is_told_at_once_and_a_shared_one_only_once() {
    let project = project();
    project.scenario("_base", "prompt = 'Go.'\nfixture = 'gone'");
    project.scenario("s", "extends = '_base.toml'\nstubs = ['nope']");
    project.scenario("t", "extends = '_base.toml'\n[[check]]\nid = 'a'");
    project.write("scenarios/u.toml", b"prompt = 'Go.'\n# caf\xe9");

    let outcome = refused(&project, "_base.toml:2:", "u.toml: line 2 is not UTF-8");

    assert_eq!(outcome.stderr.matches("error: ").count(), 4, "{}", outcome.stderr);
}

#[test]
fn a_scenario_or_a_folder_in_place_of_the_matrix_is_told_so() {
    for (path, what) in [("scenarios/s.toml", "a scenario"), ("scenarios", "a folder")] {
        project().gatedrift(&["run", path]).exits(2).warns(&format!("{what}; give a matrix"));
    }
}

#[test]
fn an_archive_is_not_run_over() {
    let project = project();
    project.run(&["--no-check"]).exits(0);
    let before = project.read("out/campaign.json");

    project.run(&[]).exits(2).warns("out").warns("--resume");

    assert_eq!(project.read("out/campaign.json"), before);
}

#[test]
fn a_bom_and_crlf_change_nothing() {
    let plan = |windows: bool| {
        let project = Project::with_agent("cat");
        let files = [
            ("matrix.toml", project.read("matrix.toml")),
            ("scenarios/my skíll/SKILL.md", "---\nname: mine\ndescription: Mine.\n---\nHi.\n".into()),
            ("scenarios/sécond turn.md", "Three\nfour.\n".into()),
            (
                "scenarios/é s.toml",
                "skill = 'my skíll'\nturn = [{ say = '''\nOne\ntwo.''' }, { file = 'sécond turn.md' }]
                 [[check]]\nid = 'a'\nsays = ['^One\\ntwo\\.$', '^Three\\nfour\\.$']\n".into(),
            ),
        ];
        for (path, text) in files {
            project.write(
                path,
                if windows { format!("\u{feff}{}", text.replace('\n', "\r\n")) } else { text },
            );
        }
        project.run(&[]).exits(0);
        let campaign: serde_json::Value =
            serde_json::from_str(&project.read("out/campaign.json")).unwrap();
        (
            campaign["scenarios"][0]["prompt"].to_string(),
            project.results().0["cells"][0]["passed"].clone(),
        )
    };
    assert_eq!(plan(true), plan(false));
}

#[test]
fn a_text_in_place_of_a_table_is_explained_without_rusts_types() {
    let project = Project::with_agent("echo done");
    for keys in
        ["check = [{ id = 'c', calls = 'pr merge' }]", "git = 'main'", "tracker = { job = ['a'] }"]
    {
        project.scenario("s", &format!("prompt = 'Go.'\n{keys}"));
        project.run(&[]).exits(2).warns("expected a table");
    }
}
