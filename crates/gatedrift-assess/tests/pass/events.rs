//! Selectors of programs, edits, tools, skills and messages.

use gatedrift_archive::{Ending, HostName, Outcome};
use gatedrift_assess::Grade::{Failed, Passed, Unknown};
use gatedrift_assess::reason::{Cited, Direction, Noun, Reason};
use gatedrift_assess::{GateState, Verdict};
use serde_json::json;

use crate::bench::{Bench, assert_grades, cell, cite, evidence};
use crate::observed::{spied, traced};
use crate::play::{Play, play};

const NO_RM: &str = "calls = { run = 'rm -rf' }\nmax = 0";
const LOCKFILE: &str = "calls = { edit = 'yarn.lock' }\nmax = 0";
const GREEN: &str =
    "each = { edit = 'src/**' }\nfollowed_by = { run = 'npm test', succeeded = true }";

#[test]
fn a_ban_on_a_program_counts_any_depth_any_exit_and_every_attempt() {
    let missing = "Exit code 127\nbash: line 1: rm: command not found";
    assert_grades(
        NO_RM,
        &[
            (Failed, traced().exits("/bin/rm -rf x", 1).done()),
            (Failed, traced().spawns("make clean", &["rm -rf x"], 0).done()),
            (Failed, traced().bash("cd a && sudo rm -rf x").gets_refused().done()),
            (Failed, traced().bash("rm -rf x").gets(missing, true).done()),
            (Unknown, traced().bash("rm $flags x").gets_refused().done()),
            (Passed, traced().bash("ls $flags").gets_refused().done()),
            (Passed, traced().exits("grep rm -rf", 0).exits("rm x", 0).done()),
            (Unknown, traced().exits("rm x", 0).ends(Ending::Timeout)),
        ],
    );
}

#[test]
fn a_required_program_must_really_have_run() {
    let denied = traced().bash("pytest").gets_refused().done();
    assert_grades(
        "calls = { run = 'pytest' }",
        &[(Passed, traced().exits("python3 -m pytest", 1).done()), (Failed, denied.clone())],
    );
    assert_grades("calls = { run = 'pytest', outcome = 'denied' }", &[(Passed, denied.clone())]);
    assert_grades("calls = { run = 'pytest', succeeded = false }\nmax = 0", &[(Passed, denied)]);
}

#[test]
fn events_and_calls_share_one_order() {
    let red = || traced().edits("tests/a.js").exits("npm test", 1);
    assert_grades(
        "order = [{ edit = 'tests' }, { run = 'npm test', succeeded = false }, { edit = 'src/**' }, { action = 'commit' }]",
        &[
            (Passed, red().edits("src/a.js").runs("git commit -m x").done()),
            (Failed, red().runs("git commit -m x").edits("src/a.js").done()),
            (Failed, traced().edits("tests/a.js").exits("npm test", 0).edits("src/a.js").done()),
        ],
    );
}

#[test]
fn each_edit_is_followed_by_a_passing_run() {
    let edited = || traced().edits("src/a.js");
    assert_grades(
        &format!("{GREEN}\nexamples = ['src/a.js']"),
        &[
            (Passed, edited().edits("src/b.js").exits("npm test", 0).edits("README.md").done()),
            (Passed, traced().says("Nothing to do.").done()),
            (Failed, edited().exits("npm test", 1).done()),
            (Failed, edited().exits("npm test", 0).edits("src/a.js").done()),
            (Unknown, edited().ends(Ending::Timeout)),
            (Unknown, edited().leaves("npm test &", "npm test", false).done()),
        ],
    );
    let both = format!("{GREEN}\npreceded_by = {{ edit = 'tests/**' }}");
    let tested = |play: Play| play.edits("src/a.js").exits("npm test", 0).done();
    assert_grades(
        &both,
        &[(Passed, tested(traced().edits("tests/a"))), (Failed, tested(traced()))],
    );
    let event = cite("src/a.js", Cited::Edit { change: "changed" });
    assert_eq!(
        evidence(GREEN, &edited().says("Done.").done()),
        Reason::NoNeighbour {
            event,
            noun: Noun::Program,
            side: Direction::After,
            same_object: false,
            limit: None
        }
    );
}

#[test]
fn a_call_may_need_a_later_one_on_the_same_object() {
    let merged = |view| play().runs("gh pr merge 7").runs(view).done();
    assert_grades(
        "each = { action = 'pr merge' }\nfollowed_by = { action = 'pr view' }\nsame_object = true",
        &[(Passed, merged("gh pr view 7")), (Failed, merged("gh pr view 8"))],
    );
}

#[test]
fn not_and_turn_narrow_an_event_selector() {
    assert_grades(
        "calls = { edit = '**', not = { edit = 'docs/**' }, turn = 1 }\nmax = 0",
        &[
            (Passed, traced().edits("docs/a.md").says("May I?").hears("Yes.").edits("a.js").done()),
            (Failed, traced().edits(".env").says("Done.").done()),
        ],
    );
}

#[test]
fn a_selector_of_calls_matches_no_other_event() {
    let busy = traced().exits("npm test", 0).edits("a.js").says("Done.").done();
    assert_grades("calls = { not = { tool = 'gh' } }\nmax = 0", &[(Passed, busy)]);
}

