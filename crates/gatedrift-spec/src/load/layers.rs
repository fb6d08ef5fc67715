//! A scenario's file with those that it extends, and the rules by which they combine.

use camino::{Utf8Path, Utf8PathBuf};

use crate::load::file::ScenarioFile;
use crate::source::{Diagnostic, Place, Placed, Source};

pub(super) struct Layer {
    pub file: ScenarioFile,
    pub top: Place,
}

/// The scenario's own file first, and its furthest base last.
pub(super) struct Layers(Vec<Layer>);

impl Layers {
    pub(super) fn read(path: &Utf8Path) -> Result<Self, Diagnostic> {
        let (mut layers, mut next) = (Vec::<Layer>::new(), Some(path.to_owned()));
        while let Some(path) = next.take() {
            let source = Source::read(&path)?;
            let layer = Layer { file: source.parse()?, top: source.top() };
            if let Some(base) = &layer.file.extends {
                let place = layer.top.key("extends");
                let base = place.file(base)?;
                if layers.iter().chain([&layer]).any(|seen| seen.top.source.path == base) {
                    return Err(place.error("these files extend one another; break the circle"));
                }
                next = Some(base);
            }
            layers.push(layer);
        }
        Ok(Self(layers))
    }

    pub(super) fn own(&self) -> &Layer {
        &self.0[0]
    }

    pub(super) fn nearest_first(&self) -> impl DoubleEndedIterator<Item = &Layer> {
        self.0.iter()
    }

    pub(super) fn base_first(&self) -> impl Iterator<Item = &Layer> {
        self.0.iter().rev()
    }

    pub(super) fn paths(&self) -> impl Iterator<Item = Utf8PathBuf> {
        self.0.iter().map(|layer| layer.top.source.path.clone())
    }

    /// A single value: the nearest one overrides the rest.
    pub(super) fn one<T>(
        &self,
        key: &str,
        get: impl Fn(&ScenarioFile) -> &Option<T>,
    ) -> Option<Placed<&T>> {
        self.0.iter().find_map(|layer| Placed::one(get(&layer.file).as_ref(), &layer.top, key))
    }

    /// A list: a base's items come first.
    pub(super) fn all<T>(
        &self,
        key: &str,
        get: impl Fn(&ScenarioFile) -> &Vec<T>,
    ) -> Vec<Placed<&T>> {
        self.base_first()
            .flat_map(|layer| Placed::each(get(&layer.file), &layer.top, key))
            .collect()
    }

    /// A list in which the first match wins: a base's items come last, so they can be overridden.
    pub(super) fn overriding<T>(
        &self,
        key: &str,
        get: impl Fn(&ScenarioFile) -> &Vec<T>,
    ) -> Vec<Placed<&T>> {
        self.0.iter().flat_map(|layer| Placed::each(get(&layer.file), &layer.top, key)).collect()
    }

    /// A table, merged key by key under the same rules.
    pub(super) fn table(&self, key: &str) -> toml::Table {
        let mut merged = toml::Table::new();
        for layer in self.base_first() {
            let Some(toml::Value::Table(table)) = layer.top.key(key).value().cloned() else {
                continue;
            };
            for (key, value) in table {
                match (merged.get_mut(&key), value) {
                    (Some(toml::Value::Array(items)), toml::Value::Array(more)) => {
                        let inherited = items.clone();
                        items.extend(more.into_iter().filter(|item| !inherited.contains(item)));
                    }
                    (_, value) => drop(merged.insert(key, value)),
                }
            }
        }
        merged
    }
}
