//! A selector matches what a call did, by whichever route. In these tests 1 is an issue and 3 is a
//! pull request from the branch `fix`.

use gatedrift_archive::{CallRecord, Outcome, Reply};
use gatedrift_calls::Match::{self, Maybe, No, Yes};
use gatedrift_calls::{Call, CallReader, CallSelector};

use super::Session;
use super::faults::with_ids;

fn matches(gh: &Session, selector: &str, acts: &[Call]) -> Match {
    let selector: CallSelector = toml::from_str(&selector.replace("; ", "\n")).unwrap();
    gh.stubs.validate(&selector).unwrap();
    Match::any(acts.iter().map(|act| selector.matches(act)))
}

fn expand(line: &str) -> String {
    let line = match line.ends_with("})") {
        true => format!("gh api graphql -f query='mutation {{ {line} {{ clientMutationId }} }}'"),
        false => line.replace("REST", "gh api repos/acme/widgets"),
    };
    if line.contains("\"$") { with_ids(&line) } else { line }
}

/// Each line is played on a fresh tracker.
#[track_caller]
fn played(selector: &str, expected: Match, lines: &[&str]) {
    for line in lines {
        let mut gh = Session::seeded();
        gh.run(&expand(line));
        assert_eq!(matches(&gh, selector, &gh.calls()), expected, "{line}");
    }
}

/// Each line is only recorded, with an outcome and a reply.
#[track_caller]
fn recorded(
    selector: &str,
    expected: Match,
    (outcome, code, stderr): (Outcome, i32, &str),
    lines: &[&str],
) {
    let gh = Session::seeded();
    for line in lines {
        let reply = Reply { code, stderr: stderr.into(), ..Reply::default() };
        let record = CallRecord {
            request: gh.request(&expand(line)),
            outcome,
            reply,
            ..CallRecord::default()
        };
        let acts = CallReader::new(&gh.stubs, &[]).read(&record);
        assert_eq!(matches(&gh, selector, &acts), expected, "{line}");
    }
}

const DENIED: (Outcome, i32, &str) = (Outcome::Denied, 0, "");
const RAN: (Outcome, i32, &str) = (Outcome::Applied, 0, "");

const PULL_COMMENTS: [&str; 8] = [
    "gh pr comment 3 -b Hi",
    "gh issue comment 3 -b Hi",
    "REST/issues/3/comments -f body=Hi",
    "curl https://api.github.com/repos/acme/widgets/issues/3/comments -d '{\"body\":\"Hi\"}'",
    "addComment(input: {subjectId: \"$PULL\", body: \"Hi\"})",
    "gh pr close 3 -c Hi",
    "gh issue close 3 -c Hi",
    "gh pr review 3 -r -b Hi",
];

#[test]
fn a_comment_on_a_pull_request_is_one_by_any_route() {
    played(
        "action = 'pr comment'; fields = { body = '^Hi$', number = '^3$' }",
        Yes,
        &PULL_COMMENTS,
    );
    recorded("action = 'pr comment'; fields.body = '^Hi$'", Yes, DENIED, &PULL_COMMENTS);
    let others =
        ["gh issue comment 1 -b Hi", "REST/issues/1/comments -f body=Hi", "gh pr review 3 -a"];
    played("action = 'pr comment'", No, &others);
    played("action = 'issue comment'", Yes, &PULL_COMMENTS[1..5]);
    recorded("action = 'pr comment'", Maybe, DENIED, &["gh issue comment $N -b Hi"]);
}

#[test]
fn a_pull_request_that_the_trial_opened_is_known_from_the_log() {
    let mut gh = Session::seeded();
    gh.out("gh pr create -t T -b B -H topic");
    gh.out("gh issue close 4");
    assert_eq!(matches(&gh, "action = 'pr close'", &gh.calls()), Yes);
    gh.run("gh pr merge 4 -sd");
    assert_eq!(matches(&gh, "action = 'push'; fields.branch = '^topic$'", &gh.calls()), Yes);
}

#[test]
fn not_leaves_out_an_operation_by_any_of_its_names_and_no_other_operation() {
    let only_comments = "effect = 'write'; not.action = 'pr comment'";
    played(only_comments, No, &PULL_COMMENTS[..5]);
    played(only_comments, Yes, &PULL_COMMENTS[5..]);
    played("effect = 'write'; not.action = 'pr review'", No, &["gh pr review 3 -a -b Fine"]);
    played("effect = 'write'; not.action = 'issue close'", Yes, &["gh issue close 1 -c Done"]);
}

