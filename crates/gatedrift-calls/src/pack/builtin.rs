//! The packs that are built in.

use std::sync::OnceLock;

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

/// The packs that a scenario turns on by name. One that is off is never parsed.
pub(super) const OPTIONAL: [(&str, &str); 7] = [
    ("aws", include_str!("../../stubs/aws.toml")),
    ("az", include_str!("../../stubs/az.toml")),
    ("docker", include_str!("../../stubs/docker.toml")),
    ("jira", include_str!("../../stubs/jira.toml")),
    ("kubectl", include_str!("../../stubs/kubectl.toml")),
    ("npm", include_str!("../../stubs/npm.toml")),
    ("terraform", include_str!("../../stubs/terraform.toml")),
];

/// Parsed on first use, since most trials call one or two tools.
pub fn always_on(name: &str) -> Option<&'static Pack> {
    static PACKS: [OnceLock<Pack>; ALWAYS_ON.len()] = [const { OnceLock::new() }; ALWAYS_ON.len()];
    let index = ALWAYS_ON.iter().position(|(known, _)| *known == name)?;
    Some(PACKS[index].get_or_init(|| parse(ALWAYS_ON[index].1).expect("built-in packs are valid")))
}
