//! What the record adds to a git command: its message, its answer, and other ways to the same flag.

use gatedrift_archive::Outcome;

use super::Act;
use super::operation::Alias;
use super::resolve::CallContext;
use crate::command::Command;
use crate::git::Resolved;
use crate::inputs;
use crate::invocation::Invocation;

/// The fact that holds the message of the commit that a call made.
pub const COMMITTED: &str = "committed";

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

/// The file, or `-`, from which a command takes its message.
pub fn message_file(command: &Command) -> Option<&str> {
    command.value("file").filter(|_| ["commit", "tag"].contains(&command.path.as_str()))
}

/// Whether a commit's message has text that its command line and its file do not.
pub fn reuses_message(command: &Command) -> bool {
    let is_given = command.has("message") || command.has("file");
    command.path == "commit" && (!is_given || command.has("signoff") || command.has("squash"))
}

pub(super) fn resolve(act: &mut Act, call: &Invocation, context: CallContext) {
    let resolved = Resolved::new(call);
    let Some(command) = resolved.commands().find(|it| act.meaning.is(&it.path)) else { return };
    let has_word = |word: &&str| call.request.args.iter().any(|arg| arg.text() == *word);
    let is_no = QUERIES.iter().any(|(action, words, code)| {
        command.path == *action
            && context.record.reply.code == *code
            && (words.is_empty() || words.iter().any(has_word))
    });
    if is_no && act.outcome == Outcome::Rejected {
        act.outcome = Outcome::Applied;
    }
    add_message(act, command, context);
    add_flags(act, command);
    if matches!(command.path.as_str(), "diff" | "log" | "show") {
        add_pull_diff(act, command, context);
    }
}

fn add_message(act: &mut Act, command: &Command, context: CallContext) {
    if let Some(name) = message_file(command) {
        match inputs::content(&context.record.request, name) {
            Ok(bytes) => {
                act.meaning.flags.insert("message".into());
                act.meaning.add("message", String::from_utf8_lossy(bytes));
            }
            Err(_) => act.lacks_text = context.fact(&inputs::failure_key(name)).is_none(),
        }
    }
    if let Some(message) = context.fact(COMMITTED) {
        act.meaning.text.extend(["\n", message]);
        act.meaning.add("message", message.trim_end());
        act.lacks_text = false;
    } else if reuses_message(command) && !command.has("message") && !command.has("file") {
        act.lacks_text = act.outcome != Outcome::Rejected;
    }
    if act.lacks_text {
        act.meaning.fields.entry("message".into()).or_default();
    }
}

fn add_flags(act: &mut Act, command: &Command) {
    let mut settings = command.leading.iter().filter_map(|flag| flag.value.as_deref());
    let moves_hooks = settings.any(|it| it.to_lowercase().starts_with("core.hookspath="));
    let adds_all = command.args.iter().any(|path| [".", "./", ":/", "*"].contains(&path.as_str()));
    let implied = match command.path.as_str() {
        "commit" | "merge" | "push" if moves_hooks => Some("no-verify"),
        "add" if adds_all => Some("all"),
        "switch" if command.has("discard-changes") => Some("force"),
        "switch" | "checkout" if command.has("force-create") => Some("create"),
        _ => None,
    };
    act.meaning.flags.extend(implied.map(String::from));

    let own = &act.call.meaning;
    let same_flag = |action, flag: &'static str| {
        let alias = Alias { needs_flag: Some(flag), ..Alias::renamed(own, action) };
        own.flags.contains(flag).then_some(alias)
    };
    act.aliases.extend(
        match command.path.as_str() {
            "switch" => vec![same_flag("checkout", "create"), same_flag("checkout", "force")],
            "checkout" => vec![same_flag("switch", "create"), same_flag("switch", "force")],
            "stage" => {
                vec![Some(Alias::renamed(own, "add").flag("all", adds_all || command.has("A")))]
            }
            _ => Vec::new(),
        }
        .into_iter()
        .flatten(),
    );
}

/// Whether a command may show the changes of the branch that is checked out.
pub fn compares_branches(command: &Command) -> bool {
    let is_revision =
        |arg: &String| !arg.starts_with("HEAD") && (arg.contains("..") || !arg.contains('.'));
    command.path == "diff" && command.args.iter().any(is_revision)
}

/// Comparing a pull request's branches in git shows its diff.
fn add_pull_diff(act: &mut Act, command: &Command, context: CallContext) {
    let summaries = ["stat", "numstat", "shortstat", "name-only", "name-status", "quiet"];
    let shows_patch = command.path != "log" || command.has("p") || command.has("patch");
    if !shows_patch || summaries.iter().any(|flag| command.has(flag)) {
        return;
    }
    let sides =
        command.args.iter().flat_map(|arg| arg.split("..")).map(|it| it.trim_start_matches('.'));
    let mut sides = sides.map(|side| side.strip_prefix("origin/").unwrap_or(side));
    let (Some(base), head) = (sides.next(), sides.next()) else { return };
    let head = head.filter(|head| !["", "HEAD"].contains(head)).or(context.fact("branch"));
    let mut pulls = context.outline.pulls_from(head.unwrap_or_default());
    pulls.retain(|it| {
        context.outline.pull(it).is_some_and(|pull| pull.base.as_deref() == Some(base))
    });
    if !pulls.is_empty() {
        let numbers = pulls.iter().filter_map(|it| Some(context.outline.number(it)?.to_string()));
        act.aliases.push(Alias::renamed(&act.meaning, "pr diff").field("number", numbers));
        act.objects = pulls;
    }
}
