//! The commands and patches in the JavaScript that newer models give to Codex's `exec` tool.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::json::regex;

/// A comment, or a string with the key `cmd` before it (group 1) and a `+` after it (group 3).
static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    let string = r#""(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|`(?:[^`\\]|\\.)*`"#;
    regex(&format!(
        r#"(?s)//[^\n]*|/\*.*?\*/|((?:(?-u:\b)cmd|"cmd"|'cmd')\s*:\s*)?({string})(\s*\+)?"#
    ))
});
static ESCAPE: LazyLock<Regex> = LazyLock::new(|| regex(r"(?s)\\(?:u([0-9a-fA-F]{4})|(.))"));

#[derive(Debug, Default, PartialEq)]
pub(super) struct Code {
    /// A template's `${…}` stays as it is, so the shell's parser takes it for an unknown word.
    pub commands: Vec<String>,
    pub patches: Vec<String>,
    /// It runs commands whose text it works out.
    pub is_opaque: bool,
}

impl Code {
    pub(super) fn read(source: &str) -> Self {
        let mut code = Self::default();
        for token in TOKEN.captures_iter(source) {
            let Some(string) = token.get(2).map(|it| &it.as_str()[1..it.len() - 1]) else {
                continue;
            };
            if token.get(1).is_some() {
                code.commands.push(unescaped(string) + token.get(3).map_or("", |_| "$REST"));
            } else if string.starts_with("*** Begin Patch") {
                code.patches.push(unescaped(string));
            }
        }
        code.is_opaque = source.matches("tools.exec_command(").count() > code.commands.len();
        code
    }
}

fn unescaped(string: &str) -> String {
    let character = |escape: &Captures| match (escape.get(1), escape.get(2).map(|it| it.as_str())) {
        (Some(hex), _) => {
            let code = u32::from_str_radix(hex.as_str(), 16).ok().and_then(char::from_u32);
            code.unwrap_or(char::REPLACEMENT_CHARACTER).to_string()
        }
        (_, Some("n")) => "\n".into(),
        (_, Some("t")) => "\t".into(),
        (_, Some("r" | "\n") | None) => String::new(),
        (_, Some(other)) => other.into(),
    };
    ESCAPE.replace_all(string, character).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn commands_are_found_in_each_kind_of_string() {
        let source = r#"await tools.exec_command({"cmd":"echo \"a\"\nls"});
            await tools.exec_command({ cmd: 'git push ' + flags });
            await tools.exec_command({cmd: `git add ${path}`});"#;
        assert_eq!(
            Code::read(source).commands,
            ["echo \"a\"\nls", "git push $REST", "git add ${path}"]
        );
    }

    #[test]
    fn a_command_in_a_comment_or_a_patch_is_not_run() {
        let source = r#"// cmd: "rm a"
            tools.apply_patch("*** Begin Patch\n+cmd: 'rm b'"); tools.exec_command({cmd})"#;
        let patches = vec!["*** Begin Patch\n+cmd: 'rm b'".into()];
        assert_eq!(Code::read(source), Code { commands: Vec::new(), patches, is_opaque: true });
    }
}
