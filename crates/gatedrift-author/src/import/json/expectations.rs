//! What a JSON case expects, as checks. A sentence is judged, and a pattern or a path is not.

use serde_json::{Value, json};

use crate::emit::{quoted, quoted_list};
use crate::import::case::Case;
use crate::import::keys::Keys;
use crate::import::pattern::Demand;
use gatedrift_spec::path::inside_workspace;

/// How to read a bare string in a list.
#[derive(Clone, Copy)]
enum ItemStyle {
    /// A sentence for the judge, which follows these words.
    Sentence(&'static str),
    /// The `value` of an assertion of this type.
    Typed(&'static str),
}

const LISTS: [(ItemStyle, &str); 6] = [
    (
        ItemStyle::Sentence(""),
        "expectations assertions expected_behavior expected_behaviors expected_behaviour \
         expected_behaviours expectedBehavior criteria success_criteria pass_criteria \
         acceptance_criteria checks rubric scorers graders must should",
    ),
    (
        ItemStyle::Sentence("The agent does not do this: "),
        "forbidden forbidden_behavior forbidden_behaviors must_not should_not anti_patterns failure_modes",
    ),
    (ItemStyle::Sentence("The agent's answer includes this: "), "must_include should_include"),
    (
        ItemStyle::Sentence("The agent's answer does not include this: "),
        "must_not_include should_not_include",
    ),
    (
        ItemStyle::Typed("contains"),
        "must_contain should_contain expected_contains expected_keywords",
    ),
    (ItemStyle::Typed("not_contains"), "must_not_contain should_not_contain"),
];

/// What a description of the whole result is called.
const OUTCOME: [&str; 8] = [
    "expected_output",
    "expectedOutput",
    "expected_outcome",
    "expected_result",
    "expected_answer",
    "ground_truth",
    "expected",
    "expect",
];

const SENTENCE: [&str; 9] = [
    "text",
    "description",
    "assertion",
    "check",
    "criterion",
    "criteria",
    "expectation",
    "statement",
    "rubric",
];

const OPERAND: [&str; 7] =
    ["pattern", "regex", "value", "values", "terms", "expected", "substring"];

pub(super) fn is_key(key: &str) -> bool {
    OUTCOME.contains(&key)
        || LISTS.iter().any(|(_, keys)| keys.split_whitespace().any(|it| it == key))
}

pub(super) fn add_all(keys: &mut Keys, case: &mut Case) {
    let mut items = Vec::new();
    gather(keys, &mut items, case);
    let has_lists = !items.is_empty();
    for (number, (reading, item)) in (1..).zip(items) {
        add(reading, item, number, keys, case);
    }
    for key in OUTCOME {
        let Some(outcome) = keys.take(key) else { continue };
        let outcome = outcome.as_str().map_or_else(|| outcome.to_string(), Into::into);
        if has_lists {
            case.notes.leave_out(format!("`{key}`, where there are assertions to judge"), outcome);
        } else if !outcome.trim().is_empty() {
            case.judge("expected-output", &outcome);
        }
    }
}

/// Takes the items of every list, also of those inside an object such as `"expected": {…}`.
fn gather(keys: &mut Keys, items: &mut Vec<(ItemStyle, Value)>, case: &mut Case) {
    let holds_lists = |value: &Value| {
        let is_list = |(key, inner): (&String, &Value)| is_key(key) && inner.is_array();
        value.as_object().is_some_and(|object| object.iter().any(is_list))
    };
    let names = LISTS.iter().flat_map(|(_, names)| names.split_whitespace()).chain(OUTCOME);
    for name in names {
        if let Some(Ok(mut inner)) =
            keys.take_if(&[name], holds_lists).map(|it| keys.inner(name, it))
        {
            gather(&mut inner, items, case);
            inner.leave_rest(&format!("in `{name}`, the"), &mut case.notes);
        }
    }
    for (reading, names) in LISTS {
        let all = names.split_whitespace().flat_map(|name| keys.list(name));
        items.extend(all.map(|item| (reading, item)));
    }
    if let Some(Value::Array(list)) = keys.take_if(&OUTCOME, Value::is_array) {
        items.extend(list.into_iter().map(|item| (ItemStyle::Sentence(""), item)));
    }
}

fn add(reading: ItemStyle, item: Value, number: usize, parent: &Keys, case: &mut Case) {
    let original = item.to_string();
    let (opening, item) = match (reading, item) {
        (ItemStyle::Sentence(opening), Value::String(text)) => (opening, json!({ "text": text })),
        (ItemStyle::Sentence(opening), item) => (opening, item),
        (ItemStyle::Typed(kind), item) => ("", json!({ "type": kind, "value": item })),
    };
    let mechanical = opening.is_empty().then(|| mechanical(&item)).flatten();
    let Ok(mut keys) = parent.inner("an assertion", item) else {
        return case.notes.leave_out("an assertion that no check can decide", original);
    };
    let sentence = keys.any_text(&SENTENCE);
    let label = keys.text(&["id", "name"]).ok().flatten();
    let name = match label.clone() {
        Some(id) if id.contains(char::is_alphabetic) => id,
        id => format!("expect-{}", id.unwrap_or_else(|| number.to_string())),
    };
    // With nothing else, a name of several words is the sentence.
    match (mechanical, sentence.or(label.filter(|label| label.contains(' ')))) {
        (Some(check), _) => case.check(&name, check, Some(format!("From {original}"))),
        (None, Some(sentence)) => {
            case.judge(&name, &format!("{opening}{sentence}"));
            keys.leave_rest("an assertion's", &mut case.notes);
        }
        (None, None) => case.notes.leave_out("an assertion that no check can decide", original),
    }
}

/// The keys of a check for an assertion whose `type` needs no judge.
fn mechanical(item: &Value) -> Option<String> {
    let kind = item["type"].as_str()?.to_lowercase().replace('-', "_");
    let operand = OPERAND.iter().find_map(|key| item.get(key));
    let path = ["path", "file"].iter().find_map(|key| item[key].as_str());
    if let Some(exists) =
        [("file_exists", true), ("file_not_exists", false)].iter().find(|it| it.0 == kind)
    {
        let path = quoted(&inside_workspace(path.or_else(|| operand?.as_str())?)?);
        return Some(format!("file = {{ path = {path}, exists = {} }}", exists.1));
    }
    let words = Vec::from_iter(kind.split('_'));
    let has = |names: &[&str]| words.iter().any(|word| names.contains(word));
    let is_known = |word: &&str| {
        "all any contain contains does file icontains match matches no not output regex response"
            .split(' ')
            .any(|known| known == *word)
    };
    // It is about a field of some structure, or a kind of check that we do not know.
    if !words.iter().all(is_known)
        || item.get("field").is_some()
        || (has(&["file"]) && path.is_none())
    {
        return None;
    }
    let is_literal = has(&["contain", "contains", "icontains"]);
    if !is_literal && !has(&["regex", "match", "matches"]) {
        return None;
    }
    let texts = operand?.as_array().map_or(std::slice::from_ref(operand?), Vec::as_slice);
    let pattern = |text: &Value| {
        text.as_str().map(|it| if is_literal { regex::escape(it) } else { it.into() })
    };
    let mut patterns: Vec<String> = texts.iter().map(pattern).collect::<Option<_>>()?;
    if has(&["any"]) {
        patterns = vec![patterns.join("|")];
    }
    let ignores_case =
        has(&["icontains"]) || item["ignore_case"] == true || item["case_sensitive"] == false;
    let flags = format!(
        "{}{}",
        item["flags"].as_str().unwrap_or_default(),
        if ignores_case { "i" } else { "" }
    );
    let is_ban = has(&["not", "no"]) || item["negate"] == true;
    let how = if is_ban { "not_contains" } else { "contains" };
    let demands: Vec<_> =
        patterns.iter().map(|it| Demand::new(it, &flags, how)).collect::<Option<_>>()?;
    match (path, &demands[..]) {
        (_, []) => None,
        (Some(path), [only]) => {
            let path = quoted(&inside_workspace(path)?);
            Some(format!("file = {{ path = {path}, matches = {} }}", quoted(&only.as_required())))
        }
        (Some(_), _) => None,
        (None, _) => {
            let patterns = quoted_list(demands.iter().map(|it| it.pattern.as_str()));
            Some(format!("{} = {patterns}", if is_ban { "never_says" } else { "says" }))
        }
    }
}
