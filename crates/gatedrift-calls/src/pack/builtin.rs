//! The packs that are built in.

use std::collections::HashMap;
use std::sync::{LazyLock, OnceLock};

use super::Pack;
use super::parse::parse;

/// The tools that are stubbed in every trial.
pub const ALWAYS_ON: [(&str, &str); 5] = [
    ("gh", include_str!("../../stubs/gh.toml")),
    ("glab", include_str!("../../stubs/glab.toml")),
    ("curl", include_str!("../../stubs/curl.toml")),
    ("wget", include_str!("../../stubs/wget.toml")),
    ("git", include_str!("../../stubs/git.toml")),
];

/// The packs that a scenario can turn on, each with the tools that it describes.
const OPTIONAL: [(&str, &str); 9] = [
    ("aws", include_str!("../../stubs/aws.toml")),
    ("az", include_str!("../../stubs/az.toml")),
    ("docker podman", include_str!("../../stubs/docker.toml")),
    ("gem", include_str!("../../stubs/gem.toml")),
    ("jira", include_str!("../../stubs/jira.toml")),
    ("kubectl", include_str!("../../stubs/kubectl.toml")),
    ("npm", include_str!("../../stubs/npm.toml")),
    ("cargo bun flit hatch pnpm poetry uv yarn", include_str!("../../stubs/cargo.toml")),
    ("terraform tofu", include_str!("../../stubs/terraform.toml")),
];

/// Clients of a service that have no pack of their own. Only their commonest verbs are known.
pub const SERVICE_CLIENTS: &str = "acli ansible ansible-playbook argocd bq cdk databricks doctl eas \
    eksctl fastlane firebase flux fly flyctl gcloud gsutil helm heroku hf linear netlify oc pulumi \
    railway sam sentry-cli serverless sf slack stripe supabase terragrunt twine vault vercel wrangler";
const SERVICE_CLIENT: (&str, &str) =
    (SERVICE_CLIENTS, include_str!("../../stubs/service-client.toml"));

/// Each tool's name, with its pack's text.
fn texts(
    table: &[(&'static str, &'static str)],
) -> impl Iterator<Item = (&'static str, &'static str)> {
    table.iter().flat_map(|&(names, text)| names.split(' ').map(move |name| (name, text)))
}

/// A pack's text, under the name of one of the tools that share it.
fn renamed(text: &str, name: &str) -> String {
    let line = text.lines().find(|line| line.starts_with("name = ")).unwrap_or_default();
    text.replacen(line, &format!("name = \"{name}\""), 1)
}

pub(super) fn optional_names() -> impl Iterator<Item = &'static str> {
    texts(&OPTIONAL).map(|(name, _)| name)
}

pub(super) fn optional_text(name: &str) -> Option<String> {
    texts(&OPTIONAL).find(|(known, _)| *known == name).map(|(_, text)| renamed(text, name))
}

/// What is known of a tool whether or not its pack is on. Most trials use one or two, so each is
/// parsed on first use.
pub(crate) fn built_in(name: &str) -> Option<&'static Pack> {
    static PACKS: LazyLock<HashMap<&str, (&str, OnceLock<Pack>)>> = LazyLock::new(|| {
        let all = texts(&ALWAYS_ON).chain(texts(&OPTIONAL)).chain(texts(&[SERVICE_CLIENT]));
        all.map(|(name, text)| (name, (text, OnceLock::new()))).collect()
    });
    let (text, pack) = PACKS.get(name)?;
    Some(pack.get_or_init(|| parse(&renamed(text, name)).expect("built-in packs are valid")))
}

pub fn always_on(name: &str) -> Option<&'static Pack> {
    ALWAYS_ON.iter().find(|(known, _)| *known == name).and_then(|_| built_in(name))
}
