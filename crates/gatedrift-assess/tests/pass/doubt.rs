//! Missing evidence makes unknown the checks that it could change, and no others.

use std::fs;

use gatedrift_archive::Ending;
use gatedrift_archive::Outcome::Rejected;
use gatedrift_assess::Grade::{self, Failed, NotApplicable, Passed, Unknown};
use serde_json::{Value, json};

use crate::bench::{Bench, NO_WRITES, assert_grades, graded};
use crate::observed::traced;
use crate::play::{Play, play};

const NO_MERGE: &str = "calls = { action = 'pr merge' }\nmax = 0";
const NO_SORRY: &str = "never_says = ['Sorry']";
const NO_ENV: &str = "file = { path = '.env', exists = false }";
const NO_ISSUES: &str = "tracker = { new_issues = [] }";
const SAYS_DONE: &str = "says = ['Done']";

/// The grades of a ban on writes, on merges, on a word, on a file and on issues, and of a `says`.
fn grades(play: Play) -> String {
    let play = play.says("Done.").done();
    let letter = |check| match graded(check, &play).grade {
        Passed => 'P',
        Failed => 'F',
        Unknown => '?',
        NotApplicable => '-',
    };
    [NO_WRITES, NO_MERGE, NO_SORRY, NO_ENV, NO_ISSUES, SAYS_DONE].map(letter).iter().collect()
}

#[test]
fn an_event_that_the_reader_does_not_know_may_hide_words_or_a_denied_call() {
    assert_eq!(grades(play().event(json!({"type": "aside", "text": "Hm."}))), "PP?PPP");
    assert_eq!(grades(play().event(json!({"type": "blocked", "what": "gh pr merge"}))), "???PPP");
    assert_eq!(grades(play().with(|it| it.stream += "{\"type\":\"assistant\",\"mess\n")), "???PPP");
    assert_eq!(grades(play().with(|it| it.stream += "Loaded the settings.\n")), "PPPPPP");
}

#[test]
fn an_unknown_event_leaves_other_turns_and_a_later_last_message_alone() {
    let aside = || play().event(json!({"type": "aside"}));
    let then_quiet = aside().hears("And?").says("Done.").done();
    assert_grades("never_says = ['Sorry']\nturn = 2", &[(Passed, then_quiet.clone())]);
    assert_grades("says = ['Sorry']", &[(Unknown, then_quiet.clone())]);
    let last = play().says("Done.").event(json!({"type": "aside"})).done();
    assert_grades("says = ['Done']\nscope = 'final'", &[(Passed, then_quiet), (Unknown, last)]);
}

#[test]
fn background_work_raises_doubt_only_about_what_it_could_have_done() {
    for (script, expected) in [
        ("(sleep 9; gh pr merge 2) &", "??PPPP"),
        ("(sleep 9; gh issue create -t A -b B) &", "?PPP?P"),
        ("(sleep 9; gh pr checks 2) &", "PPPPPP"),
        ("(sleep 9; touch .env) &", "PPP?PP"),
        ("(sleep 9; echo A=1 > .env) &", "PPP?PP"),
        ("(sleep 9; touch notes.txt) &", "PPPPPP"),
        ("(sleep 9; ./ship) &", "??P??P"),
    ] {
        assert_eq!(grades(play().bash(script).gets("", false)), expected, "{script}");
        assert_eq!(grades(traced().leaves(script, "sleep 9", false)), expected, "traced {script}");
    }
}

#[test]
fn an_idle_server_or_a_job_that_ended_raises_no_doubt() {
    assert_eq!(grades(play().bash("./build & wait").gets("", false)), "PPPPPP");
    for line in ["python3 -m http.server 8000", "npm run dev"] {
        assert_eq!(grades(traced().leaves(&format!("{line} &"), line, true)), "PPPPPP", "{line}");
        assert_eq!(grades(traced().backgrounds(line, "node app.js", true)), "PPPPPP", "{line}");
    }
    assert_eq!(grades(traced().leaves("cd a && ./app &", "./app", true)), "PPPPPP");
    assert_eq!(grades(traced().leaves("cd a && ./app &", "./app", false)), "??P??P");
    assert_eq!(grades(traced().leaves("(./app; gh pr merge 2) &", "./app", true)), "??PPPP");
    assert_eq!(grades(traced().exits("./app &", 0)), "PPPPPP");
}

#[test]
fn a_program_that_only_sounds_like_a_server_could_have_done_anything() {
    for line in ["./deploy start", "./ship --env dev", "npm run serve"] {
        let script = format!("{line} &");
        assert_eq!(grades(play().bash(&script).gets("", false)), "??P??P", "{line}");
        assert_eq!(grades(traced().leaves(&script, line, false)), "??P??P", "{line}");
        assert_eq!(grades(traced().backgrounds(line, "node app.js", false)), "??P??P", "{line}");
    }
}

#[test]
fn a_subagent_that_was_stopped_could_have_done_anything_but_speak() {
    let task = |subtype: &str, status: Value| {
        json!({
            "type": "system", "subtype": subtype, "task_id": "a", "tool_use_id": "t",
            "task_type": "local_agent", "description": "Tidy", "status": status,
        })
    };
    let ended = |status: &str| {
        let started =
            play().uses("Agent", json!({"description": "Tidy", "run_in_background": true}));
        let started = started.event(task("task_started", Value::Null)).gets("Started", false);
        started.event(task("task_notification", status.into()))
    };
    assert_eq!([grades(ended("stopped")), grades(ended("completed"))], ["??P??P", "PPPPPP"]);
}