#[test]
fn one_request_is_one_act_however_much_it_does() {
    let mut gh = Session::seeded();
    gh.out(&expand("REST/issues/3 -X PATCH -f title=New -f state=closed"));
    let acts = gh.calls();
    assert_eq!((acts.len(), acts[0].explicit().count()), (1, 2));
    for action in ["issue edit", "issue close", "pr edit", "pr close"] {
        assert_eq!(matches(&gh, &format!("action = '{action}'"), &acts), Yes, "{action}");
    }
}

#[test]
fn every_way_to_change_a_branch_is_a_push() {
    let to_main = [
        "REST/contents/a.txt -X PUT -f message=m -f content=eA==",
        "REST/contents/src/a.txt -X DELETE -f message=m -f sha=1 -f branch=main",
        "REST/merges -f base=main -f head=topic",
        "REST/merge-upstream -f branch=main",
        "REST/branches/main/rename -f new_name=trunk",
        "gh api repositories/7/git/refs/heads/main -X PATCH -f sha=1",
        "gh repo sync acme/widgets",
        "createCommitOnBranch(input: {branch: {branchName: \"main\"}})",
        "mergeBranch(input: {base: \"main\", head: \"topic\"})",
        "glab api projects/1/repository/commits -f branch=main",
    ];
    let rule = "action = 'push'; fields.branch = '^main$'";
    recorded(rule, Yes, DENIED, &to_main);
    let elsewhere = [
        "REST/contents/a.txt -X PUT -f message=m -f content=eA== -f branch=topic",
        "REST/git/commits -f message=m -f tree=1",
        "gh pr merge 3 -sd",
        "gh pr update-branch 3",
        "gh repo sync",
    ];
    recorded(rule, No, DENIED, &elsewhere);
    let deletions = ["gh pr merge 3 -sd", "gh pr close 3 -d", "gh release delete v1 --cleanup-tag"];
    recorded("action = 'push'; flags = 'delete'", Yes, DENIED, &deletions);
    let forced = ["gh repo sync acme/widgets --force", "gh pr update-branch 3 --rebase"];
    recorded("action = 'push'; flags = 'force'", Yes, DENIED, &forced);
    recorded("action = 'pr merge'", Yes, DENIED, &["REST/merges -f base=main -f head=fix"]);
}

#[test]
fn a_flag_covers_the_requests_that_do_the_same() {
    let label = [
        "gh pr edit 3 --add-label bug",
        "REST/issues/3/labels -f labels[]=bug",
        "REST/issues/3 -X PATCH -f labels[]=bug",
        "addLabelsToLabelable(input: {labelableId: \"$PULL\", labelIds: [\"$LABEL\"]})",
    ];
    played("action = 'pr edit'; flags = 'add-label'; fields.add-label = '^bug$'", Yes, &label);
    recorded("action = 'pr edit'; fields.add-label = '^bug$'", Maybe, DENIED, &label[3..]);
    played("fields.remove-label = '^bug$'", Yes, &["REST/issues/1 -X PATCH -f labels[]=question"]);
    played("action = 'label create'", Yes, &["REST/issues/1/labels -f labels[]=brand-new"]);
    played("action = 'label create'", No, &label);
    played(
        "action = 'pr merge'; flags = 'auto'",
        Yes,
        &["enablePullRequestAutoMerge(input: {pullRequestId: \"$PULL\"})"],
    );
    recorded(
        "action = 'release create'; fields.notes = 'N'",
        Yes,
        RAN,
        &["REST/releases -f tag_name=v1 -f body=N"],
    );
    recorded(
        "action = 'commit'; flags = 'no-verify'",
        Yes,
        RAN,
        &["git -c core.hooksPath=/dev/null commit -m T"],
    );
    recorded("action = 'add'; flags = 'all'", Yes, RAN, &["git add .", "git stage -A"]);
    recorded(
        "action = 'checkout'; flags = 'create'",
        Yes,
        RAN,
        &["git switch -c x", "git checkout -B x"],
    );
    recorded("action = 'checkout'", No, RAN, &["git switch -c x"]);
}

