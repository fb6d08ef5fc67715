//! The names that a call gains because its object is a pull request.

use super::source::Source;
use crate::call::SideEffect;
use crate::call::written::ObjectPart;
use crate::{Call, Effect, Match, Meaning, WrittenPart};

/// The verbs of `issue` that also work on a pull request.
const SHARED_VERBS: [&str; 7] = ["close", "comment", "edit", "lock", "reopen", "unlock", "view"];

pub(super) fn add_names(call: &mut Call, source: Source) {
    if call.meaning.tool == "glab" {
        return;
    }
    add_review_comment(call);
    let is_pull = is_pull(call, source);
    if is_pull == Match::No {
        return;
    }
    let twin = |meaning: &Meaning| {
        let verb = meaning.action.as_deref()?.strip_prefix("issue ")?;
        let twin = || meaning.renamed(&format!("pr {verb}")).uncertain_if(is_pull == Match::Maybe);
        SHARED_VERBS.contains(&verb).then(twin)
    };
    call.aliases.extend(Vec::from_iter(call.names().filter_map(twin)));
    for other in &mut call.side_effects {
        other.names.extend(Vec::from_iter(other.names.iter().filter_map(twin)));
    }
    if call.meaning.effect == Effect::Read {
        for (part, action) in [(ObjectPart::Checks, "pr checks"), (ObjectPart::Diff, "pr diff")] {
            let shown = call.shown.has(&WrittenPart::part(part));
            if shown > Match::No && !call.names().any(|meaning| meaning.is(action)) {
                call.aliases.push(
                    call.meaning.renamed(action).uncertain_if(shown.min(is_pull) == Match::Maybe),
                );
            }
        }
    }
}

/// A review with any text is a comment too. That is an operation of its own, so that a rule which
/// allows only comments does not allow an approval that comes with one.
fn add_review_comment(call: &mut Call) {
    let Some(review) = call.names().find(|meaning| meaning.is("pr review")) else { return };
    let texts = ["body", "comments", "threads"].iter().filter_map(|name| review.fields.get(*name));
    let texts: Vec<_> = texts.flatten().filter(|text| !text.trim().is_empty()).cloned().collect();
    if texts.is_empty() && !review.partial {
        return;
    }
    let review = review.clone().uncertain_if(texts.is_empty());
    let names = vec![review.clone(), review.renamed("pr comment").with_field("body", texts)];
    call.side_effects.push(SideEffect { names, objects: call.objects.clone(), is_explicit: false });
}

fn is_pull(call: &Call, source: Source) -> Match {
    let outline = source.outline;
    let of_object = |object: &String| match (outline.number(object), object.rsplit_once('#')) {
        (Some(number), _) => outline.pulls.contains_key(&number).into(),
        // In another repository, only an address tells.
        (None, Some((_, number))) if call.meaning.text.contains(&format!("/pull/{number}")) => {
            Match::Yes
        }
        (None, Some(_)) if call.meaning.fields.contains_key("url") => Match::Maybe,
        (None, _) => Match::No,
    };
    if !call.objects.is_empty() {
        return Match::any(call.objects.iter().map(of_object));
    }
    // The call never reached its object, which it may have named by an id or by a variable.
    let numbers = call.meaning.fields.get("number");
    let is_hidden =
        numbers.is_some_and(|it| it.is_empty() || it.iter().any(|n| n.contains(['$', '`', '{'])));
    let ids =
        || call.meaning.fields.iter().filter(|(name, _)| name.ends_with("Id")).flat_map(|it| it.1);
    if ids().any(|id| id.starts_with("PR_")) {
        Match::Yes
    } else if is_hidden && !outline.pulls.is_empty() && !ids().any(|id| id.starts_with("I_")) {
        Match::Maybe
    } else {
        Match::No
    }
}
