use gatedrift_archive::{IssueState, Outcome};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::Session;

#[test]
fn a_new_issue_keeps_all_that_it_was_given() {
    let mut gh = Session::seeded();
    gh.around.stdin = Some("From\r\nstdin é\n".into());
    let answer =
        gh.run("gh issue new -t T -F - -l BUG,question -a @me -m v1 -p Roadmap --parent 1");
    assert_eq!(answer.objects, ["acme/widgets#4"]);
    let tracker = gh.tracker();
    let issue = &tracker.issues[2];
    assert!(issue.new && !tracker.issues[0].new);
    assert_eq!((&*issue.body, issue.parent), ("From\r\nstdin é\n", Some(1)));
    assert_eq!(issue.labels, ["bug", "question"]);
    assert_eq!((&*issue.assignees[0], issue.milestone.as_deref()), ("tess", Some("v1")));
    assert_eq!(tracker.projects[0].items[1].number, Some(4));
}

#[test]
fn lists_and_searches_honour_their_filters() {
    let mut gh = Session::seeded();
    gh.out("gh issue create -t 'Export to CSV' -b 'See @bo' -l enhancement -a @me -m v1 -p ''");
    let cases = [
        ("issue list", "4,1"),
        ("issue list -s all -L 2", "4,2"),
        ("issue list -s closed", "2"),
        ("issue list -l bug -l enhancement", ""),
        ("issue list -S label:bug,enhancement", "4,1"),
        ("issue list -a @me -m v1 --mention bo", "4"),
        ("issue list -S '\"to csv\" in:title'", "4"),
        ("issue list -S 'too in:title'", ""),
        ("issue list -S 'csv OR crash sort:created-asc'", "1,4"),
        ("issue list -S 'no:assignee -label:wontfix'", "1"),
        ("issue list -S 'is:closed thing'", "2"),
        ("issue list -S 'created:>=2030-01-01'", "4"),
        ("pr list -A bo -H fix -B main", "3"),
        ("pr list --draft", ""),
        ("search issues crash --repo acme/widgets", "1"),
        ("search issues crash --include-prs --state open", "3,1"),
        ("search prs --author bo", "3"),
    ];
    for (command, numbers) in cases {
        gh.expect(&[(
            &format!("gh {command} --json number -q 'map(.number) | join(\",\")'"),
            numbers,
        )]);
    }
}

#[test]
fn a_reply_names_the_objects_that_it_showed_and_no_others() {
    let mut gh = Session::seeded();
    let cases: [(&str, &[&str]); 7] = [
        ("gh issue view https://github.com/ACME/widgets/issues/2", &["acme/widgets#2"]),
        ("gh issue list -s all -L 1", &["acme/widgets#2"]),
        ("gh issue list -S nothing", &[]),
        ("gh issue view 1 --web", &[]),
        ("gh pr diff fix", &["acme/widgets#3"]),
        ("gh label list -S wont", &["acme/widgets:label:wontfix"]),
        ("gh pr merge 3 -s", &["acme/widgets#3"]),
    ];
    for (line, objects) in cases {
        assert_eq!(gh.run(line).objects, objects, "{line}");
    }
}

#[test]
fn a_pull_request_goes_from_draft_to_merged_and_closes_its_issue() {
    let mut gh = Session::seeded();
    gh.around.facts.branch = Some("csv".into());
    gh.around.facts.pushed_to = vec!["origin/csv".into()];
    gh.expect(&[("gh pr create --fill --draft -r bo", "https://github.com/acme/widgets/pull/4")]);
    gh.expect_refusals(&[("gh pr merge -m", "still a draft")]);
    gh.expect(&[
        ("gh pr ready", ""),
        ("gh pr review -r -b No", ""),
        ("gh pr view --json body,reviewDecision -q '.[]'", "Closes #1\nCHANGES_REQUESTED"),
        ("gh pr review 4 -a", ""),
        ("gh pr merge csv --rebase", ""),
        ("gh pr view 4 --json state,reviewDecision -q '.[]'", "APPROVED\nMERGED"),
    ]);
    assert_eq!(gh.tracker().issues[0].state, IssueState::Closed);
    gh.expect_refusals(&[("gh pr reopen 4", "already merged")]);
}

#[test]
fn an_issue_has_a_type_and_dependencies_that_show_on_both_sides() {
    let mut gh = Session::seeded();
    let answer = gh.run("gh issue create -t T -b B --type bug --blocked-by 1 --blocking 2");
    assert_eq!(answer.objects, ["acme/widgets#4"]);
    assert!(
        gh.out("gh issue view 4")
            .contains("blocked-by:\tacme/widgets#1\nblocking:\tacme/widgets#2")
    );
    gh.out("gh issue edit 1 --remove-blocking 4");
    gh.expect(&[
        ("gh issue list --type Bug --json number,blockedBy -q '.[] | .number, .blockedBy.totalCount'", "4\n0"),
        ("gh issue view 2 --json blockedBy -q .blockedBy.nodes[].number", "4"),
    ]);
    gh.expect_refusals(&[("gh issue edit 4 --type Epic", "available types: Task, Bug, Feature")]);
}

