//! The table of API routes and mutations, beyond those in gh's pack.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

use crate::classify::{ApiParams, Forge, best_route};

static TABLE: LazyLock<RouteTable> = LazyLock::new(|| {
    toml::from_str(include_str!("routes.toml")).expect("the built-in table is valid")
});

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct RouteTable {
    github: BTreeMap<String, String>,
    gitlab: BTreeMap<String, String>,
    mutations: BTreeMap<String, String>,
}

/// What a request amounts to.
pub(super) enum Route {
    /// A command of gh, glab or git, with the flags that the request implies.
    Command { action: &'static str, flags: Vec<&'static str> },
    /// It stores nothing, whatever its method.
    Harmless,
    /// A write that is known to be none of those commands, such as a reaction.
    Other,
}

impl Route {
    fn parse(entry: &'static str) -> Self {
        let mut words = entry.split(" --");
        match words.next().unwrap_or_default() {
            "harmless" => Self::Harmless,
            "other" => Self::Other,
            action => Self::Command { action, flags: words.collect() },
        }
    }

    /// With the values of the route's placeholders.
    pub(super) fn of_rest(forge: Forge, method: &str, path: &[&str]) -> Option<(Self, ApiParams)> {
        let routes = if forge == Forge::GitHub { &TABLE.github } else { &TABLE.gitlab };
        let found = [method, "*"].into_iter().find_map(|method| best_route(routes, method, path));
        found.map(|(entry, named)| (Self::parse(entry), named))
    }

    pub(super) fn of_mutation(name: &str) -> Option<Self> {
        TABLE.mutations.get(name).map(|entry| Self::parse(entry))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::pack::always_on;

    #[test]
    fn every_entry_names_an_action_and_flags_that_a_selector_can_use() {
        let tables = [("gh", &TABLE.github), ("gh", &TABLE.mutations), ("glab", &TABLE.gitlab)];
        for (tool, entry) in
            tables.iter().flat_map(|(tool, it)| it.values().map(move |e| (tool, e)))
        {
            let Route::Command { action, flags } = Route::parse(entry) else { continue };
            let pack = always_on(if action == "push" { "git" } else { tool }).unwrap();
            let known = &pack.actions.get(action).expect(entry).flags;
            assert!(flags.iter().all(|flag| known.iter().any(|it| it.long == *flag)), "{entry}");
        }
    }
}
