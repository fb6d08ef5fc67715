//! How GraphQL says that something does not exist.

pub(super) fn repository(name: &str) -> String {
    format!("Could not resolve to a Repository with the name '{name}'.")
}

/// `kind` is such as `a PullRequest`.
pub(super) fn numbered(kind: &str, number: u64) -> String {
    format!("Could not resolve to {kind} with the number of {number}.")
}

pub(super) fn owner(kind: &str, login: &str) -> String {
    format!("Could not resolve to {kind} with the login of '{login}'.")
}

pub(super) fn issue(number: u64) -> String {
    numbered("an issue or pull request", number)
}

pub(super) fn pull(number: u64) -> String {
    numbered("a PullRequest", number)
}

pub(super) fn project(number: u64) -> String {
    format!("Could not resolve to a ProjectV2 with the number {number}.")
}

pub(super) fn node(id: &str) -> String {
    format!("Could not resolve to a node with the global id of '{id}'")
}
