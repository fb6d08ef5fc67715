//! The private repository that holds the fake's git objects, and the running of git on it.

use std::collections::{BTreeSet, HashMap};
use std::io;
use std::process::{Command, Stdio};
use std::sync::OnceLock;
use std::time::Duration;

use camino::{Utf8Path, Utf8PathBuf};
use gatedrift_archive::{File, Tree};
use parking_lot::Mutex;
use tempfile::TempDir;

use super::Refs;
use crate::process;

/// An agent can push a tree that takes for ever to list, so git runs under limits.
const LIMITED: &str = r#"ulimit -t 30; ulimit -d 2097152; exec "$@""#;
const TIME_LIMIT: Duration = Duration::from_secs(120);
const OUTPUT_LIMIT: u64 = 64 << 20;

/// The most outputs that are remembered, and the largest.
const CACHE_ENTRIES: usize = 512;
const CACHE_BYTES: usize = 64 << 10;

/// What the repository starts from.
#[derive(Debug)]
pub struct RepositorySeed {
    /// The real git.
    pub git: Utf8PathBuf,
    /// Where the private repository may be made; without it, the system's temp folder.
    pub temp: Option<Utf8PathBuf>,
    /// The workspace's `.git` at the start, with its refs in `packed-refs`.
    pub git_dir: Tree,
}

#[derive(Debug, Default)]
pub struct ObjectStore {
    seed: OnceLock<RepositorySeed>,
    dir: OnceLock<Option<TempDir>>,
    cache: Mutex<HashMap<Vec<String>, Vec<u8>>>,
    failure: OnceLock<String>,
    pub(super) own_commits: Mutex<BTreeSet<String>>,
}

/// One run of git.
#[derive(Default)]
pub(super) struct GitRun<'a> {
    pub args: &'a [&'a str],
    pub stdin: Option<&'a [u8]>,
    pub env: &'a [(&'a str, &'a str)],
}

impl ObjectStore {
    /// Only the first seed counts.
    pub fn seed(&self, seed: RepositorySeed) {
        _ = self.seed.set(seed);
    }

    /// The commits that were made here, and not pushed here.
    pub fn own_commits(&self) -> BTreeSet<String> {
        self.own_commits.lock().clone()
    }

    pub fn is_seeded(&self) -> bool {
        self.seed.get().is_some()
    }

    /// Why git could not be run, after which the fake's answers cannot be trusted.
    pub fn failure(&self) -> Option<&str> {
        self.failure.get().map(String::as_str)
    }

    pub fn fail(&self, reason: String) {
        _ = self.failure.set(reason);
    }

    /// The refs of the workspace at the start.
    pub(super) fn workspace_refs(&self) -> Refs {
        let packed = self.seed.get().and_then(|seed| seed.git_dir.get("packed-refs"));
        Self::parse_refs(&String::from_utf8_lossy(packed.map_or(&[], |file| &file.bytes)))
    }

    /// From lines of an id and a name.
    pub fn parse_refs(text: &str) -> Refs {
        let pairs =
            text.lines().filter_map(|line| line.split_once(' ')).filter(|(id, _)| is_id(id));
        pairs.map(|(id, name)| (name.into(), id.into())).collect()
    }

    /// Stores the objects of a pack; `false` if git refuses it.
    pub fn unpack(&self, pack: &[u8]) -> bool {
        self.feed(&["unpack-objects", "-q"], pack).is_some()
    }

