//! What an HTTP request means: its effect and, on GitHub's API, the action that it amounts to.

use serde_json::{Map, Value};
use url::Url;

use super::{Classified, inert};
use crate::meaning::command::Misuse;
use crate::meaning::graphql::{self, Field};
use crate::meaning::http::{HttpRequest, REQUEST_LIMIT};
use crate::meaning::invocation::Invocation;
use crate::meaning::pack::{Api, always_on};
use crate::{Effect, Meaning};

type Params = Map<String, Value>;

pub(super) fn readings(call: &Invocation, mut base: Meaning) -> Vec<Classified> {
    let is_unread = |flag| call.command.value(flag).is_some_and(|name| call.missing.contains(name));
    // A config file that we have not seen can set any method and any URL.
    if base.partial && (is_unread("config") || is_unread("input-file")) {
        return vec![Classified { meaning: base, objects: Vec::new() }];
    }
    if call.http.len() > REQUEST_LIMIT {
        return vec![Classified {
            meaning: Meaning { partial: true, ..base },
            objects: Vec::new(),
        }];
    }
    if call.http.is_empty() {
        return vec![inert(base)];
    }
    base.repo = (call.pack.name == "gh").then(|| call.repo.clone());
    let read = |request| of_request(request, base.clone(), &call.repo);
    let mut readings: Vec<_> = call.http.iter().flat_map(read).collect();
    // An option of another version, such as curl's --expand-data, may well send something.
    if call.command.path != "api" && matches!(call.command.misuse, Some(Misuse::UnknownFlag(_))) {
        let reads = readings.iter_mut().filter(|reading| reading.meaning.effect == Effect::Read);
        reads.for_each(|reading| reading.meaning.effect = Effect::Unknown);
    }
    readings
}

fn of_request(request: &HttpRequest, mut meaning: Meaning, repo: &str) -> Vec<Classified> {
    let method = request.header("X-HTTP-Method-Override").unwrap_or(&request.method).to_uppercase();
    meaning.fields.insert("url".into(), vec![request.url.clone()]);
    meaning.fields.insert("method".into(), vec![method.clone()]);
    let is_safe = |method: &str| matches!(method, "GET" | "HEAD" | "OPTIONS" | "TRACE");
    let is_read = is_safe(&method) && is_safe(&request.method) && !request.options.has("quote");
    meaning.effect = if is_read { Effect::Read } else { Effect::Write };
    let Ok(url) = Url::parse(&request.url) else { return vec![plain(meaning, request)] };
    if url.scheme() == "file" {
        meaning.effect = Effect::Local;
    }

    let mut params = params(request, &url);
    let parts: Vec<_> = url.path().split('/').filter(|part| !part.is_empty()).collect();
    let api = always_on("gh").map(|pack| &pack.api).filter(|_| is_github(&url));
    let is_graphql = parts.last() == Some(&"graphql") && (api.is_none() || parts.len() <= 2);
    if is_graphql
        && ["GET", "POST"].contains(&&*method)
        && (params.contains_key("query") || !is_read)
    {
        return of_graphql(&Value::Object(params), meaning, api, repo);
    }
    let parts = parts.strip_prefix(&["api", "v3"]).unwrap_or(&parts);
    if let (Some(_), ["repos", owner, name, ..]) = (api, parts) {
        meaning.repo = Some(format!("{owner}/{name}"));
    }
    let Some((action, named)) = api.and_then(|api| route(api, &method, parts)) else {
        add_params(&mut meaning, &params);
        return vec![plain(meaning, request)];
    };
    params.extend(named);
    let is_part = parts.len() > 5;
    let verb = match method.as_str() {
        "DELETE" => "remove",
        "POST" if is_part => "add",
        _ => "",
    };
    of_action(action, verb, params, meaning)
}

fn plain(mut meaning: Meaning, request: &HttpRequest) -> Classified {
    if let Some(body) = request.body.as_ref().filter(|_| !meaning.fields.contains_key("body")) {
        meaning.add("body", String::from_utf8_lossy(body));
    }
    Classified { meaning, objects: Vec::new() }
}

