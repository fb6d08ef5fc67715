//! The package folders that script checks borrow. An archive has only their digests, so they come
//! from the fixture as it is today.

use std::collections::HashMap;
use std::sync::Arc;

use camino::Utf8PathBuf;
use gatedrift_archive::Digest;
use gatedrift_assess::ScriptJob;
use gatedrift_sandbox::PackageFolder;
use gatedrift_spec::Scenario;
use gatedrift_spec::path::inside_workspace;

/// Reads each folder once. `None` stands for one that cannot be read.
#[derive(Default)]
pub(super) struct Borrowed(HashMap<Utf8PathBuf, Option<(Digest, Arc<PackageFolder>)>>);

impl Borrowed {
    /// The error names a folder that is no longer as the trial had it.
    pub(super) fn of(
        &mut self,
        job: &ScriptJob,
        scenario: &Scenario,
    ) -> Result<Vec<Arc<PackageFolder>>, String> {
        let find = |(path, digest): (&String, &Digest)| {
            let changed =
                || format!("{path} has changed since the campaign; restore it, or run again");
            let (fixture, path) =
                scenario.fixture.as_ref().zip(inside_workspace(path)).ok_or_else(changed)?;
            let read = || {
                PackageFolder::read(fixture, &path, &|| ())
                    .ok()
                    .map(|it| (Digest::of(&it.listing), Arc::new(it)))
            };
            let found = self.0.entry(fixture.join(&path)).or_insert_with(read).clone();
            found.filter(|(now, _)| now == digest).map(|(_, folder)| folder).ok_or_else(changed)
        };
        job.packages.iter().map(find).collect()
    }
}
