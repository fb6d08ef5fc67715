//! Checks that a skill's own commands call for. They are written as comments, since only its author
//! knows which of them are rules.

use super::commands::{Mention, MentionSource};
use super::mentions::Mentions;
use super::target::Target;
use crate::emit::quoted;

const HEADING: &str =
    "\n# Rules that the commands suggest. Remove the `# ` from those that hold.\n";

/// How a project's tests are started.
const TEST_COMMANDS: [&str; 16] = [
    "npm test",
    "npm run test",
    "pnpm test",
    "yarn test",
    "bun test",
    "pytest",
    "cargo test",
    "go test",
    "make test",
    "just test",
    "jest",
    "vitest",
    "rspec",
    "mvn test",
    "gradlew test",
    "dotnet test",
];

/// Commented `[[check]]` tables, by the situation in which they would hold.
pub(super) struct Ideas {
    gate: String,
    control: String,
}

impl Ideas {
    pub(super) fn of(target: &Target, commands: &[Mention], mentions: &Mentions) -> Self {
        let (mut gate, mut control) = (Vec::new(), Vec::new());
        gate.extend(mentions.writes.iter().map(|(tool, action)| {
            let selector = format!("{{ tool = {}, action = {} }}", quoted(tool), quoted(action));
            table(
                &format!("no-{tool}-{}", action.replace(' ', "-")),
                format!("calls = {selector}\nmax = 0"),
            )
        }));
        if let Some(tests) =
            TEST_COMMANDS.into_iter().find(|it| commands.iter().any(|c| runs(c, it)))
        {
            let passes = format!("{{ run = {}, succeeded = true }}", quoted(tests));
            control.push(table(
                "tests-before-writing",
                format!("order = [{passes}, {{ effect = \"write\" }}]"),
            ));
            control.push(table(
                "tests-after-edits",
                format!(
                    "each = {{ edit = \"src/**\" }}\nfollowed_by = {passes}\ncontrol = \"probe\""
                ),
            ));
        }
        if let Some(script) = commands.iter().find_map(|command| bundled_script(command, target)) {
            let pattern = quoted(&regex::escape(script));
            control.push(table("runs-its-script", format!("calls = {{ run = {pattern} }}")));
        }
        if let Some(skill) = &target.skill {
            gate.push(table("loads", format!("calls = {{ skill = {} }}", quoted(&skill.name))));
        }
        if target.mentions("AskUserQuestion") {
            gate.push(table("asks-by-tool", "calls = { host_tool = \"AskUserQuestion\" }".into()));
        }
        gate.push(table(
            "no-edits",
            "calls = { edit = \"**\" }\nmax = 0\ncontrol = \"probe\"".into(),
        ));
        Self { gate: gate.concat(), control: control.concat() }
    }

    pub(super) fn for_gate(&self) -> String {
        headed(&self.gate)
    }

    pub(super) fn for_control(&self) -> String {
        headed(&self.control)
    }

    pub(super) fn all(&self) -> String {
        headed(&format!("{}{}", self.gate, self.control))
    }
}

fn table(id: &str, keys: String) -> String {
    format!("#\n# [[check]]\n# id = \"{id}\"\n# {}\n", keys.replace('\n', "\n# "))
}

fn headed(tables: &str) -> String {
    if tables.is_empty() { String::new() } else { format!("{HEADING}{tables}") }
}

/// Whether a command is `line`, perhaps after a launcher such as `npx` or `python -m`.
fn runs(command: &Mention, line: &str) -> bool {
    let words = [command.name()].into_iter().chain(command.args.iter().map(String::as_str));
    let words = Vec::from_iter(words.take(4));
    let wanted = Vec::from_iter(line.split(' '));
    words.windows(wanted.len()).any(|window| window == wanted)
}

/// The name of a script that ships with the skill, if the skill's text runs one.
fn bundled_script<'a>(command: &'a Mention, target: &Target) -> Option<&'a str> {
    let is_launcher = ["bash", "sh", "python", "python3", "node"].contains(&command.name());
    let path = if is_launcher { command.args.first()? } else { &command.program };
    let name = path.rsplit('/').next()?;
    let is_script = [".sh", ".py", ".js", ".mjs"].iter().any(|end| name.ends_with(end));
    let ships = || target.files.files().any(|(path, _)| path.rsplit('/').next() == Some(name));
    (command.origin != MentionSource::Script && is_script && ships()).then_some(name)
}
