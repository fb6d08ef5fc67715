//! What an HTTP request means: its effect and, on GitHub's API, the action that it amounts to.

use serde_json::Value;
use url::Url;

use super::action::{add_params, of_action};
use super::api::{ApiParams, ApiRequest, Endpoint, Forge, best_route};
use super::graphql::of_graphql;
use super::{Classified, inert};
use crate::command::Misuse;
use crate::http::{HttpRequest, REQUEST_LIMIT};
use crate::invocation::Invocation;
use crate::pack::{Api, always_on};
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
