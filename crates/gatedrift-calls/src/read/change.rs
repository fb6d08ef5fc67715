//! Adds what the fake GitHub resolved or changed in a call, where the call's words do not say.

use gatedrift_archive::ObjectChange;

use crate::call::SideEffect;
use crate::{Call, Effect, Meaning};

pub(super) fn apply(changes: &[ObjectChange], calls: &mut [Call]) {
    let mut writes =
        Vec::from_iter(calls.iter_mut().filter(|it| it.meaning.effect >= Effect::Write));
    for change in changes {
        let Some(action) = &change.action else {
            let concerned = writes.iter_mut().filter(|call| call.objects.contains(&change.object));
            concerned.for_each(|call| add_fields(call, change));
            continue;
        };
        let is_asked = |call: &Call| call.also().chain([&call.meaning]).any(|it| it.is(action));
        if !writes.iter().any(|call| is_asked(call))
            && let Some(first) = writes.first_mut()
        {
            let meaning =
                Meaning { fields: change.fields.clone(), ..first.meaning.other_write(action) };
            let (names, objects) = (vec![meaning], vec![change.object.clone()]);
            first.side_effects.push(SideEffect { names, objects, is_explicit: false });
        }
    }
}

fn add_fields(call: &mut Call, change: &ObjectChange) {
    for meaning in call.names_mut() {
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
