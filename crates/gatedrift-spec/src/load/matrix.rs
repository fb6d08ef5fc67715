//! A matrix, from its file and the scenarios that it names.

use std::ops::RangeInclusive;
use std::sync::Arc;

use camino::Utf8Path;

use super::discover::FileKind;
use super::scenario::Draft;
use super::tier::{self, Part};
use super::{discover, suite};
use crate::load::file::{ContainerTable, MatrixFile, ReplaceTable, VariantTable};
use crate::model::{Container, Judge, Matrix, Pressure, Replacement, Tier, Variant, VariantSource};
use crate::source::name::{check_unique, named};
use crate::source::{Diagnostic, Diagnostics, Place, Placed, Source};

impl Matrix {
    pub fn load(path: &Utf8Path) -> Result<Self, Diagnostics> {
        let (matrix, _, faults) = Self::draft(path)?;
        faults.or(matrix)
    }

    /// A matrix whose scenarios may be yet to come, in the folder `awaited`.
    pub fn load_awaiting(path: &Utf8Path, awaited: &Utf8Path) -> Result<Self, Diagnostics> {
        let (matrix, _, faults) = Self::read(path, Some(awaited))?;
        faults.or(matrix)
    }

    /// A matrix file, or else a scenario or a folder of them, which then has no tiers.
    pub fn load_or_gather(path: &Utf8Path) -> Result<Self, Diagnostics> {
        if FileKind::of(path) == FileKind::Matrix {
            return Self::load(path);
        }
        let files = discover::scenario_files("".into(), path.as_str())
            .map_err(|message| Diagnostic::about(path, message))?;
        let mut faults = Diagnostics::default();
        let drafts = suite::load(files.clone(), &mut faults).into_iter();
        let named = drafts.filter(|draft| files.contains(&draft.top.source.path));
        faults.or(Self::without_tiers(named.map(|draft| draft.scenario).collect()))
    }

    /// The matrix as far as it could be loaded, with its scenarios' drafts and its faults.
    pub(crate) fn draft(path: &Utf8Path) -> Result<(Self, Vec<Draft>, Diagnostics), Diagnostic> {
        Self::read(path, None)
    }

    fn read(
        path: &Utf8Path,
        awaited: Option<&Utf8Path>,
    ) -> Result<(Self, Vec<Draft>, Diagnostics), Diagnostic> {
        let source = read(path)?;
        let (file, top): (MatrixFile, _) = (source.parse()?, source.top());
        let mut faults = Diagnostics::default();

        let drafts = scenarios(&file, &top, awaited, &mut faults);
        for place in drafts.iter().filter_map(|draft| draft.user.as_ref()) {
            if file.user.is_none() {
                let remedy = "add a [user] table to the matrix, with a `host` and a `model`";
                faults.push(place.error(format!("nobody plays this user; {remedy}")));
            }
        }
        let judge =
            Placed::one(file.judge.as_ref(), &top, "judge").map(|Placed { value, place }| {
                let votes = within(value.votes.unwrap_or(1), 1..=25, &place.key("votes"))?;
                Ok(Judge { tier: tier::load(value, &place, Part::Judge)?, votes })
            });
        let user = file.user.as_ref().map(|user| tier::load(user, &top.key("user"), Part::User));
        let container = file.container.as_ref().map(|it| container(it, &top.key("container")));
        let trials = within(file.trials.unwrap_or(5), 1..=1_000_000, &top.key("trials"));
        let retries = within(file.retries.unwrap_or(2), 0..=100, &top.key("retries"));
        let mut matrix = Self {
            path: source.path.clone(),
            scenarios: drafts.iter().map(|draft| draft.scenario.clone()).collect(),
            trials: faults.note(trials).unwrap_or_default(),
            retries: faults.note(retries).unwrap_or_default(),
            early_stop: file.early_stop,
            tiers: tiers(&file, &top, &mut faults),
            variants: variants(&file, &top, &mut faults),
            judge: judge.and_then(|judge| faults.note(judge)),
            user: user.and_then(|user| faults.note(user)),
            container: container.and_then(|container| faults.note(container)),
        };
        faults.note(matrix.press_scenarios());
        Ok((matrix, drafts, faults))
    }
}

/// A scenario, or a folder of them, is what a new user is most likely to give in a matrix's place.
fn read(path: &Utf8Path) -> Result<Arc<Source>, Diagnostic> {
    let mistaken = |what| {
        let remedy =
            "give a matrix, the file that names the scenarios and the tiers to run them on";
        Err(Diagnostic::about(path, format!("this is {what}; {remedy}")))
    };
    if path.is_dir() {
        return mistaken("a folder");
    }
    let source = Source::read(path)?;
    let is_matrix = ["scenarios", "tier"].iter().any(|key| source.outline().contains_key(*key));
    if !is_matrix && FileKind::of(path) == FileKind::Scenario {
        return mistaken("a scenario");
    }
    Ok(source)
}

