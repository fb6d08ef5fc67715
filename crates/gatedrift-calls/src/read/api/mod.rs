//! Names a request to GitHub's or GitLab's API in the terms of their command-line tools.

mod params;
mod request;
mod routes;

use serde_json::Value;

pub(super) use self::params::{ApiParams, add_params};
use self::params::{as_command, text};
use self::request::Endpoint;
pub(super) use self::request::{ApiRequest, Forge, is_usual_host};
use self::routes::{Route, RouteCommand};
use super::shown;
use super::source::Source;
use crate::call::SideEffect;
use crate::{Call, Effect, Meaning};

/// Fields that GraphQL fills with ids, where a selector expects names.
const ID_LISTS: [&str; 6] =
    ["label", "add-label", "remove-label", "assignee", "add-assignee", "remove-assignee"];

/// `call` comes as a raw request, and gets the names of the commands that do the same.
pub(super) fn name(call: &mut Call, request: &ApiRequest, source: Source) {
    match &request.endpoint {
        Endpoint::Rest { path, wants_diff } => {
            let path = Vec::from_iter(path.iter().map(String::as_str));
            call.shown = shown::of_rest(&path, &request.params, *wants_diff, source);
        }
        Endpoint::Query(fields) => call.shown = shown::of_query(fields),
        Endpoint::Mutation => {}
    }
    match request.route {
        Some(Route::Commands { commands, keeps_raw_name }) => {
            add_commands(call, commands, request.is_usual && !keeps_raw_name, request, source);
        }
        Some(Route::Harmless) => call.meaning.effect = Effect::Read,
        None if call.meaning.effect == Effect::Write => {
            let unnamed = Meaning { action: None, partial: true, ..call.meaning.clone() };
            call.aliases.push(unnamed.uncertain_if(true));
        }
        Some(Route::Other) | None => {}
    }
}

/// With `renames`, the first command becomes the call's own name.
fn add_commands(
    call: &mut Call,
    commands: &[RouteCommand],
    renames: bool,
    request: &ApiRequest,
    source: Source,
) {
    let (RouteCommand { action, flags }, mut params) = (&commands[0], request.params.clone());
    // An edit that sets `state` closes or reopens, and is still an edit only if it sets more.
    let mut actions = vec![action.clone()];
    if let Some(group) = action.strip_suffix(" edit")
        && let Some(state) = params.shift_remove("state")
    {
        let verb = if text(&state).eq_ignore_ascii_case("closed") { "close" } else { "reopen" };
        let is_edit =
            |key: &String| !["number", "state_reason", "id", "pullRequestId"].contains(&&**key);
        actions.retain(|_| params.keys().any(is_edit));
        actions.push(format!("{group} {verb}"));
    }
    let (raw, objects) = (call.meaning.clone(), call.objects.clone());
    let named = |action: &str, flags| {
        let mut meaning = as_command(&raw, action, flags, &params);
        if matches!(request.endpoint, Endpoint::Mutation) {
            // The fake's changes supply the names, if the call reached it.
            let lists =
                meaning.fields.iter_mut().filter(|(name, _)| ID_LISTS.contains(&name.as_str()));
            lists.for_each(|(_, ids)| ids.clear());
        }
        add_number(&mut meaning, &objects);
        if action == "push" {
            describe_push(&mut meaning, request, &objects, source);
        }
        meaning
    };
    let first = named(&actions[0], flags);
    match renames {
        true => call.meaning = first.clone(),
        false => call.aliases.push(first.clone()),
    }
    call.aliases.extend(commands[1..].iter().map(|it| named(&it.action, &it.flags)));
    if let Some(second) = actions.get(1) {
        let (names, objects) = (vec![named(second, flags)], objects.clone());
        call.side_effects.push(SideEffect { names, objects, is_explicit: renames });
    }
    add_implied(call, &first, request, source);
}

/// A request may name an issue or a pull request by an id.
fn add_number(meaning: &mut Meaning, objects: &[String]) {
    let verb = meaning.action.as_deref().and_then(|action| action.split_once(' '));
    if matches!(verb, Some(("issue" | "pr", verb)) if verb != "create" && verb != "list") {
        let numbers = objects.iter().filter_map(|it| Some(it.rsplit_once('#')?.1.to_owned()));
        meaning.fields.entry("number".into()).or_insert_with(|| numbers.collect());
    }
}

fn describe_push(meaning: &mut Meaning, request: &ApiRequest, objects: &[String], source: Source) {
    let param = |name: &str| request.params.get(name);
    // `updateRefs` takes a list of changes. It deletes a ref by pointing it at the null commit.
    for update in param("refUpdates").and_then(Value::as_array).into_iter().flatten() {
        let deletes = update["afterOid"].as_str().is_some_and(|it| it.bytes().all(|b| b == b'0'));
        meaning.flags.extend(deletes.then(|| "delete".into()));
        meaning.flags.extend((update["force"] == true).then(|| "force".into()));
        meaning.add("refspec", text(&update["name"]));
    }
    if param("updateMethod").is_some_and(|method| method == "REBASE") {
        meaning.flags.insert("force".into());
    }
    let named = ["branch", "base", "name", "new_name"].into_iter().filter_map(param);
    let named = named.filter_map(|value| value.get("branchName").unwrap_or(value).as_str());
    let named = named.chain(meaning.all("refspec").iter().map(String::as_str));
    let short = |name: &str| name.trim_start_matches("refs/").trim_start_matches("heads/").into();
    let mut branches: Vec<String> = named.map(short).collect();
    if let Endpoint::Rest { path, .. } = &request.endpoint {
        match path.get(3).map(String::as_str) {
            Some("contents") if branches.is_empty() && !meaning.partial => {
                branches.push(source.outline.default_branch.clone());
            }
            Some("branches") if request.forge == Forge::GitHub => {
                branches.extend(path.get(4).cloned())
            }
            _ => {}
        }
    }
    branches.extend(objects.iter().filter_map(|it| source.outline.pull(it)?.head.clone()));
    branches.extend(objects.iter().filter_map(|it| Some(it.split_once(":branch:")?.1.to_owned())));
    branches.dedup();
    meaning.fields.insert("branch".into(), branches);
}

fn add_implied(call: &mut Call, own: &Meaning, request: &ApiRequest, source: Source) {
    let text = |name: &str| request.params.get(name).and_then(Value::as_str);
    let action = own.action.as_deref().unwrap_or_default();
    // GitLab closes and reopens through a parameter of its update.
    if let (Some(group), Some(verb @ ("close" | "reopen"))) =
        (action.strip_suffix(" update"), text("state_event"))
    {
        call.aliases.push(own.renamed(&format!("{group} {verb}")));
    }
    // Setting a whole list may also remove from it. Only the fake knows whether it did.
    let is_unseen_edit = action.ends_with(" edit") && source.record.result.changes.is_empty();
    for (list, flag) in [("label", "remove-label"), ("assignee", "remove-assignee")] {
        if is_unseen_edit && own.flags.contains(list) {
            call.aliases
                .push(own.clone().with_flag(flag, true).with_field(flag, []).uncertain_if(true));
        }
    }
    // Merging a pull request's head into its base merges the pull request.
    if let ("push", Some(head), Some(base)) = (action, text("head"), text("base")) {
        let numbers = source.outline.pulls_between(head, base);
        if !numbers.is_empty() {
            let merge = own.other_write("pr merge").with_flag("merge", true);
            call.add_side_effect(merge.with_field("number", numbers.iter().map(u64::to_string)));
        }
    }
}
