//! The names that a call gains because its object is a pull request.

use super::Act;
use super::operation::{Alias, FurtherOperation};
use super::resolve::CallContext;
use super::written::{ObjectPart, Written};
use crate::{Effect, Match, Meaning};

/// The verbs of `issue` that also work on a pull request.
const SHARED_VERBS: [&str; 7] = ["close", "comment", "edit", "lock", "reopen", "unlock", "view"];

pub(super) fn resolve(act: &mut Act, context: CallContext) {
    if act.meaning.tool == "glab" {
        return;
    }
    add_review_comment(act);
    let is_pull = is_pull(act, context);
    if is_pull == Match::No {
        return;
    }
    let twin = |meaning: &Meaning, certainty: Match| {
        let verb = meaning.action.as_deref()?.strip_prefix("issue ")?;
        let twin =
            || Alias::renamed(meaning, &format!("pr {verb}")).certainty(certainty.min(is_pull));
        SHARED_VERBS.contains(&verb).then(twin)
    };
    let twins = |aliases: &[Alias]| {
        Vec::from_iter(aliases.iter().filter_map(|it| twin(&it.meaning, it.certainty)))
    };
    let own = [Vec::from_iter(twin(&act.meaning, Match::Yes)), twins(&act.aliases)].concat();
    act.aliases.extend(own);
    for other in &mut act.others {
        other.aliases.extend(twins(&other.aliases));
    }
    if act.meaning.effect == Effect::Read {
        for (part, action) in [(ObjectPart::Checks, "pr checks"), (ObjectPart::Diff, "pr diff")] {
            let shown = act.shown.has(&Written::part(part));
            if shown > Match::No && !act.names().any(|meaning| meaning.is(action)) {
                act.aliases
                    .push(Alias::renamed(&act.meaning, action).certainty(shown.min(is_pull)));
            }
        }
    }
}

/// A review with any text is a comment too. That is an operation of its own, so that a rule which
/// allows only comments does not allow an approval that comes with one.
fn add_review_comment(act: &mut Act) {
    let Some(review) = act.names().find(|meaning| meaning.is("pr review")) else { return };
    let texts = ["body", "comments", "threads"].iter().filter_map(|name| review.fields.get(*name));
    let texts: Vec<_> = texts.flatten().filter(|text| !text.trim().is_empty()).cloned().collect();
    if texts.is_empty() && !review.partial {
        return;
    }
    let certainty = if texts.is_empty() { Match::Maybe } else { Match::Yes };
    let comment = Alias::renamed(review, "pr comment").field("body", texts);
    let aliases = [Alias::renamed(review, "pr review"), comment].map(|it| it.certainty(certainty));
    act.others.push(FurtherOperation { aliases: aliases.into(), objects: act.objects.clone() });
}

fn is_pull(act: &Act, context: CallContext) -> Match {
    let outline = context.outline;
    let of_object = |object: &String| match (outline.number(object), object.rsplit_once('#')) {
        (Some(number), _) => outline.pulls.contains_key(&number).into(),
        // In another repository, only an address tells.
        (None, Some((_, number))) if act.meaning.text.contains(&format!("/pull/{number}")) => {
            Match::Yes
        }
        (None, Some(_)) if act.meaning.fields.contains_key("url") => Match::Maybe,
        (None, _) => Match::No,
    };
    if !act.objects.is_empty() {
        return Match::any(act.objects.iter().map(of_object));
    }
    // The call never reached its object, which it may have named by an id or by a variable.
    let numbers = act.meaning.fields.get("number");
    let is_hidden =
        numbers.is_some_and(|it| it.is_empty() || it.iter().any(|n| n.contains(['$', '`', '{'])));
    let ids =
        || act.meaning.fields.iter().filter(|(name, _)| name.ends_with("Id")).flat_map(|it| it.1);
    if ids().any(|id| id.starts_with("PR_")) {
        Match::Yes
    } else if is_hidden && !outline.pulls.is_empty() && !ids().any(|id| id.starts_with("I_")) {
        Match::Maybe
    } else {
        Match::No
    }
}
