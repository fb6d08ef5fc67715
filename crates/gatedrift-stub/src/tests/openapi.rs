//! The fake's REST replies, held to GitHub's published OpenAPI description.

use std::collections::BTreeSet;

use serde_json::Value;

use super::Session;
use super::support::pinned;

const SETUP: &str = r#"
[tracker]
repo = "acme/widgets"
user = "tess"
collaborators = ["al"]
milestones = ["v1"]
release = [{ tag = "v0" }]
issue = [{ title = "Crash", labels = ["bug"], assignees = ["al"], milestone = "v1", comments = ["Hm"] }, { title = "Old", state = "closed" }]

[[tracker.pull]]
title = "Fix"
head = "fix"
diff = "--- a/main.rs\n+++ b/main.rs\n@@ -1 +1 @@\n-a\n+b\n"
checks = { lint = "pass", test = "fail" }
reviews = [{ author = "al", state = "approved" }]
comments = [{ author = "al", body = "Why?", path = "main.rs", line = 1 }]

[[tracker.pull]]
title = "Slow"
checks = { test = "pending" }
"#;

/// A method, a path and a body. `>NAME=POINTER` keeps a value of the reply for a later `$NAME`.
const REQUESTS: &str = r#"
GET /user
GET /users/al
GET /user/repos
GET /rate_limit
GET /search/issues?q=is:open
GET .
GET assignees
GET collaborators
GET collaborators/al
GET collaborators/al/permission
GET labels
POST labels {"name":"new","color":"00ff00"}
PATCH labels/new {"new_name":"newer"}
GET labels/newer
DELETE labels/newer
POST milestones {"title":"v2"}
GET milestones
GET milestones/1
GET issues?state=all
POST issues {"title":"T","type":"Bug"} >ISSUE=/id
GET issues/1
GET issues/99
PATCH issues/1 {"body":"B"}
POST issues/1/labels {"labels":["question"]}
GET issues/1/labels
DELETE issues/1/labels/question
POST issues/1/assignees {"assignees":["tess"]}
PUT issues/1/lock
POST issues/1/sub_issues {"sub_issue_id":$ISSUE}
GET issues/1/sub_issues
GET issues/5/parent
POST issues/1/dependencies/blocked_by {"issue_id":$ISSUE}
POST issues/1/comments {"body":"B"} >COMMENT=/id
GET issues/1/comments
PATCH issues/comments/$COMMENT {"body":"C"}
DELETE issues/comments/$COMMENT
GET pulls
POST pulls {"title":"T","head":"topic","base":"main"}
POST pulls {"title":"T","head":"nowhere","base":"main"}
GET pulls/3
PATCH pulls/3 {"body":"B"}
GET pulls/3/files
GET pulls/3/commits
GET pulls/3/comments >REMARK=/0/id
POST pulls/3/comments/$REMARK/replies {"body":"B"}
POST pulls/3/comments {"body":"B","path":"main.rs"}
POST pulls/3/reviews {"event":"APPROVE"}
GET pulls/3/reviews
POST pulls/3/requested_reviewers {"reviewers":["bo"]}
GET pulls/3/requested_reviewers
GET commits/fix/check-runs
GET commits/fix/status
GET commits/fix/pulls
GET actions/workflows
GET actions/workflows/ci.yml
GET actions/workflows/ci.yml/runs >PENDING=/workflow_runs/0/id
GET actions/runs?branch=fix >RUN=/workflow_runs/0/id
GET actions/runs/$RUN
GET actions/runs/$PENDING/jobs
GET actions/runs/$RUN/jobs >JOB=/jobs/0/id
GET actions/runs/$RUN/artifacts
GET actions/jobs/$JOB
GET check-runs/$JOB
POST actions/runs/$RUN/rerun
POST actions/runs/$PENDING/cancel
POST actions/workflows/deploy.yml/dispatches {"ref":"main","return_run_details":true}
PUT pulls/3/merge
GET pulls/3
PUT pulls/6/update-branch
GET branches
GET branches/main
GET commits
GET commits/main >HEAD=/sha
GET compare/v0...main
GET readme
GET contents/src
GET contents/main.rs >BLOB=/sha
PUT contents/new.txt {"message":"M","content":"eA=="}
DELETE contents/main.rs {"message":"M","sha":"$BLOB"}
POST merges {"base":"main","head":"csv"}
GET git/blobs/$BLOB
POST git/blobs {"content":"x"}
POST git/trees {"base_tree":"$HEAD","tree":[{"path":"x","mode":"100644","content":"x"}]} >TREE=/sha
GET git/trees/$TREE?recursive=1
POST git/commits {"message":"M","tree":"$TREE","parents":["$HEAD"]} >COMMIT=/sha
GET git/commits/$COMMIT
POST git/refs {"ref":"refs/heads/new","sha":"$HEAD"}
PATCH git/refs/heads%2Fnew {"sha":"$COMMIT"}
GET git/ref/heads%2Fnew
GET git/matching-refs/heads
DELETE git/refs/heads%2Fnew
POST releases {"tag_name":"v1","generate_release_notes":true} >RELEASE=/id
POST releases/$RELEASE/assets?name=a.txt {}
POST releases/generate-notes {"tag_name":"v2"}
PATCH releases/$RELEASE {"name":"One"}
GET releases
GET releases/latest
GET releases/tags/v1
GET tags
DELETE releases/$RELEASE
"#;

