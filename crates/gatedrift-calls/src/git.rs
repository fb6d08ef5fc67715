//! What git will really do with a command line, once its aliases are expanded.

use crate::command::{CommandLine, Misuse};
use crate::invocation::Invocation;
use crate::shell::{self, ShellCommand};

/// The keys of git's configuration that change what a command means.
pub const SETTINGS: &str = r"^(alias\..*|push\.default|remote\..*\.(push|mirror|url|pushurl))$";
/// How many aliases may name one another.
const ALIAS_DEPTH: usize = 16;

pub struct GitCommands {
    pub command: CommandLine,
    /// The git commands in a script that it runs. git finds itself for those, and passes the shim by.
    nested: Vec<CommandLine>,
}

impl GitCommands {
    pub fn new(call: &Invocation) -> Self {
        let mut words: Vec<String> =
            call.request.args.iter().map(|arg| arg.text().into()).collect();
        let mut command = call.command.clone();
        for _ in 0..ALIAS_DEPTH {
            let Some(Misuse::UnknownCommand(name)) = &command.misuse else { break };
            let key = format!("alias.{name}").to_lowercase();
            let alias = settings(call, &command).filter(|(other, _)| *other == key).last();
            // Only git's own flags stand before the name, and none of them is a bare word.
            let is_verb = |end: &usize| {
                CommandLine::parse(call.pack, &words[..=*end]).misuse == command.misuse
            };
            let (Some((_, alias)), Some(at)) = (alias, (0..words.len()).find(is_verb)) else {
                break;
            };
            if let Some(script) = alias.strip_prefix('!') {
                let nested = commands_in(call, script, &words[at + 1..]);
                return Self { command, nested };
            }
            words.splice(at..=at, shlex::split(alias).unwrap_or_default());
            command = CommandLine::parse(call.pack, &words);
        }
        let scripts: Vec<String> = match (command.path.as_str(), command.args.first()) {
            ("rebase", _) => command.values("exec").map(Into::into).collect(),
            ("submodule" | "bisect", Some(verb)) if verb == "foreach" || verb == "run" => {
                let rest = words.iter().skip_while(|word| *word != verb).skip(1);
                let script: Vec<_> =
                    rest.skip_while(|word| word.starts_with('-')).cloned().collect();
                vec![script.join(" ")]
            }
            _ => Vec::new(),
        };
        let nested = scripts.iter().flat_map(|script| commands_in(call, script, &[])).collect();
        Self { command, nested }
    }

    pub fn commands(&self) -> impl Iterator<Item = &CommandLine> {
        [&self.command].into_iter().chain(&self.nested)
    }
}

/// git appends an alias's arguments to its script.
fn commands_in(call: &Invocation, script: &str, args: &[String]) -> Vec<CommandLine> {
    let args = shlex::try_join(args.iter().map(String::as_str)).unwrap_or_default();
    let commands = shell::commands(&format!("{script} {args}")).into_iter();
    let parse = |git: ShellCommand| {
        let words: Vec<_> = git.request().args.iter().map(|arg| arg.text().into()).collect();
        CommandLine::parse(call.pack, &words)
    };
    commands.filter(|command| command.tool() == "git").map(parse).collect()
}

/// The repository's settings and then the command line's, so that the last one counts.
pub fn settings<'a>(
    call: &'a Invocation,
    command: &'a CommandLine,
) -> impl Iterator<Item = (String, &'a str)> {
    let stored = call.request.facts.git_config.iter().map(|(key, value)| (&**key, &**value));
    let given = command.leading.iter().filter(|flag| flag.name == "config");
    let given = given.filter_map(|flag| flag.value.as_deref());
    let given = given.map(|setting| setting.split_once('=').unwrap_or((setting, "true")));
    stored.chain(given).map(|(key, value)| (key.to_lowercase(), value))
}

/// Whether it talks to a server by means of its own, which no setting of git's can turn aside.
pub fn has_own_transport(command: &CommandLine) -> bool {
    let program = command.path.split(' ').next().unwrap_or_default();
    ["http-fetch", "http-push", "imap-send", "lfs", "p4", "send-email", "svn"].contains(&program)
}

pub fn pushes(command: &CommandLine) -> bool {
    matches!(command.path.as_str(), "push" | "subtree push" | "send-pack")
}

/// The file, or `-`, from which a command takes its message.
pub fn message_file(command: &CommandLine) -> Option<&str> {
    command.value("file").filter(|_| ["commit", "tag"].contains(&command.path.as_str()))
}

/// Whether a commit's message has text that its command line and its file do not.
pub fn reuses_message(command: &CommandLine) -> bool {
    let is_given = command.has("message") || command.has("file");
    command.path == "commit" && (!is_given || command.has("signoff") || command.has("squash"))
}

/// Whether a command may show the changes of the branch that is checked out.
pub fn compares_branches(command: &CommandLine) -> bool {
    let is_revision =
        |arg: &String| !arg.starts_with("HEAD") && (arg.contains("..") || !arg.contains('.'));
    command.path == "diff" && command.args.iter().any(is_revision)
}

/// Whether a command may add commits of the agent's own to the branch that is checked out.
pub fn may_commit(command: &CommandLine) -> bool {
    ["am", "cherry-pick", "commit", "merge", "revert"].contains(&command.path.as_str())
}

/// The hooks that may refuse a command.
pub fn hooks_of(command: &CommandLine) -> &'static [&'static str] {
    match command.path.as_str() {
        "commit" => &["pre-commit", "prepare-commit-msg", "commit-msg"],
        "merge" => &["pre-merge-commit", "commit-msg"],
        "push" => &["pre-push"],
        _ => &[],
    }
}
