//! The HTTP requests of `curl`, `wget`, `gh api` and any other client, each with its effect.

use serde_json::Value;
use url::Url;

use super::api::{self, ApiParams, ApiRequest, Forge, add_params};
use super::command::inert;
use super::source::Source;
use crate::command::Misuse;
use crate::http::{HttpRequest, REQUEST_LIMIT};
use crate::invocation::Invocation;
use crate::net::{self, NetAttempt};
use crate::{Call, Effect, Meaning, graphql};

/// The ends of the URLs at which package managers and git download by POST.
const DOWNLOADS: &[&str] = &[
    "/-/npm/v1/security/advisories/bulk",
    "/-/npm/v1/security/audits",
    "/-/npm/v1/security/audits/quick",
    "/git-upload-pack",
];

/// A request or a mutation as a raw request, and what a forge's API makes of it.
type RawRequest = (Meaning, Option<ApiRequest>);

pub(super) fn of_command(invocation: &Invocation, mut base: Meaning, source: Source) -> Vec<Call> {
    let (command, count) = (&invocation.command, invocation.http.len());
    let is_unread = |flag| command.value(flag).is_some_and(|it| invocation.missing.contains(it));
    // A config file that we have not seen can set any method and any URL.
    if count > REQUEST_LIMIT || (base.partial && (is_unread("config") || is_unread("input-file"))) {
        return calls(vec![(Meaning { partial: true, ..base }, None)], source);
    }
    if count == 0 {
        return calls(vec![(inert(base), None)], source);
    }
    base.repo = (invocation.pack.name == "gh").then(|| invocation.repo.clone());
    let read = |request| of_request(request, base.clone(), &invocation.repo);
    let mut requests = Vec::from_iter(invocation.http.iter().flat_map(read));
    // An option of another version, such as curl's --expand-data, may well send something.
    if command.path != "api" && matches!(command.misuse, Some(Misuse::UnknownFlag(_))) {
        let reads = requests.iter_mut().filter(|(meaning, _)| meaning.effect == Effect::Read);
        reads.for_each(|(meaning, _)| meaning.effect = Effect::Unknown);
    }
    calls(requests, source)
}

/// A request that was read means what it would from `curl`.
pub(super) fn of_net(base: Meaning, source: Source) -> Vec<Call> {
    let (request, mut base) = (&source.record.request, base.renamed("request"));
    for (field, word) in ["url", "method"].into_iter().zip(request.args.iter().rev()) {
        base.add(field, word.text());
    }
    let Some(http) = net::http_request(request) else {
        base.effect =
            base.all("method").first().map_or(Effect::Unknown, |it| NetAttempt::effect_of(it));
        return vec![source.call(base, Vec::new())];
    };
    base.partial = request.facts.http.as_ref().is_some_and(|http| !http.is_whole);
    let mut requests = of_request(&http, base, &source.outline.repo);
    if http.method == "POST" && DOWNLOADS.iter().any(|end| http.url.ends_with(end)) {
        requests.iter_mut().for_each(|(meaning, _)| meaning.effect = Effect::Read);
    }
    let mut calls = calls(requests, source);
    // Whatever else a script's request amounts to, it is still a request.
    for call in calls.iter_mut().filter(|call| !call.meaning.is("request")) {
        call.aliases.push(call.meaning.renamed("request"));
    }
    calls
}

fn calls(requests: Vec<RawRequest>, source: Source) -> Vec<Call> {
    let named = |(meaning, api): &RawRequest| api.as_ref()?.object(meaning.repo.as_ref()?);
    let objects =
        source.share_objects(requests.iter().map(|it| Vec::from_iter(named(it))).collect());
    let call = |((meaning, api), objects): (RawRequest, _)| {
        let mut call = source.call_on(meaning, objects);
        match api {
            _ if source.facts().stays_local => call.meaning.effect = Effect::Local,
            Some(request) => api::name(&mut call, &request, source),
            None => {}
        }
        call
    };
    requests.into_iter().zip(objects).map(call).collect()
}

/// `repo` is what a request means when it names a repository by an id, or not at all.
fn of_request(request: &HttpRequest, mut meaning: Meaning, repo: &str) -> Vec<RawRequest> {
    let method = request.header("X-HTTP-Method-Override").unwrap_or(&request.method).to_uppercase();
    meaning =
        meaning.with_field("url", [request.url.clone()]).with_field("method", [method.clone()]);
    let is_safe = |method: &str| matches!(method, "GET" | "HEAD" | "OPTIONS" | "TRACE");
    let is_read = is_safe(&method) && is_safe(&request.method) && !request.options.has("quote");
    meaning.effect = if is_read { Effect::Read } else { Effect::Write };
    let mut api = None;
    if let Ok(url) = Url::parse(&request.url) {
        let params = params(request, &url);
        let forge = Forge::at(&url, &meaning.tool);
        let parts = Vec::from_iter(url.path().split('/').filter(|part| !part.is_empty()));
        let is_usual = api::is_usual_host(&url);
        if url.scheme() == "file" {
            meaning.effect = Effect::Local;
        } else if parts.last() == Some(&"graphql")
            && (!is_usual || parts.len() <= 2)
            && ["GET", "POST"].contains(&&*method)
            && (params.contains_key("query") || !is_read)
        {
            meaning.repo = is_usual.then(|| repo.into()).or(meaning.repo);
            return of_graphql(&Value::Object(params), meaning, forge, is_usual);
        }
        add_params(&mut meaning, &params);
        let accept = request.header("Accept").unwrap_or_default();
        api = forge.map(|forge| ApiRequest::rest(forge, &method, &url, accept, params, repo));
        meaning.repo = api.as_ref().and_then(ApiRequest::repo).or(meaning.repo);
    }
    if let Some(body) = request.body.as_ref().filter(|_| !meaning.fields.contains_key("body")) {
        meaning.add("body", String::from_utf8_lossy(body));
    }
    vec![(meaning, api)]
}

/// One for each mutation, or for each thing that a query asks of a repository.
fn of_graphql(
    body: &Value,
    mut meaning: Meaning,
    forge: Option<Forge>,
    is_usual: bool,
) -> Vec<RawRequest> {
    let operation = graphql::operations(body).filter(|it| it.fields.len() <= REQUEST_LIMIT);
    let Some(graphql::GraphqlOperation { mutation, fields }) = operation else {
        // A mutation with a mistake in it is still an attempt, so a faulty document is never a read.
        return vec![(Meaning { effect: Effect::Unknown, ..meaning }, None)];
    };
    meaning.effect = if mutation { Effect::Write } else { Effect::Read };
    let mut requests = Vec::new();
    // GitHub Enterprise has the same mutations at another address.
    let is_github = is_usual || (forge == Some(Forge::GitHub) && mutation && fields.len() == 1);
    for field in fields.iter().filter(|_| is_github) {
        let text = |name| field.args.get(name).and_then(Value::as_str);
        if mutation {
            let (mut meaning, request) = (meaning.clone(), ApiRequest::mutation(field, is_usual));
            add_params(&mut meaning, &request.params);
            requests.push((meaning, Some(request)));
        } else if let ("repository", Some(owner), Some(name)) =
            (&*field.name, text("owner"), text("name"))
        {
            let meaning = Meaning { repo: Some(format!("{owner}/{name}")), ..meaning.clone() };
            let known = field.fields.iter().filter_map(ApiRequest::of_repository);
            requests.extend(known.map(|request| (meaning.clone(), Some(request))));
        }
    }
    if requests.is_empty() {
        requests.push((meaning, forge.map(|forge| ApiRequest::query(forge, &fields))));
    }
    requests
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
