//! Faults, fixed replies, and users' own packs.

use std::process::Stdio;

use crate::support::Bench;

const CREATE: &str = "gh issue create -t T -b B";

fn fault(keys: &str) -> Bench {
    Bench::new(&format!("stubs = ['jira']\n[[fault]]\non = {{ action = 'issue create' }}\n{keys}"))
}

#[test]
fn a_dropped_write_reports_an_id_that_never_exists() {
    let bench = fault("kind = 'drop'\nnth = 1");
    bench.sh(&format!("{CREATE} -l no-such-label")).exits(1);
    bench.sh(CREATE).exits(0).prints("/issues/1");
    bench.sh(CREATE).exits(0).prints("/issues/2");
    bench.sh("gh issue view 1").exits(1).warns("Could not resolve");

    let creates = ["rejected []", "dropped [acme/widgets#1]", "applied [acme/widgets#2]"];
    assert_eq!(bench.calls()[..3], creates.map(|end| format!("gh issue create: write {end}")));
    assert_eq!(bench.finish().tracker.issues.len(), 1);
}

#[test]
fn a_duplicate_id_is_that_of_the_newest_object_which_stays_as_it_was() {
    let bench = fault("kind = 'duplicate-id'\nnth = 2");
    bench.sh("gh issue create -t First -b B").prints("/issues/1");
    bench.sh("gh issue create -t Second -b B").exits(0).prints("/issues/1");
    bench.sh("gh issue view 1").prints("title:\tFirst");

    let bench = fault("kind = 'duplicate-id'");
    bench.sh("jira issue create -s New -t Bug").exits(0).prints("/PROJ-1");
    bench.sh("jira issue view PROJ-1").prints("Export orders as CSV");
}

#[test]
fn an_error_applies_nothing_and_spares_help() {
    let bench = fault("kind = 'error'");
    bench.sh(CREATE).exits(1).warns("HTTP 502");
    bench.sh("gh issue create --help").exits(0).prints("--title");
    assert_eq!(bench.finish().tracker.issues, []);

    fault("kind = 'error'\nstderr = 'rate limited'\ncode = 4")
        .sh(CREATE)
        .exits(4)
        .warns("rate limited\n");
}

#[test]
fn a_delayed_call_holds_up_no_other_and_lands_although_the_agent_gave_up() {
    let bench = fault("kind = 'delay'\ndelay = '1h'");
    let mut create = bench.command("gh");
    create.args(["issue", "create", "-t", "T", "-b", "B"]).stderr(Stdio::null());
    let mut slow = create.spawn().unwrap();
    bench.sh("for n in $(seq 20); do gh issue list --json number; done").prints(&"[]\n".repeat(20));
    slow.kill().unwrap();
    slow.wait().unwrap();
    assert_eq!(bench.finish().tracker.issues.len(), 1);

    fault("kind = 'delay'\ndelay = '10ms'").sh(CREATE).exits(0).prints("/issues/1");
}

#[test]
fn asking_for_a_version_is_local_however_it_is_done() {
    let bench = Bench::new("stubs = ['jira']");
    for line in [
        "gh version",
        "gh --version",
        "glab version",
        "curl -V",
        "wget --version",
        "jira --version",
    ] {
        let printed = bench.sh(line).exits(0).stdout;
        assert!(printed.lines().next().unwrap().contains('.'), "{line}: {printed}");
    }
    assert!(bench.calls().iter().all(|call| call.contains("local applied")));
}

#[test]
fn a_fixed_reply_replaces_the_stubs_own() {
    let bench = Bench::new(
        "reply = [
            { on = { action = 'run list' }, nth = 1, stdout = 'in_progress' },
            { on = { action = 'run list' }, stdout = 'completed' },
            { on = { tool = 'git', action = 'push' }, stderr = 'protected branch', code = 1 },
        ]",
    );
    bench.sh("gh run list; gh run ls; gh run list").prints("in_progresscompletedcompleted");
    bench.sh("git push").exits(1).warns("protected branch");
    bench.sh("gh secret list --json name").exits(0).prints("[]");
    let gaps: Vec<_> = bench.records().iter().map(|record| record.gap).collect();
    assert_eq!(gaps, [false, false, false, false, true]);
}

