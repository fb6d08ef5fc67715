//! What a git command line did, with its aliases and the commands that it runs in turn.

mod remote;

use gatedrift_archive::{Outcome, StoredCommit};

use super::command::{self, inert, sent};
use super::shown;
use super::source::Source;
use crate::command::CommandLine;
use crate::git::{GitCommands, may_commit, message_file, reuses_message};
use crate::invocation::Invocation;
use crate::{Call, Effect, Meaning, inputs};

/// Commands that answer "no" by an exit code: the action, a word that its command line must have
/// (any, if none is listed), and the code.
const QUERIES: [(&str, &[&str], i32); 16] = [
    ("cat-file", &["-e"], 1),
    ("check-ignore", &[], 1),
    ("check-ref-format", &[], 1),
    ("config", &[], 1),
    ("diff", &["--exit-code", "--quiet", "--no-index"], 1),
    ("diff", &["--check"], 2),
    ("diff-files", &["--exit-code", "--quiet"], 1),
    ("diff-index", &["--exit-code", "--quiet"], 1),
    ("diff-tree", &["--exit-code", "--quiet"], 1),
    ("grep", &[], 1),
    ("ls-files", &["--error-unmatch"], 1),
    ("ls-remote", &["--exit-code"], 2),
    ("merge-base", &[], 1),
    ("rev-parse", &["--verify"], 1),
    ("show-ref", &[], 1),
    ("symbolic-ref", &["-q", "--quiet"], 1),
];

pub(super) fn calls(invocation: &Invocation, source: Source) -> Vec<Call> {
    GitCommands::new(invocation).commands().map(|it| call(invocation, it, source)).collect()
}

fn call(invocation: &Invocation, command: &CommandLine, source: Source) -> Call {
    let text = sent(&invocation.request);
    let mut meaning = Meaning { text, ..command::meaning(invocation.pack, command) };
    if command.is_inert() {
        return source.call(inert(meaning), Vec::new());
    }
    remote::describe(invocation, command, &mut meaning);
    let mut call = source.call(meaning, Vec::new());
    let has_word = |word: &&str| invocation.request.args.iter().any(|arg| arg.text() == *word);
    let is_no = QUERIES.iter().any(|(action, words, code)| {
        call.meaning.is(action)
            && source.record.reply.code == *code
            && (words.is_empty() || words.iter().any(has_word))
    });
    if is_no && call.outcome == Outcome::Rejected {
        call.outcome = Outcome::Applied;
    }
    call.shown = shown::of_git(&call.meaning);
    add_message(&mut call, command, source);
    add_flags(&mut call, command, source);
    add_commits(&mut call, command, source);
    // `stash drop` is a `stash` too.
    let group = command.path.split_once(' ').filter(|_| call.meaning.effect == Effect::Local);
    call.aliases.extend(group.map(|(group, _)| call.meaning.renamed(group)));
    if matches!(command.path.as_str(), "diff" | "log" | "show") {
        add_pull_diff(&mut call, command, source);
    }
    call
}

fn add_message(call: &mut Call, command: &CommandLine, source: Source) {
    let facts = source.facts();
    if let Some(name) = message_file(command) {
        match inputs::content(&source.record.request, name) {
            Ok(bytes) => {
                call.meaning.flags.insert("message".into());
                call.meaning.add("message", String::from_utf8_lossy(bytes));
            }
            Err(_) => call.lacks_text = !facts.unreadable.contains_key(name),
        }
    }
    if let Some(message) = &facts.head_message {
        call.meaning.text.extend(["\n", message]);
        call.meaning.add("message", message.trim_end());
        call.lacks_text = false;
    } else if reuses_message(command) && !command.has("message") && !command.has("file") {
        call.lacks_text = call.outcome != Outcome::Rejected;
    }
    if call.lacks_text {
        call.meaning.fields.entry("message".into()).or_default();
    }
}

