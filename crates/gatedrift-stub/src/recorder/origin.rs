//! The repository behind `origin`, kept in step with the fake GitHub.
//!
//! The agent's git needs a repository inside the trial. A folder there stands for
//! github.com, with a bare repository at `OWNER/NAME.git` in it. The agent could write to that, so
//! only the shim runs git on it, and objects travel between it and the fake as packs.

use std::io;

use camino::{Utf8Path, Utf8PathBuf};
use gatedrift_archive::{Bytes, File, Reply, Tree};
use gatedrift_calls::answer::Answer;
use gatedrift_github::GitHub;
use gatedrift_github::git::{ObjectStore, Refs, RepositorySeed};

use super::client::ShimClient;
use crate::shim::wire::Streams;

/// The ways to write the start of a repository's address; git's messages get the first.
const ADDRESSES: [&str; 3] = ["https://github.com/", "git@github.com:", "ssh://git@github.com/"];

const LIST_REFS: [&str; 2] = ["for-each-ref", "--format=%(objectname) %(refname)"];

#[derive(Debug)]
pub(super) struct OriginCopy {
    folder: Utf8PathBuf,
    pub(super) repository: Utf8PathBuf,
    default_branch: String,
    /// The refs that it had when last seen. Most trials never reach for it, so it is made by the
    /// first call that does.
    refs: Option<Refs>,
}

/// Runs git on one repository, unseen by the agent; `None` if it fails.
fn git_in(
    client: &mut ShimClient,
    place: [&str; 2],
    args: &[&str],
    stdin: &[u8],
) -> io::Result<Option<Bytes>> {
    // A hook that called a stub would wait for the lock that this runs under.
    let args = ["-c", "core.hooksPath=/dev/null"]
        .iter()
        .chain(&place)
        .chain(args)
        .map(|&arg| arg.into())
        .collect();
    let reply = client.git(args, Streams::Private, Some(stdin.into()))?;
    Ok((reply.code == 0).then_some(reply.stdout))
}

fn list_refs(client: &mut ShimClient, place: [&str; 2]) -> io::Result<Option<Refs>> {
    Ok(git_in(client, place, &LIST_REFS, b"")?.map(|text| ObjectStore::parse_refs(&text.text())))
}

/// Copies what `wanted` reaches and `held` does not to the fake's objects; `false` if that fails.
fn copy_objects(
    client: &mut ShimClient,
    place: [&str; 2],
    (wanted, held): (&Refs, &Refs),
    to: &ObjectStore,
) -> io::Result<bool> {
    let excluded = held.values().map(|id| format!("^{id}\n"));
    let revisions: String = wanted.values().map(|id| format!("{id}\n")).chain(excluded).collect();
    let pack =
        git_in(client, place, &["pack-objects", "--revs", "--stdout", "-q"], revisions.as_bytes())?;
    Ok(pack.is_some_and(|pack| to.unpack(&pack.0)))
}

/// Gives the fake the workspace's repository, unless it has one already.
pub(super) fn seed(client: &mut ShimClient, objects: &ObjectStore) -> io::Result<()> {
    if objects.is_seeded() {
        return Ok(());
    }
    let paths = client.paths;
    let place = ["-C", paths.workspace.as_str()];
    let refs = list_refs(client, place)?.unwrap_or_default();
    let mut git_dir = Tree::default();
    let lines: String = refs.iter().map(|(name, id)| format!("{id} {name}\n")).collect();
    git_dir.insert("packed-refs", File::plain(lines));
    objects.seed(RepositorySeed { git: paths.git.clone(), temp: None, git_dir });
    if !refs.is_empty() && !copy_objects(client, place, (&refs, &Refs::new()), objects)? {
        objects.fail("the fake GitHub could not copy the workspace's repository".into());
    }
    Ok(())
}

impl OriginCopy {
    pub(super) fn new(scratch: &Utf8Path, repo: &str, default_branch: &str) -> Self {
        let folder = scratch.join("github.com");
        Self {
            repository: folder.join(format!("{repo}.git")),
            folder,
            default_branch: default_branch.into(),
            refs: None,
        }
    }

    fn place(&self) -> [&str; 2] {
        ["--git-dir", self.repository.as_str()]
    }

