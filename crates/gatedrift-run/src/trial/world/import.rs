//! Turns trees in memory into commits, with `git fast-import`. The commits hold what `git add --all`
//! would have added, but a large fixture is not written to disk for it.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::io::{self, Write};

use camino::Utf8Path;
use gatedrift_archive::{File, Tree};
use gatedrift_sandbox::{Committer, Git};

use crate::Error;

/// Fixed dates give every campaign the same commits. The first is on 2025-11-17, weeks before the
/// tracker's issues, and the rest follow at odd intervals of about five hours.
const FIRST_COMMIT: usize = 1_763_372_467;
const INTERVAL: usize = 18_131;

pub(super) struct Importer<'a> {
    pub(super) git: &'a Git,
    pub(super) git_dir: &'a Utf8Path,
    pub(super) committer: &'a Committer,
    /// A folder in which the importer may make others.
    pub(super) scratch: &'a Utf8Path,
}

/// What a commit holds at one path.
#[derive(PartialEq)]
enum Blob<'a> {
    File(&'a File),
    /// A file that git has stored already, since its attributes may change it on the way in.
    Stored {
        id: String,
        executable: bool,
    },
    Link(&'a str),
}

type Snapshot<'a> = BTreeMap<&'a str, Blob<'a>>;

impl Importer<'_> {
    /// Commits each tree on top of the one before, fills the index from the last, and gives the
    /// commits' ids.
    pub(super) fn commit_all(
        &self,
        commits: &[(String, Tree)],
        tracked: &BTreeSet<String>,
    ) -> Result<Vec<String>, Error> {
        let mut snapshots: Vec<Snapshot> = Vec::new();
        for (number, (_, files)) in commits.iter().enumerate() {
            let before = snapshots.last();
            let is_tracked = |path: &str| {
                tracked.contains(path) || before.is_some_and(|it| it.contains_key(path))
            };
            let work = self.scratch.join(number.to_string());
            snapshots.push(self.snapshot(files, &work, &is_tracked)?);
        }
        let stream = |out: &mut dyn Write| {
            for (number, (message, _)) in commits.iter().enumerate() {
                let before = number.checked_sub(1).map(|it| &snapshots[it]);
                let committer = self.committer.at(FIRST_COMMIT + number * INTERVAL);
                write_commit(out, &committer, message, before, &snapshots[number])?;
                writeln!(out, "get-mark :1")?;
            }
            Ok(())
        };
        let packed = ["-c", "fastimport.unpackLimit=0", "-c", "core.compression=1"];
        let import = [&packed[..], &["fast-import", "--quiet", "--depth=0"]].concat();
        let ids = self.run(self.scratch, &import, &stream)?;
        self.run(self.scratch, &["read-tree", "HEAD"], &|_| Ok(()))?;
        Ok(ids.lines().map(Into::into).collect())
    }

    fn snapshot<'a>(
        &self,
        files: &'a Tree,
        work: &Utf8Path,
        is_tracked: &dyn Fn(&str) -> bool,
    ) -> Result<Snapshot<'a>, Error> {
        let blobs = files.files().map(|(path, file)| (path, Blob::File(file)));
        let links = files.links().map(|(path, target)| (path, Blob::Link(target)));
        let mut snapshot: Snapshot = blobs.chain(links).collect();
        let named = |name| files.files().filter(move |(path, _)| is_named(path, name));

        // Git is asked about paths in a folder that holds only the files that it needs to read.
        let mut needed = Tree::default();
        let has_attributes = named(".gitattributes").next().is_some();
        let may_convert = |file: &File| has_attributes && file.bytes.contains(&b'\r');
        let converted = files.files().filter(|(_, file)| may_convert(file));
        for (path, file) in named(".gitignore").chain(named(".gitattributes")).chain(converted) {
            needed.insert(path, file.clone());
        }
        needed.write(work)?;

        if named(".gitignore").next().is_some() {
            let untracked: Vec<_> = snapshot.keys().filter(|path| !is_tracked(path)).collect();
            // The prefix keeps a name that starts with a colon from being read as a pathspec.
            let list =
                |out: &mut dyn Write| untracked.iter().try_for_each(|it| write!(out, "./{it}\0"));
            let ask = ["check-ignore", "--no-index", "--stdin", "-z"];
            for ignored in self.run(work, &ask, &list)?.split_terminator('\0') {
                snapshot.remove(ignored.strip_prefix("./").unwrap_or(ignored));
            }
        }
        let converted: HashMap<_, _> = (files.files())
            .filter(|(path, file)| snapshot.contains_key(path) && may_convert(file))
            .collect();
        if !converted.is_empty() {
            let list = |out: &mut dyn Write| {
                converted.keys().try_for_each(|path| writeln!(out, "{}", quoted(path)))
            };
            let ids = self.run(work, &["hash-object", "-w", "--stdin-paths"], &list)?;
            for ((path, file), id) in converted.iter().zip(ids.lines()) {
                snapshot.insert(path, Blob::Stored { id: id.into(), executable: file.executable });
            }
        }
        Ok(snapshot)
    }

    fn run(
        &self,
        work: &Utf8Path,
        args: &[&str],
        stdin: &(dyn Fn(&mut dyn Write) -> io::Result<()> + Sync),
    ) -> Result<String, Error> {
        let place = ["--git-dir", self.git_dir.as_str(), "--work-tree", "."];
        let output =
            self.git.feed(work, &[&place, args].concat(), stdin).map_err(Error::Machine)?;
        Ok(String::from_utf8_lossy(&output).into())
    }
}

fn is_named(path: &str, name: &str) -> bool {
    path.rsplit('/').next() == Some(name)
}

fn write_commit(
    out: &mut dyn Write,
    committer: &str,
    message: &str,
    before: Option<&Snapshot>,
    after: &Snapshot,
) -> io::Result<()> {
    writeln!(out, "commit refs/heads/main\nmark :1\ncommitter {committer}")?;
    write_data(out, format!("{}\n", message.trim()).as_bytes())?;
    for gone in before.iter().flat_map(|it| it.keys()).filter(|path| !after.contains_key(*path)) {
        writeln!(out, "D {}", quoted(gone))?;
    }
    let mode = |executable: bool| if executable { "100755" } else { "100644" };
    for (path, blob) in after {
        if before.and_then(|it| it.get(path)) == Some(blob) {
            continue;
        }
        let path = quoted(path);
        match blob {
            Blob::File(file) => {
                writeln!(out, "M {} inline {path}", mode(file.executable))?;
                write_data(out, &file.bytes)?;
            }
            Blob::Stored { id, executable } => {
                writeln!(out, "M {} {id} {path}", mode(*executable))?
            }
            Blob::Link(target) => {
                writeln!(out, "M 120000 inline {path}")?;
                write_data(out, target.as_bytes())?;
            }
        }
    }
    writeln!(out)
}

fn write_data(out: &mut dyn Write, bytes: &[u8]) -> io::Result<()> {
    writeln!(out, "data {}", bytes.len())?;
    out.write_all(bytes)?;
    writeln!(out)
}

/// A path in git's C-style quotes.
fn quoted(path: &str) -> String {
    format!("\"{}\"", path.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n"))
}