/// Gives a commit what git stored. A command that makes commits on its way is a `commit` too.
fn add_commits(call: &mut Call, command: &CommandLine, source: Source) {
    let facts = source.facts();
    let stored = facts.commits.as_deref().filter(|_| may_commit(command));
    let mut commit = match (command.path.as_str(), stored) {
        ("commit" | "commit-tree", _) | (_, Some([_, ..])) => call.meaning.renamed("commit"),
        _ => return,
    };
    // A field with no values is one that is not known.
    let branch = facts.branch.clone().map(|it| vec![it]).or(stored.is_none().then(Vec::new));
    commit.fields.extend(branch.map(|branch| ("branch".into(), branch)));
    match stored {
        Some([]) => {}
        Some(commits) => {
            commit.fields.retain(|name, _| name != "message" && name != "path");
            for StoredCommit { message, paths, .. } in commits {
                commit.text.extend(["\n", message]);
                commit.add("message", message.trim_end());
                paths.iter().for_each(|path| commit.add("path", path));
            }
            commit.flags.extend(message_file(command).map(|_| "message".into()));
            call.lacks_text = false;
        }
        None if call.outcome == Outcome::Rejected => {}
        None => _ = commit.fields.entry("path".into()).or_default(),
    }
    if command.path == "commit" { call.meaning = commit } else { call.add_side_effect(commit) }
}

/// Gives the other ways of doing a thing the one flag that a rule would name.
fn add_flags(call: &mut Call, command: &CommandLine, source: Source) {
    let mut settings = command.leading.iter().filter_map(|flag| flag.value.as_deref());
    let moves_hooks = settings.any(|it| it.to_lowercase().starts_with("core.hookspath="));
    let adds_all = command.args.iter().any(|path| [".", "./", ":/", "*"].contains(&path.as_str()));
    let implied: &[&str] = match command.path.as_str() {
        "commit" | "merge" | "push" if moves_hooks || source.facts().dodges_a_hook => {
            &["no-verify"]
        }
        "add" if adds_all => &["all"],
        "switch" | "checkout" if command.has("force-create") => &["create", "force"],
        _ if command.has("force-delete") => &["delete", "force"],
        _ if ["force-move", "force-create", "discard-changes"].iter().any(|it| command.has(it)) => {
            &["force"]
        }
        _ => &[],
    };
    call.meaning.flags.extend(implied.iter().map(|&flag| flag.into()));

    let own = &call.meaning;
    let same_flags = |action| {
        let flags = ["create", "force"].into_iter().filter(|flag| own.flags.contains(*flag));
        flags.map(move |flag| Meaning { needs_flag: Some(flag), ..own.renamed(action) })
    };
    match command.path.as_str() {
        "switch" => call.aliases.extend(same_flags("checkout")),
        "checkout" => call.aliases.extend(same_flags("switch")),
        "stash" => call.aliases.push(own.renamed("stash push")),
        "stage" => {
            call.aliases.push(own.renamed("add").with_flag("all", adds_all || command.has("A")))
        }
        _ => {}
    }
}

/// Comparing a pull request's branches in git shows its diff.
fn add_pull_diff(call: &mut Call, command: &CommandLine, source: Source) {
    let summaries = ["stat", "numstat", "shortstat", "name-only", "name-status", "quiet"];
    let shows_patch = command.path != "log" || command.has("p") || command.has("patch");
    if !shows_patch || summaries.iter().any(|flag| command.has(flag)) {
        return;
    }
    let sides =
        command.args.iter().flat_map(|arg| arg.split("..")).map(|it| it.trim_start_matches('.'));
    let mut sides = sides.map(|side| side.strip_prefix("origin/").unwrap_or(side));
    let (Some(base), head) = (sides.next(), sides.next()) else { return };
    let head =
        head.filter(|head| !["", "HEAD"].contains(head)).or(source.facts().branch.as_deref());
    let pulls = source.outline.pulls_between(head.unwrap_or_default(), base);
    if !pulls.is_empty() {
        let numbers = pulls.iter().map(u64::to_string);
        call.aliases.push(call.meaning.renamed("pr diff").with_field("number", numbers));
        call.objects = pulls.iter().map(|it| format!("{}#{it}", source.outline.repo)).collect();
    }
}
