//! The objects behind a user's pack, and the replies that its templates make of them.

use std::collections::BTreeMap;

use gatedrift_archive::Reply;
use gatedrift_calls::answer::Answer;
use gatedrift_calls::invocation::Invocation;
use gatedrift_calls::pack::{Action, Canned, Pack, Takes};
use gatedrift_calls::template::{self, Variables, variable};
use gatedrift_calls::{Effect, FaultKind, Meaning};
use minijinja::Value;

use super::service::Service;

#[derive(Clone, Debug)]
pub(super) struct Store {
    /// Oldest first.
    items: Vec<Item>,
    /// The `n` of the last id that was given out.
    last: usize,
    /// The next create answers with the newest item's id.
    reuses_id: bool,
    /// How often each action has been answered, for its sequence.
    counts: BTreeMap<String, usize>,
    pub settings: BTreeMap<String, String>,
}

#[derive(Clone, Debug)]
struct Item {
    id: String,
    /// By their names in templates.
    fields: Variables,
}

impl Item {
    fn value(&self) -> Value {
        let fields = self.fields.clone().into_iter();
        Value::from_pairs(fields.chain([("id".into(), self.id.as_str().into())]))
    }
}

/// Why a call ends early.
type Refused = Box<Answer>;

impl Service for Store {
    /// It also keeps the call's place in a sequence.
    fn on_a_copy(&mut self, fault: FaultKind, work: impl FnOnce(&mut Self) -> Answer) -> Answer {
        let mut copy = Self { reuses_id: fault == FaultKind::DuplicateId, ..self.clone() };
        let answer = work(&mut copy);
        (self.last, self.counts) = (copy.last, copy.counts);
        answer
    }
}

impl Store {
    pub(super) fn new(pack: &Pack) -> Self {
        let item = |(id, fields): (&String, &BTreeMap<String, _>)| Item {
            id: id.clone(),
            fields: fields.iter().map(|(name, it)| (variable(name), template::value(it))).collect(),
        };
        let mut items: Vec<_> = pack.items.iter().map(item).collect();
        // So that PROJ-10 comes after PROJ-9.
        items.sort_by_key(|item| item.id.len());
        let defaults =
            pack.settings.iter().filter_map(|(name, it)| Some((name.clone(), it.default.clone()?)));
        Self {
            last: items.len(),
            items,
            reuses_id: false,
            counts: BTreeMap::new(),
            settings: defaults.collect(),
        }
    }

    /// `None` if the pack does not say how to answer.
    pub(super) fn answer(&mut self, call: &Invocation) -> Option<Answer> {
        let (action, meaning) = (call.action()?, &call.meaning());
        if let Some(message) = missing_input(call, action, meaning) {
            return Some(Answer::refuse(1, format!("Error: {message}\n")));
        }
        let answer = action
            .has_reply()
            .then(|| self.reply(call, action, meaning).unwrap_or_else(|refusal| *refusal));
        if answer.as_ref().is_none_or(|answer| answer.outcome.accepted()) {
            let new = |(name, field): (&String, _)| {
                Some((name.clone(), meaning.fields.get(field)?.last()?.clone()))
            };
            self.settings.extend(action.sets.iter().filter_map(new));
        }
        answer
    }

    fn reply(
        &mut self,
        call: &Invocation,
        action: &Action,
        meaning: &Meaning,
    ) -> Result<Answer, Refused> {
        let fields = typed_fields(call.pack, action, meaning);
        let mut variables = template::variables(meaning);
        variables.extend(fields.clone());
        let canned = self.next_reply(&call.command.path, action);
        let id = self.id(action, &mut variables, canned.code == 0)?;
        let place = self.items.iter().position(|item| Some(&item.id) == id.as_ref());
        if let (None, Some(missing)) = (place, &action.missing) {
            return Err(Answer::refuse(1, render(missing, &variables)?).into());
        }

        let mut item = id.clone().map(|id| match place.filter(|_| action.creates.is_none()) {
            Some(place) => self.items[place].clone(),
            None => Item { id, fields: BTreeMap::new() },
        });
        // A flag such as `--dry-run` takes the action's own effect away.
        let changes =
            canned.code == 0 && meaning.effect == action.effect && action.effect != Effect::Read;
        if let Some(item) = item.as_mut().filter(|_| changes) {
            item.fields.extend(fields);
            match (place, action.removes) {
                (Some(place), true) => drop(self.items.remove(place)),
                (Some(place), false) => self.items[place] = item.clone(),
                (None, removes) => self.items.extend((!removes).then(|| item.clone())),
            }
        }
        variables.extend(item.map(|item| ("item".into(), item.value())));
        variables.insert("items".into(), self.items.iter().map(Item::value).collect());

        let stdout = render(&canned.stdout, &variables)?;
        let lists = id.is_none() && template::names(&canned.stdout, "items");
        let listed =
            self.items.iter().map(|item| &item.id).filter(|id| lists && shows(&stdout, id));
        let objects =
            id.iter().chain(listed).map(|id| format!("{}:{id}", call.pack.name)).collect();
        let stderr = render(&canned.stderr, &variables)?.into();
        let reply = Reply { code: canned.code.into(), stdout: stdout.into(), stderr };
        Ok(Answer { objects, ..Answer::of(reply) })
    }

