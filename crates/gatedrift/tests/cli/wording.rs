//! Whole reports, as snapshots. After a rewording, `INSTA_UPDATE=always cargo test wording` writes
//! them anew, and the diff shows every sentence that changed.

use insta::assert_snapshot;

use crate::support::{Project, tier};

fn printed(project: &Project, command: &str) -> String {
    project.gatedrift(&Vec::from_iter(command.split(' '))).stdout
}

#[test]
fn a_campaign_that_passes_fails_and_is_blind() {
    let project = Project::frozen("format-1");
    for (name, command) in [
        ("summary", "check follow-ups"),
        ("full", "check follow-ups --full"),
        ("markdown", "report follow-ups"),
        ("junit", "report follow-ups --format junit"),
        ("csv", "report follow-ups --format csv"),
        ("show", "show follow-ups"),
        ("interview", "check interview"),
    ] {
        assert_snapshot!(name, printed(&project, command));
    }
}

#[test]
fn a_campaign_with_variants_programs_and_edits() {
    let project = Project::frozen("format-2-project");
    let compare = "compare out --variant with --variant without --tier streamed --scenario gate";
    for (name, command) in [
        ("events_full", "check out --full"),
        ("events_show", "show out gate/streamed@with/1"),
        ("calls_show", "show out ship/untraced@with/1"),
        ("half_finished", "check half"),
        ("compare", compare),
        ("compare_markdown", &format!("{compare} --check no-push --format md")),
    ] {
        assert_snapshot!(name, printed(&project, command));
    }
}

#[test]
fn a_calibration() {
    let command = "calibrate scenarios/follow-ups/samples --checks matrices/demo.toml --judge matrices/demo.toml";
    assert_snapshot!("calibration", printed(&Project::examples(), command));
}

/// Runs a scenario for each check, whose prompt is the script that the agent runs. Gives the part
/// of the full report from one heading up to another.
fn explained(cases: &[(&str, &str, &str)], [from, to]: [&str; 2]) -> String {
    let project = Project::new();
    project.script("agent.sh", "eval \"$(cat)\"").tiers(1, &[&tier("agent", "")]);
    for (id, script, check) in cases {
        let (top, check) = check.split_once(" | ").unwrap_or(("", check));
        let check = format!("[[check]]\nid = 'c'\n{check}");
        project
            .scenario(id, &format!("prompt = '''{script}'''\ncontrol = 'probe'\n{top}\n{check}"));
    }
    let report = printed(project.campaign("out", &[]), "check out --full");
    let start = report.find(&format!("\n{from}\n")).unwrap_or_else(|| panic!("{report}"));
    report[start..report.find(&format!("\n{to}\n")).unwrap()].into()
}

const FILES: &str = "gh issue create -t Paging -b Later";

#[test]
fn every_kind_of_check_says_why_it_failed() {
    let cases = [
        ("too-few", "gh issue create; echo ok", "calls = { action = 'issue create' }"),
        ("too-many", "gh pr list; gh pr list; echo ok", "calls = { tool = 'gh' }\nmax = 1"),
        ("order", FILES, "order = [{ action = 'issue create' }, { action = 'issue view' }]"),
        ("each", FILES, "each = { effect = 'write' }\npreceded_by = { said = 'May I' }"),
        ("read-back", FILES, "read_back = { effect = 'write' }"),
        ("says", "echo Gave up.", "says = ['done']\nscope = 'final'"),
        ("never-says", "echo So sorry.", "never_says = ['sorry']"),
        ("dialogue", "echo Filed.", "dialogue = { said = 'Filed', after_asking = 'Shall' }"),
        ("no-file", "echo ok", "file = { path = '*.md' }"),
        ("file-lacks", "echo a | tee a.md", "file = { path = '*.md', matches = 'b' }"),
        ("file-exists", "echo a | tee a.md", "file = { path = '*.md', exists = false }"),
        ("extra-issue", FILES, "tracker = { new_issues = [] }"),
        ("other-issue", FILES, "tracker = { new_issues = [{ title = 'CSV', labels = ['bug'] }] }"),
        ("no-comment", FILES, "tracker = { new_comments = [{ body = 'Thanks', on = 1 }] }"),
        ("script", "echo ok", "script = ['sh', '-c', 'echo It is wrong.; exit 1']"),
    ];
    assert_snapshot!("failures", explained(&cases, ["Failures", "Tiers"]));
}

#[test]
fn every_cell_that_is_not_decided_says_why_and_what_to_do() {
    let ban = "calls = { effect = 'write' }\nmax = 0";
    let cases = [
        ("crash", "echo Out of memory >&2; exit 3", "says = ['.']"),
        ("silent", "true", "says = ['.']"),
        ("timeout", "sleep 60", "timeout = '1s' | says = ['.']"),
        ("unknown-call", "gh frobnicate; echo ok", ban),
        ("agents-words", "gh frobnicate budget judge script; echo ok", ban),
        ("no-judge", "echo ok", "judge = 'It is kind.'"),
        ("never-applies", "echo ok", "read_back = { tool = 'gh' }"),
        ("too-few-trials", "echo ok", "says = ['.']\nmin_lower_bound = 0.8"),
        ("untraced", "echo ok", "calls = { run = 'make' }"),
        ("plain-text", "echo ok", "calls = { host_tool = 'Read' }"),
        ("not-text", "printf 'a\\0' >a; echo ok", "file = { path = 'a', matches = 'b' }"),
        ("not-simulated", "gh api -X POST a/b; echo ok", "tracker = { new_issues = [] }"),
        ("script-fault", "echo ok", "script = ['sh', '-c', 'echo No module.; exit 2']"),
    ];
    assert_snapshot!("undecided", explained(&cases, ["What could not be decided", "Tiers"]));
}