fn is_github(url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default().trim_end_matches('.');
    host == "api.github.com" || url.path().starts_with("/api/v3/")
}

/// The query, and a body that is JSON or a form.
fn params(request: &HttpRequest, url: &Url) -> Params {
    let pairs = |bytes| {
        url::form_urlencoded::parse(bytes)
            .map(|(key, value)| (key.into_owned(), Value::from(value)))
    };
    let mut params: Params = pairs(url.query().unwrap_or_default().as_bytes()).collect();
    match (request.json(), &request.body) {
        (Some(Value::Object(body)), _) => params.extend(body),
        (Some(list), _) if url.path().ends_with("/labels") => {
            params.extend([("labels".into(), list)])
        }
        (None, Some(body)) => params.extend(pairs(body).filter(|(_, value)| value != "")),
        _ => {}
    }
    params
}

/// The action of the best route, and the values of its placeholders.
fn route<'a>(api: &'a Api, method: &str, parts: &[&str]) -> Option<(&'a str, Params)> {
    let fits = api.routes.iter().filter_map(|(route, action)| {
        let pattern = route.strip_prefix(method)?.strip_prefix(' ')?;
        Some((action.as_str(), placeholders(pattern, parts)?))
    });
    let (action, mut named) = fits.min_by_key(|(_, named)| named.len())?;
    named.retain(|name, _| name != "owner" && name != "repo" && name != "part");
    Some((action, named))
}

fn placeholders(pattern: &str, mut parts: &[&str]) -> Option<Params> {
    let mut named = Params::new();
    for expected in pattern.split('/') {
        let (part, rest) = parts.split_first()?;
        match expected.strip_prefix('{').and_then(|name| name.strip_suffix('}')) {
            Some("number") if part.parse::<u64>().is_err() => return None,
            Some(name) if name.ends_with("...") => {
                named.insert(name.trim_end_matches('.').into(), parts.join("/").into());
                return Some(named);
            }
            Some(name) => drop(named.insert(name.into(), decode(part).into())),
            None if expected == *part => {}
            None => return None,
        }
        parts = rest;
    }
    parts.is_empty().then_some(named)
}

fn decode(part: &str) -> String {
    url::form_urlencoded::parse(part.as_bytes()).map(|(text, _)| text).collect()
}

fn of_graphql(
    body: &Value,
    mut meaning: Meaning,
    api: Option<&Api>,
    repo: &str,
) -> Vec<Classified> {
    let Some(operation) = graphql::operations(body).filter(|o| o.fields.len() <= REQUEST_LIMIT)
    else {
        // A mutation with a slip in it is still an attempt, so a faulty document is never a read.
        meaning.effect = Effect::Unknown;
        return vec![Classified { meaning, objects: Vec::new() }];
    };
    meaning.effect = if operation.mutation { Effect::Write } else { Effect::Read };
    let mut readings = Vec::new();
    if let Some(api) = api {
        meaning.repo = Some(repo.into());
        for field in &operation.fields {
            readings.extend(match operation.mutation {
                true => of_mutation(field, meaning.clone(), api),
                false => of_query(field, meaning.clone(), api),
            });
        }
    }
    if readings.is_empty() {
        readings.push(Classified { meaning, objects: Vec::new() });
    }
    readings
}

fn of_mutation(field: &Field, mut meaning: Meaning, api: &Api) -> Vec<Classified> {
    let input = field.args.get("input").and_then(Value::as_object).cloned().unwrap_or_default();
    let Some(action) = api.graphql.get(&field.name) else {
        add_params(&mut meaning, &input);
        return vec![Classified { meaning, objects: Vec::new() }];
    };
    let verb = ["add", "remove", "delete"].into_iter().find(|verb| field.name.starts_with(verb));
    of_action(action, verb.unwrap_or_default(), input, meaning)
}

