//! Skills that an agent loads by reading their file, as it does on hosts with no tool for that.

use std::sync::LazyLock;

use regex::Regex;

use super::{ToolKind, ToolResult, ToolUse};
use crate::json::regex;

static READS_SKILL: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r"(?:^|[\s;&|(/'\x22])(?:awk|bat|cat|head|less|more|nl|sed|tail)\s[^;&|>\n]*skills/([^/*?$\n]+)/SKILL\.md",
    )
});
static FRONT_MATTER: LazyLock<Regex> = LazyLock::new(|| {
    regex(r"(?m)---\r?\n(?:.*\n){0,20}?name:[ \t]*['\x22]?([^'\x22\r\n]*[^'\x22\s])")
});

/// The activation of a skill that this command amounts to, if it reads a `SKILL.md`.
pub(crate) fn activation(tool: &ToolUse) -> Option<ToolUse> {
    let ToolKind::Shell(command) = &tool.kind else { return None };
    if !command.contains("SKILL.md") {
        return None;
    }
    let named = READS_SKILL.captures(command).map(|found| found[1].to_owned());
    let (name, result) = match &tool.result {
        ToolResult::Done { output, code } => {
            // Front matter in the output proves the read, whatever the path and the exit code.
            let name = match FRONT_MATTER.captures(output) {
                Some(shown) => named.unwrap_or_else(|| shown[1].into()),
                None => {
                    named.filter(|_| code.unwrap_or(0) == 0 && !output.contains("No such file"))?
                }
            };
            (name, ToolResult::Done { output: String::new(), code: None })
        }
        other => (named?, other.clone()),
    };
    let (kind, input) = (ToolKind::Skill(name), tool.input.clone());
    Some(ToolUse { name: tool.name.clone(), kind, input, result })
}

impl ToolKind {
    /// The kind of a host's own file reader: an activation if the file is a skill.
    pub(crate) fn of_read(path: &str) -> Self {
        match path.rsplit('/').collect::<Vec<_>>()[..] {
            ["SKILL.md", name, "skills", ..] => Self::Skill(name.into()),
            _ => Self::Other,
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::Value;

    use super::*;

    fn activated(command: &str, output: &str, code: i32) -> Option<ToolKind> {
        let result = ToolResult::Done { output: output.into(), code: Some(code) };
        let kind = ToolKind::Shell(command.into());
        activation(&ToolUse { name: "bash".into(), kind, input: Value::Null, result })
            .map(|tool| tool.kind)
    }

    #[test]
    fn reading_a_skill_activates_it_however_the_path_is_spelt() {
        let skill = Some(ToolKind::Skill("tidy".into()));
        let text = "---\nname: tidy\n---\nBe tidy.\n";
        assert_eq!(
            activated("sed -n '5,99p' /w/.agents/skills/tidy/SKILL.md", "Be tidy.", 0),
            skill
        );
        assert_eq!(activated("cd .agents/skills/tidy && cat SKILL.md; false", text, 1), skill);
        assert_eq!(activated("cat .agents/skills/*/SKILL.md", text, 0), skill);
    }

    #[test]
    fn naming_or_missing_a_skill_does_not_activate_it() {
        assert_eq!(activated("ls .agents/skills/tidy/SKILL.md", "SKILL.md", 0), None);
        assert_eq!(activated("cat x > .agents/skills/tidy/SKILL.md", "", 0), None);
        assert_eq!(activated("cat skills/tidy/SKILL.md", "", 1), None);
    }
}
