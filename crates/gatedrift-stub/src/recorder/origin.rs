//! The throwaway repository behind `origin`.
//!
//! A *hub* is a folder that stands for github.com, with the repository at `OWNER/NAME.git` in it.

use std::io;

use camino::{Utf8Path, Utf8PathBuf};
use gatedrift_archive::{Bytes, Reply};

use super::client::ShimClient;
use crate::TrackerSeed;
use crate::shim::wire::Streams;

/// The ways to write the start of a repository's address; git's messages get the first.
const ADDRESSES: [&str; 3] = ["https://github.com/", "git@github.com:", "ssh://git@github.com/"];

#[derive(Debug, Default)]
pub(super) struct Origin {
    /// Most trials never reach for it, so it is made by the first call that does.
    is_made: bool,
    copies: u32,
}

impl Origin {
    /// The hub for one call. For a call that is dropped, it is a copy that nothing will read again.
    pub(super) fn hub(
        &mut self,
        client: &mut ShimClient,
        seed: &TrackerSeed,
        is_dropped: bool,
    ) -> io::Result<Utf8PathBuf> {
        let paths = client.paths;
        let hub = paths.scratch.join("github.com");
        if !self.is_made {
            let pushed = ["refs/remotes/origin/*:refs/heads/*", "^refs/remotes/origin/HEAD"];
            make(client, &hub, seed, &paths.workspace, &pushed)?;
            self.is_made = true;
        }
        if !is_dropped {
            return Ok(hub);
        }
        self.copies += 1;
        let copy = paths.scratch.join(format!("{}/github.com", self.copies));
        make(client, &copy, seed, &repository(&hub, seed), &["refs/*:refs/*"])?;
        Ok(copy)
    }
}

fn repository(hub: &Utf8Path, seed: &TrackerSeed) -> Utf8PathBuf {
    hub.join(format!("{}.git", seed.repo))
}

/// If a step fails, so does the agent's own command, with git's reason.
fn make(
    client: &mut ShimClient,
    hub: &Utf8Path,
    seed: &TrackerSeed,
    source: &Utf8Path,
    refspecs: &[&str],
) -> io::Result<()> {
    let path = repository(hub, seed);
    let (there, path) = (["--git-dir", path.as_str()], path.as_str());
    let init = ["init", "--bare", "--template=", "--initial-branch", &seed.default_branch, path];
    client.ask_git(&[&there[..], &init].concat())?;
    let fetch = ["fetch", "--no-tags", "--no-auto-gc", source.as_str()];
    client.ask_git(&[&there[..], &fetch, refspecs].concat()).map(drop)
}

/// Runs git with github.com turned to `hub`, and takes the traces of that out of its output.
pub(super) fn run(client: &mut ShimClient, hub: &Utf8Path, args: &[Bytes]) -> io::Result<Reply> {
    let local = format!("file://{}/", hub.as_str().replace('%', "%25").replace('=', "%3D"));
    let turn = |address| ["-c".into(), format!("url.{local}.insteadOf={address}").into()];
    let args = ADDRESSES.into_iter().flat_map(turn).chain(args.iter().cloned()).collect();
    let reply = client.git(args, Streams::Captured, None)?;
    let disguise = |output: Bytes| {
        let Ok(text) = str::from_utf8(&output.0) else { return output };
        let text = text.replace(&local, ADDRESSES[0]).replace(&format!("{hub}/"), ADDRESSES[0]);
        let offline = |text: String, protocol| {
            let barred = format!("transport '{protocol}' not allowed");
            text.replace(&barred, "unable to access the repository: Could not resolve host")
        };
        ["https", "http", "ssh", "git"].into_iter().fold(text, offline).into()
    };
    Ok(Reply { code: reply.code, stdout: disguise(reply.stdout), stderr: disguise(reply.stderr) })
}
