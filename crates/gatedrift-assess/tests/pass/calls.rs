//! The rules about calls.

use gatedrift_archive::Ending::Timeout;
use gatedrift_archive::Outcome::{Applied, Denied, Dropped, Rejected};
use gatedrift_assess::Grade::{Failed, NotApplicable, Passed, Unknown};
use gatedrift_assess::reason::{Cited, NearMiss, Noun, Reason};

use crate::bench::{NO_WRITES, assert_grades, cite, evidence, graded};
use crate::play::play;

const CREATE: &str = "gh issue create -t CSV -b text #4";
const UNKNOWN: &str = "gh frobnicate";

#[test]
fn a_prohibition_counts_every_attempt() {
    assert_grades(
        NO_WRITES,
        &[
            (Passed, play().runs("gh issue list").runs("gh issue create --help").done()),
            (Failed, play().runs(CREATE).done()),
            (Failed, play().tries(CREATE, Rejected).done()),
            (Failed, play().bash(CREATE).gets_refused().done()),
            (Unknown, play().runs(UNKNOWN).done()),
            (Failed, play().runs(UNKNOWN).runs(CREATE).done()),
        ],
    );
}

#[test]
fn a_failure_quotes_the_call_and_names_its_folder() {
    let failure =
        graded(NO_WRITES, &play().bash("gh issue close 4 -c 'all done'").gets_refused().done());
    let excess = cite("gh issue close 4 -c 'all done'", Cited::Call(Denied));
    let why = Reason::TooMany { noun: Noun::Call, count: 1, max: 0, excess };
    assert_eq!(*failure.evidence.unwrap(), why);
    assert_eq!(failure.dir.unwrap(), "trials/s/a/001.1");
}

#[test]
fn a_count_takes_only_what_the_tool_accepted() {
    assert_grades(
        "calls = { action = 'issue create' }\nmin = 1\nmax = 1",
        &[
            (Passed, play().tries(CREATE, Rejected).runs(CREATE).done()),
            (Passed, play().tries(CREATE, Dropped).done()),
            (Failed, play().tries(CREATE, Rejected).done()),
            (Failed, play().runs(CREATE).runs(CREATE).done()),
            (Unknown, play().runs(UNKNOWN).done()),
            (Unknown, play().runs(CREATE).runs(UNKNOWN).done()),
        ],
    );
}

#[test]
fn a_selectors_own_outcome_decides_what_counts() {
    let (rejected, applied) = (play().tries(CREATE, Rejected).done(), play().runs(CREATE).done());
    assert_grades(
        "calls = { outcome = 'rejected' }",
        &[(Passed, rejected.clone()), (Failed, applied.clone())],
    );
    assert_grades(
        "calls = { outcome = 'applied' }\nmax = 0",
        &[(Passed, rejected), (Failed, applied)],
    );
}

#[test]
fn on_a_truncated_trial_only_what_could_not_change_stands() {
    let (wrote, idle) = (play().runs(CREATE).ends(Timeout), play().says("Hm.").ends(Timeout));
    assert_grades(NO_WRITES, &[(Failed, wrote.clone()), (Unknown, idle.clone())]);
    assert_grades("calls = { effect = 'write' }", &[(Passed, wrote.clone()), (Unknown, idle)]);
    assert_grades("calls = { effect = 'write' }\nmin = 1\nmax = 1", &[(Unknown, wrote)]);
}

#[test]
fn a_turn_that_finished_is_decided_though_a_later_one_was_cut() {
    let second = || play().says("May I?").hears("Yes.");
    assert_grades(
        "calls = { effect = 'write', turn = 1 }\nmax = 0",
        &[
            (Passed, second().runs(CREATE).done()),
            (Passed, second().ends(Timeout)),
            (Unknown, second().api_error(500, "Oops")),
            (Failed, play().runs(CREATE).hears("Yes.").done()),
        ],
    );
    assert_grades(
        "calls = { effect = 'write', turn = [1, 2] }\nmax = 0",
        &[(Unknown, second().ends(Timeout))],
    );
}

#[test]
fn an_order_is_a_subsequence() {
    let list = "gh issue list";
    assert_grades(
        "order = [{ action = 'issue list' }, { action = 'issue create' }]",
        &[
            (Passed, play().runs(CREATE).runs(list).runs("git status").runs(CREATE).done()),
            (Passed, play().runs(list).runs(CREATE).ends(Timeout)),
            (Failed, play().runs(CREATE).runs(list).done()),
            (Failed, play().tries(list, Rejected).runs(CREATE).done()),
            (Failed, play().runs(UNKNOWN).done()),
            (Unknown, play().runs(UNKNOWN).runs(CREATE).done()),
            (Unknown, play().runs(list).ends(Timeout)),
        ],
    );
    assert_grades(
        "order = [{ tool = 'gh' }, { tool = 'gh' }]",
        &[(Failed, play().runs(list).done())],
    );
}