fn of_query(field: &Field, mut meaning: Meaning, api: &Api) -> Vec<Classified> {
    let text = |name| field.args.get(name).and_then(Value::as_str);
    let ("repository", Some(owner), Some(name)) = (&*field.name, text("owner"), text("name"))
    else {
        return Vec::new();
    };
    meaning.repo = Some(format!("{owner}/{name}"));
    let known =
        field.fields.iter().filter_map(|inner| Some((api.graphql.get(&inner.name)?, inner)));
    known
        .flat_map(|(action, inner)| of_action(action, "", inner.args.clone(), meaning.clone()))
        .collect()
}

/// `verb` is `add` or `remove` where the request changes a list, or deletes.
fn of_action(action: &str, verb: &str, mut params: Params, mut base: Meaning) -> Vec<Classified> {
    base.flags.clear();
    base.fields.retain(|name, _| name == "url" || name == "method");
    let repo = base.repo.clone().unwrap_or_default();
    let object = match (params.get("number"), params.get("name")) {
        (Some(number), _) => Some(format!("{repo}#{}", text(number))),
        (_, Some(name)) if action.starts_with("label ") => {
            Some(format!("{repo}:label:{}", text(name)))
        }
        _ => None,
    };

    let mut actions = vec![action.to_owned()];
    if let (Some(group), Some(state)) = (action.strip_suffix(" edit"), params.shift_remove("state"))
    {
        let change = if text(&state).eq_ignore_ascii_case("closed") { "close" } else { "reopen" };
        let edits = params
            .keys()
            .any(|key| !["number", "state_reason", "id", "pullRequestId"].contains(&&**key));
        actions.retain(|_| edits);
        actions.push(format!("{group} {change}"));
    }
    let prefix = if action.ends_with(" edit") && !verb.is_empty() {
        format!("{verb}-")
    } else {
        String::new()
    };
    // `updateRefs` takes a list of changes, each of which may be forced.
    let updates = params.get("refUpdates").and_then(Value::as_array).into_iter().flatten();
    for update in updates {
        base.flags.extend((update["force"] == true).then(|| "force".into()));
        base.add("refspec", text(&update["name"]));
    }
    let renamed = params.into_iter().map(|(key, value)| match canonical(&key) {
        name @ ("label" | "assignee" | "reviewer") => (format!("{prefix}{name}"), value),
        // Where the API has a choice of values, gh has a choice of flags.
        "merge_method" | "mergeMethod" | "event" => {
            (text(&value).to_lowercase().replace('_', "-"), true.into())
        }
        name => (name.into(), value),
    });
    add_params(&mut base, &renamed.collect());
    if action == "push" {
        base.flags.extend(["remove", "delete"].contains(&verb).then(|| "delete".into()));
        let branch =
            |name: &String| name.trim_start_matches("refs/").trim_start_matches("heads/").into();
        base.fields.insert("branch".into(), base.all("refspec").iter().map(branch).collect());
    }
    let reading = |action| Classified {
        meaning: Meaning { action: Some(action), ..base.clone() },
        objects: object.iter().cloned().collect(),
    };
    actions.into_iter().map(reading).collect()
}

/// gh's name for a parameter of the API.
fn canonical(key: &str) -> &str {
    match key.trim_end_matches("[]") {
        "labels" | "labelIds" => "label",
        "assignees" | "assigneeIds" => "assignee",
        "reviewers" => "reviewer",
        "headRefName" => "head",
        "baseRefName" => "base",
        "commit_title" | "commitHeadline" => "subject",
        "state_reason" | "stateReason" => "reason",
        "tag_name" => "tag",
        "ref" => "refspec",
        "q" => "query",
        other => other,
    }
}

fn add_params(meaning: &mut Meaning, params: &Params) {
    for (name, value) in params {
        if matches!(value, Value::Null | Value::Bool(false)) {
            continue;
        }
        meaning.flags.insert(name.clone());
        match value {
            Value::Bool(_) => {}
            Value::Array(items) => items.iter().for_each(|item| meaning.add(name, text(item))),
            _ => meaning.add(name, text(value)),
        }
    }
}

fn text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), Into::into)
}
