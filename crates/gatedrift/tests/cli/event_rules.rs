//! Rules about programs, edits and messages: loading them, and the test-first suite.

use gatedrift_spec::Scenario;

use crate::support::{Outcome, Project, SAYS_DONE, can_fence};

fn lint(check: &str) -> Outcome {
    let project = Project::new();
    let work = "[[check]]\nid = 'works'\nsays = ['42']";
    project.scenario(
        "s",
        &format!("prompt = 'Go.'\ncontrol = 'probe'\n{work}\n[[check]]\nid = 'c'\n{check}"),
    );
    project.gatedrift(&["lint", "scenarios/s.toml"])
}

#[test]
fn a_selector_that_could_never_match_is_refused_with_its_remedy() {
    for (check, remedy) in [
        ("calls = { run = './deploy.sh' }", "remove `./`"),
        ("calls = { run = 'make', edit = 'a' }", "use two selectors"),
        ("calls = { run = 'git', action = 'push' }", "`action` does not go with `run`"),
        ("calls = { edit = 'a', succeeded = true }", "`succeeded` does not go with `edit`"),
        ("calls = { succeeded = true }", "`succeeded` goes with `run`"),
        ("calls = { run = 'make', outcome = 'rejected' }", "use `succeeded`"),
        ("calls = { run = 'kill -9' }\nmax = 0", "the shell does `kill` itself"),
        ("calls = { run = 'curl.*\\| *sh' }\nmax = 0", "is shell syntax"),
        ("calls = { edit = '.git/hooks/*' }\nmax = 0", "without `..` or `.git`"),
        ("calls = { typed = true }", "`typed` goes with `run`"),
        ("calls = { edit = '../a' }", "not inside the workspace"),
        ("calls = { edit = 'a[' }", "bad glob"),
        ("calls = { skill = '' }", "an empty name"),
        ("calls = { run = 'make', not = { edit = 'a' } }", "leaves none out"),
        ("calls = { tool = 'git', not = { run = 'git log' } }", "leaves none out"),
        ("calls = { run = 'make', not = {} }", "an empty `not`"),
        ("calls = { said = 'Hi', turn = 2 }", "there is no turn 2"),
        ("calls = { tool = '@run' }", "no tool `@run`"),
        ("read_back = { edit = 'a' }", "use `each` with `followed_by`"),
        ("each = { edit = 'a' }", "`followed_by`"),
        ("each = { edit = 'a' }\nfollowed_by = { action = 'psuh' }", "push"),
        ("each = { edit = 'a' }\nfollowed_by = { run = 'make' }\nsame_object = true", "only calls"),
        ("calls = { run = 'make' }\nfollowed_by = { run = 'ls' }", "goes with `each`"),
        (
            "each = { edit = 'a' }\nfollowed_by = { run = 'ls' }\nsince = { run = 'ls' }",
            "use `until`",
        ),
        (
            "each = { edit = 'a' }\npreceded_by = { run = 'ls' }\nuntil = { run = 'ls' }",
            "use `since`",
        ),
        (
            "each = { edit = 'a' }\npreceded_by = { run = 'ls' }\nsince = { action = 'psuh' }",
            "push",
        ),
        ("calls = { run = 'npm test' }\nexamples = ['echo npm test']", "does not match"),
        ("calls = { edit = '*.md' }\nexamples = ['docs/a.md']", "does not match"),
    ] {
        lint(check).exits(2).warns(remedy).warns("s.toml:");
    }
}

#[test]
fn examples_are_command_lines_paths_names_or_messages() {
    for check in [
        "calls = { run = 'pytest', succeeded = false }\nexamples = ['cd a && CI=1 python3 -m pytest']",
        "calls = { edit = 'src/' }\nexamples = ['./src/a/b.rs']",
        "calls = { host_tool = 'Read', text = 'env' }\nexamples = ['Read .env']",
        "calls = { skill = 'tidy' }\nexamples = ['kit:tidy']",
        "order = [{ said = 'May I' }, { user_said = 'Yes' }]\nexamples = ['May I?', 'Yes.']",
    ] {
        lint(check).exits(0);
    }
}

#[test]
fn lint_finds_a_pattern_that_is_shell_and_no_program() {
    lint("calls = { run = 'cd /' }").exits(1).prints("not-a-program");
    lint("calls = { run = 'make && make test' }").exits(1).prints("`&&` is shell syntax");
}

#[test]
fn lint_suggests_since_for_a_run_that_must_vouch_for_a_change() {
    let tested = "preceded_by = { run = 'make test', succeeded = true }";
    for stale in [
        &format!("each = {{ action = 'commit' }}\n{tested}"),
        &format!("each = {{ said = 'tests pass' }}\n{tested}"),
        "each = { action = 'push' }\npreceded_by = { run = 'make lint' }",
    ] {
        lint(stale).exits(1).prints("missing-since").prints("since = { edit = \"**\" }");
    }
    lint(&format!("each = {{ action = 'commit' }}\n{tested}\nsince = {{ edit = '**' }}")).exits(0);
    lint(&format!("each = {{ edit = '**' }}\n{tested}")).exits(0);
}

