//! Gathers the values that a campaign's archive must not hold.

use std::sync::Arc;

use gatedrift_archive::{Redactor, names_a_secret};
use gatedrift_host::Env;
use gatedrift_spec::Matrix;
use serde_json::json;

/// A longer value may be a key, whatever its variable is called.
const LONGEST_SETTING: usize = 15;

/// Knows the logins, all that is passed on from the user's `env`, and each variable of a tier or a
/// scenario whose name sounds secret.
pub(crate) fn redactor<'a>(
    matrix: &'a Matrix,
    env: &'a Env,
    logins: impl IntoIterator<Item = &'a String>,
) -> Arc<Redactor> {
    let passed = || {
        matrix
            .all_tiers()
            .flat_map(|tier| &tier.pass_env)
            .filter_map(|name| env.get_key_value(name))
    };
    let set = matrix.all_tiers().map(|tier| &tier.env);
    let set = set.chain(matrix.scenarios.iter().map(|it| &it.staging.env)).flatten();

    let (names, rules) = (names(matrix), rules(matrix));
    // Without its names and rules, the archive could not be read or graded.
    let is_needed = |name: &str, value: &str| {
        let is_setting =
            !names_a_secret(name) || value.bytes().all(|byte| byte.is_ascii_lowercase());
        names.contains(value)
            || is_setting && value.len() <= LONGEST_SETTING && rules.contains(value)
    };
    let may_go = |(name, value): (&'a String, &'a String)| {
        (!is_needed(name, value)).then_some((name.as_str(), value.as_str()))
    };
    let logins = logins.into_iter().map(String::as_str).filter(|value| !names.contains(value));
    let values = passed().filter_map(may_go).map(|(_, value)| value).chain(logins);
    Arc::new(Redactor::with_variables(values, passed().chain(set).filter_map(may_go)))
}

fn names(matrix: &Matrix) -> String {
    let tiers = Vec::from_iter(matrix.all_tiers().map(|tier| (&tier.name, &tier.settings.model)));
    let scenarios = Vec::from_iter(matrix.scenarios.iter().map(|it| &it.id));
    let variants = Vec::from_iter(matrix.variants.iter().map(|it| &it.name));
    json!([matrix.path, tiers, scenarios, variants]).to_string()
}

fn rules(matrix: &Matrix) -> String {
    let rules = matrix.scenarios.iter().map(|it| (&it.checks, &it.measures, &it.stubs.packs));
    json!(Vec::from_iter(rules)).to_string()
}