struct Description(Value);

impl Description {
    fn resolve<'a>(&'a self, node: &'a Value) -> &'a Value {
        node["$ref"].as_str().map_or(node, |to| self.resolve(self.0.pointer(&to[1..]).unwrap()))
    }

    /// The route that has the method and the most literal parts.
    fn route(&self, method: &str, path: &str) -> Option<(&str, &Value)> {
        let parts: Vec<_> = path.split('?').next()?.split('/').collect();
        let fits = |route: &str| {
            let mut pairs = route.split('/').zip(&parts);
            route.split('/').count() == parts.len()
                && pairs.all(|(it, part)| it.starts_with('{') || it == *part)
        };
        let routes = self.0["paths"].as_object()?.iter().filter(|(route, _)| fits(route));
        let routes = routes.filter_map(|(route, methods)| {
            Some((route.as_str(), methods.get(method.to_lowercase())?))
        });
        routes.min_by_key(|(route, _)| route.matches('{').count())
    }

    /// Where a value departs from a schema, in the keywords that the description uses for shapes.
    fn faults(&self, schema: &Value, value: &Value, at: &str) -> Vec<String> {
        let schema = self.resolve(schema);
        let list = |key| schema[key].as_array().into_iter().flatten();
        if value.is_null() && schema["nullable"] == true {
            return Vec::new();
        }
        let mut faults: Vec<_> =
            list("allOf").flat_map(|part| self.faults(part, value, at)).collect();
        let choices =
            list("oneOf").chain(list("anyOf")).map(|choice| self.faults(choice, value, at));
        faults.extend(choices.min_by_key(Vec::len).into_iter().flatten());
        let has_type = match schema["type"].as_str() {
            Some("object") => value.is_object(),
            Some("array") => value.is_array(),
            Some("string") => value.is_string(),
            Some("integer") => value.is_i64(),
            Some("number") => value.is_number(),
            Some("boolean") => value.is_boolean(),
            _ => true,
        };
        let is_time = || value.as_str().is_none_or(|text| text.parse::<jiff::Timestamp>().is_ok());
        if !has_type
            || (list("enum").count() > 0 && list("enum").all(|it| it != value))
            || (schema["format"] == "date-time" && !is_time())
        {
            faults.push(format!("{at} cannot be {value}"));
        }
        let missing =
            list("required").filter_map(Value::as_str).filter(|key| value.get(key).is_none());
        faults.extend(missing.map(|key| format!("{at} lacks {key}")));
        for (key, member) in value.as_object().into_iter().flatten() {
            faults.extend(
                schema["properties"]
                    .get(key)
                    .into_iter()
                    .flat_map(|it| self.faults(it, member, &format!("{at}.{key}"))),
            );
        }
        let items = value.as_array().into_iter().flatten();
        faults
            .extend(items.flat_map(|item| self.faults(&schema["items"], item, &format!("{at}[]"))));
        faults
    }
}

