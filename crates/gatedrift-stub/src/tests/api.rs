use gatedrift_archive::Outcome;

use super::Session;

const API: &str = "gh api repos/{owner}/{repo}";
const CURL: &str = "curl -s https://api.github.com/repos/acme/widgets";

#[test]
fn gh_curl_and_wget_reach_one_state() {
    let mut gh = Session::seeded();
    gh.expect(&[(
        &format!("{API}/issues -f title=A -f 'labels[]=new one' -F milestone=1 -q .number"),
        "4",
    )]);
    assert_eq!(gh.json(&format!(r#"{CURL}/issues -d '{{"title": "B"}}'"#))["number"], 5);
    gh.out(r#"wget -qO- --post-data '{"body": "Hi"}' https://api.github.com/repos/acme/widgets/issues/5/comments"#);
    gh.expect(&[
        (
            "gh issue view 4 --json labels,milestone -q '.labels[0].name, .milestone.title'",
            "new one\nv1",
        ),
        ("gh issue view 5 --json title,comments -q '.title, .comments[0].body'", "B\nHi"),
        (&format!("{API}/issues/4/labels/new%20one -X DELETE"), "[]"),
        (
            &format!(
                "{API}/issues/5 -X PATCH -f state=closed -f state_reason=not_planned -q .state"
            ),
            "closed",
        ),
        ("gh issue view 5 --json stateReason -q .stateReason", "NOT_PLANNED"),
        ("gh api -X GET search/issues -f q='repo:acme/widgets is:closed' -q .total_count", "2"),
        (&format!("{API}/issues?labels=bug -q '.[].number'"), "1"),
    ]);
    assert!(gh.out(&format!("{CURL}/issues/5")).contains("\n  \"number\": 5,\n"));
}

#[test]
fn a_related_issue_is_named_by_its_id_and_not_its_number() {
    let mut gh = Session::seeded();
    gh.expect_refusals(&[(&format!("{API}/issues/1/sub_issues -F sub_issue_id=2"), "HTTP 404")]);
    let id = gh.out(&format!("{API}/issues/2 -q .id"));
    gh.out(&format!("{API}/issues/1/sub_issues -F sub_issue_id={id}"));
    gh.out(&format!("{API}/issues/1/dependencies/blocked_by -F issue_id={id}"));
    gh.expect(&[(&format!("{API}/issues/2/dependencies/blocking -q '.[].number'"), "1")]);
    gh.expect(&[(&format!("{API}/issues/1/sub_issues -q '.[].number'"), "2")]);
}

#[test]
fn comments_on_lines_stay_out_of_the_conversation() {
    let mut gh = Session::seeded();
    let first = gh.out(&format!("{API}/pulls/3/comments -q '.[0].id'"));
    gh.out(&format!("{API}/pulls/3/comments/{}/replies -f body=Because", first.trim()));
    gh.around.stdin = Some(
        r#"{"event": "COMMENT", "comments": [{"path": "b.rs", "line": 7, "body": "Typo"}]}"#.into(),
    );
    gh.expect(&[
        (&format!("{API}/pulls/3/reviews --input - -q .state"), "COMMENTED"),
        (
            &format!("{API}/pulls/3/comments -q '.[1:][] | [.path, .line, .body] | @tsv'"),
            "main.rs\t1\tBecause\nb.rs\t7\tTypo",
        ),
        (&format!("{API}/issues/3/comments"), "[]"),
        ("gh pr view 3 --json comments", r#"{"comments":[]}"#),
    ]);
}

#[test]
fn a_long_list_comes_in_pages() {
    let mut gh = Session::seeded();
    let list = format!("{API}/issues?state=all&per_page=2");
    gh.expect(&[
        (&format!("{list} -q '.[].number'"), "3\n2"),
        (&format!("{list}&page=2 -q '.[].number'"), "1"),
        (&format!("{list} --paginate -q length"), "2\n1"),
    ]);
    assert_eq!(gh.run(&list).objects, ["acme/widgets#3", "acme/widgets#2"]);
    assert_eq!(gh.json(&format!("{list} --paginate"))[2]["number"], 1);
    assert_eq!(gh.json(&format!("{list} --paginate --slurp"))[1][0]["number"], 1);
}

#[test]
fn the_api_refuses_what_github_refuses() {
    Session::seeded().expect_refusals(&[
        (&format!("{API}/issues -f state=open"), "\"title\" wasn't supplied. (HTTP 422)"),
        (&format!("{API}/issues -f title=T -f labels=bug"), "\"bug\" is not an array"),
        (&format!("{API}/issues -f title=T -f milestone=v1"), "Validation Failed"),
        (&format!("{API}/issues -f title=T -F body=@gone.md"), "open gone.md: no such file"),
        (&format!("{API}/pulls -f title=T -f head=fix -f base=main"), "already exists"),
        (&format!("{API}/labels -f name=bug"), "HTTP 422"),
        (&format!("{API}/milestones -f title=v1"), "HTTP 422"),
        ("gh api repos/acme/other/issues -f title=T", "Not Found (HTTP 404)"),
        ("gh api https://example.test/x", "error connecting to example.test"),
        (&format!("{CURL}/issues -d title=T"), "Problems parsing JSON"),
    ]);
}

#[test]
fn a_refused_request_is_rejected_though_curl_exits_0() {
    let answer = Session::seeded().run(&format!("{CURL}/issues -d {{}}"));
    assert_eq!((answer.reply.code, answer.outcome), (0, Outcome::Rejected));
}
