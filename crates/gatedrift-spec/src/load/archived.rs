//! The scenarios that an archive keeps.

use gatedrift_archive::{Archive, Error, Redactor};
use serde_json::Value;

use crate::legacy;
use crate::model::Scenario;

impl Scenario {
    /// With their checks, as they were when the campaign started.
    pub fn archived(archive: &Archive) -> Result<Vec<Self>, Error> {
        let decode = |mut stored: Value| {
            for rules in ["checks", "measures"] {
                stored.get_mut(rules).into_iter().for_each(disarm_marks);
            }
            legacy::scenario::upgrade(&mut stored);
            serde_json::from_value(stored).map_err(|error| Error::Damaged {
                path: archive.root().join("inputs/scenarios.json"),
                detail: error.to_string(),
            })
        };
        archive.scenarios()?.into_iter().map(decode).collect()
    }
}

/// In a pattern or a glob, the mark of a redacted secret would match any one of its letters.
fn disarm_marks(value: &mut Value) {
    match value {
        Value::String(text) => *text = text.replace(Redactor::MARK, "<redacted>"),
        Value::Array(items) => items.iter_mut().for_each(disarm_marks),
        Value::Object(table) => table.values_mut().for_each(disarm_marks),
        _ => {}
    }
}
