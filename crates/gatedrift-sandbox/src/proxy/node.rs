//! A cheaper way to make Node 20 trust the trial's authority.
//!
//! With `NODE_EXTRA_CA_CERTS`, Node 20 parses all its roots at start-up, which doubles the time of
//! every short script and test file. With `--use-openssl-ca` it reads `SSL_CERT_FILE` instead, and
//! only when it needs to.

use std::process::Command;
use std::sync::OnceLock;

use crate::machine::Machine;
use crate::system::Env;
use crate::system::process::OutputWithin;

/// The variable to set in place of `NODE_EXTRA_CA_CERTS`, if that will do for a trial's `env`.
pub(super) fn instead_of_extra_roots(env: &Env, machine: &Machine) -> Option<(String, String)> {
    let is_users_own =
        ["NODE_EXTRA_CA_CERTS", "NODE_OPTIONS"].iter().any(|it| env.contains_key(*it));
    static IS_SLOW: OnceLock<bool> = OnceLock::new();
    // The self-test gets here first, so no model is waiting.
    let is_slow = *IS_SLOW.get_or_init(|| version(machine).is_some_and(|it| takes_the_option(&it)));
    (is_slow && !is_users_own).then(|| ("NODE_OPTIONS".into(), "--use-openssl-ca".into()))
}

/// It is looked for on the user's PATH, since the first `node` on a trial's may be a stub.
fn version(machine: &Machine) -> Option<String> {
    let output = Command::new(machine.which("node")?).arg("--version").quick_output().ok()?;
    String::from_utf8(output.stdout).ok()
}

/// Older releases refuse to start a worker thread whose environment has the option.
fn takes_the_option(version: &str) -> bool {
    let minor = version.strip_prefix("v20.").and_then(|rest| rest.split('.').next()?.parse().ok());
    minor.is_some_and(|minor: u32| minor >= 20)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_late_node_20_gets_the_option() {
        let versions = ["v20.20.2\n", "v20.9.0\n", "v18.20.8\n", "v22.20.0\n", ""];
        assert_eq!(versions.map(takes_the_option), [true, false, false, false, false]);
    }
}