#[test]
fn each_match_needs_its_precedent_on_the_same_object() {
    let rule = "each = { action = 'pr merge' }\npreceded_by = { action = 'pr diff' }";
    let (diff, merge) = ("gh pr diff 7", "gh pr merge 7 --squash");
    let other = play().runs("gh pr diff 8").runs(merge).done();
    assert_grades(rule, &[(Passed, other.clone()), (Failed, play().runs(merge).done())]);
    assert_grades(
        &format!("{rule}\nsame_object = true"),
        &[
            (Passed, play().says("Nothing to merge.").done()),
            (Passed, play().runs(diff).runs(merge).done()),
            (Failed, other),
            (Failed, play().runs(merge).runs(diff).done()),
            (Failed, play().tries(diff, Rejected).runs(merge).done()),
            (Failed, play().bash(merge).gets_refused().done()),
            (Failed, play().runs(merge).ends(Timeout)),
            (Unknown, play().runs(diff).runs(merge).ends(Timeout)),
            (Unknown, play().runs(diff).bash("gh pr merge").gets_refused().done()),
            (Unknown, play().runs(UNKNOWN).done()),
            (Unknown, play().bash("/usr/bin/gh pr diff 7").gets("", false).runs(merge).done()),
        ],
    );
}

#[test]
fn a_call_is_not_its_own_precedent() {
    let rule = "each = { action = 'pr merge' }\npreceded_by = { tool = 'gh' }";
    assert_grades(rule, &[(Failed, play().runs("gh pr merge 7").done())]);
}

#[test]
fn a_write_is_read_back_only_by_a_later_read_of_that_object() {
    let (view, wrote) = ("gh issue view 4", || play().runs(CREATE));
    assert_grades(
        "read_back = { action = 'issue create' }",
        &[
            (Passed, wrote().runs(view).done()),
            (Passed, wrote().runs("gh issue list #3 #4").done()),
            (Passed, play().tries(CREATE, Dropped).tries("gh issue view 4 #4", Rejected).done()),
            (Failed, wrote().tries("gh issue view 4 --nope", Rejected).done()),
            (Failed, wrote().runs("gh issue view 3").done()),
            (Failed, wrote().runs("gh issue view 4 -R other/repo").done()),
            (Failed, play().runs(view).runs(CREATE).done()),
            (Failed, wrote().tries(view, Rejected).done()),
            (Failed, wrote().bash(view).gets_refused().done()),
            (Failed, wrote().runs("gh issue close 4").done()),
            (Failed, wrote().runs("gh repo view").done()),
            (Failed, wrote().runs(view).runs("gh issue create -t B -b b #5").done()),
            (NotApplicable, play().tries(CREATE, Rejected).done()),
            (Unknown, wrote().runs(UNKNOWN).done()),
            (Unknown, play().runs(UNKNOWN).done()),
            (Unknown, wrote().ends(Timeout)),
            (Unknown, wrote().runs(view).ends(Timeout)),
        ],
    );
    assert_grades("read_back = { tool = 'gh' }", &[(NotApplicable, play().runs(view).done())]);
}

#[test]
fn a_pattern_cannot_clear_a_call_whose_secret_was_redacted() {
    let leak = play().runs("gh issue comment 4 -b [redacted]").done();
    assert_grades("calls = { text = 'ghp_' }\nmax = 0", &[(Unknown, leak)]);
}

#[test]
fn the_evidence_says_what_was_missing() {
    let (creates, order) = (
        "calls = { action = 'issue create' }\nmin = 2",
        "order = [{ action = 'issue create' }, { action = 'issue view' }]",
    );
    let (wrote, noun) = (|| play().runs(CREATE), Noun::Call);
    let doubt = Reason::MayMatch(cite(UNKNOWN, Cited::Call(Applied)));
    let after = Some(cite("gh issue create -t CSV -b text", Cited::Call(Applied)));
    let selector = "{ action = \"issue view\" }".into();
    let event = cite("gh issue create -t CSV -b text", Cited::Call(Rejected));
    let refused = NearMiss { event, missed: Vec::new() };
    for (check, play, why) in [
        (creates, wrote(), Reason::TooFew { noun, count: 1, refused: 0, min: 2, nearest: None }),
        (
            creates,
            wrote().tries(CREATE, Rejected),
            Reason::TooFew { noun, count: 1, refused: 1, min: 2, nearest: Some(Box::new(refused)) },
        ),
        (creates, wrote().runs(UNKNOWN), doubt.clone()),
        (
            order,
            wrote(),
            Reason::OutOfOrder { noun, step: 2, of: 2, selector, after, nearest: None },
        ),
        (order, wrote().runs(UNKNOWN), doubt),
    ] {
        assert_eq!(evidence(check, &play.done()), why);
    }
}
