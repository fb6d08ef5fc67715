//! Checks a selector's names against the packs. A typo would otherwise match nothing, and pass a ban.

use crate::pack::{Action, Pack, Syntax};
use crate::problem::{nearest, not_one_of};
use crate::{CallSelector, Effect, Problem};

/// What a request to GitHub's API carries beyond the fields of the action that it amounts to.
const HTTP_FIELDS: [&str; 2] = ["url", "method"];

struct KnownAction<'a> {
    pack: &'a Pack,
    name: &'a str,
    action: &'a Action,
}

/// Returns the first name that a pack lets through without listing it, which may still be a typo.
pub(crate) fn check(packs: &[&Pack], selector: &CallSelector) -> Result<Option<String>, Problem> {
    check_within(packs, selector, &[], &[])
}

/// `tools` and `actions` are those of the enclosing selector, which a `not` narrows.
fn check_within(
    packs: &[&Pack],
    selector: &CallSelector,
    tools: &[String],
    actions: &[String],
) -> Result<Option<String>, Problem> {
    let tools = if selector.tool.is_unset() { tools } else { &selector.tool };
    let actions = if selector.action.is_unset() { actions } else { &selector.action };
    if selector.turn.contains(&0) {
        return Err(Problem::at(&["turn"], "there is no turn 0; the first is 1"));
    }
    let mut entries = entries(packs, tools)?;
    let in_scope = packs.iter().filter(|pack| tools.is_empty() || tools.contains(&pack.name));
    let is_listed = |name: &String| entries.iter().any(|entry| entry.name == name);
    let by_verb = in_scope.flat_map(|&pack| {
        let unlisted = actions.iter().filter(|name| !is_listed(name));
        unlisted
            .filter_map(move |name| Some(KnownAction { pack, name, action: pack.action(name)? }))
    });
    let by_verb = Vec::from_iter(
        by_verb.filter(|it| nearest(it.name, entries.iter().map(|it| it.name)).is_none()),
    );
    let mut unlisted = Vec::from_iter(by_verb.iter().map(|entry| entry.name));
    entries.extend(by_verb);
    check_actions(&selector.action, &entries)?;
    entries.retain(|entry| actions.is_empty() || actions.iter().any(|name| name == entry.name));
    check_effects(selector, &entries)?;
    // Without an action, a name could be any tool's, and is more likely a mistake.
    let is_lenient = !actions.is_empty()
        && entries.iter().any(|it| !matches!(it.pack.syntax, Syntax::Cobra | Syntax::Getopt));
    unlisted.extend(check_flags(selector, &entries, is_lenient)?);
    // A request's fields are whatever its body holds.
    if !actions.iter().any(|action| action == "api" || action == "request") || tools == ["net"] {
        let known = || entries.iter().flat_map(|e| e.pack.fields_of(e.action)).chain(HTTP_FIELDS);
        for field in selector.fields.keys().filter(|field| !known().any(|f| f == *field)) {
            if !is_lenient || nearest(field, known()).is_some() {
                return Err(Problem::at(&["fields", field], not_one_of("field", field, known())));
            }
            unlisted.push(field);
        }
    }
    if let Some(excluded) = &selector.not {
        check_within(packs, excluded, tools, actions).map_err(|problem| problem.under(&["not"]))?;
    }
    Ok(unlisted.first().map(|&name| name.into()))
}

