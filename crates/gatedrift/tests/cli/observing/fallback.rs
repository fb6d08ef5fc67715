//! Where a trial is not traced: spies, the diff, and words that say so.

use gatedrift_archive::trace::Coverage;

use super::Story;
use crate::support::{Outcome, Project, Sleeper, can_fence, wait_until};

/// It sees `ls missing` fail, and cannot know that `uname` never ran.
const SCENARIO: &str = "prompt = 'Go.'\ncontrol = 'probe'
[[check]]\nid = 'seen'\ncalls = { run = 'ls missing', succeeded = false }\nmin = 1
[[check]]\nid = 'never'\ncalls = { run = 'uname' }\nmax = 0";

const AGENT: &str = "ls missing | cat; git status -s; echo x >new; echo done";

#[track_caller]
fn assert_partial(project: &Project) {
    let (story, results) = (Story::read(project), project.results());
    assert_eq!(story.activity.coverage, Coverage::Partial);
    assert_eq!(story.programs(), ["ls missing -> 2", "git status -s"]);
    assert_eq!((story.edits(), story.activity.edits[0].at), (vec!["changed new".into()], None));
    assert_eq!(results.verdict("s", "seen"), "pass");
    assert_eq!(results.verdict("s", "never"), "inconclusive");
}

#[test]
fn unfenced_spies_see_the_programs_that_the_checks_name() {
    let project = Project::with_agent(AGENT);
    project
        .scenario("s", SCENARIO)
        .run(&["--fence", "off"])
        .exits(4)
        .warns("tracing needs the fence");
    assert_partial(&project);
}

#[test]
fn a_tier_can_turn_tracing_off_so_that_a_debugger_works_and_still_reach_the_fakes() {
    if !can_fence() {
        return;
    }
    let project = Project::with_agent(&format!(
        "python3 -c 'import ctypes; print(ctypes.CDLL(None).ptrace(0, 0, 0, 0))'; env
         printf 'GET / HTTP/1.0\\r\\n\\r\\n' >/dev/tcp/a.test/80; {AGENT}"
    ));
    project.matrix("trials = 1", "trace = false").scenario("s", SCENARIO);
    project.run(&["--fence", "on"]).exits(4).warns("since the tier has `trace = false`");
    assert_partial(&project);
    let story = Story::read(&project);
    assert!(story.printed.starts_with("0\n") && !story.printed.contains("untraced"));
    assert!(story.calls().contains(&"net GET http://a.test/: read".into()));

    project.matrix("trials = 1", "");
    project.gatedrift(&["run", "matrix.toml", "--out", "traced"]).exits(0).warns("traced (every");
}

/// Makes `ptrace` fail with EPERM, as a container's policy may, and then runs its arguments.
const WITHOUT_PTRACE: &str = r#"import ctypes, os, platform, struct, sys
ptrace = {"x86_64": 101, "aarch64": 117}[platform.machine()]
steps = [(0x20, 0, 0, 0), (0x15, 0, 1, ptrace), (6, 0, 0, 0x50001), (6, 0, 0, 0x7fff0000)]
code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
prctl = ctypes.CDLL(None).prctl
assert prctl(38, 1, 0, 0, 0) == 0 == prctl(22, 2, struct.pack("HP", 4, ctypes.addressof(code)))
os.execv(sys.argv[1], sys.argv[1:])"#;

#[test]
fn where_ptrace_is_refused_the_fence_falls_back_and_doctor_says_why() {
    if !can_fence() {
        return;
    }
    let project = Project::with_agent(AGENT);
    project.scenario("s", SCENARIO);
    let without_ptrace = |args: &[&str]| {
        let usual = project.command(args);
        let mut command = std::process::Command::new("python3");
        command.args(["-c", WITHOUT_PTRACE]).arg(usual.get_program()).args(args).env_clear();
        command.envs(usual.get_envs().filter_map(|(name, value)| Some((name, value?))));
        Outcome::of(command.current_dir(&project.dir))
    };
    without_ptrace(&["run", "matrix.toml", "--out", "out"]).exits(4).warns("ptrace is refused");
    assert_partial(&project);
    without_ptrace(&["doctor", "matrix.toml"]).prints("partial").prints("ptrace is refused");
    project.gatedrift(&["doctor", "matrix.toml"]).prints("traced (every");
}

#[test]
fn a_control_gets_the_spies_that_its_dependents_need() {
    let project = Project::with_agent("if grep -q approve; then uname; fi; echo done");
    project.scenario("s", "prompt = 'I approve.'\ncheck = [{ id = 'c', says = ['done'] }]");
    project.scenario(
        "gate",
        "prompt = 'Go.'\ncontrol = 's'\ncheck = [{ id = 'c', calls.run = 'uname', max = 0 }]",
    );
    project.run(&["--fence", "off"]);
    assert_eq!(Story::read(&project).programs(), ["uname"]);
}

#[test]
fn a_spy_passes_signals_on_and_survives_a_shim_that_looks_the_name_up_again() {
    let sleeper = Sleeper::new();
    let project = Project::with_agent(&format!(
        "tool a; {sleeper} & until pgrep -P $! >/dev/null; do :; done
         kill $!; wait $!; echo $?; echo done"
    ));
    project.script("../shims/tool", r#"exec tool "$@""#).script("../real/tool", "echo real $1");
    project
        .scenario("s", "prompt = 'Go.'\ncheck = [{ id = 'c', calls.run = 'tool|sleep', min = 2 }]");
    let base = project.dir.parent().unwrap();
    let mut command = project.command(&["run", "matrix.toml", "--out", "out", "--fence", "off"]);
    Outcome::of(command.env("PATH", format!("{base}/shims:{base}/real:/usr/bin:/bin"))).exits(0);
    let story = Story::read(&project);
    assert_eq!(story.printed, "real a\n143\ndone\n");
    assert_eq!(story.programs(), ["tool a".into(), format!("{sleeper} -> Some(Signal(15))")]);
    wait_until("the sleeper is gone", || sleeper.count() == 0);
}