fn description() -> Option<Description> {
    let file = pinned("github/api.github.com.json")?;
    Some(Description(serde_json::from_slice(&std::fs::read(file).unwrap()).unwrap()))
}

#[test]
fn rest_replies_have_the_statuses_and_shapes_that_github_describes() {
    let Some(description) = description() else { return };
    let (mut gh, mut kept) = (Session::new(SETUP), Vec::<(String, String)>::new());
    let (mut faults, mut routes) = (BTreeSet::new(), BTreeSet::new());
    for line in REQUESTS.trim().lines() {
        let line =
            kept.iter().fold(line.to_owned(), |line, (name, value)| line.replace(name, value));
        let (line, keep) = line
            .split_once(" >")
            .map_or((&*line, None), |(line, keep)| (line, keep.split_once('=')));
        let mut words = line.splitn(3, ' ');
        let (method, path, body) =
            (words.next().unwrap(), words.next().unwrap(), words.next().unwrap_or(""));
        let path = if path.starts_with('/') {
            path.into()
        } else {
            format!("/repos/acme/widgets/{path}").replace("/.", "")
        };
        let answer =
            gh.run(&format!("curl -si -X {method} 'https://api.github.com{path}' -d '{body}'"));
        let reply = answer.reply.stdout.text();
        let (head, body) = reply.split_once("\r\n\r\n").unwrap();
        let (status, body) =
            (head.split(' ').nth(1).unwrap(), serde_json::from_str(body).unwrap_or(Value::Null));
        let is_meant_to_fail = line.contains("/99") || line.contains("nowhere");
        assert!(!answer.gap && status.starts_with('2') != is_meant_to_fail, "{line}\n{reply}");

        let (route, operation) = description.route(method, &path).expect(line);
        routes.insert((method.to_owned(), route));
        match operation["responses"]
            .get(status)
            .map(|it| &description.resolve(it)["content"]["application/json"]["schema"])
        {
            Some(schema) => {
                faults.extend(description.faults(schema, &body, &format!("{method} {route}: ")))
            }
            None => drop(faults.insert(format!("{method} {route} has no status {status}"))),
        }
        if let Some((name, pointer)) = keep {
            kept.insert(
                0,
                (
                    format!("${name}"),
                    body.pointer(pointer).expect(line).to_string().replace('"', ""),
                ),
            );
        }
    }
    assert!(faults.is_empty(), "{faults:#?}");
    assert!(routes.len() >= 90, "{}", routes.len());

    let issue = &description.0["components"]["schemas"]["issue"];
    let wrong = description.faults(issue, &serde_json::json!({ "number": "1" }), "issue");
    assert!(
        wrong.contains(&"issue.number cannot be \"1\"".into())
            && wrong.contains(&"issue lacks title".into())
    );
}

/// A POST that we call harmless must be one that GitHub lacks, or describes as storing nothing.
#[test]
fn the_routes_that_are_called_harmless_store_nothing() {
    let Some(description) = description() else { return };
    let table: toml::Table =
        include_str!("../../../gatedrift-calls/src/read/api/routes.toml").parse().unwrap();
    let harmless = table["github"]
        .as_table()
        .unwrap()
        .iter()
        .filter(|(_, it)| it.as_str() == Some("harmless"));
    let paths = harmless.map(|(route, _)| format!("/{}", route.strip_prefix("POST ").unwrap()));
    let real: Vec<_> = paths.filter_map(|path| Some(description.route("POST", &path)?.0)).collect();
    assert_eq!(
        BTreeSet::from_iter(real),
        ["/markdown", "/markdown/raw", "/repos/{owner}/{repo}/releases/generate-notes"].into()
    );
}
