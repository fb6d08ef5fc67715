//! `gatedrift doctor`. Its PATH is always the test's own, so it finds no CLI of this machine.

use gatedrift_archive::HostName;
use gatedrift_run::mock::{MockModel, Script};

use crate::support::{Outcome, Project, RealCli, SAYS_DONE, Toolbox};

fn project(tier: &str) -> Project {
    let project = Project::new();
    project.scenario("any", SAYS_DONE);
    project.one_tier(tier);
    project
}

fn doctor(project: &Project) -> Outcome {
    Toolbox::new().gatedrift(project, &["doctor", "matrix.toml"])
}

#[test]
fn without_a_matrix_a_missing_cli_is_no_fault() {
    let project = Project::new();
    let outcome = Toolbox::new().gatedrift(&project, &["doctor", "--fence", "off"]);
    let outcome = outcome.exits(0).prints("unfenced");
    assert_eq!(outcome.stdout.matches("not on PATH").count(), 5);
    assert!(project.left_no_temp_files());
}

#[test]
fn it_drives_each_cli_that_is_on_path() {
    RealCli::offline(HostName::Claude, |cli| {
        for name in ["claude", "codex", "gemini", "opencode", "copilot"] {
            cli.toolbox.add(&cli.program.with_file_name(name));
        }
        let outcome = cli.toolbox.gatedrift(&Project::new(), &["doctor"]).exits(0);
        for finding in ["ok     version", "ok     skill", "ok     write", "note   login"] {
            assert_eq!(outcome.stdout.matches(finding).count(), 5, "{}", outcome.stdout);
        }
    });
}

#[test]
fn it_finds_the_arguments_that_hide_a_skill_or_deny_a_write() {
    RealCli::offline(HostName::Claude, |cli| {
        let doctor = |args: &str| {
            let keys =
                format!("{}args = ['{args}']\nenv.ANTHROPIC_API_KEY = 'made-up'", cli.keys());
            cli.toolbox.gatedrift(&project(&keys), &["doctor", "matrix.toml"]).exits(1)
        };
        doctor("--bare").prints("ok     login").prints("not offered");
        doctor("--disallowedTools=Bash(gh *)").prints("ok     skill").prints("FAULT  write");
    });
}

#[test]
fn it_names_the_login_but_never_calls_the_tiers_endpoint() {
    let paid = MockModel::start(Script::default()).unwrap();
    let url = paid.base_url(HostName::Openai);
    let key = "env.OPENAI_API_KEY = 'made-up-key'";
    let project = project(&format!("host = 'openai'\nmodel = 'm'\nbase_url = '{url}'\n{key}"));
    let outcome = doctor(&project).exits(0).prints("OPENAI_API_KEY from the tier");
    assert!(!outcome.prints("ok     write").stdout.contains("made-up-key"));
    assert!(paid.received().is_empty());
}

#[test]
fn a_tiers_missing_program_or_login_is_a_fault_with_a_remedy() {
    let project = project("host = 'claude'\n[[tier]]\nname = 'b'\nhost = 'openai'\nmodel = 'm'");
    let outcome = doctor(&project).exits(1).prints("2 faults");
    outcome.prints("`claude` is not on PATH").prints("set OPENAI_API_KEY");
}

#[test]
fn a_host_that_fails_is_shown_with_its_stderr_and_had_no_credential() {
    let project =
        project("host = 'claude'\nprogram = './claude'\nenv.ANTHROPIC_API_KEY = 'made-up-key'");
    project.script("claude", "echo \"broken, with $ANTHROPIC_API_KEY\" >&2; exit 1");
    doctor(&project).exits(1).prints("FAULT  trial").prints("> broken, with no-key");
}

#[test]
fn a_command_is_found_but_not_run() {
    let project = project("host = 'command'\ncommand = ['./agent.sh']");
    project.script("agent.sh", &format!("echo > '{}'", project.path("ran")));
    let outcome = Toolbox::new().gatedrift(&project, &["doctor", "matrix.toml", "--fence=off"]);
    outcome.exits(0).prints("agent.sh").prints("not run");
    assert!(!project.path("ran").exists());
}

#[test]
fn a_matrix_that_does_not_load_is_bad_input() {
    doctor(&project("host = 'clod'")).exits(2).warns("matrix.toml");
}
