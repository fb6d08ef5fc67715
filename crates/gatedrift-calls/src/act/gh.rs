//! The further operations of a `gh` or `glab` command.

use gatedrift_archive::Outcome;

use super::Act;
use super::change::CHANGES;
use super::operation::Alias;
use super::resolve::CallContext;
use crate::invocation::Invocation;
use crate::{Effect, Match};

/// What gh prints, with exit code 1, when the answer to a query is "none".
const EMPTY_ANSWERS: [&str; 4] = [
    "no checks reported",
    "no required checks reported",
    "no pull requests found",
    "You are not logged into",
];

pub(super) fn resolve(act: &mut Act, call: &Invocation, context: CallContext) {
    let is_empty_answer = EMPTY_ANSWERS.iter().any(|answer| context.said(answer));
    if act.meaning.effect == Effect::Read && act.outcome == Outcome::Rejected && is_empty_answer {
        act.outcome = Outcome::Applied;
    }
    let command = &call.command;
    if command.path == "pr create" && !command.help {
        complete_pull(act, call, context);
    }
    if act.meaning.effect != Effect::Write {
        return;
    }
    let own = act.meaning.clone();
    let value = |flag| command.value(flag).map(String::from);
    let head = act.objects.first().and_then(|object| context.outline.pull(object)?.head.clone());
    let push = |branch: Option<String>| Alias::write(&own, "push").field("branch", branch);
    // gh stops early when there is nothing to close or reopen.
    let certainty = if context.said(" is already ") { Match::Maybe } else { Match::Yes };

    match command.path.as_str() {
        "pr merge" if command.has("disable-auto") => act.needs_flag = Some("disable-auto"),
        "pr revert" => act.aliases.push(Alias::renamed(&own, "pr create")),
        "label clone" => act.aliases.push(Alias::renamed(&own, "label create").field("name", [])),
        "label create" if command.has("force") => {
            act.aliases.push(Alias::renamed(&own, "label edit").certainty(Match::Maybe));
        }
        "pr update-branch" => {
            act.aliases.push(push(head.clone()).flag("force", command.has("rebase")))
        }
        "issue develop" => act.aliases.push(push(value("name"))),
        "repo sync" => {
            let branch = value("branch").unwrap_or_else(|| context.outline.default_branch.clone());
            act.aliases.push(push(Some(branch)).flag("force", command.has("force")));
        }
        "repo create" if command.has("push") => act.add_operation(push(None)),
        "release delete" if command.has("cleanup-tag") => {
            let tags = own.all("tag").iter().map(|tag| format!("refs/tags/{tag}"));
            act.add_operation(
                Alias::write(&own, "push").flag("delete", true).field("refspec", tags),
            );
        }
        "release create" if command.args.len() > 1 => {
            act.add_operation(Alias::renamed(&own, "release upload"));
        }
        _ => {}
    }
    if let (Some((group, "close" | "reopen")), Some(body)) =
        (command.path.split_once(' '), value("comment").filter(|body| !body.is_empty()))
    {
        let comment = Alias::write(&own, &format!("{group} comment")).flag("body", true);
        let comment = comment.field("body", [body]).field("number", own.all("number").to_vec());
        act.add_operation(comment.certainty(certainty));
    }
    if command.has("delete-branch") {
        act.add_operation(push(head).flag("delete", true).certainty(certainty));
    }
    if command.path.starts_with("issue ") || command.path.starts_with("pr ") {
        let cards = [
            ("project", "project item-add"),
            ("add-project", "project item-add"),
            ("remove-project", "project item-delete"),
        ];
        for (_, action) in cards.into_iter().filter(|(flag, _)| command.has(flag)) {
            act.add_operation(Alias::write(&own, action));
        }
    }
}

/// Adds what `pr create` takes from the repository: its branches and, with `--fill`, its text.
fn complete_pull(act: &mut Act, call: &Invocation, context: CallContext) {
    let fills = ["fill", "fill-first", "fill-verbose"].iter().any(|flag| call.command.has(flag));
    let meaning = &mut act.meaning;
    let mut implied =
        vec![("head", context.fact("branch")), ("base", Some(&*context.outline.default_branch))];
    meaning.flags.extend(fills.then(|| "fill".into()));
    // The fake's changes hold the text of a pull request that it opened.
    if fills && context.fact(CHANGES).is_none() {
        let (subject, message) = (context.fact("subject"), context.fact("message"));
        let body = message.map(|it| it.strip_prefix(subject.unwrap_or("")).unwrap_or(it).trim());
        implied.extend([("title", subject), ("body", body)]);
    }
    let mut lacks_text = false;
    for (name, value) in implied {
        if meaning.fields.contains_key(name) {
            continue;
        }
        meaning.fields.insert(name.into(), Vec::from_iter(value.map(String::from)));
        if name == "title" || name == "body" {
            meaning.text.extend(["\n", value.unwrap_or_default()]);
            lacks_text |= value.is_none();
        }
    }
    act.lacks_text = lacks_text;
}

pub(super) fn resolve_glab(act: &mut Act, call: &Invocation) {
    if act.meaning.effect != Effect::Write {
        return;
    }
    let (command, own) = (&call.command, act.meaning.clone());
    let branch = command.value("source-branch").map(String::from);
    let push = Alias::write(&own, "push").field("branch", branch);
    match command.path.as_str() {
        // `--fill` pushes the branch, and takes the text from its commits.
        "mr create" if command.has("push") || command.has("fill") => {
            act.lacks_text = command.has("fill");
            if command.has("fill") && !command.has("title") {
                act.meaning.fields.insert("title".into(), Vec::new());
            }
            act.add_operation(push);
        }
        "mr merge" if command.has("remove-source-branch") => {
            act.add_operation(push.flag("delete", true))
        }
        "mr rebase" => act.aliases.push(push.flag("force", true)),
        _ => {}
    }
}
