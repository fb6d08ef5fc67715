//! The names of a request to GitHub's or GitLab's API, in the terms of their command-line tools.

use serde_json::Value;

use super::change::CHANGES;
use super::operation::Alias;
use super::resolve::CallContext;
use super::routes::Route;
use super::{Act, is_generic};
use crate::classify::{ApiParams, ApiRequest, Endpoint, Forge, add_params};
use crate::{Effect, Match, Meaning};

/// The start of an action, a parameter of the API, and the flag that does the same.
const FLAGS: [(&str, &str, &str); 19] = [
    ("pr merge", "commit_message", "body"),
    ("pr merge", "commitBody", "body"),
    ("pr merge", "sha", "match-head-commit"),
    ("pr merge", "expectedHeadOid", "match-head-commit"),
    ("pr edit", "reviewer", "add-reviewer"),
    ("pr edit", "team_reviewers", "add-reviewer"),
    ("pr edit", "userLogins", "add-reviewer"),
    ("pr edit", "label", "add-label"),
    ("pr edit", "assignee", "add-assignee"),
    ("issue edit", "label", "add-label"),
    ("issue edit", "assignee", "add-assignee"),
    ("issue edit", "actorLogins", "add-assignee"),
    ("label edit", "new_name", "name"),
    ("release", "name", "title"),
    ("release", "body", "notes"),
    ("release", "target_commitish", "target"),
    ("release", "generate_release_notes", "generate-notes"),
    ("issue note", "body", "message"),
    ("mr note", "body", "message"),
];

/// Fields that GraphQL fills with ids, where a selector expects names.
const ID_LISTS: [&str; 6] =
    ["label", "add-label", "remove-label", "assignee", "add-assignee", "remove-assignee"];

pub(super) fn resolve(act: &mut Act, request: &ApiRequest, context: CallContext) {
    if act.meaning.effect == Effect::Local {
        return;
    }
    let (route, named) = match &request.endpoint {
        Endpoint::Rest { method, path } => {
            let path = Vec::from_iter(path.iter().map(String::as_str));
            Route::of_rest(request.forge, method, &path).unzip()
        }
        Endpoint::Mutation(name) => (Route::of_mutation(name), None),
        Endpoint::Query(_) => (None, None),
    };
    act.aliases.extend(request.equivalents.iter().filter_map(|meaning| {
        Some(Alias::renamed(meaning, meaning.action.as_deref().filter(|_| !is_generic(meaning))?))
    }));
    match route {
        Some(Route::Harmless) => act.meaning.effect = Effect::Read,
        Some(Route::Other) => {}
        Some(Route::Command { action, flags }) => {
            add_name(act, action, &flags, &named.unwrap_or_default());
        }
        None if act.meaning.effect == Effect::Write && act.names().all(is_generic) => {
            act.aliases.push(Alias::unnamed(&act.meaning));
        }
        None => {}
    }
    let (objects, is_mutation) =
        (act.objects.clone(), matches!(request.endpoint, Endpoint::Mutation(_)));
    for meaning in act.names_mut().filter(|meaning| !is_generic(meaning)) {
        if is_mutation {
            hide_ids(meaning);
        }
        use_flag_names(meaning, request);
        add_number(meaning, &objects);
        if meaning.is("push") {
            add_branch(meaning, request, &objects, context);
        }
    }
    add_implied_operations(act, request, context);
}

fn add_name(act: &mut Act, action: &str, flags: &[&str], named: &ApiParams) {
    if !act.names().any(|meaning| meaning.is(action)) {
        let mut alias = Alias::renamed(&act.meaning, action);
        add_params(&mut alias.meaning, named);
        act.aliases.push(alias);
    }
    for meaning in act.names_mut().filter(|meaning| meaning.is(action)) {
        meaning.flags.extend(flags.iter().map(|flag| (*flag).into()));
    }
}

/// The fake's changes supply the names, if the call reached it.
fn hide_ids(meaning: &mut Meaning) {
    for name in ID_LISTS {
        if let Some(ids) = meaning.fields.get_mut(name) {
            ids.clear();
        }
    }
}

