//! Turns other tools' evals into scenarios. Nothing in them is executed or fetched, and whatever
//! cannot be carried over is named.

mod case;
mod detect;
mod enclosing;
mod faults;
mod files;
mod json;
mod keys;
mod markdown;
mod pattern;
mod plugin;
mod render;
mod summary;
mod tested;

use camino::{Utf8Path, Utf8PathBuf};
use gatedrift_archive::{File, Tree};

use self::summary::ImportSummary;
use crate::emit::{slug, unique};
use gatedrift_spec::Skill;
use gatedrift_spec::path::absolute;
use gatedrift_spec::{Diagnostic, Diagnostics};

/// An import that is ready to be written. Its `Display` is the summary for the user.
pub struct Import {
    out: Utf8PathBuf,
    files: Tree,
    summaries: Vec<ImportSummary>,
    /// Why some files or cases were left out.
    skipped: Vec<Diagnostic>,
}

impl Import {
    /// Reads the evals at `path`, a file or a folder, and writes nothing yet.
    pub fn plan(
        path: &Utf8Path,
        out: &Utf8Path,
        skill: Option<&Utf8Path>,
    ) -> Result<Self, Diagnostics> {
        let skill = skill.map(Skill::load).transpose()?;
        let (suites, skipped) = detect::suites(&absolute(path), skill.as_ref())?;
        let mut import =
            Self { out: out.into(), files: Tree::default(), summaries: Vec::new(), skipped };
        let (mut folders, is_alone) = (Vec::new(), suites.len() == 1);
        for suite in suites {
            let folder = match is_alone {
                true => String::new(),
                false => unique(&slug(&suite.title()), |name| {
                    name.is_empty() || folders.iter().any(|f| f == name)
                }),
            };
            import.skipped.extend(suite.skipped.clone());
            let dir = out.join(&folder).components().collect::<Utf8PathBuf>();
            let (files, summary) = render::suite(suite, &dir);
            import.files.graft(&folder, &files);
            import.summaries.push(summary);
            folders.push(folder);
        }
        import.check_vacant()?;
        Ok(import)
    }

    /// Refuses to change an existing file. An identical one is fine, so an import can be repeated.
    fn check_vacant(&self) -> Result<(), Diagnostic> {
        if self.out.exists() && !self.out.is_dir() {
            return Err(Diagnostic::about(&self.out, "this is a file; give a folder as --out"));
        }
        for (path, file) in self.files.files() {
            let path = self.out.join(path);
            let is_same = || File::read(&path).is_ok_and(|old| old.bytes == file.bytes);
            if path.symlink_metadata().is_ok() && !is_same() {
                let remedy = "import never overwrites, so remove it or choose another --out";
                return Err(Diagnostic::about(&path, format!("it exists already; {remedy}")));
            }
        }
        Ok(())
    }

    pub fn write(&self) -> Result<(), gatedrift_archive::Error> {
        self.files.write(&self.out)
    }
}

impl std::fmt::Display for Import {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.summaries.iter().try_for_each(|summary| writeln!(f, "{summary}"))?;
        if !self.skipped.is_empty() {
            writeln!(f, "Left out, because they could not be read ({}):", self.skipped.len())?;
            self.skipped.iter().try_for_each(|fault| writeln!(f, "{fault}\n"))?;
        }
        writeln!(
            f,
            "Next, run `gatedrift lint` on {}, and add it to a matrix's `scenarios`.",
            self.out
        )?;
        writeln!(f, "Judged checks need a [judge] in that matrix.")
    }
}
