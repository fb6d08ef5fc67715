//! `gh api`.

use gatedrift_calls::http::{HttpRequest, HttpResponse};
use serde_json::{Value, json};

use super::{Gh, GhResult, NO_REPOSITORY, fail, misuse};

pub(super) fn request(gh: &mut Gh) -> GhResult {
    let endpoint = gh.argument()?;
    let Some(first) = gh.invocation.http.first() else { return Ok(()) };
    check(gh, endpoint, first)?;
    if gh.has("verbose") {
        gh.github.note_gap();
    }
    let (mut next, mut pages) = (Some(first.clone()), Vec::new());
    while let Some(request) = next {
        let response = send(gh, &request)?;
        next = gh.has("paginate").then(|| next_page(request, &response)).flatten();
        pages.push(response.body);
    }
    print(gh, &pages)
}

fn check(gh: &Gh, endpoint: &str, request: &HttpRequest) -> GhResult {
    if gh.has("paginate") && gh.has("method") && request.method != "GET" && endpoint != "graphql" {
        return misuse("the `--paginate` option is not supported for non-GET requests");
    }
    if gh.has("slurp") && gh.count(&["jq", "template"]) > 0 {
        return misuse("the `--slurp` option is not supported with `--jq` or `--template`");
    }
    if gh.has("slurp") && !gh.has("paginate") {
        return misuse("`--paginate` required when passing `--slurp`");
    }
    if gh.count(&["jq", "template", "silent", "verbose"]) > 1 {
        return misuse("only one of `--template`, `--jq`, `--silent`, or `--verbose` may be used");
    }
    let mut fields = gh.command.values("raw-field").chain(gh.command.values("field"));
    if let Some(key) = fields.find(|field| !field.contains('=') && !field.ends_with("[]")) {
        return fail(format!("invalid key: {key:?}"));
    }
    for (key, value) in gh.command.values("field").filter_map(|field| field.split_once('=')) {
        let read = value.strip_prefix('@').map(|file| gh.invocation.read(file));
        read.transpose().map_err(|error| format!("error parsing {key:?} value: {error}"))?;
    }
    gh.value("input").map(|file| gh.invocation.read(file)).transpose()?;
    if endpoint.contains("{repo}") && gh.lacks_repository() {
        return fail(format!("unable to expand placeholder in path: {NO_REPOSITORY}"));
    }
    Ok(())
}

fn send(gh: &mut Gh, request: &HttpRequest) -> GhResult<HttpResponse> {
    let Some(response) = gh.github.serve(request) else {
        let host = request.url.split('/').nth(2).unwrap_or_default();
        let advice = "check your internet connection or https://githubstatus.com";
        return fail(format!("error connecting to {host}\n{advice}"));
    };
    if gh.has("include") {
        gh.out += &response.head("HTTP/2.0").replacen('\r', "", 1);
    }
    if !response.refused {
        return Ok(response);
    }
    if !gh.has("silent") {
        gh.out += &response.body;
    }
    let body: Value = serde_json::from_str(&response.body).unwrap_or_default();
    let errors = body["errors"].as_array().into_iter().flatten();
    let errors: Vec<_> = errors.filter_map(|error| error["message"].as_str()).collect();
    fail(match body["message"].as_str() {
        Some(message) => format!("gh: {message} (HTTP {})", response.status),
        None => format!("gh: {}", errors.join("\n")),
    })
}

fn next_page(mut request: HttpRequest, response: &HttpResponse) -> Option<HttpRequest> {
    if let Some(link) = response.header("Link") {
        let next = link.split(", ").find_map(|part| part.strip_suffix(">; rel=\"next\""))?;
        request.url = next.strip_prefix('<')?.into();
        return Some(request);
    }
    let (mut body, page) = (request.json()?, serde_json::from_str(&response.body).ok()?);
    let info = page_info(&page).filter(|info| info["hasNextPage"] == true)?;
    let variables = body.as_object_mut()?.entry("variables").or_insert(json!({}));
    let cursor = info.get("endCursor")?;
    // A query that ignores `$endCursor` gets the same page for ever.
    if variables.as_object_mut()?.insert("endCursor".into(), cursor.clone()).as_ref()
        == Some(cursor)
    {
        return None;
    }
    request.body = Some(body.to_string().into());
    Some(request)
}

fn page_info(value: &Value) -> Option<&Value> {
    value.get("pageInfo").or_else(|| value.as_object()?.values().find_map(page_info))
}

fn print(gh: &mut Gh, pages: &[String]) -> GhResult {
    let is_list = |page: &String| page.starts_with('[') && page.ends_with(']');
    if gh.count(&["jq", "template"]) > 0 {
        for page in pages.iter().filter(|page| !page.is_empty()) {
            gh.print_json(&serde_json::from_str(page).map_err(|error| error.to_string())?)?;
        }
    } else if gh.has("slurp") {
        gh.out += &format!("[{}]", pages.join(","));
    } else if pages.iter().all(is_list) {
        let items: Vec<_> = pages.iter().map(|page| &page[1..page.len() - 1]).collect();
        gh.out += &format!("[{}]", items.join(","));
    } else {
        gh.out += &pages.concat();
    }
    if gh.has("silent") && !gh.has("include") {
        gh.out.clear();
    }
    Ok(())
}