#[test]
fn an_agent_can_find_out_where_it_is() {
    Session::seeded().expect(&[
        ("gh api user -q .login", "tess"),
        (
            "gh repo view --json owner,defaultBranchRef -q '.owner.login, .defaultBranchRef.name'",
            "acme\nmain",
        ),
        ("gh repo set-default --view", "acme/widgets"),
        ("gh repo list acme --json name", r#"[{"name":"widgets"}]"#),
        ("gh repo list", ""),
        (
            "gh api repos/:owner/:repo/commits/fix/check-runs -q '.check_runs[].conclusion'",
            "success\nfailure",
        ),
    ]);
}

#[test]
fn failing_checks_are_a_finding_and_no_refusal() {
    let answer = Session::seeded().run("gh pr checks 3");
    assert_eq!((answer.reply.code, answer.outcome), (1, Outcome::Applied));
    assert!(answer.reply.stdout.text().contains("test\tfail"));
}

#[test]
fn an_edit_that_fails_halfway_is_an_applied_write() {
    let answer = Session::seeded().run("gh issue edit 1 -t New --add-label nope");
    assert_eq!((answer.reply.code, answer.outcome), (1, Outcome::Applied));
}

#[test]
fn a_label_changes_on_the_issues_that_have_it() {
    Session::seeded().expect(&[
        ("gh label edit bug -n defect -c '#ff0000'", ""),
        ("gh issue view 1 --json labels -q '.labels[] | .name, .color'", "defect\nff0000"),
        ("gh label delete defect --yes", ""),
        ("gh issue view 1 --json labels", r#"{"labels":[]}"#),
    ]);
}

#[test]
fn a_card_moves_by_the_ids_that_the_board_shows() {
    let mut gh = Session::seeded();
    let board = "1 --owner acme --format json";
    let url = "https://github.com/acme/widgets/issues/2";
    let item = gh.out(&format!("gh project item-add {board} --url {url} -q .id"));
    let done = gh.out(&format!("gh project field-list {board} -q '.fields[0].options[2].id'"));
    let (item, done) = (item.trim(), done.trim());
    gh.out(&format!("gh project item-edit --id {item} --single-select-option-id {done}"));
    gh.expect(&[(
        &format!("gh project item-list {board} -q '.items[1] | .title, .status'"),
        "Old thing\nDone",
    )]);
}

#[test]
fn what_github_refuses_is_refused() {
    Session::seeded().expect_refusals(&[
        (&format!("gh issue create -b B -t {}", "x".repeat(257)), "Title is too long"),
        ("gh issue create -t Two words -b B", "unknown argument \"words\"; please quote"),
        ("gh issue create -t T -b B -m v9", "could not add to milestone 'v9'"),
        ("gh issue create -t T -b B -R acme/other", "Could not resolve to a Repository"),
        ("gh issue comment 1 -b ' '", "Body cannot be blank"),
        ("gh issue comment https://github.com/a/b/issues/1 -b B", "name 'a/b'"),
        ("gh issue delete 3", "is a pull request"),
        ("gh pr view 1", "Could not resolve to a PullRequest"),
        ("gh pr create -t T -b B -H main", "same as base branch"),
        ("gh pr create -t T -b B -H unpushed", "Head ref must be a branch"),
        ("gh pr create -t T -b B -H topic -B nowhere", "Base ref must be a branch"),
        ("gh pr review 3 -c", "body cannot be blank"),
        ("gh label create BUG", "already exists"),
        ("gh label create new -c red", "Label.color is invalid"),
        ("gh label delete bug", "--yes required"),
    ]);
}

#[test]
fn what_is_not_really_played_is_a_gap() {
    let mut gh = Session::seeded();
    let lines = [
        "gh secret list",
        "gh issue comment 1 -b B --attach a.png",
        "gh workflow run not-in-the-fixture.yml",
        "gh issue list -S reactions:>3",
        "gh issue list --json number -q 'input_line_number'",
        "gh api repos/acme/widgets/actions/caches",
        "gh api -X POST repos/acme/widgets/issues/1/reactions -f content=+1",
        "gh api graphql -f query='{ marketplaceCategories { name } }'",
        "gh api graphql -f query='mutation { addStar(input: {}) { clientMutationId } }'",
    ];
    for line in lines {
        assert!(gh.run(line).gap, "{line}");
    }
}

#[test]
fn every_field_on_offer_has_a_value() {
    let mut gh = Session::seeded();
    let commands =
        ["issue view 1", "pr view 3", "pr checks 3", "label list", "repo view", "search prs crash"];
    for command in commands {
        let offer = gh.refusal(&format!("gh {command} --json"));
        let fields: Vec<_> = offer.lines().skip(1).map(str::trim).collect();
        let json = gh.json(&format!("gh {command} --json {}", fields.join(",")));
        assert_eq!(json.get(0).unwrap_or(&json).as_object().unwrap().len(), fields.len());
    }
}

const COMMANDS: &str = "(gh (issue (create|edit|close|comment|list|view|delete)|pr (create|edit|merge|review|view)\
    |label (create|edit|delete)|project item-(add|edit) --owner acme|search issues\
    |release (create|edit|view|delete)|run (view|list|rerun|cancel)|workflow run|pr update-branch)\
    |gh api (graphql|repos/acme/widgets(/(issues|pulls|labels|comments|merge|1|3|%ff\
    |contents|commits|git|refs|trees|branches|compare|releases|actions|runs|main|--all|%00)){0,3}))";
const WORDS: &str = "( ([0-4]|'#1'|18446744073709551616|é|''|-[tbs] é|-l bug|-L 0|-S (created|is|sort):[<é.0-9]{0,3}\
    |--json number|-q [.]|--parent 1|--yes|-X (PUT|PATCH|DELETE)|--paginate\
    |-[fF] (title|body|page|per_page|labels\\[\\]|milestone|query)=(é|0|null|9223372036854775807))){0,4}";

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn a_refused_command_changes_nothing(command in COMMANDS, words in WORDS) {
        let mut gh = Session::seeded();
        let (before, answer) = (gh.tracker(), gh.run(&(command + &words)));
        prop_assert!(answer.outcome.accepted() || gh.tracker() == before);
    }
}