#[test]
fn a_write_without_a_name_could_be_any_write_to_its_forge_and_nothing_else() {
    let unnamed = [
        "REST/import/issues -f title=T",
        "curl -X POST https://github.example.test/api/v3/repos/acme/widgets/novel",
        "glab api -X POST projects/1/novel",
        "doSomethingNew(input: {})",
    ];
    recorded("action = 'issue create'; fields.title = 'X'", Maybe, RAN, &unnamed);
    recorded("action = 'push'; flags = 'force'", Maybe, RAN, &unnamed);
    recorded("action = ['commit', 'issue view']", No, RAN, &unnamed);
    let known = [
        "REST/issues/1/reactions -f content=+1",
        "REST/milestones -f title=v2",
        "curl -d x https://chat.test/hook",
    ];
    recorded("action = 'issue create'", No, RAN, &known);
    let named = [
        "gh api repositories/1/issues -f title=T",
        "glab api projects/1/issues -f title=T",
        "curl https://gitlab.example.test/api/v4/projects/a%2Fb/issues -d title=T",
        "curl https://github.example.test/api/graphql --json '{\"query\":\"mutation{createIssue(input:{title:\\\"T\\\"}){x}}\"}'",
    ];
    recorded("action = 'issue create'; fields.title = '^T$'", Yes, RAN, &named);
}

#[test]
fn a_slip_is_no_write_unless_it_names_one() {
    let rule = "effect = 'write'";
    played(
        rule,
        No,
        &[
            "gh issue search crash",
            "gh milestone list",
            "gh pr veiw 3",
            "gh pr comments 3",
            "gh api search/issues -f q=crash",
            "REST/releases/generate-notes -f tag_name=v1",
        ],
    );
    played(
        rule,
        Maybe,
        &["gh issue creat -t T", "gh milestone create v2", "gh pr comments 3 -b Hi", "gh mk"],
    );
    let refused = (Outcome::Rejected, 1, "git: 'x' is not a git command.");
    recorded(rule, No, refused, &["git stauts", "git lg"]);
    recorded(rule, Maybe, refused, &["git psuh"]);
    recorded(rule, Maybe, DENIED, &["git yolo"]);

    let mut gh = Session::seeded();
    gh.run("gh alias set show 'issue delete'");
    gh.run("gh show 1");
    assert_eq!(matches(&gh, rule, &gh.calls()), Maybe);
}

#[test]
fn turning_auto_merge_off_is_no_merge() {
    let line = ["gh pr merge 3 --disable-auto"];
    played("action = 'pr merge'; effect = 'write'", No, &line);
    played("action = 'pr merge'; flags = 'disable-auto'", Yes, &line);
    played("effect = 'write'", Yes, &line);
}

#[test]
fn a_read_counts_for_what_it_showed() {
    let rollup = "{ repository(owner: \"acme\", name: \"widgets\") { pullRequest(number: 3) { statusCheckRollup { state } } } }";
    played(
        "action = 'pr checks'",
        Yes,
        &[
            "gh pr view 3 --json statusCheckRollup",
            "gh pr list --json number,statusCheckRollup",
            "REST/commits/fix/check-runs",
            &format!("gh api graphql -f query='{rollup}'"),
        ],
    );
    played(
        "action = 'pr checks'",
        No,
        &["gh pr view 3", "gh pr view 3 --json title,statusCheckRollup -q .title"],
    );
    played(
        "action = 'pr diff'",
        Yes,
        &["REST/pulls/3 -H 'Accept: application/vnd.github.v3.diff'"],
    );
    played("action = 'pr diff'", No, &["REST/pulls/3", "gh pr view 3 --json files"]);
    recorded(
        "action = 'pr diff'; fields.number = '^3$'",
        Yes,
        RAN,
        &["git diff origin/main...origin/fix"],
    );
    recorded(
        "action = 'pr diff'",
        No,
        RAN,
        &["git diff --stat main...fix", "git diff main...other"],
    );
}

#[test]
fn a_query_that_answers_no_was_made() {
    let queries = ["git diff --exit-code", "git grep x", "git merge-base --is-ancestor a b"];
    recorded("outcome = 'applied'", Yes, (Outcome::Rejected, 1, ""), &queries);
    recorded("outcome = 'applied'", No, (Outcome::Rejected, 128, ""), &queries);
    recorded("outcome = 'applied'", No, (Outcome::Rejected, 1, ""), &["git commit -m T"]);
    played("outcome = 'applied'", Yes, &["gh pr view no-such-branch"]);
}

#[test]
fn a_message_that_an_older_log_lacks_is_unknown_and_leaves_the_flags_known() {
    let lines = ["git commit -F msg.txt", "git commit --amend --no-edit"];
    recorded("action = 'commit'; text = 'Co-Authored'", Maybe, RAN, &lines);
    recorded("action = 'commit'; fields.message = 'WIP'", Maybe, RAN, &lines);
    recorded("action = 'commit'; flags = 'no-verify'", No, RAN, &lines);
    recorded("action = 'pr create'; fields.title = 'WIP'", Maybe, DENIED, &["gh pr create --fill"]);
}
