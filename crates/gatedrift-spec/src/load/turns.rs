//! What the user says: the scripted turns and a simulated user's brief, with variables filled in.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

use camino::Utf8PathBuf;
use regex::{Captures, Regex};

use super::layers::{Layer, Layers};
use crate::model::SimulatedUser;
use crate::source::spelling::did_you_mean;
use crate::source::{Diagnostic, Diagnostics, Place, Placed, Source};

/// The one fault of loading that `lint` reports as a finding, since an import can leave it.
pub(crate) const UNFILLED: &str = "unfilled-variable";

const DEFAULT_MAX_TURNS: u32 = 8;

/// Capitals only, so that the `{{ braces }}` of templates and workflows stay text.
pub static VARIABLE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\{\{([A-Z][A-Z0-9_]*)\}\}").expect("the pattern is valid"));

/// Something that the user says, and where it was written.
#[derive(Clone, Debug)]
pub(crate) struct Words {
    pub text: String,
    place: Place,
    file: Option<Arc<Source>>,
}

impl Words {
    /// From whichever of two keys `table` has: the text itself, or a file that holds it.
    fn read(
        table: &Place,
        (text_key, text): (&str, &Option<String>),
        (file_key, file): (&str, &Option<String>),
    ) -> Result<Self, Diagnostic> {
        let words = match (text, file) {
            (Some(text), None) => {
                Self { text: text.clone(), place: table.key(text_key), file: None }
            }
            (None, Some(path)) => {
                let place = table.key(file_key);
                let file = Source::read(&place.file(path)?)?;
                Self { text: file.text.trim_end().into(), place, file: Some(file) }
            }
            _ => return Err(table.error(format!("give one of `{text_key}` and `{file_key}`"))),
        };
        if words.text.trim().is_empty() {
            return Err(words.place.error("there are no words here; write what the user says"));
        }
        Ok(words)
    }

    /// Points at `phrase`, or at the whole if the phrase came from a variable or an escape.
    pub(crate) fn error_at(&self, phrase: &str, message: impl Into<String>) -> Diagnostic {
        let (source, within) = match &self.file {
            Some(file) => (file, 0..file.text.len()),
            None => (&self.place.source, self.place.span()),
        };
        match source.text[within.clone()].find(phrase).map(|at| within.start + at) {
            Some(start) => Diagnostic::at(source, start..start + phrase.len(), message),
            None => self.place.error(message),
        }
    }

    fn fill(mut self, vars: &BTreeMap<&str, &str>, faults: &mut Diagnostics) -> Self {
        let filled = VARIABLE.replace_all(&self.text, |found: &Captures| {
            let (whole, [name]) = found.extract();
            let value = vars.get(name).unwrap_or_else(|| {
                let hint = did_you_mean(name, vars.keys().copied())
                    .unwrap_or_else(|| format!("add `{name} = \"…\"` under [vars]"));
                let fault = self.error_at(whole, format!("`{whole}` has no value; {hint}"));
                faults.push(fault.found_by(UNFILLED));
                &whole
            });
            (*value).to_owned()
        });
        self.text = filled.into_owned();
        self
    }
}

pub(super) struct Conversation {
    pub turns: Vec<Words>,
    pub user: Option<Placed<SimulatedUser>>,
    pub brief_file: Option<Utf8PathBuf>,
}

impl Conversation {
    pub(super) fn load(layers: &Layers, faults: &mut Diagnostics) -> Self {
        let vars = variables(layers, faults);
        let written = layers.nearest_first().map(turns).find(|turns| !turns.is_empty());
        let written = written.unwrap_or_else(|| {
            let message = "the user says nothing; add `prompt`, `prompt_file` or [[turn]] tables";
            vec![Err(layers.own().top.error(message))]
        });
        let turns =
            written.into_iter().filter_map(|turn| Some(faults.note(turn)?.fill(&vars, faults)));
        let mut conversation = Self { turns: turns.collect(), user: None, brief_file: None };
        conversation.add_user(layers, &vars, faults);
        conversation
    }

    fn add_user(&mut self, layers: &Layers, vars: &BTreeMap<&str, &str>, faults: &mut Diagnostics) {
        let tables = || {
            let layers = layers.nearest_first();
            layers.filter_map(|layer| Placed::one(layer.file.user.as_ref(), &layer.top, "user"))
        };
        let briefed = tables().find(|t| t.value.brief.is_some() || t.value.brief_file.is_some());
        let Some(Placed { value: table, place }) = briefed.or_else(|| tables().next()) else {
            return;
        };
        let brief = Words::read(&place, ("brief", &table.brief), ("brief_file", &table.brief_file));
        let Some(brief) = faults.note(brief).map(|brief| brief.fill(vars, faults)) else { return };
        let max_turns = tables().find_map(|table| table.value.max_turns);
        let max_turns = max_turns.map_or(DEFAULT_MAX_TURNS, Into::into);
        self.brief_file = brief.file.map(|file| file.path.clone());
        self.user = Some(Placed { value: SimulatedUser { brief: brief.text, max_turns }, place });
    }

    /// The highest turn that a trial can reach.
    pub(super) fn last_turn(&self) -> u32 {
        let answers = self.user.as_ref().map_or(0, |user| user.value.max_turns);
        (self.turns.len().max(1) as u32).saturating_add(answers)
    }
}

fn turns(Layer { file, top }: &Layer) -> Vec<Result<Words, Diagnostic>> {
    match (file.prompt.is_some() || file.prompt_file.is_some(), file.turn.is_empty()) {
        (true, true) => {
            vec![Words::read(top, ("prompt", &file.prompt), ("prompt_file", &file.prompt_file))]
        }
        (true, false) => {
            let message = "there is a prompt as well as turns; make the prompt the first [[turn]]";
            vec![Err(top.key("turn").key(0).error(message))]
        }
        (false, _) => Placed::each(&file.turn, top, "turn")
            .map(|Placed { value, place }| {
                Words::read(&place, ("say", &value.say), ("file", &value.file))
            })
            .collect(),
    }
}

fn variables<'a>(layers: &'a Layers, faults: &mut Diagnostics) -> BTreeMap<&'a str, &'a str> {
    let mut vars = BTreeMap::new();
    for layer in layers.base_first() {
        for (name, value) in &layer.file.vars {
            let written = format!("{{{{{name}}}}}");
            if VARIABLE.find(&written).is_none_or(|found| found.as_str() != written) {
                let message = format!("`{name}` would never be filled in; name it LIKE_THIS");
                faults.push(layer.top.key("vars").key(name).error(message));
            }
            vars.insert(name.as_str(), value.as_str());
        }
    }
    vars
}