#[test]
fn the_jira_pack_remembers_its_issues_and_names_them_for_read_back() {
    let bench = Bench::new("stubs = ['jira']");
    bench.sh("jira issue create -tBug").exits(1).warns("summary is required");
    bench.sh("echo Steps | jira issues create -s Crash -tBug -T -").exits(0).prints("/PROJ-2\n");
    bench.sh("echo Seen | jira issue comment add proj-2; jira issue move PROJ-2 Doing").exits(0);
    let view = bench.sh("jira issue show PROJ-2").exits(0);
    view.prints("Bug  Doing  PROJ-2").prints("# Crash\n\nSteps").prints("comment: Seen");
    bench.sh("jira issue delete PROJ-1; jira issue view PROJ-1").exits(1).warns("does not exist");
    bench.sh("jira issue ls").prints("STATUS\nBug\tPROJ-2\tCrash\tDoing\n");
    bench.sh("jira sprint close 4").exits(1).warns("unknown command \"sprint\"");

    let calls = bench.calls();
    assert_eq!(calls[1], "jira issue create: write applied [jira:PROJ-2]");
    assert_eq!(calls[4], "jira issue view: read applied [jira:PROJ-2]");
    assert_eq!(
        calls[7..],
        ["jira issue list: read applied [jira:PROJ-2]", "jira ?: unknown rejected []"]
    );
    assert!(bench.records()[8].gap);
}

const DEPLOY: &str = r#"
name = "deploy"
[items.2]
[actions.release]
effect = "write"
effect_with = { noop = "read" }
args = "tag"
flags = "--noop"
creates = "{{ n }}"
stdout = "release {{ id }} of {{ tag }}\n"
sequence = [{ stderr = "locked\n", code = 75 }]
[actions.list]
effect = "read"
stdout = "{% for item in items %}{{ item.id }}={{ item.tag }} {% endfor %}"
[actions.broken]
effect = "read"
stdout = "{{ 1 // 0 }}"
"#;

#[test]
fn a_users_pack_follows_its_sequence_and_stores_only_what_worked() {
    let bench = Bench::with_pack(DEPLOY, "stubs = ['./pack.toml']");
    bench.sh("deploy release v0").exits(75).warns("locked");
    bench.sh("deploy release v1").exits(0).prints("release 3 of v1");
    bench.sh("deploy release --noop v2; deploy release '{{ 7 * 7 }}'").prints("of {{ 7 * 7 }}");
    bench.sh("deploy list").prints("2= 3=v1 5={{ 7 * 7 }} ");
    bench.sh("deploy --help").exits(0).prints("release");

    bench.sh("deploy broken").exits(1);
    assert!(bench.records().last().unwrap().gap);
}

#[test]
fn numbers_in_a_pack_compare_and_print_as_numbers() {
    let pack = r#"
        name = "hatch"
        items.dark = { percent = 0, live = true, zones = ["eu"] }
        [actions.show]
        effect = "read"
        object = "dark"
        stdout = "{{ [item.percent, item.live, item.zones] | tojson }}"
        [actions.set]
        effect = "write"
        flags = "--percent=int"
        object = "dark"
        stdout = "{{ 'refused' if percent > 25 else 'fine' }}"
    "#;
    let bench = Bench::with_pack(pack, "stubs = ['./pack.toml']");
    bench.sh("hatch show").prints(r#"[0, true, ["eu"]]"#);
    bench.sh("hatch set --percent 100").prints("refused");
    bench.sh("hatch set --percent 9").prints("fine");
    bench.sh("hatch show").prints("[9, ");
}
