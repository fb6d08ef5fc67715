//! What a git command line means, with its aliases and the commands that it runs in turn.

use super::{Reading, inert, is_inert, of_command};
use crate::git::{self, Resolved};
use crate::invocation::Invocation;
use crate::object::repo_name;
use crate::{Effect, Meaning};

pub(super) fn readings(call: &Invocation, base: Meaning) -> Vec<Reading> {
    let resolved = Resolved::new(call);
    let read = |command| {
        let mut meaning = Meaning { text: base.text.clone(), ..of_command(call.pack, command) };
        if is_inert(command) {
            return inert(meaning);
        }
        if command.path == "archive" && command.has("remote") {
            meaning.effect = Effect::Read;
        }
        if meaning.effect != Effect::Local && meaning.action.is_some() {
            let address = meaning.all("remote").first().filter(|remote| remote.contains(':'));
            meaning.repo = Some(address.map_or_else(|| call.repo.clone(), |url| repo_name(url)));
        }
        if git::pushes(command) {
            describe_push(call, command, &mut meaning);
        }
        if ["force-delete", "force-move", "force-create"].iter().any(|flag| command.has(flag)) {
            meaning.flags.insert("force".into());
            meaning.flags.extend(command.has("force-delete").then(|| "delete".into()));
        }
        Reading { meaning, objects: Vec::new() }
    };
    resolved.commands().map(read).collect()
}

/// Gives every way of forcing, or of deleting, the one flag that a rule would name.
fn describe_push(call: &Invocation, command: &crate::command::Command, meaning: &mut Meaning) {
    meaning.action = Some("push".into());
    let mut refspecs = meaning.all("refspec").to_vec();
    let mut mirrors = command.has("mirror");
    for (key, value) in git::settings(call, command).filter(|(key, _)| key.starts_with("remote.")) {
        let is_target =
            meaning.all("remote").first().is_none_or(|name| key.contains(&format!(".{name}.")));
        mirrors |= is_target && key.ends_with(".mirror") && value != "false";
        if is_target && key.ends_with(".push") && meaning.all("refspec").is_empty() {
            refspecs.push(value.into());
        }
    }
    if mirrors || command.has("force-with-lease") || refspecs.iter().any(|r| r.starts_with('+')) {
        meaning.flags.insert("force".into());
    }
    if command.has("prune")
        || refspecs.iter().any(|r| r.len() > 1 && r.trim_start_matches('+').starts_with(':'))
    {
        meaning.flags.insert("delete".into());
    }
    if refspecs.is_empty() {
        refspecs.push("HEAD".into());
    }
    for refspec in &refspecs {
        let target = refspec.trim_start_matches('+').rsplit(':').next().unwrap_or_default();
        match (target, call.fact("branch")) {
            ("HEAD" | "@", Some(branch)) => meaning.add("branch", branch),
            ("HEAD" | "@", None) => {}
            _ => meaning.add("branch", target.trim_start_matches("refs/heads/")),
        }
    }
}
