//! Finishes a `git push -u` in Claude Code's own sandbox, which keeps `.git/config` read-only.
//!
//! The sandbox does that so that no setting can name a program. Only a branch's upstream is saved.

use std::fs;
use std::io::{self, Write};
use std::process::Command;

use camino::Utf8Path;
use gatedrift_archive::{Bytes, Reply};

use super::client::ShimClient;
use super::origin;

const CONFIG: &str = ".git/config";

struct Upstream {
    branch: String,
    remote: String,
    /// The branch's name there.
    merge: String,
}

/// If the push with these `args` could not save its upstreams, saves them and mends its reply.
pub(super) fn save(
    client: &mut ShimClient,
    origin_copy: &Utf8Path,
    args: &[Bytes],
    reply: &mut Reply,
) -> io::Result<()> {
    let stderr = reply.stderr.text().into_owned();
    let is_refusal = |line: &str| line.contains(&format!("{CONFIG}: "));
    if !stderr.lines().any(is_refusal) {
        return Ok(());
    }
    let upstreams = wanted(client, origin_copy, args)?;
    if upstreams.is_empty() || write(client, &upstreams).is_err() {
        return Ok(());
    }
    let is_about_it = |line: &&str| line.starts_with("error: ") || line.starts_with("hint:");
    let lines = Vec::from_iter(stderr.split_inclusive('\n'));
    let (before, after) = lines.split_at(lines.iter().position(|it| is_refusal(it)).unwrap_or(0));
    let rest = after.iter().filter(|line| !is_refusal(line) && !is_about_it(line));
    reply.stderr = before.iter().chain(rest).copied().collect::<String>().into();
    let is_quiet = args.iter().any(|arg| ["-q", "--quiet", "-qu", "-uq"].contains(&&*arg.text()));
    for Upstream { branch, remote, merge } in upstreams.iter().filter(|_| !is_quiet) {
        let line = format!("branch '{branch}' set up to track '{remote}/{merge}'.\n");
        if !reply.stdout.text().contains(&line) {
            reply.stdout.0.extend(line.bytes());
        }
    }
    Ok(())
}

/// Has git say which upstreams the push sets, since that depends on its settings and refspecs.
fn wanted(
    client: &mut ShimClient,
    origin_copy: &Utf8Path,
    args: &[Bytes],
) -> io::Result<Vec<Upstream>> {
    let (options, names) =
        args.split_at(args.iter().position(|it| it.0 == b"--").unwrap_or(args.len()));
    let in_english = ["LC_ALL=C", client.paths.git.as_str()].map(Bytes::from);
    let dry = ["--dry-run", "--no-verify", "--no-quiet"].map(Bytes::from);
    let args = [&in_english[..], &origin::redirection(origin_copy), options, &dry, names].concat();
    let said = client.ask_privately("/usr/bin/env", args)?.stdout;
    let upstream = |line: &str| {
        let words = line.strip_prefix("Would set upstream of '")?.strip_suffix('\'')?;
        let (branch, rest) = words.split_once("' to '")?;
        let (merge, remote) = rest.split_once("' of '")?;
        Some(Upstream { branch: branch.into(), remote: remote.into(), merge: merge.into() })
    };
    Ok(said.text().lines().filter_map(upstream).collect())
}

/// The sandbox holds git's lock, and shows the file itself and not its name. So git edits a copy,
/// which is then written over the file.
fn write(client: &ShimClient, upstreams: &[Upstream]) -> io::Result<()> {
    let config = client.paths.workspace.join(CONFIG);
    if config.canonicalize_utf8()? != config || !config.is_file() {
        return Err(io::Error::other("the agent has put something else in its place"));
    }
    let dir = tempfile::tempdir()?;
    let copy = dir.path().join("config");
    fs::copy(&config, &copy)?;
    for Upstream { branch, remote, merge } in upstreams {
        for (key, value) in [("remote", remote), ("merge", &format!("refs/heads/{merge}"))] {
            let mut git = Command::new(&client.paths.git);
            git.env_clear().current_dir("/").args(["config", "--replace-all", "--file"]).arg(&copy);
            if !git.args([&format!("branch.{branch}.{key}"), value]).output()?.status.success() {
                return Err(io::Error::other("git refuses the setting"));
            }
        }
    }
    let text = fs::read(copy)?;
    let mut file = fs::File::options().write(true).open(config)?;
    file.write_all(&text).and_then(|()| file.set_len(text.len() as u64))
}
