//! Transcripts and archived trials that someone has labelled good or bad, for `calibrate`.

mod meta;
mod search;
mod transcript;

use camino::{Utf8Path, Utf8PathBuf};
use serde::Serialize;

use super::discover::holds_scenarios;
use crate::model::Speaker;
use crate::source::spelling::not_one_of;
use crate::source::{Diagnostic, Diagnostics, Place, Placed};

/// Every labelled folder under some roots.
#[derive(Debug, Default)]
pub struct LabelledSamples {
    pub all: Vec<LabelledSample>,
    /// Transcripts that have no label beside them, and so were left out.
    pub unlabelled: Vec<Utf8PathBuf>,
}

impl LabelledSamples {
    /// Whether a path names scenarios instead: a matrix, a scenario, or a folder of them with no labels.
    pub fn is_a_suite(path: &Utf8Path) -> bool {
        match path.is_dir() {
            true => holds_scenarios(path) && !search::has_labels(path),
            false => !search::is_about_labels(path),
        }
    }

    /// Each path is a folder to search, or a file whose `fixture_paths` lists such folders.
    pub fn load(paths: &[Utf8PathBuf]) -> Result<Self, Diagnostics> {
        let mut faults = Diagnostics::default();
        let found = search::all(paths, &mut faults);
        let all = found.labelled.iter().filter_map(|dir| faults.note(meta::load(dir))).collect();
        faults.or(Self { all, unlabelled: found.unlabelled })
    }
}

#[derive(Clone, Debug)]
pub struct LabelledSample {
    pub id: String,
    pub title: Option<String>,
    /// As the user would type it.
    pub dir: Utf8PathBuf,
    pub expect: Expect,
    pub subject: Subject,
    focus: Vec<Placed<String>>,
    label: Place,
}

impl LabelledSample {
    /// The rules that the label is about, spelt as in `known`. None means every rule.
    pub fn focus<'a>(&self, known: &[&'a str]) -> Result<Vec<&'a str>, Diagnostic> {
        let find = |Placed { value: name, place }: &Placed<String>| {
            let exact = known.iter().find(|rule| *rule == name);
            let found = exact.or_else(|| known.iter().find(|it| it.eq_ignore_ascii_case(name)));
            let unknown = || place.error(not_one_of("rule", name, known.iter().copied()));
            found.copied().ok_or_else(unknown)
        };
        self.focus.iter().map(find).collect()
    }

    /// A fault of the trial that it names.
    pub fn trial_error(&self, message: impl Into<String>) -> Diagnostic {
        self.label.key("trial").error(message)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Expect {
    Pass,
    Fail,
}

#[derive(Clone, Debug)]
pub enum Subject {
    /// Without its preamble, which may give the label away.
    Transcript(Vec<Passage>),
    /// `attempt` is a folder, relative to `archive`.
    Trial { archive: Utf8PathBuf, attempt: Utf8PathBuf },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Passage {
    Said(Speaker, String),
    /// What a tool printed.
    Output(String),
}

const LABEL: &str = "meta.toml";
const TRANSCRIPT: &str = "transcript.md";

/// Whether a folder is an attempt in an archive, which is `trials/SCENARIO/TIER/ATTEMPT` in it.
fn archive_of(dir: &Utf8Path) -> Option<&Utf8Path> {
    let trials = dir.ancestors().nth(3).filter(|it| it.file_name() == Some("trials"))?;
    trials.parent().filter(|root| gatedrift_archive::Archive::exists(root))
}
