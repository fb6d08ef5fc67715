//! The table of API routes and mutations.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

use super::params::ApiParams;

pub(super) static TABLE: LazyLock<RouteTable> = LazyLock::new(|| {
    toml::from_str(include_str!("routes.toml")).expect("the built-in table is valid")
});

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct RouteTable {
    pub github: Routes,
    pub gitlab: Routes,
    pub mutations: Routes,
    pub queries: Routes,
}

type Routes = BTreeMap<String, Route>;

/// What a request amounts to.
#[derive(Debug, Deserialize)]
#[serde(from = "String")]
pub(super) enum Route {
    /// With `keeps_raw_name`, the call's own action stays `api` or `request`.
    Commands { commands: Vec<RouteCommand>, keeps_raw_name: bool },
    /// It stores nothing, whatever its method.
    Harmless,
    /// A write that is known to be no command's, such as a reaction.
    Other,
}

/// A command of gh, glab or git, with the flags that the request implies.
#[derive(Debug)]
pub(super) struct RouteCommand {
    pub action: String,
    pub flags: Vec<String>,
}

impl From<String> for Route {
    fn from(entry: String) -> Self {
        let command = |text: &str| {
            let mut words = text.split(" --").map(String::from);
            RouteCommand { action: words.next().unwrap_or_default(), flags: words.collect() }
        };
        match entry.trim_start_matches("api, ") {
            "harmless" => Self::Harmless,
            "other" => Self::Other,
            names => Self::Commands {
                commands: names.split(", ").map(command).collect(),
                keeps_raw_name: names != entry,
            },
        }
    }
}

/// The route with the fewest placeholders, and their values.
pub(super) fn best_route<'a>(
    routes: &'a Routes,
    method: &str,
    parts: &[&str],
) -> Option<(&'a Route, ApiParams)> {
    let fits = routes.iter().filter_map(|(key, route)| {
        let (_, pattern) = key.split_once(' ').filter(|(it, _)| *it == method || *it == "*")?;
        Some((route, placeholders(pattern, parts)?))
    });
    let (route, mut named) = fits.min_by_key(|(_, named)| named.len())?;
    named.retain(|name, _| name != "owner" && name != "repo" && name != "part");
    Some((route, named))
}

fn placeholders(pattern: &str, mut parts: &[&str]) -> Option<ApiParams> {
    let mut named = ApiParams::new();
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::pack::always_on;

    #[test]
    fn every_entry_names_an_action_and_flags_that_a_selector_can_use() {
        let RouteTable { github, gitlab, mutations, queries } = &*TABLE;
        for (tool, routes) in [("gh", github), ("gh", mutations), ("gh", queries), ("glab", gitlab)]
        {
            for (key, route) in routes {
                let Route::Commands { commands, .. } = route else { continue };
                for RouteCommand { action, flags } in commands {
                    let pack = always_on(if action == "push" { "git" } else { tool }).unwrap();
                    let known = &pack.actions.get(action).expect(key).flags;
                    assert!(
                        flags.iter().all(|flag| known.iter().any(|it| it.long == *flag)),
                        "{key}"
                    );
                }
            }
        }
    }
}
