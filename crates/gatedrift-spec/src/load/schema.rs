//! JSON Schemas of the files that users write, for their editors.

use gatedrift_calls::PackSource;
use schemars::schema_for;

use crate::load::file::{MatrixFile, PressureFile, RubricFile, ScenarioFile};

/// The schema of one kind of file.
pub struct Schema {
    pub name: &'static str,
    generate: fn() -> schemars::Schema,
}

impl Schema {
    pub const ALL: [Self; 5] = [
        Self { name: "scenario", generate: || schema_for!(ScenarioFile) },
        Self { name: "matrix", generate: || schema_for!(MatrixFile) },
        Self { name: "rubric", generate: || schema_for!(RubricFile) },
        Self { name: "pack", generate: PackSource::schema },
        Self { name: "pressure", generate: || schema_for!(PressureFile) },
    ];

    pub fn json(&self) -> String {
        format!("{:#}\n", (self.generate)().as_value())
    }
}
