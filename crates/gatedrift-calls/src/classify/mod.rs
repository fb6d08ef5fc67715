//! From a request to what it means.

mod action;
mod api;
mod effect;
mod git;
mod graphql;
pub(crate) mod net;
mod request;

use std::sync::Arc;

use gatedrift_archive::{Channel, Request};

pub(crate) use self::action::add_params;
pub(crate) use self::api::{ApiParams, ApiRequest, Endpoint, Forge, best_route};
use crate::command::Command;
use crate::invocation::Invocation;
use crate::object::Reference;
use crate::pack::{Pack, Takes};
use crate::tool::ToolKind;
use crate::{Effect, Meaning, template};

/// One operation of a request, as its words alone describe it.
#[derive(Clone, Debug, Default)]
pub struct Classified {
    pub meaning: Meaning,
    /// The objects that the request itself names.
    pub objects: Vec<String>,
    /// For a request to a forge's API. The operations of one request share it.
    pub(crate) api: Option<Arc<ApiRequest>>,
}

impl From<Meaning> for Classified {
    fn from(meaning: Meaning) -> Self {
        Self { meaning, ..Self::default() }
    }
}

/// A request that no pack can read.
pub(crate) fn unrecognised(request: &Request) -> Classified {
    let mut meaning =
        Meaning { tool: request.tool.clone(), text: sent(request), ..Meaning::default() };
    if request.channel == Channel::Net {
        meaning.action = Some("request".into());
        for (field, word) in ["url", "method"].into_iter().zip(request.args.iter().rev()) {
            meaning.add(field, word.text());
        }
    }
    meaning.into()
}

pub fn readings(call: &Invocation) -> Vec<Classified> {
    let mut meaning = of_command(call.pack, &call.command);
    meaning.text = sent(&call.request);
    if call.request.args == [crate::PROBE.into()] {
        return vec![inert(meaning)];
    }
    if call.kind() == ToolKind::Git {
        return git::readings(call, meaning);
    }
    if is_inert(&call.command) {
        return vec![inert(meaning)];
    }
    meaning.partial = call.next_unread().is_some();
    for (field, name) in call.sources() {
        meaning.flags.insert(field.into());
        if let Ok(bytes) = call.read(name) {
            meaning.fields.insert(field.into(), vec![String::from_utf8_lossy(bytes).into()]);
        }
    }
    match (call.kind(), call.command.path.as_str()) {
        (ToolKind::Curl | ToolKind::Wget, _) | (ToolKind::Gh | ToolKind::Glab, "api") => {
            net::localised(&call.request, request::readings(call, meaning))
        }
        (ToolKind::Gh | ToolKind::Glab, _) => vec![of_forge(call, meaning)],
        _ => vec![of_pack(call, meaning)],
    }
}

/// Help, a version, or a group without a verb.
pub fn is_inert(command: &Command) -> bool {
    let asks_version = command.has("version") && ["", "request"].contains(&command.path.as_str());
    let is_bare = command.action.is_none() && command.misuse.is_none();
    command.help || asks_version || is_bare
}

/// It has no action, so that asking for help neither breaks a rule nor satisfies a control.
fn inert(Meaning { tool, text, .. }: Meaning) -> Classified {
    let meaning = Meaning { tool, text, effect: Effect::Local, ..Meaning::default() };
    meaning.into()
}

fn sent(request: &Request) -> String {
    let words: Vec<_> = request.args.iter().map(|arg| arg.text()).collect();
    let contents = request.stdin.iter().chain(request.files.values());
    contents.fold(words.join(" "), |text, content| text + "\n" + &content.text())
}

