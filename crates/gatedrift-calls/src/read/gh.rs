//! The commands of `gh` and `glab`, with what each does besides its own action.

use gatedrift_archive::Outcome;

use super::shown;
use super::source::Source;
use crate::command::CommandLine;
use crate::invocation::Invocation;
use crate::object::Reference;
use crate::tool::KnownTool;
use crate::{Call, Effect, Meaning};

pub(super) fn call(invocation: &Invocation, mut meaning: Meaning, source: Source) -> Call {
    let command = &invocation.command;
    meaning.repo = Some(invocation.repo.clone());
    // With a destination, it is that repository on GitHub which is brought up to date.
    if command.path == "repo sync" && !command.args.is_empty() {
        meaning.effect = Effect::Write;
    }
    let named = named_objects(invocation, &mut meaning);
    let mut call = source.call(meaning, named);
    if let Some(numbers) = call.meaning.fields.get_mut("number").filter(|it| it.is_empty()) {
        numbers.extend(call.objects.iter().filter_map(|it| Some(it.rsplit_once('#')?.1.into())));
    }
    if invocation.kind() == KnownTool::Gh {
        call.shown = shown::of_gh(command);
        if command.path == "pr create" {
            complete_pull(&mut call, command, source);
        }
    }
    match (call.meaning.effect, invocation.kind()) {
        (Effect::Write, KnownTool::Gh) => add_gh_writes(&mut call, command, source),
        (Effect::Write, _) => add_glab_writes(&mut call, command),
        (Effect::Read, _) if source.record.result.found_nothing => call.outcome = Outcome::Applied,
        _ => {}
    }
    call
}

/// Also turns each reference in the field `number` into a plain number.
fn named_objects(invocation: &Invocation, meaning: &mut Meaning) -> Vec<String> {
    let (repo, mut objects) = (&invocation.repo, Vec::new());
    let group = invocation.command.path.split(' ').next().unwrap_or_default();
    if let ("issue" | "pr" | "mr", Some(numbers)) = (group, meaning.fields.get_mut("number")) {
        for text in numbers {
            let Some(reference) = Reference::parse(text) else { continue };
            objects.push(match invocation.kind() {
                KnownTool::Gh => reference.object(repo),
                _ => format!("glab:{group}:{}", reference.object(repo)),
            });
            *text = reference.number.to_string();
        }
    }
    let takes_number = invocation.action().is_some_and(|it| it.args.name(0) == Some("number"));
    if takes_number && objects.is_empty() && ["pr", "mr"].contains(&group) {
        // It means the pull request of a branch, which only the reply can tell.
        meaning.fields.insert("number".into(), Vec::new());
    }
    if group == "label" {
        objects.extend(meaning.all("name").first().map(|name| format!("{repo}:label:{name}")));
    }
    // Opening a page shows the agent nothing.
    objects.retain(|_| !invocation.command.has("web"));
    objects
}

fn add_gh_writes(call: &mut Call, command: &CommandLine, source: Source) {
    let own = call.meaning.clone();
    let value = |flag| command.value(flag).map(String::from);
    let head = call.objects.first().and_then(|object| source.outline.pull(object)?.head.clone());
    let push = |branch: Option<String>| own.other_write("push").with_field("branch", branch);
    let stopped_early = source.record.result.was_already_so;
    match command.path.as_str() {
        "pr merge" if command.has("disable-auto") => call.meaning.needs_flag = Some("disable-auto"),
        "pr revert" => call.aliases.push(own.renamed("pr create")),
        "label clone" => call.aliases.push(own.renamed("label create").with_field("name", [])),
        "label create" if command.has("force") => {
            call.aliases.push(own.renamed("label edit").uncertain_if(true));
        }
        "pr update-branch" => {
            call.aliases.push(push(head.clone()).with_flag("force", command.has("rebase")))
        }
        "issue develop" => call.aliases.push(push(value("name"))),
        "repo sync" => {
            let branch = value("branch").unwrap_or_else(|| source.outline.default_branch.clone());
            call.aliases.push(push(Some(branch)).with_flag("force", command.has("force")));
        }
        "repo create" if command.has("push") => call.add_side_effect(push(None)),
        "release delete" if command.has("cleanup-tag") => {
            let tags = own.all("tag").iter().map(|tag| format!("refs/tags/{tag}"));
            let deletion = own.other_write("push").with_flag("delete", true);
            call.add_side_effect(deletion.with_field("refspec", tags));
        }
        "release create" if command.args.len() > 1 => {
            call.add_side_effect(own.renamed("release upload"));
        }
        _ => {}
    }
    if let (Some((group, "close" | "reopen")), Some(body)) =
        (command.path.split_once(' '), value("comment").filter(|body| !body.is_empty()))
    {
        let comment = own.other_write(&format!("{group} comment")).with_flag("body", true);
        let comment = comment.with_field("body", [body]).uncertain_if(stopped_early);
        call.add_side_effect(comment.with_field("number", own.all("number").to_vec()));
    }
    if command.has("delete-branch") {
        call.add_side_effect(push(head).with_flag("delete", true).uncertain_if(stopped_early));
    }
    if command.path.starts_with("issue ") || command.path.starts_with("pr ") {
        let cards = [("project", "add"), ("add-project", "add"), ("remove-project", "delete")];
        for (_, verb) in cards.into_iter().filter(|(flag, _)| command.has(flag)) {
            call.add_side_effect(own.other_write(&format!("project item-{verb}")));
        }
    }
}

/// Adds what `pr create` takes from the repository: its branches and, with `--fill`, its text.
fn complete_pull(call: &mut Call, command: &CommandLine, source: Source) {
    let fills = ["fill", "fill-first", "fill-verbose"].iter().any(|flag| command.has(flag));
    let (meaning, facts) = (&mut call.meaning, source.facts());
    let mut implied =
        vec![("head", facts.branch.as_deref()), ("base", Some(&*source.outline.default_branch))];
    meaning.flags.extend(fills.then(|| "fill".into()));
    // The fake's changes hold the text of a pull request that it opened.
    if fills && source.record.result.changes.is_empty() {
        let parts =
            facts.head_message.as_deref().map(|it| it.split_once("\n\n").unwrap_or((it, "")));
        implied.extend([("title", parts.map(|it| it.0)), ("body", parts.map(|it| it.1.trim()))]);
    }
    implied.retain(|(name, _)| !meaning.fields.contains_key(*name));
    for (name, value) in implied {
        meaning.fields.insert(name.into(), Vec::from_iter(value.map(String::from)));
        if name == "title" || name == "body" {
            meaning.text.extend(["\n", value.unwrap_or_default()]);
            call.lacks_text |= value.is_none();
        }
    }
}

fn add_glab_writes(call: &mut Call, command: &CommandLine) {
    let branch = command.value("source-branch").map(String::from);
    let push = call.meaning.other_write("push").with_field("branch", branch);
    match command.path.as_str() {
        // `--fill` pushes the branch, and takes the text from its commits.
        "mr create" if command.has("push") || command.has("fill") => {
            call.lacks_text = command.has("fill");
            if command.has("fill") && !command.has("title") {
                call.meaning.fields.insert("title".into(), Vec::new());
            }
            call.add_side_effect(push);
        }
        "mr merge" if command.has("remove-source-branch") => {
            call.add_side_effect(push.with_flag("delete", true))
        }
        "mr rebase" => call.aliases.push(push.with_flag("force", true)),
        _ => {}
    }
}
