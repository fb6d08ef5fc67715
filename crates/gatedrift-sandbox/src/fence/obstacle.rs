//! Why there is no fence on this machine, with the remedy.

use std::fs;

/// Ubuntu sets this from 23.10 on.
const RESTRICTION: &str = "/proc/sys/kernel/apparmor_restrict_unprivileged_userns";

/// What bubblewrap says when AppArmor lets it make a user namespace, but takes its capabilities.
const APPARMOR_SIGNS: &[&str] = &["Failed RTM_NEWADDR", "setting up uid map: Permission denied"];

/// What it says when it has its namespaces, but parts of `/proc` are covered.
const MASKED_PROC_SIGN: &str = "Can't mount proc";

pub(crate) const GET_AN_ENGINE: &str = match cfg!(target_os = "macos") {
    true => "run `brew install podman` and `podman machine init --now`",
    false => "install one, as with `sudo apt install podman`",
};

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum FenceObstacle {
    #[error(
        "it needs Linux, so run in a container: `brew install podman && podman machine init --now` \
         gets an engine, if you have no Docker, and `gatedrift init --container` adds one to the matrix"
    )]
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
    #[error(
        "parts of /proc are masked, as in a container (\"{0}\"); start that with `--security-opt \
         systempaths=unconfined` on Docker, or `--security-opt unmask=ALL` on Podman"
    )]
    MaskedProc(String),
    #[error("allow user namespaces, as bubblewrap says \"{0}\"")]
    NoNamespaces(String),
}

impl FenceObstacle {
    /// The same, for a fence in gatedrift's own container, where the remedy lies elsewhere.
    pub(crate) fn in_container(&self) -> String {
        match self {
            Self::NotInstalled => "the image lacks bubblewrap; install it there".into(),
            Self::AppArmor(_) | Self::NoNamespaces(_) => format!(
                "{self}. Do that where the engine runs: on a Mac, after `colima ssh` or `podman machine ssh`"
            ),
            Self::MaskedProc(said) => format!(
                "the engine keeps parts of /proc masked (\"{said}\"); turn off its stricter \
                 isolation, or use another engine"
            ),
            Self::NotLinux | Self::Broken(_) => self.to_string(),
        }
    }

    pub(super) fn of_stderr(stderr: &[u8]) -> Self {
        let said = String::from_utf8_lossy(stderr).trim().to_owned();
        let is_restricted = fs::read_to_string(RESTRICTION).is_ok_and(|value| value.trim() == "1");
        if said.contains(MASKED_PROC_SIGN) {
            Self::MaskedProc(said)
        } else if is_restricted || APPARMOR_SIGNS.iter().any(|sign| said.contains(sign)) {
            Self::AppArmor(said)
        } else {
            Self::NoNamespaces(said)
        }
    }
}
