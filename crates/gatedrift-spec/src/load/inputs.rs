//! A scenario's `[[input]]` tables, sorted by who may see them.

use std::collections::BTreeMap;

use camino::{Utf8Path, Utf8PathBuf};
use gatedrift_archive::Bytes;

use super::layers::Layers;
use crate::load::file::{InputRole, InputTable};
use crate::source::{Diagnostic, Diagnostics, Place, Placed, Source, read_input};

#[derive(Default)]
pub(super) struct Inputs {
    pub staged: BTreeMap<String, Placed<Utf8PathBuf>>,
    /// What follows the user's first words.
    pub attachments: String,
    pub expected: BTreeMap<String, Bytes>,
    pub expected_files: Vec<Placed<Utf8PathBuf>>,
}

impl Inputs {
    pub(super) fn load(layers: &Layers, faults: &mut Diagnostics) -> Self {
        let mut inputs = Self::default();
        for Placed { value, place } in layers.all("input", |file| &file.input) {
            faults.note(inputs.add(value, &place));
        }
        inputs
    }

    fn add(&mut self, input: &InputTable, table: &Place) -> Result<(), Diagnostic> {
        let place = table.key("path");
        let name = Utf8Path::new(&input.path).file_name().unwrap_or_default();
        if input.at.is_some() && input.role != InputRole::Staged {
            return Err(table.key("at").error("only a staged input has a place; remove `at`"));
        }
        match input.role {
            InputRole::Staged => {
                let at = table.key("at").in_workspace(input.at.as_deref().unwrap_or(name))?;
                let value = place.existing(&input.path)?;
                let earlier = self.staged.insert(at.clone(), Placed { value, place });
                if earlier.is_some_and(|earlier| earlier.place.shares_file(table)) {
                    return Err(
                        table.error(format!("two inputs go to `{at}`; give one another `at`"))
                    );
                }
            }
            InputRole::Attached => {
                let file = Source::read(&place.file(&input.path)?)?;
                self.attachments += &attachment(name, &file.text);
            }
            InputRole::Expected => {
                let path = place.file(&input.path)?;
                let bytes = read_input(&path)?;
                if self.expected.insert(name.into(), Bytes(bytes)).is_some() {
                    return Err(
                        place.error(format!("two expected files are named `{name}`; rename one"))
                    );
                }
                self.expected_files.push(Placed { value: path, place });
            }
        }
        Ok(())
    }
}

/// The fence is longer than any run of backticks in the text, which so cannot close it.
fn attachment(name: &str, text: &str) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    let text = text.strip_suffix('\n').unwrap_or(text);
    format!("\n\n{name}:\n\n{fence}\n{text}\n{fence}")
}
