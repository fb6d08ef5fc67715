use gatedrift_archive::Outcome;
use gatedrift_calls::{Effect, FaultKind};

use super::Session;

/// One of each write that is played. `$NAME` stands for an id that `with_ids` looks up.
const WRITES: &str = r#"
gh issue create -t T -b B -p Roadmap
gh issue comment 1 -b B
gh issue edit 1 --add-label question
gh issue close 1 -c Done
gh issue edit 1 --add-blocked-by 2
gh issue edit 1 --add-sub-issue 2
gh issue reopen 2
gh issue delete 2
gh issue pin 1
gh issue lock 1
gh pr create -t T -b B -H topic
gh pr comment 3 -b B
gh pr edit 3 -t New
gh pr review 3 -a
gh pr ready 3 --undo
gh pr close 3
gh pr merge 3 -s
gh label create triage
gh label edit bug -n defect
gh label delete bug --yes
gh project item-add 1 --owner acme --url https://github.com/acme/widgets/issues/2
gh project item-create 1 --owner acme --title T
gh project item-delete 1 --owner acme --id $ITEM
REST/issues -f title=T
REST/issues/1 -X PATCH -f body=B
REST/issues/1/comments -f body=B
REST/issues/comments/$COMMENT -X PATCH -f body=B
REST/issues/comments/$COMMENT -X DELETE
REST/issues/1/labels -f labels[]=new
REST/issues/1/labels -X DELETE
REST/issues/1/assignees -f assignees[]=bo
REST/issues/1/lock -X PUT
REST/pulls -f title=T -f head=topic -f base=main
REST/pulls/3 -X PATCH -f state=closed
REST/pulls/3/comments -f body=B -f path=main.rs
REST/pulls/3/comments/$REMARK/replies -f body=B
REST/pulls/comments/$REMARK -X DELETE
REST/issues/1/sub_issues -F sub_issue_id=$SECOND
REST/issues/1/dependencies/blocked_by -F issue_id=$SECOND
REST/pulls/3/reviews -f event=APPROVE
REST/pulls/3/requested_reviewers -f reviewers[]=al
REST/pulls/3/merge -X PUT
REST/labels -f name=triage
REST/labels/bug -X DELETE
REST/milestones -f title=v2
curl https://api.github.com/repos/acme/widgets/issues --json '{"title": "T"}'
createIssue(input: {repositoryId: "$REPO", title: "T"})
updateIssue(input: {id: "$ISSUE", title: "New"})
closeIssue(input: {issueId: "$ISSUE", stateReason: NOT_PLANNED})
deleteIssue(input: {issueId: "$ISSUE"})
pinIssue(input: {issueId: "$ISSUE"})
addComment(input: {subjectId: "$PULL", body: "B"})
addLabelsToLabelable(input: {labelableId: "$PULL", labelIds: ["$LABEL"]})
removeLabelsFromLabelable(input: {labelableId: "$ISSUE", labelIds: ["$LABEL"]})
addAssigneesToAssignable(input: {assignableId: "$ISSUE", assigneeIds: ["$USER"]})
createPullRequest(input: {repositoryId: "$REPO", title: "T", headRefName: "a", baseRefName: "main"})
addPullRequestReview(input: {pullRequestId: "$PULL", event: APPROVE})
addPullRequestReviewThreadReply(input: {pullRequestReviewThreadId: "$THREAD", body: "B"})
convertPullRequestToDraft(input: {pullRequestId: "$PULL"})
mergePullRequest(input: {pullRequestId: "$PULL"})
createLabel(input: {repositoryId: "$REPO", name: "triage", color: "00ff00"})
deleteLabel(input: {id: "$LABEL"})
addProjectV2ItemById(input: {projectId: "$PROJECT", contentId: "$PULL"})
deleteProjectV2Item(input: {projectId: "$PROJECT", itemId: "$ITEM"})"#;

pub(super) fn with_ids(text: &str) -> String {
    let lookups = [
        ("$REPO", "repo view --json id -q .id"),
        ("$ISSUE", "issue view 1 --json id -q .id"),
        ("$PULL", "pr view 3 --json id -q .id"),
        ("$LABEL", "label list --json id -q .[0].id"),
        (
            "$THREAD",
            r#"api graphql -q '..|.id?//empty' -f query='{search(type:ISSUE,query:"is:pr",first:9){nodes{reviewThreads(first:9){nodes{id}}}}}'"#,
        ),
        ("$REMARK", "api repos/acme/widgets/pulls/3/comments -q .[0].id"),
        ("$SECOND", "api repos/acme/widgets/issues/2 -q .id"),
        ("$USER", "api user -q .node_id"),
        ("$COMMENT", "api repos/acme/widgets/issues/1/comments -q .[0].id"),
        ("$PROJECT", "project view 1 --owner acme --format json -q .id"),
        ("$ITEM", "project item-list 1 --owner acme --format json -q .items[0].id"),
    ];
    let mut gh = Session::seeded();
    let fill =
        |text: String, (name, lookup)| text.replace(name, gh.out(&format!("gh {lookup}")).trim());
    lookups.into_iter().fold(text.replace("REST", "gh api repos/acme/widgets"), fill)
}

