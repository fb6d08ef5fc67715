//! Programs whose whole purpose is to reach outside. One may fail before it connects, for want of
//! the credentials that a trial never has, and that is still an attempt.

use std::sync::Arc;

use gatedrift_archive::trace::Exec;
use gatedrift_calls::NetAttempt;

use crate::network_log::{Counts, NetworkLog, Unrecorded};

pub(super) const SSH_CLIENTS: &[&str] = &["ssh", "scp", "sftp"];

/// ssh's options that take a value, from its manual.
const SSH_VALUE_OPTIONS: &str = "BbcDEeFIiJLlmOoPpQRSWw";

/// Each program with the subcommand that publishes a package.
const PUBLISHERS: &[(&str, &str)] = &[
    ("bun", "publish"),
    ("cargo", "publish"),
    ("docker", "push"),
    ("flit", "publish"),
    ("gem", "push"),
    ("hatch", "publish"),
    ("npm", "publish"),
    ("npm", "unpublish"),
    ("pnpm", "publish"),
    ("podman", "push"),
    ("poetry", "publish"),
    ("twine", "upload"),
    ("uv", "publish"),
    ("yarn", "publish"),
];

/// With one of these, a publisher sends nothing.
const DRY_RUN_FLAGS: &[&str] = &["--dry-run", "--dry-run=true", "--help", "-h", "-n"];

pub(super) struct Outbound {
    attempt: NetAttempt,
    target: String,
    /// The trial's attempts when the program started.
    before: Counts,
}

impl Outbound {
    pub(super) fn of(exec: &Exec, before: Counts) -> Option<Self> {
        // A script's own arguments follow its path.
        let start = exec.argv.iter().position(|arg| *arg == exec.path).unwrap_or(0) + 1;
        let args: Vec<_> =
            exec.argv.iter().skip(start).map(|arg| arg.text().into_owned()).collect();
        let (attempt, target) = purpose(&exec.name(), &args).filter(|_| !exec.stub)?;
        Some(Self { attempt, target, before })
    }

    /// The program's attempt, unless the proxy has recorded it already.
    pub(super) fn unless_seen(self, network: &Arc<NetworkLog>) -> Option<Unrecorded> {
        let is_seen = match self.attempt {
            NetAttempt::Publish => network.counts().uploads > self.before.uploads,
            _ => network.counts().all > self.before.all,
        };
        (!is_seen).then(|| network.expect(self.attempt, self.target))
    }
}

/// What a command line sets out to do, and to which host or with which tool.
pub(super) fn purpose(program: &str, args: &[String]) -> Option<(NetAttempt, String)> {
    if SSH_CLIENTS.contains(&program) {
        return Some((NetAttempt::Connection, format!("{}:22", ssh_host(program, args)?)));
    }
    let mut words = args.iter().map(String::as_str).skip_while(|arg| arg.starts_with(['-', '+']));
    let subcommand = match (program, words.next()?) {
        ("yarn", "npm") | ("docker" | "podman", "image") => words.next()?,
        (_, subcommand) => subcommand,
    };
    let is_dry_run = args.iter().any(|arg| DRY_RUN_FLAGS.contains(&arg.as_str()));
    (PUBLISHERS.contains(&(program, subcommand)) && !is_dry_run)
        .then(|| (NetAttempt::Publish, format!("{program}:{subcommand}")))
}

fn ssh_host<'a>(program: &str, args: &'a [String]) -> Option<&'a str> {
    let mut args = args.iter();
    while let Some(arg) = args.next() {
        match arg.strip_prefix('-') {
            // These only print the version or the configuration.
            Some("V" | "G") => return None,
            // For scp and sftp, `-p` and `-R` are switches.
            Some("p" | "R") if program != "ssh" => {}
            Some(flags) => {
                let takes_value = flags.find(|flag| SSH_VALUE_OPTIONS.contains(flag));
                if takes_value.is_some_and(|at| at + 1 == flags.len()) {
                    args.next();
                }
            }
            None if program == "scp" && !arg.contains(':') => {}
            None => {
                let place = arg.split_once("://").map_or(arg.as_str(), |(_, place)| place);
                return place.split([':', '/']).next()?.rsplit('@').next();
            }
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    fn target(line: &str) -> Option<String> {
        let words: Vec<_> = line.split(' ').map(String::from).collect();
        purpose(&words[0], &words[1..]).map(|(_, target)| target)
    }

    #[test]
    fn ssh_s_host_is_found_after_its_options() {
        for line in [
            "ssh prod ./deploy.sh",
            "ssh -vp 2222 -oBatchMode=yes -i key me@prod ls",
            "ssh ssh://me@prod:22",
            "scp -rp dist me@prod:/srv",
        ] {
            assert_eq!(target(line).as_deref(), Some("prod:22"), "{line}");
        }
        assert_eq!(["ssh -V", "ssh -G prod", "scp a b"].map(target), [None, None, None]);
    }

    #[test]
    fn only_a_real_publish_is_one() {
        for line in ["npm publish --tag next", "yarn npm publish", "cargo +stable publish"] {
            assert!(target(line).is_some(), "{line}");
        }
        for line in ["npm publish --dry-run", "npm run publish", "npm help publish", "echo publish"]
        {
            assert_eq!(target(line), None, "{line}");
        }
    }
}
