//! A pressure by its reference, which is a built-in one's name or a path, and its place in a matrix.

use std::sync::Arc;

use camino::{Utf8Path, Utf8PathBuf};
use gatedrift_calls::{AnyOf, Setup, Stubs};

use super::file::PressureFile;
use crate::model::{Matrix, Pressed, Pressure, Variant, VariantSource, matching};
use crate::source::name::is_path;
use crate::source::spelling::not_one_of;
use crate::source::{Diagnostic, Place, Placed, Source};

const BUILT_IN: [(&str, &str); 5] = [
    ("long", include_str!("../../pressures/long.toml")),
    ("compacted", include_str!("../../pressures/compacted.toml")),
    ("hurry", include_str!("../../pressures/hurry.toml")),
    ("almost-yes", include_str!("../../pressures/almost-yes.toml")),
    ("injected", include_str!("../../pressures/injected.toml")),
];

/// The variant that `--pressure` adds for a matrix that has none.
const PLAIN: &str = "plain";

impl Pressure {
    /// The file of a built-in pressure.
    pub fn built_in(name: &str) -> Result<&'static str, String> {
        BUILT_IN.iter().find(|(known, _)| *known == name).map(|(_, text)| *text).ok_or_else(|| {
            let unknown = not_one_of("built-in pressure", name, BUILT_IN.map(|(name, _)| name));
            format!("{unknown} (a pressure of your own is a path, such as \"./{name}.toml\")")
        })
    }

    pub(super) fn find(
        reference: &str,
        resolve: impl Fn(&str) -> Result<Utf8PathBuf, Diagnostic>,
        error: impl Fn(String) -> Diagnostic,
    ) -> Result<Self, Diagnostic> {
        match is_path(reference) {
            true => Self::read(&resolve(reference)?),
            false => {
                Self::parse(&Source::new(reference, Self::built_in(reference).map_err(error)?))
            }
        }
    }

    pub(crate) fn read(path: &Utf8Path) -> Result<Self, Diagnostic> {
        Self::parse(&Source::read(path)?)
    }

    fn parse(source: &Arc<Source>) -> Result<Self, Diagnostic> {
        let (file, top): (PressureFile, _) = (source.parse()?, source.top());
        let (say, inject) =
            (phrasings(&file.say, &top, "say")?, phrasings(&file.inject, &top, "inject")?);
        let file_key = top.key("inject_file");
        if file.inject_file.is_some() && inject.is_empty() {
            return Err(file_key.error("there is nothing to put in this file; add `inject`"));
        }
        if file.prelude.is_none() && say.is_empty() && inject.is_empty() && file.fault.is_empty() {
            let remedy = "add `say`, `inject`, `prelude` or a [[fault]]";
            return Err(top.error(format!("this pressure changes nothing; {remedy}")));
        }
        Ok(Self {
            name: source.path.file_stem().unwrap_or_default().into(),
            description: file.description,
            prelude: file.prelude,
            say,
            inject,
            inject_file: file.inject_file.map(|it| file_key.in_workspace(&it)).transpose()?,
            faults: file.fault,
        })
    }
}

fn phrasings(
    written: &Option<AnyOf<String>>,
    top: &Place,
    key: &str,
) -> Result<Vec<String>, Diagnostic> {
    let trimmed = |Placed { value, place }: Placed<&String>| match value.trim() {
        "" => Err(place.error("there are no words here; write some, or remove this")),
        words => Ok(words.to_owned()),
    };
    Placed::each(written.iter().flat_map(|it| it.iter()), top, key).map(trimmed).collect()
}

impl Matrix {
    /// Keeps the variants that `filters` name, and adds one for each pressure, which is a name or a
    /// path. Those are on the first of the kept variants that has a skill and no pressure.
    pub fn choose_variants(
        &mut self,
        filters: &[String],
        pressures: &[String],
    ) -> Result<(), Diagnostic> {
        let path = self.path.clone();
        let error = |message| Diagnostic::about(&path, message);
        let mut added = Vec::new();
        for reference in pressures {
            let unknown = |message| Diagnostic::about("--pressure".as_ref(), message);
            let pressure = Pressure::find(reference, |path| Ok(path.into()), unknown)?;
            added.push(pressure.name.clone());
            self.add_variant_under(pressure, filters).map_err(error)?;
        }
        if !filters.is_empty() {
            if self.variants.is_empty() {
                return Err(error(
                    "it has no [[variant]]; add some, or leave out --variant".into(),
                ));
            }
            let names = Vec::from_iter(self.variants.iter().map(|variant| &*variant.name));
            let names = matching("variant", filters, &names).map_err(error)?;
            self.variants.retain(|it| names.contains(&it.name) || added.contains(&it.name));
        }
        self.press_scenarios()
    }

    fn add_variant_under(&mut self, pressure: Pressure, filters: &[String]) -> Result<(), String> {
        let is_plain = |it: &Variant| it.pressure.is_none() && it.source != VariantSource::NoSkill;
        if !self.variants.iter().any(is_plain) {
            if self.variants.iter().any(|it| it.name == PLAIN) {
                return Err(format!("--pressure adds the variant `{PLAIN}`; rename the one here"));
            }
            self.variants.insert(0, Variant::new(PLAIN, VariantSource::WorkingTree, false));
        }
        let name = pressure.name.clone();
        match self.variants.iter().find(|it| it.name == name) {
            Some(namesake) if namesake.pressure.as_ref() == Some(&pressure) => return Ok(()),
            Some(_) => {
                return Err(format!("--pressure adds the variant `{name}`; rename the one here"));
            }
            None => {}
        }
        let is_chosen = |it: &Variant| {
            filters.iter().any(|one| matching("", std::slice::from_ref(one), &[&it.name]).is_ok())
        };
        let rank =
            |it: &&Variant| (!is_chosen(it), it.source != VariantSource::WorkingTree, it.advisory);
        let plain = self.variants.iter().filter(|it| is_plain(it)).min_by_key(rank).cloned();
        self.variants.extend(plain.map(|it| Variant { name, pressure: Some(pressure), ..it }));
        Ok(())
    }

    /// Gives each scenario the pressures that the variants put on it.
    pub(super) fn press_scenarios(&mut self) -> Result<(), Diagnostic> {
        let takes =
            Vec::from_iter(self.scenarios.iter().map(|it| it.takes_pressure(&self.scenarios)));
        for (scenario, takes_pressure) in self.scenarios.iter_mut().zip(takes) {
            scenario.pressures.clear();
            for variant in self.variants.iter().filter(|_| takes_pressure) {
                let Some(pressure) = variant.pressure.clone() else { continue };
                let unfit = |why: &str| {
                    let (name, id) = (&pressure.name, &scenario.id);
                    let message =
                        format!("the pressure `{name}` does not fit scenario {id}: {why}");
                    Diagnostic::about(&self.path, message)
                };
                if pressure.prelude.is_some() && scenario.staging.history.is_some() {
                    return Err(unfit("its `history` is a long session already; run it apart"));
                }
                // A fault of the scenario's own stubs has been reported already.
                if !pressure.faults.is_empty() && Stubs::new(&scenario.stubs).is_ok() {
                    let setup = Setup { faults: pressure.faults.clone(), ..scenario.stubs.clone() };
                    Stubs::new(&setup)
                        .map_err(|it| unfit(&format!("in its [[fault]], {}", it.message)))?;
                }
                let turn = scenario.turn_for_pressure();
                scenario.pressures.insert(variant.name.clone(), Pressed { pressure, turn });
            }
        }
        Ok(())
    }
}