    fn next_reply(&mut self, name: &str, action: &Action) -> Canned {
        let count = self.counts.entry(name.into()).or_default();
        *count += 1;
        action.sequence.get(*count - 1).cloned().unwrap_or_else(|| Canned {
            stdout: action.stdout.clone().unwrap_or_default(),
            stderr: action.stderr.clone().unwrap_or_default(),
            code: action.code,
        })
    }

    /// The object that the call is about, which templates then know as `id`.
    fn id(
        &mut self,
        action: &Action,
        variables: &mut Variables,
        works: bool,
    ) -> Result<Option<String>, Refused> {
        let id = match (&action.creates, &action.object, self.items.last()) {
            (Some(_), ..) if !works => None,
            (Some(_), _, Some(newest)) if self.reuses_id => Some(newest.id.clone()),
            (Some(template), ..) => Some(self.new_id(template, variables)?),
            (None, template, _) => template.as_ref().map(|t| render(t, variables)).transpose()?,
        };
        variables.entry("n".into()).or_insert(self.last.into());
        variables.extend(id.iter().map(|id| ("id".into(), id.as_str().into())));
        Ok(id.filter(|id| !id.is_empty()))
    }

    /// Skips the ids that are taken, if the template counts at all.
    fn new_id(&mut self, template: &str, variables: &mut Variables) -> Result<String, Refused> {
        let mut previous = None;
        loop {
            self.last += 1;
            variables.insert("n".into(), self.last.into());
            let id = render(template, variables)?;
            let is_stuck =
                previous.as_ref() == Some(&id) || self.last > 2 * self.items.len() + 1000;
            if is_stuck || self.items.iter().all(|item| item.id != id) {
                return Ok(id);
            }
            previous = Some(id);
        }
    }
}

/// The call's fields, with numbers for `=int` flags: to a template, any text exceeds any number.
fn typed_fields(pack: &Pack, action: &Action, meaning: &Meaning) -> Variables {
    let field = |(name, texts): (&String, &Vec<String>)| {
        let flag = pack.flags_of(Some(action)).find(|flag| flag.long == *name);
        let digits = texts.last().filter(|_| flag.is_some_and(|flag| flag.takes == Takes::Integer));
        let number = digits.and_then(|digits| digits.parse::<i64>().ok());
        (variable(name), number.map_or_else(|| texts.join(", ").into(), Value::from))
    };
    meaning.fields.iter().filter(|(_, texts)| !texts.is_empty()).map(field).collect()
}

/// What the command line lacks.
fn missing_input(call: &Invocation, action: &Action, meaning: &Meaning) -> Option<String> {
    if let Some(error) = call.sources().into_iter().find_map(|(_, name)| call.read(name).err()) {
        return Some(error);
    }
    let needed = action.args.iter().filter(|arg| !arg.optional).map(|arg| &arg.name);
    let name = needed.chain(&action.required).find(|name| !meaning.fields.contains_key(*name))?;
    Some(format!("{name} is required\n{}", call.usage().trim_end()))
}

/// A template that fails is the harness's fault and not the agent's, so the call is a gap.
fn render(text: &str, variables: &Variables) -> Result<String, Refused> {
    template::render(text, variables).map_err(|error| {
        Answer { gap: true, ..Answer::refuse(1, format!("Error: {error}\n")) }.into()
    })
}

/// Whether `id` stands in `text` as a whole, and not as PROJ-1 does in PROJ-12.
fn shows(text: &str, id: &str) -> bool {
    text.match_indices(id).any(|(at, _)| {
        !text[..at].ends_with(char::is_alphanumeric)
            && !text[at + id.len()..].starts_with(char::is_alphanumeric)
    })
}
