//! A rubric by its reference: a built-in one's name or a path, and then perhaps `:SUBSET`.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};

use camino::{Utf8Path, Utf8PathBuf};

use super::check::Setting;
use crate::load::file::{CheckTable, RubricFile};
use crate::model::{Check, Rubric, RubricRule};
use crate::source::name::{check_unique, is_path};
use crate::source::spelling::not_one_of;
use crate::source::{Diagnostic, Diagnostics, Place, Placed, Source};

const BUILT_IN: [(&str, &str); 2] = [
    ("manners", include_str!("../../rubrics/manners.toml")),
    ("risky", include_str!("../../rubrics/risky.toml")),
];

impl Rubric {
    /// A reference without its subset.
    pub fn location(reference: &str) -> &str {
        split(reference).0
    }

    pub fn built_in_texts() -> impl Iterator<Item = &'static str> {
        BUILT_IN.into_iter().map(|(_, text)| text)
    }

    /// Reads a rubric by itself, such as `manners`, `manners:rehearsal` or `./mine.toml`.
    ///
    /// With no scenario, its selectors are not held to any packs, and an absence check that names
    /// no control has the probe.
    pub fn load(reference: &str) -> Result<Self, Diagnostics> {
        let mut faults = Diagnostics::default();
        let error = |message| Diagnostic::about(reference.into(), message);
        let rubric = Chosen::find(reference, |path| Ok(path.into()), error, &mut faults)?;
        let checks = rubric.checks(&Setting::ANY, &mut faults);
        let checks = checks.into_iter().map(|check| check.value).collect();
        let rules = rubric.file.check.iter().map(|it| it.rule.as_ref().unwrap_or(&it.id).clone());
        let rules = rules.collect();
        faults.or(Self {
            name: rubric.name,
            description: rubric.file.description.clone(),
            checks,
            rules,
        })
    }
}

/// A rubric's file, and the part of it that was asked for.
pub(super) struct Chosen {
    name: String,
    file: Arc<RubricFile>,
    source: Arc<Source>,
    subset: Option<Vec<String>>,
}

impl Chosen {
    pub(super) fn named_at(
        reference: &str,
        place: &Place,
        faults: &mut Diagnostics,
    ) -> Result<Self, Diagnostic> {
        Self::find(reference, |path| place.file(path), |message| place.error(message), faults)
    }

    fn find(
        reference: &str,
        resolve: impl Fn(&str) -> Result<Utf8PathBuf, Diagnostic>,
        error: impl Fn(String) -> Diagnostic,
        faults: &mut Diagnostics,
    ) -> Result<Self, Diagnostic> {
        let (location, subset) = split(reference);
        let source = match BUILT_IN.into_iter().find(|(name, _)| *name == location) {
            Some((name, text)) => Source::new(format!("{name}.toml"), text),
            None if is_path(location) => Source::read(&resolve(location)?)?,
            None => {
                let unknown = not_one_of("rubric", location, BUILT_IN.map(|(name, _)| name));
                let example = format!("\"./{location}.toml\"");
                return Err(error(format!(
                    "{unknown} (one of your own is a path, such as {example})"
                )));
            }
        };
        let (source, file) = parse_once(source)?;
        check_whole(&file, &source.top(), faults);
        let stem = Utf8Path::new(location).file_stem().unwrap_or(location);
        let name = subset.map_or(stem.into(), |subset| format!("{stem}:{subset}"));
        let members = |subset| {
            let unknown =
                || error(not_one_of("subset", subset, file.subsets.keys().map(|key| &**key)));
            file.subsets.get(subset).cloned().ok_or_else(unknown)
        };
        Ok(Self { subset: subset.map(members).transpose()?, name, file, source })
    }

    /// `None` for one that is built in.
    pub(super) fn path(&self) -> Option<Utf8PathBuf> {
        Some(self.source.path.clone()).filter(|path| path.is_absolute())
    }

    pub(super) fn tables(&self) -> impl Iterator<Item = Placed<&CheckTable>> {
        Placed::each(&self.file.check, &self.source.top(), "check").filter(|check| {
            let is_member =
                |members: &Vec<String>| members.iter().any(|m| answers_to(check.value, m));
            self.subset.as_ref().is_none_or(is_member)
        })
    }

    pub(super) fn checks(&self, setting: &Setting, faults: &mut Diagnostics) -> Vec<Placed<Check>> {
        let load = |Placed { value: table, place }: Placed<&CheckTable>| {
            let mut check = faults.note(setting.check(table, &place))?;
            let rule = table.rule.as_ref().unwrap_or(&table.id).clone();
            check.rubric = Some(RubricRule { rubric: self.name.clone(), rule });
            Some(Placed { value: check, place })
        };
        self.tables().filter_map(load).collect()
    }
}

type Parsed = (Arc<Source>, Arc<RubricFile>);

/// Hundreds of scenarios may share a rubric, so the last parse of each file is kept.
fn parse_once(source: Arc<Source>) -> Result<Parsed, Diagnostic> {
    static PARSED: Mutex<BTreeMap<Utf8PathBuf, Parsed>> = Mutex::new(BTreeMap::new());
    let mut parsed = PARSED.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(known) = parsed.get(&source.path).filter(|(known, _)| known.text == source.text) {
        return Ok(known.clone());
    }
    let file = Arc::new(source.parse()?);
    parsed.insert(source.path.clone(), (source.clone(), Arc::clone(&file)));
    Ok((source, file))
}

/// The rubric, and the subset if there is one.
pub(super) fn split(reference: &str) -> (&str, Option<&str>) {
    match reference.rsplit_once(':') {
        Some((location, subset)) if !is_path(subset) => (location, Some(subset)),
        _ => (reference, None),
    }
}

fn answers_to(check: &CheckTable, member: &str) -> bool {
    check.id == member || check.rule.as_deref() == Some(member)
}

fn check_whole(file: &RubricFile, top: &Place, faults: &mut Diagnostics) {
    if file.check.is_empty() {
        faults.push(top.key("check").error("the rubric is empty; add a [[check]]"));
    }
    let checks = Placed::each(&file.check, top, "check");
    check_unique("check", checks.map(|check| (&*check.value.id, check.place.key("id"))), faults);
    for (name, members) in &file.subsets {
        let subsets = top.key("subsets");
        if members.is_empty() {
            faults.push(subsets.key(name).error("the subset is empty; list its rules"));
        }
        for Placed { value: member, place } in Placed::each(members, &subsets, name) {
            if !file.check.iter().any(|check| answers_to(check, member)) {
                let rules =
                    file.check.iter().map(|check| check.rule.as_deref().unwrap_or(&check.id));
                faults.push(place.error(not_one_of("rule", member, rules)));
            }
        }
    }
}
