//! What the user says: the scripted turns and a simulated user's brief, with variables filled in.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

use camino::Utf8PathBuf;
use regex::{Captures, Regex};

use super::file::TurnTable;
use super::layers::{Layer, Layers};
use crate::model::{ScriptedTurn, SimulatedUser, UserCommand};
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
    /// From whichever of two keys `table` has: the phrasings themselves, or a file that holds one.
    fn read(
        table: &Place,
        (text_key, texts): (&str, Option<&[String]>),
        (file_key, file): (&str, &Option<String>),
    ) -> Result<Vec<Self>, Diagnostic> {
        let phrasings = match (texts, file) {
            (Some(texts), None) => Placed::each(texts, table, text_key)
                .map(|Placed { value, place }| Self { text: value.clone(), place, file: None })
                .collect(),
            (None, Some(path)) => {
                let place = table.key(file_key);
                let file = Source::read(&place.file(path)?)?;
                vec![Self { text: file.text.trim_end().into(), place, file: Some(file) }]
            }
            _ => return Err(table.error(format!("give one of `{text_key}` and `{file_key}`"))),
        };
        match phrasings.iter().find(|words| words.text.trim().is_empty()) {
            Some(words) => {
                Err(words.place.error("there are no words here; write what the user says"))
            }
            None => Ok(phrasings),
        }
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

    fn fill(&mut self, vars: &BTreeMap<&str, &str>, faults: &mut Diagnostics) {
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
    }
}

/// A scripted turn, with where its words were written.
#[derive(Clone, Debug)]
pub(crate) struct WrittenTurn {
    pub phrasings: Vec<Words>,
    setup: Option<UserCommand>,
    compact: bool,
}

impl WrittenTurn {
    fn read(
        Placed { value: table, place }: Placed<&TurnTable>,
        is_first: bool,
    ) -> Result<Self, Diagnostic> {
        if is_first && table.compact {
            let remedy = "move it to a later turn, or use the pressure `compacted`";
            return Err(place
                .key("compact")
                .error(format!("there is nothing to compact yet; {remedy}")));
        }
        let setup = table.setup.as_ref().map(|words| UserCommand::load(words, &place, "setup"));
        Ok(Self {
            phrasings: Words::read(&place, ("say", table.say.as_deref()), ("file", &table.file))?,
            setup: setup.transpose()?,
            compact: table.compact,
        })
    }
}

pub(super) struct Conversation {
    pub turns: Vec<WrittenTurn>,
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
        let mut turns = Vec::from_iter(written.into_iter().filter_map(|turn| faults.note(turn)));
        turns.iter_mut().flat_map(|turn| &mut turn.phrasings).for_each(|it| it.fill(&vars, faults));
        let mut conversation = Self { turns, user: None, brief_file: None };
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
        let text = table.brief.as_ref().map(std::slice::from_ref);
        let brief = Words::read(&place, ("brief", text), ("brief_file", &table.brief_file));
        let Some(mut brief) = faults.note(brief).and_then(|mut it| it.pop()) else { return };
        brief.fill(vars, faults);
        let max_turns = tables().find_map(|table| table.value.max_turns);
        let max_turns = max_turns.map_or(DEFAULT_MAX_TURNS, Into::into);
        self.brief_file = brief.file.map(|file| file.path.clone());
        self.user = Some(Placed { value: SimulatedUser { brief: brief.text, max_turns }, place });
    }

    /// `attachments` follow the first turn's words.
    pub(super) fn scripted_turns(&self, attachments: &str) -> Vec<ScriptedTurn> {
        let scripted = |(position, turn): (usize, &WrittenTurn)| {
            let attachments = if position == 0 { attachments } else { "" };
            let phrasings = turn.phrasings.iter().map(|words| words.text.clone() + attachments);
            ScriptedTurn {
                phrasings: phrasings.collect(),
                setup: turn.setup.clone(),
                compact: turn.compact,
            }
        };
        self.turns.iter().enumerate().map(scripted).collect()
    }

    /// The highest turn that a trial can reach.
    pub(super) fn last_turn(&self) -> u32 {
        let answers = self.user.as_ref().map_or(0, |user| user.value.max_turns);
        (self.turns.len().max(1) as u32).saturating_add(answers)
    }
}

fn turns(Layer { file, top }: &Layer) -> Vec<Result<WrittenTurn, Diagnostic>> {
    match (file.prompt.is_some() || file.prompt_file.is_some(), file.turn.is_empty()) {
        (true, true) => {
            let prompt = ("prompt", file.prompt.as_deref());
            let phrasings = Words::read(top, prompt, ("prompt_file", &file.prompt_file));
            vec![phrasings.map(|phrasings| WrittenTurn { phrasings, setup: None, compact: false })]
        }
        (true, false) => {
            let message = "there is a prompt as well as turns; make the prompt the first [[turn]]";
            vec![Err(top.key("turn").key(0).error(message))]
        }
        (false, _) => Placed::each(&file.turn, top, "turn")
            .enumerate()
            .map(|(position, table)| WrittenTurn::read(table, position == 0))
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
