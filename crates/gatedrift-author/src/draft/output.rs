//! Puts a vetted proposal into a folder, and overwrites nothing.

use std::fs::{self, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;

use camino::Utf8Path;
use gatedrift_run::Error;
use gatedrift_spec::{Rule, Scenario};
use itertools::Itertools;

use super::subject::Subject;
use super::vetting::Vetted;
use crate::emit::comment;

/// A proposal's files as they go into one folder, in the order in which they are written.
pub(super) struct Output<'a> {
    dir: &'a Utf8Path,
    files: Vec<(String, String)>,
}

impl<'a> Output<'a> {
    /// `loaded` has its scenarios, once they are known to load. Their judged checks get a mark.
    pub(super) fn new(
        vetted: &Vetted,
        dir: &'a Utf8Path,
        subject: &Subject,
        author: &str,
        loaded: &[Scenario],
    ) -> Self {
        let proposal = vetted.proposal();
        let mut files = proposal.files.clone();
        let with_header = |path: String| {
            let scenario = loaded.iter().filter(|it| path == format!("{}.toml", it.id));
            let checks = scenario.flat_map(|it| &it.checks);
            let judged =
                checks.filter(|it| matches!(it.rule, Rule::Judge(_))).map(|it| &it.id).join(", ");
            let mut header =
                comment(&format!("Model-written, by {author} through `gatedrift draft`."));
            if !judged.is_empty() {
                header += &comment(&format!(
                    "Unproven, since no sample can decide a judged check: {judged}."
                ));
            }
            header += "untrusted = true # It runs only in the fence, until you have read it and removed this.\n";
            let text = format!(
                "{header}{}\n{}",
                subject.target.keys(dir),
                files.remove(&path).unwrap_or_default()
            );
            (path, text)
        };
        // The scenario comes last, so that a kill never leaves one that lacks its parts.
        let scenarios = Vec::from_iter(proposal.scenario_paths().into_iter().map(with_header));
        Self { dir, files: files.into_iter().chain(scenarios).collect() }
    }

    /// Whether an earlier run was stopped after it had written some of these very files.
    pub(super) fn was_begun(&self) -> bool {
        let there =
            self.files.iter().filter(|(path, _)| self.dir.join(path).symlink_metadata().is_ok());
        let mut same = there.map(|(path, text)| {
            fs::read(self.dir.join(path)).is_ok_and(|it| it == text.as_bytes())
        });
        same.all_equal_value() == Ok(true)
    }

    /// Each file is first written in `scratch`, on the same disk, so that none is ever seen in part.
    pub(super) fn write(&self, scratch: &Utf8Path) -> Result<(), Error> {
        for (path, text) in &self.files {
            let path = self.dir.join(path);
            create(&path, text, scratch)
                .map_err(|error| Error::Machine(format!("cannot write {path}: {error}")))?;
        }
        Ok(())
    }
}

fn create(path: &Utf8Path, text: &str, scratch: &Utf8Path) -> io::Result<()> {
    if fs::read(path).is_ok_and(|there| there == text.as_bytes()) {
        return Ok(());
    }
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    let mode = Permissions::from_mode(if text.starts_with("#!") { 0o755 } else { 0o644 });
    let mut file = tempfile::Builder::new().permissions(mode).tempfile_in(scratch)?;
    file.write_all(text.as_bytes())?;
    file.persist_noclobber(path).map(drop).map_err(|failure| failure.error)
}
