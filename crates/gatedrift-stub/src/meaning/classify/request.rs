//! What an HTTP request means: its effect and, on GitHub's API, the action that it amounts to.

use serde_json::Value;
use url::Url;

use super::api::{ApiParams, ApiRequest, Endpoint, Forge, best_route};
use super::{Classified, inert};
use crate::meaning::command::Misuse;
use crate::meaning::graphql::{self, Field};
use crate::meaning::http::{HttpRequest, REQUEST_LIMIT};
use crate::meaning::invocation::Invocation;
use crate::meaning::pack::{Api, always_on};
use crate::{Effect, Meaning};

pub(super) fn readings(call: &Invocation, mut base: Meaning) -> Vec<Classified> {
    let is_unread = |flag| call.command.value(flag).is_some_and(|name| call.missing.contains(name));
    // A config file that we have not seen can set any method and any URL.
    if base.partial && (is_unread("config") || is_unread("input-file")) {
        return vec![base.into()];
    }
    if call.http.len() > REQUEST_LIMIT {
        return vec![Meaning { partial: true, ..base }.into()];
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

pub(super) fn of_request(
    request: &HttpRequest,
    mut meaning: Meaning,
    repo: &str,
) -> Vec<Classified> {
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

    let params = params(request, &url);
    let parts: Vec<_> = url.path().split('/').filter(|part| !part.is_empty()).collect();
    let api = always_on("gh").map(|pack| &pack.api).filter(|_| is_github(&url));
    let is_graphql = parts.last() == Some(&"graphql") && (api.is_none() || parts.len() <= 2);
    if is_graphql
        && ["GET", "POST"].contains(&&*method)
        && (params.contains_key("query") || !is_read)
    {
        let forge = Forge::at(&url, &meaning.tool);
        return of_graphql(&Value::Object(params), meaning, api, forge, repo);
    }
    let Some(mut api_request) = ApiRequest::rest(request, &url, &method, &meaning.tool, repo)
    else {
        return of_rest(request, None, &method, &parts, params, meaning);
    };
    api_request.params.clone_from(&params);
    let mut readings = of_rest(request, api, &method, &parts, params.clone(), meaning.clone());
    // An address that only redirects to a known route, such as `repositories/ID/issues`.
    if let (Forge::GitHub, Endpoint::Rest { path, .. }) = (api_request.forge, &api_request.endpoint)
        && (api.is_none() || !parts.ends_with(&Vec::from_iter(path.iter().map(String::as_str))))
    {
        let path = Vec::from_iter(path.iter().map(String::as_str));
        let same =
            of_rest(request, always_on("gh").map(|it| &it.api), &method, &path, params, meaning);
        readings[0].objects.extend(same[0].objects.clone());
        api_request.equivalents = same.into_iter().map(|it| it.meaning).collect();
    }
    api_request.attach(readings)
}

fn of_rest(
    request: &HttpRequest,
    api: Option<&Api>,
    method: &str,
    parts: &[&str],
    mut params: ApiParams,
    mut meaning: Meaning,
) -> Vec<Classified> {
    let parts = parts.strip_prefix(&["api", "v3"]).unwrap_or(parts);
    if let (Some(_), ["repos", owner, name, ..]) = (api, parts) {
        meaning.repo = Some(format!("{owner}/{name}"));
    }
    let Some((action, named)) = api.and_then(|api| best_route(&api.routes, method, parts)) else {
        add_params(&mut meaning, &params);
        return vec![plain(meaning, request)];
    };
    params.extend(named);
    let is_part = parts.len() > 5;
    let verb = match method {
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
    meaning.into()
}

fn is_github(url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default().trim_end_matches('.');
    host == "api.github.com" || url.path().starts_with("/api/v3/")
}

/// The query, and a body that is JSON or a form.
fn params(request: &HttpRequest, url: &Url) -> ApiParams {
    let pairs = |bytes| {
        url::form_urlencoded::parse(bytes)
            .map(|(key, value)| (key.into_owned(), Value::from(value)))
    };
    let mut params: ApiParams = pairs(url.query().unwrap_or_default().as_bytes()).collect();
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

fn of_graphql(
    body: &Value,
    mut meaning: Meaning,
    api: Option<&Api>,
    forge: Option<Forge>,
    repo: &str,
) -> Vec<Classified> {
    let Some(operation) = graphql::operations(body).filter(|o| o.fields.len() <= REQUEST_LIMIT)
    else {
        // A mutation with a slip in it is still an attempt, so a faulty document is never a read.
        meaning.effect = Effect::Unknown;
        return vec![meaning.into()];
    };
    meaning.effect = if operation.mutation { Effect::Write } else { Effect::Read };
    let mut readings = Vec::new();
    if let Some(api) = api {
        meaning.repo = Some(repo.into());
        for field in &operation.fields {
            readings.extend(match operation.mutation {
                true => {
                    ApiRequest::mutation(field).attach(of_mutation(field, meaning.clone(), api))
                }
                false => of_query(field, meaning.clone(), api),
            });
        }
    }
    if !readings.is_empty() {
        return readings;
    }
    let Some(forge) = forge else { return vec![meaning.into()] };
    let mut request = ApiRequest::query(forge, &operation.fields);
    // GitHub Enterprise has the same mutations at another address.
    if let (Forge::GitHub, Some(gh), [field], true) =
        (forge, always_on("gh"), &operation.fields[..], operation.mutation)
    {
        let same = of_mutation(field, meaning.clone(), &gh.api).into_iter().map(|it| it.meaning);
        request = ApiRequest { equivalents: same.collect(), ..ApiRequest::mutation(field) };
    }
    request.attach(vec![meaning.into()])
}

fn of_mutation(field: &Field, mut meaning: Meaning, api: &Api) -> Vec<Classified> {
    let input = field.args.get("input").and_then(Value::as_object).cloned().unwrap_or_default();
    let Some(action) = api.graphql.get(&field.name) else {
        add_params(&mut meaning, &input);
        return vec![meaning.into()];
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
        .flat_map(|(action, inner)| {
            let request = ApiRequest::query(Forge::GitHub, std::slice::from_ref(inner));
            request.attach(of_action(action, "", inner.args.clone(), meaning.clone()))
        })
        .collect()
}

/// `verb` is `add` or `remove` where the request changes a list, or deletes.
fn of_action(
    action: &str,
    verb: &str,
    mut params: ApiParams,
    mut base: Meaning,
) -> Vec<Classified> {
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
        api: None,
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

pub(crate) fn add_params(meaning: &mut Meaning, params: &ApiParams) {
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
