//! Explains why bubblewrap is installed and still does not work.

use std::fs;

/// Ubuntu sets this from 23.10 on.
const RESTRICTION: &str = "/proc/sys/kernel/apparmor_restrict_unprivileged_userns";

/// What bubblewrap says when AppArmor lets it make a user namespace, but takes its capabilities.
const APPARMOR_SIGNS: &[&str] = &["Failed RTM_NEWADDR", "setting up uid map: Permission denied"];

/// The remedy, from what bubblewrap printed.
pub(super) fn explain(stderr: &str) -> String {
    let said = stderr.trim();
    let is_restricted = fs::read_to_string(RESTRICTION).is_ok_and(|value| value.trim() == "1");
    if is_restricted || APPARMOR_SIGNS.iter().any(|sign| said.contains(sign)) {
        format!(
            "AppArmor keeps bubblewrap from using user namespaces (\"{said}\"); give bwrap an \
             AppArmor profile that allows `userns`, or run \
             `sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0`"
        )
    } else {
        format!("allow user namespaces, as bubblewrap says \"{said}\"")
    }
}
