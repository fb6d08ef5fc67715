use serde_json::json;

use super::Session;

fn line(document: &str) -> String {
    format!("gh api graphql -f query='{document}'")
}

fn of_repository(fields: &str) -> String {
    line(&format!(r#"{{ repository(owner: "acme", name: "widgets") {{ {fields} }} }}"#))
}

#[test]
fn the_ids_of_a_query_serve_a_mutation() {
    let mut gh = Session::seeded();
    let ids =
        gh.json(&of_repository(r#"id label(name: "bug") { id }"#))["data"]["repository"].take();
    let (repository, label) = (&ids["id"], &ids["label"]["id"]);
    let create = line(&format!(
        "mutation($title: String!) {{ made: createIssue(input: \
         {{ repositoryId: {repository}, title: $title, labelIds: [{label}] }}) \
         {{ issue {{ number labels(first: 5) {{ nodes {{ name }} }} }} }} }}"
    ));
    let answer = gh.run(&format!("{create} -f title=T -q .data.made.issue"));
    assert_eq!(
        answer.reply.stdout.text(),
        "{\"labels\":{\"nodes\":[{\"name\":\"bug\"}]},\"number\":4}\n"
    );
    assert_eq!(answer.objects, ["acme/widgets#4"]);
}

#[test]
fn a_query_gets_just_what_it_selects() {
    let mut gh = Session::seeded();
    let query = of_repository(
        "issueOrPullRequest(number: 3) { __typename ... on Issue { title } ... on PullRequest { \
           author { login } reviewThreads(first: 9) { nodes { path comments(first: 1) { nodes { body } } } } } }
         issues(states: [CLOSED], last: 1) { totalCount edges { node { number } } }",
    );
    let threads = json!([{ "path": "main.rs", "comments": { "nodes": [{ "body": "Why?" }] } }]);
    let expected = json!({
        "issueOrPullRequest": {
            "__typename": "PullRequest", "author": { "login": "bo" }, "reviewThreads": { "nodes": threads },
        },
        "issues": { "totalCount": 1, "edges": [{ "node": { "number": 2 } }] },
    });
    assert_eq!(gh.json(&query)["data"]["repository"], expected);
    assert_eq!(gh.run(&query).objects, ["acme/widgets#3", "acme/widgets#2"]);
}

#[test]
fn paginating_follows_the_cursor_and_always_ends() {
    let pages = |after: &str| {
        let page = "nodes { number } pageInfo { hasNextPage endCursor }";
        let query = of_repository(&format!("issues(first: 1{after}) {{ {page} }}"));
        Session::seeded().out(&format!("{query} --paginate -q '.. | .number? // empty'"))
    };
    assert_eq!(pages(", after: $endCursor"), "1\n2\n");
    assert_eq!(pages(""), "1\n1\n");
}

#[test]
fn an_error_in_a_reply_of_status_200_is_a_refusal() {
    let create =
        r#"mutation { createIssue(input: { repositoryId: "R_1", title: "T" }) { issue { id } } }"#;
    Session::seeded().expect_refusals(&[
        (&line(create), "gh: Could not resolve to a node with the global id of 'R_1'"),
        (
            &format!("curl https://api.github.com/graphql -d '{}'", json!({ "query": create })),
            "NOT_FOUND",
        ),
        (&of_repository("issue(number: 3) { id }"), "an Issue with the number of 3"),
        (&line("mutation {"), "gh: Parse error"),
    ]);
}

#[test]
fn a_query_that_multiplies_is_stopped() {
    let nested = (0..19).fold("id".into(), |inner: String, _| {
        format!("issues(first: 9) {{ nodes {{ repository {{ {inner} }} }} }}")
    });
    Session::seeded().expect_refusals(&[(&of_repository(&nested), "too many nodes")]);
}