fn scenarios(
    file: &MatrixFile,
    top: &Place,
    awaited: Option<&Utf8Path>,
    faults: &mut Diagnostics,
) -> Vec<Draft> {
    let Some(written) = &file.scenarios else {
        if awaited.is_none() {
            faults.push(
                top.error("the matrix has no scenarios; add `scenarios = [\"FOLDER\"]` at its top"),
            );
        }
        return Vec::new();
    };
    let mut files = Vec::new();
    for Placed { value, place } in Placed::each(written.iter(), top, "scenarios") {
        let found = discover::scenario_files(place.dir(), value);
        if found.is_err() && awaited.is_some_and(|dir| discover::takes_in(place.dir(), value, dir))
        {
            continue;
        }
        files
            .extend(faults.note(found.map_err(|message| place.error(message))).unwrap_or_default());
    }
    suite::load(files, faults)
}

fn tiers(file: &MatrixFile, top: &Place, faults: &mut Diagnostics) -> Vec<Tier> {
    if file.tier.is_empty() {
        faults.push(top.error("the matrix has no tier; add a [[tier]] with a `name` and a `host`"));
    }
    let tables = Placed::each(&file.tier, top, "tier");
    let tiers: Vec<Tier> = tables
        .filter_map(|table| faults.note(tier::load(table.value, &table.place, Part::Agent)))
        .collect();
    check_unique("tier", tiers.iter().map(|tier| (&*tier.name, tier.place.key("name"))), faults);
    tiers
}

fn variants(file: &MatrixFile, top: &Place, faults: &mut Diagnostics) -> Vec<Variant> {
    let tables = || Placed::each(&file.variant, top, "variant");
    check_unique("variant", tables().map(|t| (&*t.value.name, t.place.key("name"))), faults);
    tables().filter_map(|table| faults.note(variant(table.value, &table.place))).collect()
}

fn variant(variant: &VariantTable, table: &Place) -> Result<Variant, Diagnostic> {
    let source = match (&variant.rev, variant.skill.unwrap_or(true)) {
        (None, true) => VariantSource::WorkingTree,
        (None, false) => VariantSource::NoSkill,
        (Some(rev), true) if rev.trim().is_empty() || rev.starts_with('-') => {
            return Err(table
                .key("rev")
                .error("give a git revision, such as \"main\" or \"HEAD~1\""));
        }
        (Some(rev), true) => VariantSource::Revision(rev.clone()),
        (Some(_), false) => return Err(table.error("keep one of `rev` and `skill = false`")),
    };
    // Without the skill, checks are meant to fail.
    let advisory = variant.advisory.unwrap_or(source == VariantSource::NoSkill);
    if source == VariantSource::NoSkill && !variant.replace.is_empty() {
        return Err(table.error("keep one of `replace` and `skill = false`"));
    }
    let place = table.key("pressure");
    let find = |it: &String| Pressure::find(it, |path| place.file(path), |why| place.error(why));
    Ok(Variant {
        name: named(&variant.name, &table.key("name"))?,
        source,
        replace: Placed::each(&variant.replace, table, "replace")
            .map(replacement)
            .collect::<Result<_, _>>()?,
        pressure: variant.pressure.as_ref().map(find).transpose()?,
        advisory,
        scenarios: None,
    })
}

fn replacement(table: Placed<&ReplaceTable>) -> Result<Replacement, Diagnostic> {
    let (ReplaceTable { old, new }, place) = (table.value, table.place.key("old"));
    if old.trim().is_empty() {
        return Err(place.error("there are no words here; quote those that are to be replaced"));
    }
    if old == new {
        return Err(table.place.key("new").error("these are the same words as `old`; change them"));
    }
    Replacement::new(old, new, place.clone())
        .ok_or_else(|| place.error("this is too long to look for; replace it in parts"))
}

fn container(container: &ContainerTable, table: &Place) -> Result<Container, Diagnostic> {
    let is_name = |name: &str| {
        name.starts_with(|c: char| c.is_ascii_alphanumeric()) && !name.contains(char::is_whitespace)
    };
    match (&container.file, &container.image) {
        (Some(file), None) => table.key("file").file(file).map(Container::File),
        (None, Some(name)) if is_name(name) => Ok(Container::Image(name.clone())),
        (None, Some(_)) => Err(table.key("image").error("name an image, such as \"agents:1.2\"")),
        _ => Err(table.error("give one of `file` and `image`")),
    }
}

fn within(number: u32, range: RangeInclusive<u32>, place: &Place) -> Result<u32, Diagnostic> {
    let (least, most) = (range.start(), range.end());
    let fault = || place.error(format!("{number} is out of range; use {least} to {most}"));
    range.contains(&number).then_some(number).ok_or_else(fault)
}