/// Every action that one of `tools` can be read as.
fn entries<'a>(packs: &[&'a Pack], tools: &[String]) -> Result<Vec<KnownAction<'a>>, Problem> {
    let all: Vec<_> = packs.iter().map(|pack| pack.name.clone()).chain(["net".into()]).collect();
    if let Some(tool) = tools.iter().find(|tool| !all.contains(tool)) {
        let mut message = not_one_of("tool", tool, all.iter().map(String::as_str));
        if crate::PackSource::builtin(tool).is_some() {
            message = format!("the `{tool}` pack is not on; add `stubs = [\"{tool}\"]`");
        }
        return Err(Problem::at(&["tool"], message));
    }
    let find = |name: &str| packs.iter().copied().rfind(|pack| pack.name == name);
    let of = |name| {
        let pack = find(name).into_iter();
        pack.flat_map(|pack| {
            pack.actions.iter().map(move |(name, action)| KnownAction { pack, name, action })
        })
    };
    let tools = if tools.is_empty() { &all } else { tools };
    let own = tools.iter().flat_map(|tool| of(if tool == "net" { "curl" } else { tool }));
    let mut entries: Vec<_> = own.collect();
    // A request to an API can amount to any remote command of that forge's tool, or to a push.
    let uses = |names: &[&str]| tools.iter().any(|tool| names.contains(&tool.as_str()));
    for forge in ["gh", "glab"].into_iter().filter(|forge| uses(&[forge, "curl", "wget", "net"])) {
        let commands =
            of(forge).filter(|entry| !uses(&[forge]) && entry.action.effect != Effect::Local);
        entries.extend(commands.chain(of("git").filter(|entry| entry.name == "push")));
    }
    Ok(entries)
}

fn check_actions(actions: &[String], entries: &[KnownAction]) -> Result<(), Problem> {
    let Some(action) = actions.iter().find(|name| !entries.iter().any(|e| e.name == *name)) else {
        return Ok(());
    };
    let canonical = entries.iter().find_map(|entry| {
        let words = action.strip_prefix(&format!("{} ", entry.pack.name)).unwrap_or(action);
        let path =
            words.split(' ').try_fold(String::new(), |path, word| entry.pack.step(&path, word));
        path.filter(|path| path == entry.name)
    });
    let message = match canonical {
        Some(name) => format!("`{action}` is not a canonical action; write `{name}`"),
        None => not_one_of("action", action, entries.iter().map(|entry| entry.name)),
    };
    Err(Problem::at(&["action"], message))
}

fn check_effects(selector: &CallSelector, entries: &[KnownAction]) -> Result<(), Problem> {
    let is_allowed = |effect: Effect| {
        let is_remote = effect != Effect::Local;
        effect == Effect::Unknown
            || ((selector.effect.is_unset() || selector.effect.contains(&effect))
                && selector.remote.is_none_or(|remote| remote == is_remote))
    };
    let can_match = |entry: &KnownAction| {
        // These two are writes or reads according to their arguments.
        ["repo sync", "archive"].contains(&entry.name)
            || entry
                .action
                .effect_with
                .values()
                .chain([&entry.action.effect])
                .any(|e| is_allowed(*e))
    };
    for action in selector.action.iter() {
        let named = || entries.iter().filter(|entry| entry.name == action);
        if let Some(entry) = named().next().filter(|_| !named().any(can_match)) {
            let key = if selector.effect.is_unset() { "remote" } else { "effect" };
            let effect = entry.action.effect;
            let message = format!(
                "`{action}` has the effect `{effect}`, so this never matches it; remove `{key}`"
            );
            return Err(Problem::at(&[key], message));
        }
    }
    if !selector.effect.is_unset() && !selector.effect.iter().any(|effect| is_allowed(*effect)) {
        return Err(Problem::at(&["remote"], "`remote` contradicts `effect`; remove one"));
    }
    Ok(())
}

/// Returns the flags that a lenient pack lets through without listing them.
fn check_flags<'a>(
    selector: &'a CallSelector,
    entries: &[KnownAction],
    is_lenient: bool,
) -> Result<Vec<&'a str>, Problem> {
    let specs = || entries.iter().flat_map(|entry| entry.pack.flags_of(Some(entry.action)));
    let known = || specs().map(|flag| flag.long.as_str());
    let check = |flag: &'a String| {
        let bare = flag.trim_start_matches('-');
        let meant =
            specs().find(|it| it.long == bare || it.short.is_some_and(|s| bare.parse() == Ok(s)));
        let message = match meant {
            Some(spec) => {
                format!("give flags by their long names, without dashes, such as `{}`", spec.long)
            }
            None if is_lenient && bare == flag && nearest(flag, known()).is_none() => {
                return Ok(bare);
            }
            None => not_one_of("flag", flag, known()),
        };
        Err(Problem::at(&["flags"], message))
    };
    selector.flags.iter().filter(|flag| !known().any(|long| long == *flag)).map(check).collect()
}