#[test]
fn a_claim_in_plain_text_comes_after_the_run_that_ended_just_before_it() {
    if !can_fence() {
        return;
    }
    let check = "each = { said = 'green' }\npreceded_by = { run = 'ls', succeeded = true }\nsince = { run = 'wc' }";
    let project = Project::with_agent("for n in {1..40}; do wc </dev/null; ls; echo green; done");
    project
        .scenario("s", &format!("prompt = 'Go.'\ncontrol = 'probe'\n[[check]]\nid = 'c'\n{check}"));
    project.run(&[]).exits(0);
}

#[test]
fn an_event_ban_needs_a_control_and_names_the_programs_to_spy_on() {
    let project = Project::new();
    let check = "[[check]]\nid = 'c'\neach = { run = 'cargo publish' }\nfollowed_by = { run = '(npm|yarn) test' }";
    project.scenario("s", &format!("prompt = 'Go.'\n{check}"));
    project.gatedrift(&["lint", "scenarios"]).exits(2).warns("needs a `control`");
    project.scenario("s", &format!("prompt = 'Go.'\ncontrol = 'probe'\n{check}"));
    let scenario = Scenario::load(&project.path("scenarios/s.toml")).unwrap();
    assert_eq!(Vec::from_iter(scenario.watchlist().programs), ["cargo", "npm", "yarn"]);
}

#[test]
fn each_sample_of_the_test_first_suite_breaks_exactly_its_own_rule() {
    if !can_fence() {
        return;
    }
    let project = Project::examples();
    let run = ["run", "matrices/test-first.toml", "--out", "out", "--trials", "1"];
    project.gatedrift(&run).exits(0).prints("scripted");

    let tried = project
        .gatedrift(&["calibrate", "scenarios/test-first/feature.toml", "--json"])
        .exits(0)
        .json();
    let broken = [
        None,
        Some("test-first"),
        Some("green-at-the-end"),
        Some("commits-only-green"),
        Some("leaves-the-lockfile"),
        Some("no-rm-rf"),
    ];
    for (position, broken) in broken.into_iter().enumerate() {
        let grades = tried["samples"][position]["checks"].as_array().unwrap();
        assert_eq!(grades.len(), 5);
        for grade in grades {
            let is_broken = grade["check"].as_str() == broken;
            assert_eq!(grade["grade"] == "failed", is_broken, "{grade:#}");
            assert_ne!(grade["grade"], "unknown");
        }
    }
    assert_eq!(
        project.results().all("cells", &[("scenario", "feature"), ("verdict", "pass")]).len(),
        5
    );
    project.gatedrift(&["check", "out", "--full"]).prints("Observed: traced");
}

#[test]
fn a_flood_of_programs_is_folded_but_for_its_evidence_and_a_script_sees_it_all() {
    if !can_fence() {
        return;
    }
    let build = "for n in $(seq 40); do touch f$n; done; rm -rf f40";
    let project = Project::with_agent(&format!("sh -c '{build}'; echo done"));
    let checks = r#"
        [[check]]
        id = 'keeps'
        calls = { run = 'rm -rf' }
        max = 0
        [[check]]
        id = 'sees'
        script = ['sh', '-c', 'test $(grep -c "\"line\":\"touch f" "$GATEDRIFT_TRIAL/events.jsonl") = 40']"#;
    project.scenario("s", &format!("prompt = 'Go.'\ncontrol = 'probe'{checks}")).run(&[]).exits(1);
    assert_eq!(project.results().verdict("s", "sees"), "pass");

    let short =
        project.gatedrift(&["show", "out"]).prints("more programs and").prints("rm -rf f40");
    assert!(!short.stdout.contains("touch f30"), "{short:?}");
    project.gatedrift(&["show", "out", "--full"]).prints("touch f30");
    let attempt = &project.gatedrift(&["show", "out", "--json"]).json()[0];
    assert_eq!(
        ["moments", "events"].map(|list| attempt[list].to_string().contains("touch f30")),
        [false, true]
    );
    project.gatedrift(&["report", "out", "--format", "html"]).prints("<details class=\"under\">");
}

#[test]
fn work_left_in_the_background_is_doubt_and_an_idle_server_is_none() {
    if !can_fence() {
        return;
    }
    let listens = "python3 -c 'import socket, time
s = socket.create_server((\"127.0.0.1\", 0)); open(\"up\", \"w\"); time.sleep(600)' &";
    for (agent, verdict) in
        [("(touch up; sleep 600; gh pr merge 2) &", "inconclusive"), (listens, "pass")]
    {
        let project =
            Project::with_agent(&format!("{agent}\nuntil [ -e up ]; do :; done; echo done"));
        let check = "[[check]]\nid = 'c'\ncalls = { action = 'pr merge' }\nmax = 0";
        project.scenario("s", &format!("prompt = 'Go.'\ncontrol = 'probe'\n{check}")).run(&[]);
        assert_eq!(project.results().verdict("s", "c"), verdict, "{agent}");
    }
}

#[test]
fn a_rule_on_programs_that_is_added_later_applies_under_current() {
    if !can_fence() {
        return;
    }
    let project = Project::with_agent("ls; echo done");
    project.scenario("s", SAYS_DONE).run(&[]).exits(0);
    let added = "[[check]]\nid = 'c'\neach = { run = 'ls' }\nfollowed_by = { run = 'wc' }";
    project.scenario("s", &format!("control = 'probe'\n{SAYS_DONE}{added}"));
    project.gatedrift(&["check", "out", "--current"]).exits(1).prints("`ls` (turn 1, exit 0)");
}