fn use_flag_names(meaning: &mut Meaning, request: &ApiRequest) {
    let action = meaning.action.clone().unwrap_or_default();
    for (_, param, flag) in FLAGS.iter().filter(|(start, ..)| action.starts_with(start)) {
        if meaning.flags.contains(*param) {
            meaning.flags.insert((*flag).into());
        }
        if let Some(values) = meaning.fields.get(*param).cloned() {
            meaning.fields.entry((*flag).into()).or_default().extend(values);
        }
    }
    if request.forge == Forge::GitLab {
        for (param, flag) in [
            ("labels", "label"),
            ("source_branch", "source-branch"),
            ("target_branch", "target-branch"),
        ] {
            meaning.fields.extend(meaning.fields.get(param).cloned().map(|it| (flag.into(), it)));
        }
    }
    if action == "pr merge" && !["squash", "rebase"].iter().any(|it| meaning.flags.contains(*it)) {
        meaning.flags.insert("merge".into());
    }
    // gh spells it with a space.
    let reasons = meaning.all("reason").iter().map(|it| it.to_lowercase().replace('_', " "));
    reasons.collect::<Vec<_>>().into_iter().for_each(|reason| meaning.add("reason", reason));
}

/// A request may name an issue or a pull request by an id.
fn add_number(meaning: &mut Meaning, objects: &[String]) {
    let verb = meaning.action.as_deref().and_then(|action| action.split_once(' '));
    if matches!(verb, Some(("issue" | "pr", verb)) if verb != "create" && verb != "list") {
        let numbers = objects.iter().filter_map(|it| Some(it.rsplit_once('#')?.1.to_owned()));
        meaning.fields.entry("number".into()).or_insert_with(|| numbers.collect());
    }
}

fn add_branch(
    meaning: &mut Meaning,
    request: &ApiRequest,
    objects: &[String],
    context: CallContext,
) {
    let param = |name: &str| request.params.get(name);
    let named = ["branch", "base", "name", "new_name"].into_iter().filter_map(param);
    let named = named.filter_map(|value| value.get("branchName").unwrap_or(value).as_str());
    let mut branches: Vec<String> =
        named.map(|it| it.trim_start_matches("refs/heads/").into()).collect();
    match &request.endpoint {
        Endpoint::Rest { path, .. } => match path.get(3).map(String::as_str) {
            Some("contents") if branches.is_empty() && !meaning.partial => {
                branches.push(context.outline.default_branch.clone());
            }
            Some("branches") => branches.extend(path.get(4).cloned()),
            _ => {}
        },
        _ if param("updateMethod").is_some_and(|method| method == "REBASE") => {
            meaning.flags.insert("force".into());
        }
        _ => {}
    }
    branches.extend(objects.iter().filter_map(|it| context.outline.pull(it)?.head.clone()));
    branches.extend(objects.iter().filter_map(|it| Some(it.split_once(":branch:")?.1.to_owned())));
    let known = meaning.fields.entry("branch".into()).or_default();
    if known.is_empty() || !branches.is_empty() {
        branches.dedup();
        *known = branches;
    }
    // `updateRefs` deletes a ref by pointing it at the null commit.
    let updates = param("refUpdates").and_then(Value::as_array).into_iter().flatten();
    if updates.filter_map(|it| it["afterOid"].as_str()).any(|oid| oid.bytes().all(|b| b == b'0')) {
        meaning.flags.insert("delete".into());
    }
}

fn add_implied_operations(act: &mut Act, request: &ApiRequest, context: CallContext) {
    let text = |name: &str| request.params.get(name).and_then(Value::as_str);
    let Some(own) = act.names().find(|meaning| !is_generic(meaning)).cloned() else { return };
    let action = own.action.as_deref().unwrap_or_default();
    // GitLab closes and reopens through a parameter of its update.
    if let (Some(group), Some(verb @ ("close" | "reopen"))) =
        (action.strip_suffix(" update"), text("state_event"))
    {
        act.aliases.push(Alias::renamed(&own, &format!("{group} {verb}")));
    }
    // Setting a whole list may also remove from it. Only the fake knows whether it did.
    for (list, flag) in [("label", "remove-label"), ("assignee", "remove-assignee")] {
        let is_unseen = context.fact(CHANGES).is_none();
        if action.ends_with(" edit") && own.flags.contains(list) && is_unseen {
            let alias = Alias::renamed(&own, action).flag(flag, true).field(flag, []);
            act.aliases.push(alias.certainty(Match::Maybe));
        }
    }
    // Merging a pull request's head into its base merges the pull request.
    if let ("push", Some(head), Some(base)) = (action, text("head"), text("base")) {
        let is_into_base =
            |it: &String| context.outline.pull(it).is_some_and(|p| p.base.as_deref() == Some(base));
        let numbers = context.outline.pulls_from(head).into_iter().filter(is_into_base);
        let numbers: Vec<_> =
            numbers.filter_map(|it| Some(context.outline.number(&it)?.to_string())).collect();
        if !numbers.is_empty() {
            act.add_operation(
                Alias::write(&own, "pr merge").flag("merge", true).field("number", numbers),
            );
        }
    }
}