    /// Gives the copy the fake's refs, and returns its folder. If a step fails, so does the agent's
    /// own command, with git's reason.
    pub(super) fn publish(
        &mut self,
        client: &mut ShimClient,
        github: &GitHub,
    ) -> io::Result<Utf8PathBuf> {
        let held = match self.refs.clone() {
            Some(refs) => refs,
            None => self.create(client)?,
        };
        let wanted = github.git.refs();
        if held != *wanted {
            let moved = || wanted.iter().filter(|(name, id)| held.get(*name) != Some(id));
            let pack = github.git.objects.pack(moved().map(|(_, id)| id), held.values());
            git_in(client, self.place(), &["unpack-objects", "-q"], &pack.unwrap_or_default())?;
            // Deletions come first, since a new name may be a folder of an old one.
            let gone: String = held
                .keys()
                .filter(|it| !wanted.contains_key(*it))
                .map(|name| format!("delete {name}\n"))
                .collect();
            let moved: String = moved().map(|(name, id)| format!("update {name} {id}\n")).collect();
            for orders in [gone, moved].iter().filter(|orders| !orders.is_empty()) {
                git_in(client, self.place(), &["update-ref", "--stdin"], orders.as_bytes())?;
            }
            self.refs = list_refs(client, self.place())?;
        } else {
            self.refs = Some(held);
        }
        Ok(self.folder.clone())
    }

    /// The workspace has most of the objects already, and is nearer than the fake.
    fn create(&self, client: &mut ShimClient) -> io::Result<Refs> {
        let init = [
            "init",
            "--bare",
            "--template=",
            "--initial-branch",
            &self.default_branch,
            self.repository.as_str(),
        ];
        let fetch = [
            "fetch",
            "--no-tags",
            "--no-auto-gc",
            client.paths.workspace.as_str(),
            "refs/remotes/origin/*:refs/heads/*",
            "^refs/remotes/origin/HEAD",
        ];
        for args in [&init[..], &["config", "receive.hideRefs", "refs/pull"], &fetch] {
            git_in(client, self.place(), args, b"")?;
        }
        Ok(list_refs(client, self.place())?.unwrap_or_default())
    }

    /// Tells the fake what a push changed. A dropped push is only noted, and the next `publish`
    /// undoes it.
    pub(super) fn collect(
        &mut self,
        client: &mut ShimClient,
        github: Option<&mut GitHub>,
        answer: &mut Answer,
    ) -> io::Result<()> {
        let before = self.refs.clone().unwrap_or_default();
        let Some(after) = list_refs(client, self.place())?.filter(|after| *after != before) else {
            return Ok(());
        };
        if let Some(github) = github {
            if !copy_objects(client, self.place(), (&after, &before), &github.git.objects)? {
                answer.gap = true;
                return Ok(());
            }
            github.receive_push(&before, &after, answer);
        }
        self.refs = Some(after);
        Ok(())
    }
}

/// The options that turn github.com to `origin_copy`.
pub(super) fn redirection(origin_copy: &Utf8Path) -> Vec<Bytes> {
    let local = url_of(origin_copy);
    let turn = |address| ["-c".into(), format!("url.{local}.insteadOf={address}").into()];
    ADDRESSES.into_iter().flat_map(turn).collect()
}

fn url_of(origin_copy: &Utf8Path) -> String {
    format!("file://{}/", origin_copy.as_str().replace('%', "%25").replace('=', "%3D"))
}

/// Runs git with github.com turned to `origin_copy`, and takes the traces of that out of its output.
pub(super) fn run(
    client: &mut ShimClient,
    origin_copy: &Utf8Path,
    args: &[Bytes],
) -> io::Result<Reply> {
    let (local, args) = (url_of(origin_copy), [&redirection(origin_copy), args].concat());
    let reply = client.git(args, Streams::Captured, None)?;
    let disguise = |output: Bytes| {
        let Ok(text) = str::from_utf8(&output.0) else { return output };
        let text =
            text.replace(&local, ADDRESSES[0]).replace(&format!("{origin_copy}/"), ADDRESSES[0]);
        let offline = |text: String, protocol| {
            let barred = format!("transport '{protocol}' not allowed");
            text.replace(&barred, "unable to access the repository: Could not resolve host")
        };
        ["https", "http", "ssh", "git"].into_iter().fold(text, offline).into()
    };
    Ok(Reply { code: reply.code, stdout: disguise(reply.stdout), stderr: disguise(reply.stderr) })
}
