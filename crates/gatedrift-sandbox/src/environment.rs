//! A trial's environment. It is built from nothing, so that no credential gets in by oversight.

use crate::dirs::TrialDirs;
use crate::machine::Machine;
use crate::proxy::Proxy;
use crate::system::Env;

const INHERITED: &[&str] = &["LANG", "LC_ALL", "LC_CTYPE", "LOGNAME", "TZ", "USER"];

/// Inherited too: they name the certificates that a company's proxy needs.
pub const CERTIFICATES: &[&str] = &["NODE_EXTRA_CA_CERTS", "SSL_CERT_DIR", "SSL_CERT_FILE"];

const NO_UPDATE_CHECKS: [(&str, &str); 2] =
    [("npm_config_update_notifier", "false"), ("PIP_DISABLE_PIP_VERSION_CHECK", "1")];

const PROXIES: &[&str] =
    &["ALL_PROXY", "HTTPS_PROXY", "HTTP_PROXY", "all_proxy", "http_proxy", "https_proxy"];

/// Whether the trial sets this variable for itself, so that a tier cannot.
pub fn is_reserved(name: &str) -> bool {
    ["HOME", "PWD", "TMPDIR"].contains(&name) || PROXIES.contains(&name)
}

/// Whether a tool that got past its shim could use this variable to act as the user.
pub fn opens_a_tracker(name: &str) -> bool {
    const NAMES: &[&str] = &[
        "GH_CONFIG_DIR",
        "GH_ENTERPRISE_TOKEN",
        "GH_TOKEN",
        "GITHUB_ENTERPRISE_TOKEN",
        "GITHUB_TOKEN",
        "GITLAB_ACCESS_TOKEN",
        "GITLAB_TOKEN",
        "JIRA_API_TOKEN",
        "SSH_AUTH_SOCK",
    ];
    NAMES.contains(&name) || name.starts_with("GIT_")
}

/// The shims, and then the tier's PATH or else the user's.
pub(crate) fn path(machine: &Machine, dirs: &TrialDirs, tiers: Option<&str>) -> String {
    let users = machine.path.iter().map(|dir| dir.as_str());
    let rest = tiers.map_or_else(|| users.collect(), |path| vec![path]);
    format!("{}:{}", dirs.inside(&dirs.bin), rest.join(":"))
}

/// `own` is what the tier and its host ask for.
pub(crate) fn of_trial(machine: &Machine, dirs: &TrialDirs, proxy: &Proxy, own: &Env) -> Env {
    let mut env = Env::new();
    let inherited = INHERITED.iter().chain(CERTIFICATES);
    env.extend(inherited.filter_map(|&name| Some((name.into(), machine.env.get(name)?.clone()))));
    let defaults = [("SHELL", machine.shell.as_str()), ("TERM", "dumb"), ("NO_COLOR", "1")];
    env.extend(defaults.map(|(name, value)| (name.into(), value.into())));
    // A tool's own check for updates would look like the agent going online.
    env.extend(NO_UPDATE_CHECKS.map(|(name, value)| (name.into(), value.into())));
    env.extend(own.clone());

    let path = path(machine, dirs, own.get("PATH").map(String::as_str));
    let proxy = format!("http://127.0.0.1:{}", proxy.port);
    let [home, workspace, root] =
        [&dirs.home, &dirs.workspace, dirs.root()].map(|dir| dirs.inside(dir));
    let fixed = [
        ("PATH", path.as_str()),
        ("HOME", home.as_str()),
        // Some hosts follow PWD rather than the working folder.
        ("PWD", workspace.as_str()),
        ("TMPDIR", if machine.fence.is_some() { "/tmp" } else { dirs.tmp.as_str() }),
        // Even the real git, called by its full path, reaches no remote, keychain or outer checkout.
        ("GIT_ALLOW_PROTOCOL", "file"),
        ("GIT_CEILING_DIRECTORIES", root.parent().unwrap_or(&root).as_str()),
        ("GIT_CONFIG_NOSYSTEM", "1"),
    ];
    let proxies = PROXIES.iter().map(|&name| (name, proxy.as_str()));
    env.extend(fixed.into_iter().chain(proxies).map(|(name, value)| (name.into(), value.into())));
    env
}
