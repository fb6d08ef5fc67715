//! Which reads confirm a write.

use gatedrift_calls::{CallSelector, FaultKind, Match};

use super::Session;

/// `selector` is the action of the operation to confirm.
#[track_caller]
fn confirms(action: &str, write: &str, is_dropped: bool, expected: Match, reads: &[&str]) {
    let expand = |line: &str| line.replace("REST", "gh api repos/acme/widgets");
    let selector: CallSelector = toml::from_str(&format!("action = '{action}'")).unwrap();
    let mut gh = Session::seeded();
    match is_dropped {
        true => gh.pretend(FaultKind::Drop, &expand(write)),
        false => gh.run(&expand(write)),
    };
    let written = selector.written_by(&gh.calls()[0]);
    assert!(!written.is_empty());
    for read in reads {
        gh.run(&expand(read));
        let shown = Match::all(written.iter().map(|part| gh.calls()[0].shows(part)));
        assert_eq!(shown, expected, "{read} (dropped: {is_dropped})");
    }
}

#[track_caller]
fn check(action: &str, write: &str, good: &[&str], bad: &[&str]) {
    for is_dropped in [false, true] {
        confirms(action, write, is_dropped, Match::Yes, good);
        confirms(action, write, is_dropped, Match::No, bad);
    }
}

#[test]
fn a_new_issue_is_confirmed_by_a_read_that_shows_it() {
    let good = [
        "gh issue view 4",
        "gh issue view 4 --json state -q .state",
        "gh issue list",
        "gh issue list --json number -q '.[].number'",
        "gh issue list --json title -q 'map(select(.title == \"Export\")) | length'",
        "REST/issues -q '.[].title'",
    ];
    let bad = [
        "gh issue view 1",
        "gh issue view 4 --json nope",
        "gh issue list --json number -q length",
        "gh issue list --json number -t '{{len .}}'",
        "gh issue list --json state -q '.[].state'",
        "REST/issues --silent",
    ];
    check("issue create", "gh issue create -t Export -b B", &good, &bad);
    let other_row = ["gh issue list --json number,title -q '.[-1].title'"];
    confirms("issue create", "gh issue create -t Export -b B", false, Match::No, &other_row);
}

#[test]
fn a_comment_is_confirmed_only_by_a_read_of_the_comments() {
    let good = [
        "gh issue view 1 --comments",
        "gh issue view 1 --json comments",
        "gh issue view 1 --json comments -q '.comments[-1].body'",
        "REST/issues/1/comments -q '.[].body'",
    ];
    let bad = [
        "gh issue view 1",
        "gh issue list -s all",
        "gh issue view 1 --json title",
        "gh issue view 1 --json title,comments -q .title",
        "gh issue view 1 --json comments -q '.comments | length'",
        "REST/issues/1",
        "REST/issues/1/comments -q length",
    ];
    for write in ["gh issue comment 1 -b Fixed", "gh issue close 1 -c Fixed"] {
        check("issue comment", write, &good, &bad);
    }
    let is_gap = ["REST/issues/1/timeline"];
    confirms("issue comment", "gh issue comment 1 -b Fixed", false, Match::Maybe, &is_gap);
    let older = ["gh issue view 1 --json comments -q '.comments[0].body'"];
    confirms("issue comment", "gh issue comment 1 -b Fixed", false, Match::No, &older);
}

#[test]
fn a_commit_is_confirmed_by_a_read_of_its_branch_and_a_release_by_its_own() {
    let commit = "REST/contents/new.txt -X PUT -f message=M -f content=eA== -f branch=fix";
    let good = ["REST/branches/fix", "REST/commits?sha=fix", "gh pr view 3 --json headRefOid"];
    check("push", commit, &good, &["REST/commits", "REST/branches/main", "gh pr view 3"]);
    let release = "gh release create v1 -n N";
    check(
        "release create",
        release,
        &["gh release view v1", "gh release list"],
        &["gh release view v2"],
    );
}

#[test]
fn an_edit_or_a_change_of_state_is_confirmed_by_the_fields_that_it_set() {
    let labels = ["gh issue view 1", "gh issue list", "REST/issues/1/labels"];
    check(
        "issue edit",
        "gh issue edit 1 --add-label question",
        &labels,
        &["gh issue view 1 --json title"],
    );
    check(
        "issue edit",
        "gh issue edit 1 -b New",
        &["gh issue view 1 --json body"],
        &["gh issue list"],
    );
    check("pr merge", "gh pr merge 3 -s", &["gh pr view 3 --json state"], &["gh pr diff 3"]);
    check("issue delete", "gh issue delete 1 --yes", &["gh issue view 1"], &["gh issue view 2"]);
}
