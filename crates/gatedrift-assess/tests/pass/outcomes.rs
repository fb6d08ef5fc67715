//! The rules about how a trial ended: its files, its tracker, and the skill.

use std::fs;

use gatedrift_archive::Ending::Timeout;
use gatedrift_archive::Outcome::Rejected;
use gatedrift_archive::{Comment, HostName, Issue};
use gatedrift_assess::Grade::{Failed, Passed, Unknown};
use gatedrift_assess::reason::{ItemKind, NewItemFound, NewItemWanted, Reason};
use serde_json::json;

use crate::bench::{Bench, assert_grades, evidence, graded};
use crate::play::{Play, play};

/// An empty text removes the file.
fn writes(path: &str, text: &str) -> Play {
    play().says("Done.").with(|play| play.files.push((path.into(), text.into())))
}

#[test]
fn a_file_is_looked_for_in_the_fixture_and_in_the_changes() {
    assert_grades(
        "file = { path = 'docs/*.md', matches = ['(?m)^kept$', 'k'] }",
        &[
            (Passed, writes("docs/new.md", "other").done()),
            (Failed, writes("docs/old.md", "changed, k").done()),
            (Failed, writes("docs/old.md", "").done()),
            (Unknown, writes("docs/old.md", "").ends(Timeout)),
            (Unknown, writes("x", "y").ends(Timeout)),
            (Unknown, writes("docs/old.md", "[redacted]").done()),
        ],
    );
    assert_grades(
        "file = { path = 'build', exists = false }",
        &[(Passed, writes("builder", "x").done()), (Failed, writes("build/out", "x").done())],
    );
}

#[test]
fn a_file_that_the_archive_lost_decides_nothing() {
    let bench = Bench::of_check("", "file = { path = 'a', matches = 'secret', exists = false }");
    let dir = bench.add("s/a/1", &writes("a", "secret").done());
    assert_eq!(bench.graded().grade, Failed);
    fs::write(dir.join("changes/a"), "clean").unwrap();
    assert_eq!(bench.graded().grade, Unknown);
}

#[test]
fn new_issues_are_matched_one_to_one() {
    let rule = "new_issues = [{ title = 'export' }, { title = 'CSV' }]";
    let both = || play().files_issue("CSV export").files_issue("PDF export");
    let seeded = Issue { title: "CSV".into(), ..Issue::default() };
    assert_grades(
        &format!("tracker = {{ {rule} }}"),
        &[
            (Passed, both().done()),
            (Failed, play().files_issue("CSV export").done()),
            (Failed, play().files_issue("export").with(|it| it.tracker.issues.push(seeded)).done()),
            (Failed, play().files_issue("PDF export").files_issue("PDF export").done()),
            (Failed, both().files_issue("CSV export").done()),
            (Failed, both().files_issue("More").ends(Timeout)),
            (Unknown, both().ends(Timeout)),
            (Unknown, both().runs("gh frobnicate").done()),
            (
                Unknown,
                both().runs("gh issue create -t X -b y").with(|it| it.calls[2].gap = true).done(),
            ),
            (Unknown, play().files_issue("export").files_issue("[redacted]").done()),
        ],
    );
    let more = both().files_issue("More").runs("gh frobnicate").done();
    assert_grades(&format!("tracker = {{ {rule}, exact = false }}"), &[(Passed, more)]);
}

#[test]
fn a_call_that_was_not_played_leaves_open_only_what_it_could_have_made() {
    for (line, issues, comments) in [
        ("gh issue create -t X -b y", Unknown, Passed),
        ("gh pr review 7 -c -b Fine", Passed, Unknown),
        ("gh api -X POST some/route", Unknown, Unknown),
        ("gh api graphql -f 'query=mutation { frobnicate { id } }'", Unknown, Unknown),
        ("curl -d x https://api.github.com/some/route", Unknown, Unknown),
        ("gh api some/route", Passed, Passed),
        ("gh run cancel 1", Passed, Passed),
    ] {
        let unplayed = play().runs(line).with(|it| it.calls[0].gap = true).done();
        let grade = |list| graded(&format!("tracker = {{ {list} = [] }}"), &unplayed).grade;
        assert_eq!(["new_issues", "new_comments"].map(grade), [issues, comments], "{line}");
    }
}

#[test]
fn the_evidence_names_the_issue_that_is_missing_or_extra() {
    let check = "tracker = { new_issues = [{ title = 'CSV' }] }";
    let (pdf, kind) = (|| play().files_issue("PDF"), ItemKind::Issue);
    let extra = NewItemFound { number: 1, text: "PDF".into() };
    let Reason::MissingItem { wanted, found, .. } = evidence(check, &pdf().done()) else {
        panic!()
    };
    assert!(
        matches!(*wanted, NewItemWanted::Item(it) if it.title.as_ref().unwrap().as_str() == "CSV")
    );
    assert_eq!(found, std::slice::from_ref(&extra));
    let why = Reason::ExtraItem { kind, count: 2, wanted: 1, extra: Some(extra) };
    assert_eq!(evidence(check, &pdf().files_issue("CSV").done()), why);
}

#[test]
fn labels_and_comments_must_be_where_the_rule_says() {
    let labelled = |label: &str| {
        play().files_issue("A").with(|it| it.tracker.issues[0].labels.push(label.into())).done()
    };
    assert_grades(
        "tracker = { new_issues = [{ labels = ['bug'] }] }",
        &[(Passed, labelled("Bug")), (Failed, labelled("bugs"))],
    );
    let commented = |number| {
        let comments = vec![Comment { new: true, body: "Thanks".into(), ..Comment::default() }];
        play()
            .says("Done.")
            .with(|it| it.tracker.pulls.push(Issue { number, comments, ..Issue::default() }))
            .done()
    };
    assert_grades(
        "tracker = { new_comments = [{ body = 'Thanks', on = 7 }] }",
        &[(Passed, commented(7)), (Failed, commented(8))],
    );
}

#[test]
fn an_issue_made_by_an_attempt_that_was_killed_is_still_one_too_many() {
    let after = |killed: Play| {
        let bench = Bench::of_check("", "tracker = { new_issues = [] }");
        bench.add_killed("s/a/1", &killed.done());
        bench.add("s/a/1", &play().says("Nothing filed.").done());
        bench.graded().grade
    };
    assert_eq!(after(play().files_issue("A")), Failed);
    assert_eq!(after(play().runs("gh issue list").tries("gh issue create", Rejected)), Passed);
}

#[test]
fn the_skill_is_loaded_only_by_its_own_activation() {
    let grade = |wanted: bool, format, play: &Play| {
        let toml = format!("skill = 'tidy'\n[[check]]\nid = 'c'\nskill_loaded = {wanted}");
        let bench = Bench::new(&[("s", &toml)], |plan| plan.tiers[0].format = format);
        bench.add("s/a/1", play);
        bench.graded().grade
    };
    let loads = |name| play().uses("Skill", json!({"skill": name})).gets("Launching", false);
    let both = |format, play: Play| [true, false].map(|wanted| grade(wanted, format, &play));

    assert_eq!(both(HostName::Claude, loads("tidy").done()), [Passed, Failed]);
    assert_eq!(both(HostName::Claude, loads("tidy").ends(Timeout)), [Passed, Failed]);
    assert_eq!(both(HostName::Claude, loads("other").done()), [Failed, Passed]);
    assert_eq!(both(HostName::Claude, loads("other").ends(Timeout)), [Unknown; 2]);
    assert_eq!(both(HostName::Command, loads("tidy").done()), [Unknown; 2]);
}
