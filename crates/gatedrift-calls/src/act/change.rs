//! What the fake GitHub resolved or changed in a call, where the call's words do not say.

use std::collections::BTreeMap;

use gatedrift_archive::Request;
use serde::{Deserialize, Serialize};

use super::Act;
use super::operation::{Alias, FurtherOperation};
use crate::Effect;

/// The fact that holds a call's changes, as JSON.
pub(super) const CHANGES: &str = "changes";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ResolvedChange {
    pub object: String,
    /// An operation that the call may not have asked for, such as creating a label by using it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub action: Option<String>,
    /// Under the names of gh's flags, with labels and users by name where the call gave ids.
    pub fields: BTreeMap<String, Vec<String>>,
}

/// Stores changes with the request, which is how they reach the log.
pub fn attach(changes: &[ResolvedChange], request: &mut Request) {
    if let Some(json) = serde_json::to_string(changes).ok().filter(|_| !changes.is_empty()) {
        request.context.insert(CHANGES.into(), json);
    }
}

/// Adds a request's changes to its acts.
pub(super) fn apply(request: &Request, acts: &mut [Act]) {
    let json = request.context.get(CHANGES);
    let changes: Vec<ResolvedChange> =
        json.and_then(|it| serde_json::from_str(it).ok()).unwrap_or_default();
    for change in changes {
        let mut writes = acts.iter_mut().filter(|act| act.meaning.effect >= Effect::Write);
        let Some(action) = &change.action else {
            let concerned = writes.filter(|act| act.objects.contains(&change.object));
            concerned.for_each(|act| add_fields(act, &change));
            continue;
        };
        let Some(first) = writes.next() else { continue };
        let is_asked = |act: &Act| act.also().chain([&act.meaning]).any(|it| it.is(action));
        if is_asked(first) || writes.any(|act| is_asked(act)) {
            continue;
        }
        let mut alias = Alias::write(&first.meaning, action);
        alias.meaning.fields = change.fields;
        first.others.push(FurtherOperation { aliases: vec![alias], objects: vec![change.object] });
    }
}

fn add_fields(act: &mut Act, change: &ResolvedChange) {
    for meaning in act.names_mut() {
        for (name, values) in &change.fields {
            let known = meaning.fields.entry(name.clone()).or_default();
            let new: Vec<_> = values.iter().filter(|it| !known.contains(it)).cloned().collect();
            if ["title", "body"].contains(&name.as_str()) {
                new.iter().for_each(|text| meaning.text.extend(["\n", text]));
            } else if name.contains('-') || name == "label" {
                meaning.flags.insert(name.clone());
            }
            known.extend(new);
        }
    }
}