    /// A pack of what `wanted` reaches and `held` does not. Ids in `held` may be unknown here.
    pub fn pack<'a>(
        &self,
        wanted: impl Iterator<Item = &'a String>,
        held: impl Iterator<Item = &'a String>,
    ) -> Option<Vec<u8>> {
        let held: String = held.map(|id| format!("{id}\n")).collect();
        let found = self.feed(&["cat-file", "--batch-check=%(objectname)"], held.as_bytes())?;
        let known = found.lines().filter(|line| is_id(line)).map(|id| format!("^{id}\n"));
        let revisions: String = wanted.map(|id| format!("{id}\n")).chain(known).collect();
        let args = &["pack-objects", "--revs", "--stdout", "-q", "--window=0"];
        let (code, pack) =
            self.run(GitRun { args, stdin: Some(revisions.as_bytes()), ..GitRun::default() })?;
        (code == 0).then_some(pack)
    }

    /// What a command prints that depends only on the objects that it names; `None` if it fails.
    pub(super) fn read(&self, args: &[&str]) -> Option<Vec<u8>> {
        let key = Vec::from_iter(args.iter().map(|arg| (*arg).to_owned()));
        let mut cache = self.cache.lock();
        if let Some(known) = cache.get(&key) {
            return Some(known.clone());
        }
        let (code, output) = self.run(GitRun { args, ..GitRun::default() })?;
        if cache.len() >= CACHE_ENTRIES {
            cache.clear();
        }
        // A failure is not kept, since the object may arrive later.
        if code == 0 && output.len() <= CACHE_BYTES {
            cache.insert(key, output.clone());
        }
        (code == 0).then_some(output)
    }

    pub(super) fn text(&self, args: &[&str]) -> Option<String> {
        Some(String::from_utf8_lossy(&self.read(args)?).into())
    }

    /// What a command prints, trimmed; `None` if it fails.
    pub(super) fn feed(&self, args: &[&str], stdin: &[u8]) -> Option<String> {
        let (code, output) = self.run(GitRun { args, stdin: Some(stdin), ..GitRun::default() })?;
        (code == 0).then(|| String::from_utf8_lossy(&output).trim_end().into())
    }

    /// The exit code and stdout; `None` if git could not start.
    pub(super) fn run(&self, run: GitRun) -> Option<(i32, Vec<u8>)> {
        if run
            .args
            .iter()
            .chain(run.env.iter().map(|(_, value)| value))
            .any(|it| it.contains('\0') || it.len() > 8192)
        {
            return None;
        }
        let dir = self.dir.get_or_init(|| self.noting_failure(self.create())).as_ref()?;
        let git = self.seed.get().map_or("git", |seed| seed.git.as_str());
        let mut command = Command::new("/bin/sh");
        command.args(["-c", LIMITED, "sh", git]).args(run.args).current_dir(dir.path());
        command
            .env_clear()
            .env("PATH", "/usr/bin:/bin")
            .env("HOME", dir.path())
            .env("GIT_DIR", ".");
        command.envs([("GIT_CONFIG_NOSYSTEM", "1"), ("GIT_LITERAL_PATHSPECS", "1"), ("TZ", "UTC")]);
        command.envs(run.env.iter().copied());
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null());
        let output = process::output(&mut command, run.stdin, OUTPUT_LIMIT, Some(TIME_LIMIT));
        let output = self.noting_failure(output)?;
        Some((output.status.code().unwrap_or(-1), output.stdout))
    }

    fn noting_failure<T>(&self, result: io::Result<T>) -> Option<T> {
        result
            .map_err(|error| self.fail(format!("the fake GitHub could not run git: {error}")))
            .ok()
    }

    fn create(&self) -> io::Result<TempDir> {
        let seed = self.seed.get();
        let dir = match seed.and_then(|seed| seed.temp.as_ref()) {
            Some(temp) => tempfile::tempdir_in(temp)?,
            None => tempfile::tempdir()?,
        };
        let mut files = Tree::default();
        files.insert("HEAD", File::plain("ref: refs/heads/main\n"));
        files.insert("config", File::plain("[core]\n\tbare = true\n\tquotepath = false\n"));
        ["objects", "refs"].into_iter().for_each(|name| files.insert_dir(name));
        let seeded = seed.iter().flat_map(|seed| seed.git_dir.files());
        for (path, file) in seeded.filter(|(path, _)| path.starts_with("objects/")) {
            files.insert(path, file.clone());
        }
        let path = Utf8Path::from_path(dir.path()).ok_or(io::ErrorKind::InvalidFilename)?;
        files.write(path).map_err(io::Error::other)?;
        Ok(dir)
    }
}

/// Whether text is an object's id or the start of one. Only such text is handed to git as a
/// revision, so an agent's words are never read as options.
pub(super) fn is_id(text: &str) -> bool {
    (4..=40).contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}
