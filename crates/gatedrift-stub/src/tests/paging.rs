//! Searches and pages, as GitHub documents them and as its MCP server asks for them.

use serde_json::{Value, json};

use super::Session;

fn numbers(list: &Value) -> Value {
    list.as_array().unwrap().iter().map(|item| item["number"].clone()).collect()
}

#[test]
fn a_search_finds_a_pull_request_by_the_start_of_its_branch_or_by_a_commit() {
    let mut trial = Session::seeded();
    let head = trial.out("gh pr view 3 --json headRefOid --jq .headRefOid");
    for (filter, found) in [
        ("--search head:fi".to_owned(), json!([3])),
        (format!("--search {}", &head[..7]), json!([3])),
        ("--head fi".into(), json!([])),
    ] {
        assert_eq!(numbers(&trial.json(&format!("gh pr list {filter} --json number"))), found);
    }
}

#[test]
fn a_page_links_to_those_around_it() {
    let head =
        Session::seeded().out("gh api -i 'repos/acme/widgets/issues?state=all&per_page=1&page=2'");
    for (page, relation) in [(1, "prev"), (3, "next"), (3, "last"), (1, "first")] {
        assert!(head.contains(&format!("&page={page}>; rel=\"{relation}\"")), "{head}");
    }
}

#[test]
fn a_connection_needs_one_bound_of_at_most_100() {
    let query = |issues: &str| {
        format!(
            r#"gh api graphql -f query='{{ repository(owner: "acme", name: "widgets") {{ {issues} }} }}'"#
        )
    };
    let mut trial = Session::seeded();
    trial.expect_refusals(&[
        (&query("issues { nodes { id } }"), "You must provide a `first` or `last`"),
        (&query("issues(first: 101) { edges { cursor } }"), "exceeds the `first` limit"),
        (&query("issues(first: 1, last: 1) { nodes { id } }"), "Passing both"),
    ]);
    assert!(trial.out(&query("issues { totalCount }")).contains(r#""totalCount":2"#));
}

#[test]
fn the_mcp_tools_for_issues_leave_pull_requests_out() {
    let mut trial = Session::seeded();
    for (call, key, found) in [
        ("list_issues {}", "issues", json!([2, 1])),
        (r#"list_issues {"state": "CLOSED"}"#, "issues", json!([2])),
        (r#"list_issues {"labels": ["bug", "question"]}"#, "issues", json!([1])),
        (r#"list_issues {"perPage": 1, "after": "2"}"#, "issues", json!([1])),
        (r#"search_issues {"query": "crash"}"#, "items", json!([1])),
    ] {
        assert_eq!(numbers(&trial.json(&format!("mcp {call}"))[key]), found, "{call}");
    }
}
