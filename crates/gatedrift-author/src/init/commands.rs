//! The command lines in a skill's Markdown and scripts.

use std::sync::LazyLock;

use gatedrift_calls::{ShellCommand, ShellReader};
use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag, TagEnd};
use regex::Regex;

const SHELLS: [&str; 6] = ["sh", "bash", "zsh", "shell", "console", "shell-session"];

/// Such as `<issue number>`, which a shell would take for two redirections.
static PLACEHOLDER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"<\w[\w .,|/:-]*>").expect("a valid regex"));

/// Where a command was found, which says how likely its first word is to be a program.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum MentionSource {
    /// A block that is marked as shell, or a line after a `$ ` prompt.
    Shell,
    /// Inline code or an unmarked block, which may hold anything.
    Text,
    /// A script, whose first words may be functions from another file.
    Script,
}

pub(super) struct Mention {
    /// As it was written, which may be a path.
    pub program: String,
    pub args: Vec<String>,
    pub origin: MentionSource,
}

pub(super) fn in_file(path: &str, text: &str) -> Vec<Mention> {
    if path.to_lowercase().ends_with(".md") || path.ends_with(".mdc") {
        return in_markdown(text);
    }
    let first_line = text.lines().next().filter(|line| line.starts_with("#!"));
    let is_shell = path.ends_with(".sh") || first_line.is_some_and(|line| line.contains("sh"));
    if is_shell { in_script(text, MentionSource::Script) } else { Vec::new() }
}

pub(super) fn in_markdown(text: &str) -> Vec<Mention> {
    let (mut found, mut block) = (Vec::new(), None::<(String, String)>);
    for event in Parser::new(text) {
        match event {
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(info))) => {
                let language = info.split([' ', ',']).next().unwrap_or_default();
                block = Some((language.to_lowercase(), String::new()));
            }
            Event::Start(Tag::CodeBlock(CodeBlockKind::Indented)) => {
                block = Some(Default::default())
            }
            Event::Text(text) => block.iter_mut().for_each(|(_, code)| code.push_str(&text)),
            Event::End(TagEnd::CodeBlock) => {
                found.extend(
                    block.take().iter().flat_map(|(language, code)| in_block(language, code)),
                );
            }
            Event::Code(code) => found.extend(in_block("", &code)),
            _ => {}
        }
    }
    found
}

fn in_block(language: &str, code: &str) -> Vec<Mention> {
    if !language.is_empty() && !SHELLS.contains(&language) {
        return Vec::new();
    }
    let code = PLACEHOLDER.replace_all(code, "$$VALUE").replace("\\\n", " ");
    // In a transcript, the other lines are output.
    let typed =
        Vec::from_iter(code.lines().filter_map(|line| line.trim_start().strip_prefix("$ ")));
    match language {
        _ if !typed.is_empty() => in_script(&typed.join("\n"), MentionSource::Shell),
        "" => in_script(&code, MentionSource::Text),
        _ => in_script(&code, MentionSource::Shell),
    }
}

fn in_script(script: &str, origin: MentionSource) -> Vec<Mention> {
    let read = |script: &str| ShellReader::default().read(script);
    let mut commands = read(script);
    // An apostrophe in a line of prose would swallow the commands after it.
    if commands.iter().any(ShellCommand::is_garbled) {
        commands = script.lines().flat_map(read).collect();
    }
    let mention = |command: ShellCommand| {
        let args = command.request().args.iter().map(|arg| arg.text().into()).collect();
        Mention { program: command.program().into(), args, origin }
    };
    commands.into_iter().map(mention).collect()
}
