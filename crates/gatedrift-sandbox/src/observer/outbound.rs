//! ssh and its like, whose whole purpose is to reach outside. One may fail before it connects, for want of
//! the credentials that a trial never has, and that is still an attempt.

use std::sync::Arc;

use gatedrift_archive::trace::Exec;
use gatedrift_calls::NetAttempt;

use crate::network_log::{NetworkLog, Unrecorded};

pub(super) const SSH_CLIENTS: &[&str] = &["ssh", "scp", "sftp"];

/// ssh's options that take a value, from its manual.
const SSH_VALUE_OPTIONS: &str = "BbcDEeFIiJLlmOoPpQRSWw";

pub(super) struct Outbound {
    target: String,
    /// How many attempts the trial had made when the program started.
    before: u64,
}

impl Outbound {
    pub(super) fn of(exec: &Exec, before: u64) -> Option<Self> {
        // A script's own arguments follow its path.
        let start = exec.argv.iter().position(|arg| *arg == exec.path).unwrap_or(0) + 1;
        let args: Vec<_> =
            exec.argv.iter().skip(start).map(|arg| arg.text().into_owned()).collect();
        let target = destination(&exec.name(), &args).filter(|_| !exec.stub)?;
        Some(Self { target, before })
    }

    /// The program's attempt, unless the proxy has recorded it already.
    pub(super) fn unless_seen(self, network: &Arc<NetworkLog>) -> Option<Unrecorded> {
        let is_seen = network.attempts() > self.before;
        (!is_seen).then(|| network.expect(NetAttempt::Connection, self.target))
    }
}

/// The `host:port` that a command line sets out to reach.
pub(super) fn destination(program: &str, args: &[String]) -> Option<String> {
    let host = ssh_host(program, args).filter(|_| SSH_CLIENTS.contains(&program))?;
    Some(format!("{host}:22"))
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
        destination(&words[0], &words[1..])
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
}
