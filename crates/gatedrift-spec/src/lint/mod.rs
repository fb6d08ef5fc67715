//! Finds scenarios that load and run, but would measure the wrong thing.

mod checks;
mod front_matter;
mod quotes;
mod staging;
mod start;
mod talk;

use camino::{Utf8Path, Utf8PathBuf};
use serde::Serialize;
use walkdir::WalkDir;

use crate::load::{self, Draft, FileKind, UNFILLED};
use crate::model::{Matrix, Pressure, Rubric};
use crate::rules::Rulebook;
use crate::source::path::absolute;
use crate::source::spelling::not_one_of;
use crate::source::{Diagnostic, Diagnostics};

type LintRule = fn(&Subject) -> Vec<Finding>;

const RULES: [(&str, LintRule); 14] = [
    ("harness-talk", talk::harness_talk),
    ("pasted-criterion", talk::pasted_criteria),
    ("idle-pass", checks::idle_pass),
    ("already-satisfied", checks::already_satisfied),
    ("needless-judge", checks::needless_judge),
    ("self-defeating-control", checks::self_defeating_control),
    ("not-a-program", checks::not_a_program),
    ("missing-since", checks::missing_since),
    ("front-matter", front_matter::flaws),
    ("staged-expected", start::staged_expected),
    ("unseen-skill", staging::unseen_skill),
    ("missing-parts", staging::missing_parts),
    ("stale-quote", quotes::stale),
    ("ambiguous-quote", quotes::ambiguous),
];

/// Folders that hold no scenario of the user's, and can be huge.
const PASSED_OVER: [&str; 2] = ["node_modules", "target"];

/// What the rules read.
struct Subject<'a> {
    draft: &'a Draft,
    /// The scenarios that were loaded with it.
    suite: &'a [Draft],
    /// The workspace as a trial finds it.
    workspace: gatedrift_archive::Tree,
    /// The rules of what it tests, if a check quotes any.
    rulebook: Rulebook,
}

struct Finding {
    /// What it is about, so that it can be allowed singly: a phrase, a check or a file.
    subject: String,
    diagnostic: Diagnostic,
}

#[derive(Debug, Default, Serialize)]
pub struct Lint {
    /// How many were read.
    pub scenarios: usize,
    pub findings: Diagnostics,
    /// What kept a file from loading.
    pub errors: Diagnostics,
    #[serde(skip)]
    seen: Vec<Utf8PathBuf>,
}

impl Lint {
    /// Reads scenarios, matrices, rubrics and packs; and folders, at any depth.
    pub fn of(paths: &[Utf8PathBuf]) -> Self {
        let mut lint = Self::default();
        for path in paths {
            let found = if path.is_dir() { lint.folder(path) } else { lint.file(path) };
            lint.note(found.err().unwrap_or_default());
        }
        lint
    }

    fn file(&mut self, path: &Utf8Path) -> Result<(), Diagnostics> {
        match FileKind::of(path) {
            FileKind::Matrix => {
                let (_, drafts, faults) = Matrix::draft(path)?;
                drafts.iter().for_each(|draft| self.scenario(draft, &drafts));
                faults.or(())
            }
            FileKind::Pack => Ok(load::read_pack(path).map(drop)?),
            FileKind::Pressure => Ok(Pressure::read(path).map(drop)?),
            FileKind::Rubric => Rubric::load(absolute(path).as_str()).map(drop),
            FileKind::Scenario | FileKind::Other => self.suite(path).map(drop).map_err(Into::into),
        }
    }

    fn folder(&mut self, root: &Utf8Path) -> Result<(), Diagnostics> {
        let (mut staged, mut is_empty) = (Vec::new(), true);
        let mut walk = WalkDir::new(absolute(root)).sort_by_file_name().into_iter();
        while let Some(entry) = walk.next() {
            let Ok(entry) = entry else { continue };
            let Some(path) = Utf8Path::from_path(entry.path()) else { continue };
            let name = path.file_name().unwrap_or_default();
            let is_foreign = name.starts_with('.') || PASSED_OVER.contains(&name);
            if !path.is_dir() {
                if !is_foreign && name.ends_with(".toml") && FileKind::of(path) == FileKind::Matrix
                {
                    is_empty = false;
                    let faults = self.file(path).err().unwrap_or_default();
                    self.note(faults);
                }
            } else if entry.depth() > 0 && (is_foreign || staged.iter().any(|dir| dir == path)) {
                if entry.file_type().is_dir() {
                    walk.skip_current_dir();
                }
            } else if load::holds_scenarios(path) {
                is_empty = false;
                staged.extend(self.suite(path)?);
            }
        }
        // Whatever TOML it has is then taken for scenarios, so that their faults are shown.
        if is_empty {
            self.suite(root)?;
        }
        Ok(())
    }

    /// Returns what its scenarios stage, in which there is no need to look for more of them.
    fn suite(&mut self, path: &Utf8Path) -> Result<Vec<Utf8PathBuf>, Diagnostic> {
        let files = load::scenario_files("".into(), path.as_str())
            .map_err(|message| Diagnostic::about(path, message))?;
        let (mut faults, mut staged) = (Diagnostics::default(), Vec::new());
        let drafts = load::suite(files.clone(), &mut faults);
        for draft in &drafts {
            if files.contains(&draft.top.source.path) {
                self.scenario(draft, &drafts);
            }
            staged.extend(draft.scenario.staged.values().cloned());
            staged.extend(draft.scenario.fixture.clone());
        }
        self.note(faults);
        Ok(staged)
    }

    fn scenario(&mut self, draft: &Draft, suite: &[Draft]) {
        if self.seen.contains(&draft.top.source.path) {
            return;
        }
        self.seen.push(draft.top.source.path.clone());
        self.scenarios += 1;
        for allowed in &draft.allowed {
            let (rule, known) =
                (allowed.value.split(':').next().unwrap_or_default(), RULES.map(|(id, _)| id));
            if !known.contains(&rule) {
                self.errors.push(allowed.place.error(not_one_of("rule", rule, known)));
            }
        }
        let scenario = &draft.scenario;
        let rulebook =
            scenario.quotes_rules().then(|| Rulebook::of(std::slice::from_ref(scenario)));
        let rulebook = rulebook.and_then(|it| self.errors.note(it)).unwrap_or_default();
        let subject = Subject { draft, suite, workspace: scenario.workspace(), rulebook };
        for (rule, find) in RULES {
            for Finding { subject, diagnostic } in find(&subject) {
                let single = format!("{rule}:{subject}");
                let allows = |entry: &str| entry == rule || entry.eq_ignore_ascii_case(&single);
                if !draft.allowed.iter().any(|entry| allows(&entry.value)) {
                    let entry = toml::Value::from(single);
                    let note =
                        format!("if it is meant, add to the scenario: lint.allow = [{entry}]");
                    self.findings.push(diagnostic.found_by(rule).with_note(note));
                }
            }
        }
    }

    fn note(&mut self, faults: Diagnostics) {
        for fault in faults {
            let list =
                if fault.rule == Some(UNFILLED) { &mut self.findings } else { &mut self.errors };
            list.push(fault);
        }
    }
}
