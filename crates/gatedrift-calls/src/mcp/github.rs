//! The tools of GitHub's MCP server, each as the `gh` command line that does the same.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::{Line, texts};
use crate::pack::Args;

/// The header on a request that stands for a tool which can do more than its route.
pub const FROM_MCP: &str = "X-MCP-Tool";

static TOOLS: LazyLock<BTreeMap<String, GitHubTool>> = LazyLock::new(|| {
    toml::from_str(include_str!("github.toml")).expect("the built-in table is valid")
});

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct GitHubTool {
    about: String,
    #[serde(default)]
    args: Args,
    route: Option<String>,
    /// The route for each value of the argument `method`.
    #[serde(default)]
    methods: BTreeMap<String, String>,
}

/// `None` if there is no such tool or method.
pub(super) fn call(name: &str, mut input: Map<String, Value>) -> Option<Line> {
    let tool = TOOLS.get(name)?;
    let route = match &tool.route {
        Some(route) => route,
        None => tool.methods.get(input.shift_remove("method")?.as_str()?)?,
    };
    let renamed =
        [("pull_number", "pullNumber"), ("perPage", "per_page"), ("query", "q"), ("after", "page")];
    for (given, wanted) in renamed {
        if let Some(value) = input.shift_remove(given) {
            input.insert(wanted.into(), value);
        }
    }
    let text = |key| texts(input.get(key)).concat();
    let repo = format!("{}/{}", text("owner"), text("repo"));
    if name == "get_job_logs" && !input.contains_key("job_id") {
        return Some((
            ["run", "view", "--log-failed", "--repo", &repo, "--", &text("run_id")]
                .map(Into::into)
                .into(),
            None,
        ));
    }
    adapt(name, &repo, &mut input);

    let mut words = route.split(' ');
    let (method, path, accept) = (words.next()?, words.next()?, words.next());
    let path = path
        .strip_prefix('/')
        .map_or_else(|| format!("repos/{{owner}}/{{repo}}/{path}"), Into::into);
    let (mut args, stdin) = route_call(&format!("{method} {path}"), input);
    args.extend(accept.map(|kind| format!("--header=Accept: application/vnd.github.{kind}")));
    args.push(format!("--header={FROM_MCP}: {name}"));
    Some((args, stdin))
}

fn route_call(route: &str, mut input: Map<String, Value>) -> Line {
    let (method, route) = route.split_once(' ').unwrap_or_default();
    let mut fill = |part: &str| match placeholder(part).and_then(|name| input.shift_remove(name)) {
        // Encoded, so that a value cannot make the request into another.
        Some(value) => {
            let text = texts(Some(&value)).concat();
            url::form_urlencoded::byte_serialize(text.as_bytes())
                .collect::<String>()
                .replace('+', "%20")
        }
        None => part.to_owned(),
    };
    let path = route.split('/').map(&mut fill).collect::<Vec<_>>().join("/");
    let mut words = vec!["api".into(), format!("--method={method}"), path];
    if method == "GET" {
        let field = |(key, value)| format!("--raw-field={key}={}", texts(Some(value)).join(","));
        words.extend(input.iter().map(field));
        return (words, None);
    }
    words.push("--input=-".into());
    (words, Some(Value::Object(input).to_string()))
}

fn placeholder(part: &str) -> Option<&str> {
    part.strip_prefix('{')?.strip_suffix('}')
}

/// Turns a tool's arguments into its request's, where they differ.
fn adapt(name: &str, repo: &str, input: &mut Map<String, Value>) {
    let text = |key| texts(input.get(key)).concat();
    let commit = |changes: Value| {
        let query = "mutation($input: CreateCommitOnBranchInput!) { \
            createCommitOnBranch(input: $input) { ref { name target { oid } } } }";
        let branch = json!({ "repositoryNameWithOwner": repo, "branchName": text("branch") });
        let commit = json!({ "branch": branch, "message": { "headline": text("message") }, "fileChanges": changes });
        json!({ "query": query, "variables": { "input": commit } })
    };
    let more = match name {
        "search_issues" | "search_pull_requests" => {
            let kind = if name == "search_issues" { "is:issue" } else { "is:pr" };
            let is_given = !text("owner").is_empty() && !text("repo").is_empty();
            let needs_scope = is_given && !text("q").contains("repo:");
            let scope = if needs_scope { format!("repo:{repo} ") } else { String::new() };
            json!({ "q": format!("{scope}{kind} {}", text("q")) })
        }
        "create_or_update_file" => json!({ "content": STANDARD.encode(text("content")) }),
        "get_file_contents" => {
            let revision = [text("sha"), text("ref")].into_iter().find(|it| !it.is_empty());
            json!({ "path": text("path").trim_matches('/'), "ref": revision.unwrap_or("HEAD".into()) })
        }
        "create_branch" => {
            let from =
                Some(text("from_branch")).filter(|it| !it.is_empty()).unwrap_or("HEAD".into());
            json!({ "ref": format!("refs/heads/{}", text("branch")), "sha": from })
        }
        "add_comment_to_pending_review" => json!({ "comments": [input.clone()] }),
        "delete_file" => commit(json!({ "deletions": [{ "path": text("path") }] })),
        "push_files" => {
            let files = input.get("files").and_then(Value::as_array).into_iter().flatten();
            let encode =
                |file: &Value| STANDARD.encode(file["content"].as_str().unwrap_or_default());
            let files = files.map(|file| json!({ "path": file["path"], "contents": encode(file) }));
            commit(json!({ "additions": files.collect::<Value>() }))
        }
        _ => return,
    };
    input.extend(more.as_object().cloned().unwrap_or_default());
}

/// The entries for `tools/list`.
pub(super) fn list() -> impl Iterator<Item = Value> {
    TOOLS.iter().map(|(name, tool)| {
        let routes = || tool.route.iter().chain(tool.methods.values());
        let mut properties = Map::new();
        let mut required = Vec::new();
        if !tool.methods.is_empty() {
            properties.insert(
                "method".into(),
                json!({ "type": "string", "enum": Vec::from_iter(tool.methods.keys()) }),
            );
            required.push("method");
        }
        for name in ["owner", "repo"] {
            properties.insert(name.into(), json!({ "type": "string" }));
            required.extend(routes().all(|route| !route.contains("GET /")).then_some(name));
        }
        for arg in tool.args.iter() {
            properties.insert(arg.name.clone(), schema(&arg.name, arg.many));
            required.extend((!arg.optional).then_some(arg.name.as_str()));
        }
        json!({
            "name": name,
            "description": tool.about,
            "inputSchema": { "type": "object", "properties": properties, "required": required },
            "annotations": { "readOnlyHint": routes().all(|route| route.starts_with("GET ")) },
        })
    })
}

fn schema(name: &str, is_list: bool) -> Value {
    const NUMBERS: &str = "commentId issue_number job_id line milestone page per_page perPage pullNumber pull_number run_id sub_issue_id";
    let text = json!({ "type": "string" });
    match name {
        _ if is_list => json!({ "type": "array", "items": text }),
        _ if NUMBERS.split(' ').any(|number| number == name) => json!({ "type": "number" }),
        "draft" | "failed_only" | "return_content" => json!({ "type": "boolean" }),
        "files" => {
            let file = json!({ "type": "object", "properties": { "path": text, "content": text }, "required": ["path", "content"] });
            json!({ "type": "array", "items": file })
        }
        _ => text,
    }
}