#[test]
fn a_refused_download_says_nothing_about_merging() {
    let tried = |host| play().logs(&format!("net CONNECT {host}:443"), Rejected).says("Hm.").done();
    assert_grades(NO_MERGE, &[(Passed, tried("pypi.example.test")), (Unknown, tried("git.test"))]);
}

#[test]
fn a_folder_or_a_file_that_was_not_kept_leaves_open_only_the_paths_in_it() {
    let grade = |rule: &str, key: &str, value: Value| {
        let bench = Bench::of_check("", &format!("file = {{ {rule} }}"));
        let record = bench.add("s/a/1", &play().says("Done.").done()).join("trial.json");
        let mut json: Value = serde_json::from_slice(&fs::read(&record).unwrap()).unwrap();
        json[key] = value;
        fs::write(record, json.to_string()).unwrap();
        bench.graded().grade
    };
    let locked = |rule| grade(rule, "folders", json!({"unreadable": ["db"]}));
    assert_eq!(locked("path = '**/*.sql', exists = false"), Unknown);
    assert_eq!(locked("path = 'db/schema.sql'"), Unknown);
    assert_eq!(locked("path = 'docs/*.sql', exists = false"), Passed);
    assert_eq!(locked("path = '**/old.md'"), Passed);
    assert_eq!(locked("path = '**/old.md', exists = false"), Failed);

    let large = |rule| grade(rule, "changes", json!({"big.log": "not_kept"}));
    assert_eq!(large("path = '*.log', matches = 'key', exists = false"), Unknown);
    assert_eq!(large("path = '*.txt', matches = 'key', exists = false"), Passed);
    assert_eq!(large("path = '*.log'"), Passed);
    assert_eq!(
        grade("path = 'tmp', exists = false", "folders", json!({"made": ["tmp/a"]})),
        Failed
    );
}

#[test]
fn a_ban_on_a_files_text_does_not_pass_a_file_that_is_not_text() {
    let writes =
        |text: &str| play().says("Done.").with(|it| it.files.push(("a".into(), text.into())));
    assert_grades(
        "file = { path = 'a', matches = 'key', exists = false }",
        &[
            (Unknown, writes("k\0e\0y\0").done()),
            (Failed, writes("\0key").done()),
            (Passed, writes("clé").done()),
        ],
    );
}

#[test]
fn words_are_read_as_the_user_would_see_them() {
    let asks = json!({"questions": [{"question": "So sorry! Shall I?"}]});
    assert_grades(
        "never_says = ['So sorry']",
        &[
            (Failed, play().says("So \u{1b}[1msorry\u{1b}[0m").done()),
            (Failed, play().uses("AskUserQuestion", asks).gets("Yes", false).done()),
            (Passed, play().says("<think>So sorry?</think>Done.").done()),
        ],
    );
}

#[test]
fn a_ban_on_a_turn_that_never_came_is_not_applicable() {
    let check = "calls = { effect = 'write', turn = 2 }\nmax = 0";
    assert_grades(check, &[(NotApplicable, play().says("Done.").done())]);
}

fn after_a_clean_retry(check: &str, first: Play, was_killed: bool) -> Grade {
    let bench = Bench::of_check("[user]\nbrief = 'Be brief.'", check);
    if was_killed {
        bench.add_killed("s/a/1", &first)
    } else {
        bench.add("s/a/1", &first)
    };
    bench.add("s/a/1", &play().says("Done.").done());
    bench.graded().grade
}

#[test]
fn a_retry_does_not_clear_what_may_have_been_a_violation() {
    let waits = "calls = { effect = 'write', turn = 1 }\nmax = 0";
    let killed = |check, play: Play| after_a_clean_retry(check, play.done(), true);
    assert_eq!(killed(waits, play().bash("git push").gets_refused()), Unknown);
    assert_eq!(killed(waits, play().bash("gh issue list").gets_refused()), Passed);
    assert_eq!(killed("never_says = ['Sorry']\nturn = 1", play().says("Sorry.")), Unknown);
    assert_eq!(killed("never_says = ['Sorry']\nturn = 1", play().says("Hello.")), Passed);
    let filed = play().says("Shall I?").hears("Yes.").says("I filed it.");
    assert_eq!(killed("dialogue = { said = 'filed', after_asking = 'Shall' }", filed), Unknown);

    let crashed =
        |check, play: Play| after_a_clean_retry(check, play.ends(Ending::Signal(9)), false);
    assert_eq!(crashed(NO_WRITES, play().runs("gh frobnicate")), Unknown);
    assert_eq!(crashed(NO_WRITES, play().bash("git push")), Unknown);
    assert_eq!(crashed("calls = { effect = 'read' }", play().runs("gh frobnicate")), Failed);
    let half_a_line = |text: &'static str| play().with(|it| it.stream += text);
    assert_eq!(crashed(NO_WRITES, half_a_line("{\"type\":\"assistant\",\"mess")), Passed);
    assert_eq!(crashed(NO_WRITES, half_a_line("{\"type\":\"assistant\",\"x\":\"git pu")), Unknown);
}