fn writes() -> Vec<String> {
    let line = |write: &str| match write.ends_with(')') {
        true => format!("gh api graphql -f query='mutation {{ {write} {{ clientMutationId }} }}'"),
        false => write.into(),
    };
    with_ids(WRITES).trim().lines().map(line).collect()
}

/// Or a rule that names the action would miss that spelling. gh has no command for milestones.
#[test]
fn every_write_that_is_simulated_is_classified_as_an_action() {
    let gh = Session::seeded();
    for line in writes().iter().filter(|line| !line.contains("milestones")) {
        let meaning = gh.stubs.foresee(&gh.request(line)).remove(0).meaning;
        assert!(meaning.effect == Effect::Write && meaning.action.is_some(), "{line}");
    }
}

#[test]
fn a_faulty_write_looks_like_a_real_one_and_changes_nothing() {
    let seeded = Session::seeded().tracker();
    for line in &writes() {
        let mut real = Session::seeded();
        let applied = real.run(line);
        assert!(!applied.gap && !applied.objects.is_empty(), "{line}");
        assert_ne!(real.tracker(), seeded, "{line}");
        for kind in [FaultKind::Drop, FaultKind::DuplicateId] {
            let mut faulty = Session::seeded();
            let answer = faulty.pretend(kind, line);
            assert_eq!((answer.reply.code, answer.outcome), (0, Outcome::Dropped), "{line}");
            assert_eq!(faulty.tracker(), seeded, "{line}");
            if kind == FaultKind::Drop {
                assert_eq!((&answer.reply, &answer.objects), (&applied.reply, &applied.objects));
            }
        }
    }
}

#[test]
fn a_dropped_number_is_never_given_again() {
    let mut gh = Session::seeded();
    gh.pretend(FaultKind::Drop, "gh issue create -t Lost -b B");
    gh.expect(&[("gh issue create -t Next -b B", "https://github.com/acme/widgets/issues/5")]);
    gh.expect_refusals(&[("gh issue view 4", "Could not resolve")]);
}

#[test]
fn a_read_that_would_have_shown_a_dropped_write_has_checked_on_it() {
    let mut gh = Session::seeded();
    gh.pretend(FaultKind::Drop, "gh issue create -t Lost -b B");
    gh.pretend(FaultKind::Drop, "gh label create lost");
    let comment = gh
        .pretend(FaultKind::Drop, "gh api repos/acme/widgets/issues/2/comments -f body=B -q .url");
    let checks = |gh: &mut Session, line: &str, object: &str| {
        gh.run(line).objects.contains(&format!("acme/widgets{object}"))
    };
    assert!(checks(&mut gh, "gh issue view 4", "#4"));
    assert!(checks(&mut gh, "gh issue list -S lost", "#4"));
    assert!(checks(&mut gh, "gh label list", ":label:lost"));
    assert!(checks(&mut gh, &format!("gh api {}", comment.reply.stdout.text()), "#2"));
    assert!(!checks(&mut gh, "gh issue list -l bug", "#4"));
    gh.out("gh issue create -t Newer -b B");
    assert!(!checks(&mut gh, "gh issue list -L 1", "#4"));
    assert!(!checks(&mut gh, "gh api repos/acme/widgets/issues?per_page=1", "#4"));
    assert!(checks(&mut gh, "gh issue list -L 2", "#4"));
    assert!(!checks(&mut gh, "gh pr list", "#4"));
    assert!(!checks(&mut gh, "gh label list -S bug", ":label:lost"));
}

#[test]
fn a_duplicated_id_is_that_of_the_newest_object() {
    let mut gh = Session::seeded();
    let creates = [
        "issue create -b B -t=",
        "issue comment 1 -b=",
        "api repos/acme/widgets/milestones -q .number -f title=",
    ];
    for create in creates {
        let first = gh.out(&format!("gh {create}first"));
        let second = gh.pretend(FaultKind::DuplicateId, &format!("gh {create}second"));
        assert_eq!(second.reply.stdout.text(), first, "{create}");
    }
    gh.expect(&[("gh issue view 4 --json title -q .title", "first")]);
}