/// What the pack's table says of a command.
fn of_command(pack: &Pack, command: &Command) -> Meaning {
    let mut meaning = Meaning { tool: pack.name.clone(), ..Meaning::default() };
    let Some(action) = command.action.as_ref().and_then(|name| pack.action(name)) else {
        if effect::is_left_to_the_real_tool(pack, command) {
            meaning.effect = Effect::Local;
        }
        return meaning;
    };
    meaning.action.clone_from(&command.action);
    let change = effect::changed(pack, action, command);
    meaning.effect = change.map_or(action.effect, |(_, effect)| effect);
    let is_shared = change.is_some_and(|(flag, _)| pack.effect_with.contains_key(flag));
    if (action.effect == Effect::Write || is_shared) && meaning.effect < Effect::Write {
        meaning.defused_by = change.map(|(flag, _)| flag.into());
    }
    for flag in &command.flags {
        meaning.flags.insert(flag.name.clone());
        let takes =
            pack.flags_of(Some(action)).find(|spec| spec.long == flag.name).map(|s| &s.takes);
        if let Some(value) = flag.value.as_ref().filter(|_| !matches!(takes, Some(Takes::File(_))))
        {
            meaning.add(&flag.name, value);
        }
    }
    meaning.flags.retain(|name| !effect::is_switched_off(pack, action, command, name));
    for (index, arg) in command.args.iter().enumerate() {
        if let Some(name) = action.args.name(index) {
            meaning.add(name, arg);
        }
    }
    meaning
}

fn of_forge(call: &Invocation, mut meaning: Meaning) -> Classified {
    let (path, mut objects) = (call.command.path.as_str(), Vec::new());
    meaning.repo = Some(call.repo.clone());
    // With a destination, it is that repository on GitHub which is brought up to date.
    if path == "repo sync" && !call.command.args.is_empty() {
        meaning.effect = Effect::Write;
    }
    let group = path.split(' ').next().unwrap_or_default();
    if let ("issue" | "pr" | "mr", Some(numbers)) = (group, meaning.fields.get_mut("number")) {
        for text in numbers {
            let Some(reference) = Reference::parse(text) else { continue };
            let object = reference.object(&call.repo);
            objects.push(if call.kind() == ToolKind::Gh {
                object
            } else {
                format!("glab:{group}:{object}")
            });
            *text = reference.number.to_string();
        }
    }
    let takes_number = call.action().is_some_and(|action| action.args.name(0) == Some("number"));
    if takes_number && objects.is_empty() && ["pr", "mr"].contains(&group) {
        // It means the pull request of a branch, which only the reply can tell.
        meaning.fields.insert("number".into(), Vec::new());
    }
    if group == "label" {
        objects
            .extend(meaning.all("name").first().map(|name| format!("{}:label:{name}", call.repo)));
    }
    // Opening a page shows the agent nothing.
    objects.retain(|_| !call.command.has("web"));
    Classified { meaning, objects, api: None }
}

fn of_pack(call: &Invocation, meaning: Meaning) -> Classified {
    let template = call.action().and_then(|action| action.object.as_ref());
    let id = template.and_then(|text| template::render(text, &template::variables(&meaning)).ok());
    let objects =
        id.iter().filter(|id| !id.is_empty()).map(|id| format!("{}:{id}", call.pack.name));
    Classified { objects: objects.collect(), meaning, api: None }
}

/// The log lists objects for a whole request. This assigns each to the operation that it belongs to.
pub(crate) fn share_objects(readings: &mut [Classified], replied: &[String]) {
    let is_named = |object: &&String| readings.iter().any(|r| r.objects.contains(object));
    let unnamed: Vec<_> = replied.iter().filter(|object| !is_named(object)).cloned().collect();
    if let [only] = readings {
        if let Some(numbers) = only.meaning.fields.get_mut("number").filter(|n| n.is_empty()) {
            numbers.extend(unnamed.iter().filter_map(|o| Some(o.rsplit_once('#')?.1.to_owned())));
        }
        return only.objects.extend(unnamed);
    }
    let open: Vec<_> = readings.iter_mut().filter(|reading| reading.objects.is_empty()).collect();
    let is_one_each = open.len() == unnamed.len();
    for (index, reading) in open.into_iter().enumerate() {
        reading.objects = if is_one_each { vec![unnamed[index].clone()] } else { unnamed.clone() };
    }
}
