//! The request that `gh api` or `glab api` makes.

use serde_json::{Map, Value};

use super::{HttpRequest, encode, headers, with_query};
use crate::command::CommandLine;
use crate::inputs::InputReader;

/// What stands for `{owner}`, `{repo}` and `{branch}`.
pub(crate) struct Placeholders<'a> {
    pub repo: &'a str,
    pub branch: Option<&'a str>,
}

impl Placeholders<'_> {
    fn fill(&self, text: &str) -> String {
        let (owner, repo) = self.repo.split_once('/').unwrap_or_default();
        let known = [("owner", Some(owner)), ("repo", Some(repo)), ("branch", self.branch)];
        known.into_iter().fold(text.into(), |text, (name, value)| match value {
            Some(value) => text
                .replace(&format!("{{{name}}}"), value)
                .replace(&format!("/:{name}"), &format!("/{value}")),
            None => text,
        })
    }
}

pub(crate) fn request(
    base: &str,
    command: &CommandLine,
    placeholders: &Placeholders,
    inputs: &mut InputReader,
) -> Option<HttpRequest> {
    let endpoint = placeholders.fill(command.args.first()?);
    let path = endpoint.trim_start_matches('/');
    let mut url =
        if endpoint.contains("://") { endpoint.clone() } else { format!("{base}/{path}") };
    let mut params = params(command, placeholders, inputs);
    let mut body = command.value("input").map(|name| inputs.read(name).to_vec());
    let sends = !params.is_empty() || body.is_some() || command.has("form");
    let implied = if sends { "POST" } else { "GET" };
    let method = command.value("method").unwrap_or(implied).to_uppercase();

    if method == "GET" || body.is_some() {
        url = with_query(url, &query(&params));
    } else if !params.is_empty() {
        if path == "graphql" {
            params = graphql_body(params);
        }
        body = Some(Value::Object(params).to_string().into());
    }
    let headers = headers(command.values("header"));
    Some(HttpRequest { method, url, headers, body, save_to: None, options: command.clone() })
}

fn params(
    command: &CommandLine,
    placeholders: &Placeholders,
    inputs: &mut InputReader,
) -> Map<String, Value> {
    let mut params = Map::new();
    // gh applies every raw field before any typed one, whatever their order.
    let raw = command.values("raw-field").map(|field| (field, false));
    for (field, is_typed) in raw.chain(command.values("field").map(|field| (field, true))) {
        let (key, value) = match field.split_once('=') {
            Some((key, text)) if is_typed => (key, Some(typed(text, placeholders, inputs))),
            Some((key, text)) => (key, Some(text.into())),
            None => (field, None),
        };
        let path: Vec<_> = key.splitn(DEPTH, '[').map(|part| part.trim_end_matches(']')).collect();
        insert(params.entry(path[0]).or_insert(Value::Null), &path[1..], value);
    }
    params
}

/// Bounds the recursion that a key such as `a[b][c]` asks for.
const DEPTH: usize = 32;

fn typed(text: &str, placeholders: &Placeholders, inputs: &mut InputReader) -> Value {
    match (text, text.strip_prefix('@'), text.parse::<i64>()) {
        (_, Some(name), _) => inputs.text(name).into(),
        (_, _, Ok(number)) => number.into(),
        ("true" | "false", ..) => (text == "true").into(),
        ("null", ..) => Value::Null,
        _ => placeholders.fill(text).into(),
    }
}

fn insert(place: &mut Value, path: &[&str], value: Option<Value>) {
    match (path, &mut *place) {
        ([], _) => *place = value.unwrap_or_default(),
        ([""], Value::Array(items)) => items.extend(value),
        (["", rest @ ..], Value::Array(items)) => {
            // `a[][x]=1 a[][y]=2` fill one object; a repeated key starts the next.
            match items.last_mut().filter(|last| last.is_object() && last.get(rest[0]).is_none()) {
                Some(last) => insert(last, rest, value),
                None => {
                    let mut item = Value::Null;
                    insert(&mut item, rest, value);
                    items.push(item);
                }
            }
        }
        ([key, rest @ ..], Value::Object(map)) if !key.is_empty() => {
            insert(map.entry(*key).or_insert(Value::Null), rest, value);
        }
        ([key, ..], _) => {
            *place = if key.is_empty() { Value::Array(Vec::new()) } else { Map::new().into() };
            insert(place, path, value);
        }
    }
}

fn query(params: &Map<String, Value>) -> String {
    let pair = |key: &str, value: &Value| {
        let text = value.as_str().map_or_else(|| value.to_string(), Into::into);
        format!("{}={}", encode(key.as_bytes()), encode(text.as_bytes()))
    };
    let pairs = params.iter().flat_map(|(key, value)| match value {
        Value::Array(items) => items.iter().map(|item| pair(&format!("{key}[]"), item)).collect(),
        _ => vec![pair(key, value)],
    });
    pairs.collect::<Vec<_>>().join("&")
}

/// Every field but the document and its operation's name is a variable.
fn graphql_body(params: Map<String, Value>) -> Map<String, Value> {
    let (mut body, variables): (Map<_, _>, Map<_, _>) =
        params.into_iter().partition(|(key, _)| key == "query" || key == "operationName");
    if !variables.is_empty() {
        body.insert("variables".into(), variables.into());
    }
    body
}
