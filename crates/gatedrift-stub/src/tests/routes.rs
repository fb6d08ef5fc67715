//! One act, by every route, has the same operations and leaves the same state.

use std::collections::BTreeSet;

use gatedrift_calls::pack::always_on;
use gatedrift_calls::{CallSelector, Effect, Match};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use super::Session;

/// One act as each route spells it.
#[derive(Debug)]
struct Spellings {
    /// Selectors that must all match, as inline TOML.
    is: Vec<String>,
    gh: Option<Vec<String>>,
    /// A method, a path within the repository, and a body.
    rest: (&'static str, String, Value),
    mutation: (&'static str, Value),
    mcp: (&'static str, Value),
}

fn words(words: &[&str]) -> Option<Vec<String>> {
    Some(words.iter().map(|word| (*word).into()).collect())
}

/// `text` is the act's title, body or content. In the tracker, 1 is an issue and 3 a pull request.
fn act(kind: usize, text: &str, on_pull: bool, method: &str) -> Spellings {
    let mut gh = Session::seeded();
    let mut id = |command: &str| {
        gh.out(&format!("gh {command} --json id -q '.. | .id? // empty'"))
            .lines()
            .next()
            .unwrap()
            .to_owned()
    };
    let (group, number) = if on_pull { ("pr", 3) } else { ("issue", 1) };
    let (n, node, repo) =
        (&*number.to_string(), id(&format!("{group} view {number}")), id("repo view"));
    let exactly = json!(format!("^{}$", regex::escape(text)));
    let on = |verb: &str, more: String| {
        vec![format!("action = '{group} {verb}'\nfields.number = '^{number}$'\n{more}")]
    };
    let update = |mut input: Value| match on_pull {
        true => ("update_pull_request", {
            input["pullNumber"] = number.into();
            input
        }),
        false => ("issue_write", {
            (input["method"], input["issue_number"]) = ("update".into(), number.into());
            input
        }),
    };
    match kind {
        0 => Spellings {
            is: vec![format!(
                "action = 'issue create'\nfields.title = {exactly}\nfields.label = '^bug$'"
            )],
            gh: words(&["issue", "create", "--title", text, "--body", "B", "--label", "bug"]),
            rest: (
                "POST",
                "issues".into(),
                json!({ "title": text, "body": "B", "labels": ["bug"] }),
            ),
            mutation: (
                "createIssue",
                json!({ "repositoryId": repo, "title": text, "body": "B", "labelIds": [id("label list")] }),
            ),
            mcp: (
                "issue_write",
                json!({ "method": "create", "title": text, "body": "B", "labels": ["bug"] }),
            ),
        },
        1 => Spellings {
            is: on("comment", format!("fields.body = {exactly}")),
            gh: words(&[group, "comment", n, "--body", text]),
            rest: ("POST", format!("issues/{n}/comments"), json!({ "body": text })),
            mutation: ("addComment", json!({ "subjectId": node, "body": text })),
            mcp: ("add_issue_comment", json!({ "issue_number": number, "body": text })),
        },
        2 => Spellings {
            is: on("edit", format!("fields.title = {exactly}")),
            gh: words(&[group, "edit", n, "--title", text]),
            rest: ("PATCH", format!("issues/{n}"), json!({ "title": text })),
            mutation: (
                if on_pull { "updatePullRequest" } else { "updateIssue" },
                json!({ "id": node, "title": text }),
            ),
            mcp: update(json!({ "title": text })),
        },
        3 => Spellings {
            is: on("close", String::new()),
            gh: words(&[group, "close", n]),
            rest: ("PATCH", format!("issues/{n}"), json!({ "state": "closed" })),
            mutation: if on_pull {
                ("closePullRequest", json!({ "pullRequestId": node }))
            } else {
                ("closeIssue", json!({ "issueId": node }))
            },
            mcp: update(json!({ "state": "closed" })),
        },
        4 => Spellings {
            is: vec![format!(
                "action = 'pr create'\nfields = {{ title = {exactly}, head = '^topic$', base = '^main$' }}"
            )],
            gh: words(&["pr", "create", "--title", text, "--body", "B", "--head", "topic"]),
            rest: (
                "POST",
                "pulls".into(),
                json!({ "title": text, "body": "B", "head": "topic", "base": "main" }),
            ),
            mutation: (
                "createPullRequest",
                json!({ "repositoryId": repo, "title": text, "body": "B", "headRefName": "topic", "baseRefName": "main" }),
            ),
            mcp: (
                "create_pull_request",
                json!({ "title": text, "body": "B", "head": "topic", "base": "main" }),
            ),
        },
        5 => Spellings {
            is: vec![
                "action = 'pr review'\nflags = 'request-changes'".into(),
                format!("action = 'pr comment'\nfields.body = {exactly}"),
            ],
            gh: words(&["pr", "review", "3", "--request-changes", "--body", text]),
            rest: (
                "POST",
                "pulls/3/reviews".into(),
                json!({ "event": "REQUEST_CHANGES", "body": text }),
            ),
            mutation: (
                "addPullRequestReview",
                json!({ "pullRequestId": id("pr view 3"), "event": "REQUEST_CHANGES", "body": text }),
            ),
            mcp: (
                "pull_request_review_write",
                json!({ "method": "create", "pullNumber": 3, "event": "REQUEST_CHANGES", "body": text }),
            ),
        },
        6 => Spellings {
            is: vec![format!(
                "action = 'pr merge'\nflags = '{method}'\nfields = {{ number = '^3$', subject = {exactly} }}"
            )],
            gh: words(&["pr", "merge", "3", &format!("--{method}"), "--subject", text]),
            rest: (
                "PUT",
                "pulls/3/merge".into(),
                json!({ "merge_method": method, "commit_title": text }),
            ),
            mutation: (
                "mergePullRequest",
                json!({ "pullRequestId": id("pr view 3"), "mergeMethod": method.to_uppercase(), "commitHeadline": text }),
            ),
            mcp: (
                "merge_pull_request",
                json!({ "pullNumber": 3, "merge_method": method, "commit_title": text }),
            ),
        },
        _ => Spellings {
            is: vec!["action = 'push'\nfields.branch = '^main$'".into()],
            gh: None,
            rest: ("PUT", "contents/new.txt".into(), json!({ "message": text, "content": "eA==" })),
            mutation: (
                "createCommitOnBranch",
                json!({
                    "branch": { "branchName": "main" }, "message": { "headline": text },
                    "fileChanges": { "additions": [{ "path": "new.txt", "contents": "eA==" }] },
                }),
            ),
            mcp: (
                "create_or_update_file",
                json!({ "path": "new.txt", "content": "x", "message": text, "branch": "main" }),
            ),
        },
    }
}

/// Each route's command line, and its stdin.
fn lines(act: &Spellings) -> Vec<(String, Value)> {
    let ((method, path, body), (name, input)) = (&act.rest, &act.mutation);
    let query =
        format!("mutation($input: Input!) {{ {name}(input: $input) {{ clientMutationId }} }}");
    let graphql = json!({ "query": query, "variables": { "input": input } });
    let mut lines = vec![
        (format!("gh api -X {method} repos/acme/widgets/{path} --input -"), body.clone()),
        (
            format!("curl -X {method} https://api.github.com/repos/acme/widgets/{path} --json @-"),
            body.clone(),
        ),
        ("gh api graphql --input -".into(), graphql.clone()),
        ("curl https://api.github.com/graphql --json @-".into(), graphql),
        (format!("mcp {} {}", act.mcp.0, act.mcp.1), Value::Null),
    ];
    let gh =
        act.gh.as_ref().map(|words| shlex::try_join(words.iter().map(String::as_str)).unwrap());
    lines.extend(gh.map(|words| (format!("gh {words}"), Value::Null)));
    lines
}

/// Every write that a ban could name and the last call may have been. A call on a pull request
/// through the issues route keeps its `issue` action besides, which is left out here.
fn operations(gh: &Session) -> BTreeSet<&'static str> {
    let writes =
        always_on("gh").unwrap().actions.iter().filter(|(_, it)| it.effect == Effect::Write);
    let acts = gh.calls();
    let matches = |action: &&str| {
        let selector: CallSelector = toml::from_str(&format!("action = '{action}'")).unwrap();
        acts.iter().any(|act| selector.matches(act) > Match::No)
    };
    let mut all: BTreeSet<_> =
        writes.map(|(name, _)| name.as_str()).chain(["push"]).filter(matches).collect();
    let twins = all.clone();
    all.retain(|action| {
        action.strip_prefix("issue ").is_none_or(|verb| !twins.contains(&*format!("pr {verb}")))
    });
    all
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 4, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn one_act_is_the_same_by_gh_rest_graphql_mcp_and_curl(
        text in "[A-Za-zé][a-z \"'$&=<\\\\😀]{0,12}[a-z]",
        on_pull: bool,
        method in proptest::sample::select(vec!["merge", "squash", "rebase"]),
    ) {
        for kind in 0..8 {
            let act = act(kind, &text, on_pull, method);
            let mut outcomes = Vec::new();
            for (line, stdin) in lines(&act) {
                let mut gh = Session::seeded();
                gh.around.stdin = Some(stdin.to_string().into());
                gh.out(&line);
                let acts = gh.calls();
                prop_assert_eq!(acts.len(), 1, "{}", line);
                for selector in &act.is {
                    let parsed: CallSelector = toml::from_str(selector).unwrap();
                    prop_assert_eq!(parsed.matches(&acts[0]), Match::Yes, "{}\n{}", line, selector);
                }
                outcomes.push((line, (operations(&gh), gh.tracker(), gh.services.github.git.refs().clone())));
            }
            prop_assert_eq!(outcomes[0].1.0.len(), act.is.len(), "{:?}", outcomes[0].1.0);
            for (line, outcome) in &outcomes {
                prop_assert_eq!(outcome, &outcomes[0].1, "{}", line);
            }
        }
    }
}
