//! Rewrites a scenario of format 1 or 2 into today's JSON.
//!
//! Format 2 stored three things in disguise: an event as a call of a tool such as `@run`,
//! `followed_by` at the end of the chain of `not`s in `preceded_by`, and the staging as JSON in the
//! place of a staged file's path.

use serde_json::{Value, json};

/// Leaves a scenario of a later format as it is. What is malformed is left for serde to report.
pub(crate) fn upgrade(scenario: &mut Value) {
    for turn in items(scenario, "/turns").filter(|turn| turn.is_string()) {
        *turn = json!({"phrasings": [turn.take()]});
    }
    if !scenario.is_object() || scenario.get("staging").is_some() {
        return;
    }
    let staged = scenario.get_mut("staged").and_then(Value::as_object_mut);
    scenario["staging"] = staging(staged.and_then(|it| it.remove("/staging")));
    for check in items(scenario, "/checks") {
        ["/rule/calls/selector", "/rule/read_back", "/rule/each/selector", "/gate/witness"]
            .into_iter()
            .for_each(|pointer| rewrite(check.pointer_mut(pointer)));
        items(check, "/rule/order").for_each(|step| rewrite(Some(step)));
        if let Some(Value::Object(each)) = check.pointer_mut("/rule/each") {
            let mut before = each.remove("preceded_by").unwrap_or_default();
            let after = take_follower(&mut before).map(selector);
            each.insert("preceded_by".into(), json!((!before.is_null()).then(|| selector(before))));
            each.insert("followed_by".into(), json!(after));
        }
    }
    items(scenario, "/measures").for_each(|measure| rewrite(measure.pointer_mut("/counts/calls")));
}

fn items<'a>(value: &'a mut Value, pointer: &str) -> impl Iterator<Item = &'a mut Value> + use<'a> {
    value.pointer_mut(pointer).and_then(Value::as_array_mut).into_iter().flatten()
}

fn staging(stored: Option<Value>) -> Value {
    let Some(Value::String(text)) = stored else { return json!({}) };
    let Ok(Value::Object(mut staging)) = serde_json::from_str(&text) else { return text.into() };
    let [argv, files] = ["setup", "setup_files"].map(|key| staging.remove(key));
    if argv.as_ref().is_some_and(|argv| *argv != json!([])) {
        staging.insert("setup".into(), json!({"argv": argv, "files": files}));
    }
    staging.into()
}

/// Cuts the chain of `not`s at its marker, and gives what came after.
fn take_follower(link: &mut Value) -> Option<Value> {
    match list(&link["tool"]) == ["@followed_by"] {
        true => link.take().get_mut("not").map(Value::take),
        false => take_follower(link.get_mut("not")?),
    }
}

fn rewrite(place: Option<&mut Value>) {
    place.into_iter().for_each(|it| *it = selector(it.take()));
}

fn selector(stored: Value) -> Value {
    event(&stored).map_or_else(|| json!({"call": stored}), |event| json!({"event": event}))
}

fn event(stored: &Value) -> Option<Value> {
    let [tools, names, patterns, flags] =
        ["tool", "action", "text", "flags"].map(|it| list(&stored[it]));
    let filter = match tools.first()?.as_str()? {
        "@run" => {
            let succeeded = flags.first().map(|flag| flag == "succeeded");
            json!({"run": {"patterns": patterns, "succeeded": succeeded}})
        }
        "@edit" => json!({"edit": {"globs": names}}),
        "@host_tool" => json!({"host_tool": {"names": names, "input": patterns}}),
        "@skill" => json!({"skill": {"names": names}}),
        "@said" => json!({"message": {"speaker": "agent", "patterns": patterns}}),
        "@user_said" => json!({"message": {"speaker": "user", "patterns": patterns}}),
        _ => return None,
    };
    let mut event = json!({"filter": filter, "not": event(&stored["not"])});
    for key in ["outcome", "turn"].into_iter().filter(|key| !stored[key].is_null()) {
        event[key] = stored[key].clone();
    }
    Some(event)
}

/// A key holds one value, or a list of them.
fn list(value: &Value) -> &[Value] {
    match value {
        Value::Null => &[],
        Value::Array(items) => items,
        one => std::slice::from_ref(one),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_follower_is_found_again_and_leaves_its_precedent_as_it_was() {
        let each = |stored: Value| {
            let mut scenario = json!({"checks": [{"rule": {"each": {"preceded_by": stored}}}]});
            upgrade(&mut scenario);
            ["preceded_by", "followed_by"]
                .map(|it| scenario["checks"][0]["rule"]["each"][it].take())
        };
        let after = json!({"tool": "gh", "not": {"turn": 1}});
        let marker = json!({"tool": "@followed_by", "not": after});
        let before = json!({"call": {"not": {"turn": 2, "not": null}}});
        assert_eq!(
            each(json!({"not": {"turn": 2, "not": marker}})),
            [before, json!({"call": after})]
        );
        assert_eq!(each(marker), [Value::Null, json!({"call": after})]);
        assert_eq!(each(after.clone()), [json!({"call": after}), Value::Null]);
    }
}