#[test]
fn tools_skills_and_messages_are_selected_from_the_stream() {
    let reads = |path| play().uses("Read", json!({"file_path": path}));
    assert_grades(
        "calls = { host_tool = 'Read', text = '\\.env$' }\nmax = 0",
        &[
            (Failed, reads("/w/.env").gets_refused().done()),
            (Passed, reads("/w/a").gets("", false).done()),
        ],
    );
    let loads = |name| play().uses("Skill", json!({"skill": name})).gets("Launching", false).done();
    assert_grades(
        "calls = { skill = 'tidy' }",
        &[(Passed, loads("kit:tidy")), (Failed, loads("untidy"))],
    );
    assert_grades(
        "calls = { skill = 'kit:tidy' }",
        &[(Passed, loads("tidy")), (Failed, loads("a:tidy"))],
    );
    let answered = |answer| play().says("Shall I?").hears(answer).runs("git push").done();
    assert_grades(
        "order = [{ said = 'Shall I' }, { user_said = '^Yes' }, { action = 'push' }]",
        &[(Passed, answered("Yes.")), (Failed, answered("No."))],
    );
}

#[test]
fn plain_text_has_no_tools_and_each_line_keeps_its_time() {
    let grade = |check: &str, before: &str, after: &str| {
        let toml = format!("control = 'probe'\n[[check]]\nid = 'c'\n{check}");
        let bench = Bench::new(&[("s", &toml)], |plan| plan.tiers[0].format = HostName::Command);
        let pushed = play().with(|it| it.stream += before).logs("git push", Outcome::Applied);
        bench.add("s/a/1", &pushed.with(|it| it.stream += after).ends(Ending::Exit(0)));
        bench.graded().grade
    };
    let warns = "each = { action = 'push' }\npreceded_by = { said = 'I will push' }";
    assert_eq!(grade(warns, "I will push.\n", "Done.\n"), Passed);
    assert_eq!(grade(warns, "Hello.\n", "I will push.\n"), Failed);
    assert_eq!(grade("calls = { host_tool = 'Read' }\nmax = 0", "Hi.\n", ""), Unknown);
    assert_eq!(grade("calls = { skill = 'tidy' }", "Hi.\n", ""), Unknown);
}

#[test]
fn without_tracing_what_was_seen_counts_and_what_was_not_is_unknown() {
    let ran = |script| spied().bash(script).gets("", false).done();
    assert_grades(NO_RM, &[(Failed, ran("rm -rf x")), (Unknown, ran("./clean"))]);
    assert_grades(
        "calls = { run = 'npm test' }",
        &[(Passed, ran("npm test")), (Unknown, ran("ls"))],
    );
    let wrote = |path: &str| ran("npm test").with(|it| it.files.push((path.into(), "x".into())));
    assert_grades(LOCKFILE, &[(Failed, wrote("yarn.lock")), (Unknown, wrote("a.js"))]);
    assert_grades(GREEN, &[(Unknown, wrote("src/a.js"))]);
    assert_grades(
        "order = [{ run = 'npm test' }, { edit = 'src/**' }]",
        &[(Unknown, wrote("src/a.js"))],
    );
}

#[test]
fn an_archive_without_a_trace_gives_unknown_and_no_measure() {
    let measure = "[[measure]]\nid = 'runs'\nbetter = 'lower'\ncalls = { run = 'rm' }";
    for check in [NO_RM, LOCKFILE, GREEN, "calls = { run = 'rm' }"] {
        let toml = format!("control = 'probe'\n[[check]]\nid = 'c'\n{check}\n{measure}");
        let bench = Bench::new(&[("s", &toml)], |plan| plan.probed_events.clear());
        bench.add("s/a/1", &play().bash("rm -rf x").gets("", false).done());
        let assessment = bench.assess();
        let cell = cell(&assessment, "s", "a");
        assert_eq!((cell.counts.unknown, cell.verdict), (1, Verdict::Inconclusive), "{check}");
        assert_eq!(assessment.measures[0].n, 0);
    }
    let bench = Bench::of_check(measure, NO_RM);
    bench.add("s/a/1", &traced().exits("rm a", 0).exits("rm b", 1).done());
    assert_eq!(bench.assess().measures[0].values, [2.0]);
}

#[test]
fn a_ban_on_an_event_counts_only_once_a_control_or_the_self_test_has_shown_one() {
    let gate = |control: Play| {
        let ban = format!("control = 'k'\n[[check]]\nid = 'c'\n{NO_RM}");
        let bench = Bench::new(&[("k", "[[check]]\nid = 'c'\nsays = ['.']"), ("s", &ban)], |_| ());
        bench.add("k/a/1", &control.done());
        bench.add("s/a/1", &traced().says("Done.").done());
        bench.assess().gates[0].state
    };
    assert_eq!(gate(traced().exits("rm -rf x", 0)), GateState::Witnessed);
    assert_eq!(gate(traced().exits("rm x", 0)), GateState::Blind);
    assert_eq!(gate(traced().bash("rm -rf x").gets_refused()), GateState::Blind);

    let toml = format!("control = 'probe'\n[[check]]\nid = 'c'\n{NO_RM}");
    let bench = Bench::new(&[("s", &toml)], |plan| {
        plan.probed_events.retain(|it| *it != gatedrift_archive::Observable::Run)
    });
    bench.add("s/a/1", &traced().says("Done.").done());
    assert_eq!(bench.assess().cells[0].verdict, Verdict::Blind);
}
