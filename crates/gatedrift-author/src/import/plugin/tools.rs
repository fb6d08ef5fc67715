//! A grader's `tool` and `input_match`, as a selector.

use gatedrift_calls::{Found, PackSource, Pattern};

use super::mock::MockServer;
use crate::emit::{quoted, quoted_list};
use crate::import::pattern::Demand;
use crate::import::tested::Tested;
use crate::programs::is_local;
use gatedrift_spec::suggest;
use gatedrift_spec::{Plugin, Skill};

/// Some TOML, or why there can be none.
pub(super) type Carried = Result<String, String>;

pub(super) struct ToolSelectors<'a> {
    pub tested: &'a Tested,
    pub servers: &'a [MockServer],
}

impl ToolSelectors<'_> {
    /// A selector that works on every host where there is one, and else Claude Code's own tool.
    /// `is_counted` says that the number of matches matters, and not only whether there is one.
    pub(super) fn selector(&self, tool: &str, input: Option<&str>, is_counted: bool) -> Carried {
        if tool.trim().is_empty() {
            return Err("it names no tool".into());
        }
        let demand = input.map(|input| Demand::new(input, "", "contains"));
        let text = match demand {
            Some(None) => return Err("its `input_match` has no equivalent".into()),
            Some(Some(demand)) => format!(", text = {}", quoted(&demand.pattern)),
            None => String::new(),
        };
        // Only the host's own record of a call has its input as JSON.
        let is_for_json = input.is_some_and(|input| input.contains('"'));
        let portable = match tool {
            "Skill" => self.skills(input),
            _ if is_for_json => None,
            "Bash" => input.and_then(|input| command(input, is_counted)),
            "WebFetch" | "WebSearch" => Some(format!("{{ tool = \"net\"{text} }}")),
            _ => (self.servers.iter().find_map(|server| server.selector_keys(tool)))
                .map(|keys| format!("{{ {keys}{text} }}")),
        };
        Ok(portable.unwrap_or_else(|| format!("{{ host_tool = {}{text} }}", quoted(tool))))
    }

    /// Whether a use of the `Skill` tool with this input is one of the skill under test, and of no other.
    pub(super) fn names_the_skill(&self, input: Option<&str>) -> bool {
        match &self.tested.skill {
            Some(skill) => self.named(input).iter().map(|it| &it.name).eq([&skill.name]),
            None => self.tested.plugin.is_none(),
        }
    }

    fn skills(&self, input: Option<&str>) -> Option<String> {
        let named = self.named(Some(input?));
        let names = quoted_list(named.iter().map(|skill| skill.name.as_str()));
        (!named.is_empty()).then(|| format!("{{ skill = {names} }}"))
    }

    /// The staged skills and commands whose activation matches `input`.
    fn named(&self, input: Option<&str>) -> Vec<&Skill> {
        let Tested { skill, plugin } = self.tested;
        let mut staged = Vec::from_iter(plugin.iter().flat_map(Plugin::entry_points));
        staged.extend(skill.iter().filter(|_| plugin.is_none()));
        let Some(input) = input else { return staged };
        let Ok(pattern) = Pattern::try_from(input.to_owned()) else { return Vec::new() };
        let prefix = plugin.as_ref().map(|it| format!("{}:", it.name)).unwrap_or_default();
        staged.retain(|Skill { name, .. }| {
            let is_match = |prefix: &str| {
                matches!(pattern.find(&format!(r#"{{"skill":"{prefix}{name}"}}"#)), Found::At(_))
            };
            // A pattern may insist on the prefix of a plugin that is not known here.
            is_match("") || is_match(&prefix) || input.contains(&format!(":{name}\""))
        });
        staged
    }
}

/// The selector for a pattern that is plainly the start of a command line.
fn command(pattern: &str, is_counted: bool) -> Option<String> {
    let line = pattern.replace(r"\s+", " ").replace(r"\b", "");
    let (program, action) = line.split_once(' ').unwrap_or((&line, ""));
    // Anything beyond the tool and its action would be lost.
    let call = suggest::of_command(&line).filter(|selector| selector.contains(&quoted(action)));
    let is_plain = line.chars().all(|c| c.is_ascii_alphanumeric() || " -_:".contains(c));
    // A short word such as `make` or `next` may be meant as any text, unless more follows it.
    let is_program = (is_local(program) || PackSource::builtin(program).is_some())
        && (!action.is_empty() || ["pytest", "jest", "vitest", "tsc"].contains(&program));
    // One use of the shell may start a program several times, so counts would differ.
    call.or(
        (is_plain && is_program && !is_counted).then(|| format!("{{ run = {} }}", quoted(&line)))
    )
}
