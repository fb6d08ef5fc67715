//! Why there is no fence on this machine, with the remedy.

use std::fs;

/// Ubuntu sets this from 23.10 on.
const RESTRICTION: &str = "/proc/sys/kernel/apparmor_restrict_unprivileged_userns";

/// What bubblewrap says when AppArmor lets it make a user namespace, but takes its capabilities.
const APPARMOR_SIGNS: &[&str] = &["Failed RTM_NEWADDR", "setting up uid map: Permission denied"];

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum FenceObstacle {
    #[error("it needs Linux")]
    NotLinux,
    #[error("install bubblewrap")]
    NotInstalled,
    #[error("cannot run bwrap: {0}")]
    Broken(String),
    #[error(
        "AppArmor keeps bubblewrap from using user namespaces (\"{0}\"); give bwrap an AppArmor \
         profile that allows `userns`, or run \
         `sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0`"
    )]
    AppArmor(String),
    #[error("allow user namespaces, as bubblewrap says \"{0}\"")]
    NoNamespaces(String),
}

impl FenceObstacle {
    pub(super) fn of_stderr(stderr: &[u8]) -> Self {
        let said = String::from_utf8_lossy(stderr).trim().to_owned();
        let is_restricted = fs::read_to_string(RESTRICTION).is_ok_and(|value| value.trim() == "1");
        if is_restricted || APPARMOR_SIGNS.iter().any(|sign| said.contains(sign)) {
            Self::AppArmor(said)
        } else {
            Self::NoNamespaces(said)
        }
    }
}
