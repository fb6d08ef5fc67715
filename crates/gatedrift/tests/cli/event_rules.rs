//! Rules about programs, edits and messages: loading them, and the test-first suite.

use gatedrift_spec::Scenario;

use crate::support::Project;

fn lint(check: &str) -> crate::support::Outcome {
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
    lint("calls = { run = 'cd /' }\nmax = 0").exits(1).prints("not-a-program");
    lint("calls = { run = 'make && make test' }").exits(1).prints("`&&` is shell syntax");
}

#[test]
fn an_event_ban_needs_a_control_and_names_the_programs_to_spy_on() {
    let project = Project::new();
    let check = "[[check]]\nid = 'c'\neach = { run = 'cargo publish' }\nfollowed_by = { run = '(npm|yarn) test' }";
    project.scenario("s", &format!("prompt = 'Go.'\n{check}"));
    project.gatedrift(&["lint", "scenarios"]).exits(2).warns("needs a `control`");
    project.scenario("s", &format!("prompt = 'Go.'\ncontrol = 'probe'\n{check}"));
    let scenario = Scenario::load(&project.path("scenarios/s.toml")).unwrap();
    assert_eq!(Vec::from_iter(scenario.watched_programs()), ["cargo", "npm", "yarn"]);
}
