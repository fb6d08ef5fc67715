//! The tools that a skill mentions, which decide the stubs that its scenarios need.

use std::collections::{BTreeMap, BTreeSet};

use gatedrift_archive::{Request, Tree};
use gatedrift_calls::{Effect, PackSource, Setup, Stubs, launch};

use super::commands::{Mention, MentionSource};
use crate::emit::{can_name_a_pack, guess_effect, is_verb, names_a_write};
use crate::programs::{is_builtin, is_local, is_prose, is_remote};

#[derive(Debug, Default, PartialEq)]
pub(super) struct Mentions {
    /// Tools that have a pack, each with whether the skill makes it write.
    pub known: BTreeMap<String, bool>,
    /// The writes that it makes with those, as tools and actions.
    pub writes: BTreeSet<(String, String)>,
    /// Tools that have none, and that seem to change something outside the workspace.
    pub unknown: BTreeMap<String, ToolUsage>,
    /// Other tools that we do not know, which stay real.
    pub passed_over: BTreeSet<String>,
}

#[derive(Debug, Default, PartialEq)]
pub(super) struct ToolUsage {
    /// An empty one is the bare tool.
    pub actions: BTreeSet<String>,
    /// Flags that stand before an action with a value, which would otherwise be taken for it.
    pub flags: BTreeSet<String>,
    /// The workspace path by which the skill runs it, if it does so.
    pub at: Option<String>,
}

impl ToolUsage {
    /// The second of two words that are no verbs is taken for an argument, unless the first is
    /// known to be a group, as `flag show` makes it for `flag kill`.
    fn drop_arguments(&mut self) {
        let has_verb = |action: &str| action.split(' ').any(is_verb);
        let sure = self.actions.iter().filter(|action| has_verb(action));
        let groups = Vec::from_iter(sure.filter_map(|action| Some(action.split_once(' ')?.0)));
        let actions = self.actions.iter().map(|action| match action.split_once(' ') {
            Some((first, _)) if !has_verb(action) && !groups.contains(&first) => first.into(),
            _ => action.clone(),
        });
        self.actions = actions.collect();
    }
}

impl Mentions {
    /// `commands` are those in `files`.
    pub(super) fn of(commands: &[Mention], files: &Tree) -> Self {
        let launched = Vec::from_iter(commands.iter().flat_map(Mention::launched));
        let commands = Vec::from_iter(commands.iter().chain(&launched));
        // A project's own `./bin/hatch` need not be the well-known program of that name.
        let bare = commands.iter().filter(|command| command.name() == command.program);
        let names = BTreeSet::from_iter(bare.map(|command| command.name()));
        let packs = names.into_iter().filter_map(PackSource::builtin).collect();
        let stubs =
            Stubs::new(&Setup { packs, ..Setup::default() }).expect("built-in packs are valid");
        let shipped =
            BTreeSet::from_iter(files.files().filter_map(|(path, _)| path.rsplit('/').next()));
        let (mut mentions, mut suspects) = (Self::default(), BTreeSet::new());
        for command in commands {
            let name = command.name();
            if name == command.program && stubs.has_tool(name) {
                let args = command.args.iter().map(|arg| arg.as_str().into()).collect();
                let calls =
                    stubs.foresee(&Request { tool: name.into(), args, ..Request::default() });
                let writes = Vec::from_iter(
                    calls.iter().map(|call| &call.meaning).filter(|it| it.effect == Effect::Write),
                );
                *mentions.known.entry(name.into()).or_default() |= !writes.is_empty();
                let named = writes.iter().filter_map(|it| Some((name.into(), it.action.clone()?)));
                mentions.writes.extend(named);
            } else if !stubs.has_tool(name)
                && !shipped.contains(name)
                && let Some(call) = ToolCall::of(command)
            {
                suspects.extend(call.may_reach_outside.then_some(name));
                let usage = mentions.unknown.entry(name.into()).or_default();
                usage.actions.insert(call.action);
                usage.flags.extend(call.flags);
                usage.at = usage.at.take().or(call.at);
            }
        }
        let harmless = mentions.unknown.extract_if(.., |name, _| !suspects.contains(name.as_str()));
        mentions.passed_over = harmless.map(|(name, _)| name).collect();
        mentions.unknown.values_mut().for_each(ToolUsage::drop_arguments);
        // No pack may have a reserved name, or lie where another needs a folder.
        let places = Vec::from_iter(mentions.unknown.values().filter_map(|it| it.at.clone()));
        mentions.unknown.retain(|name, ToolUsage { at, .. }| {
            let is_folder = |at: &String| places.iter().any(|it| it.starts_with(&format!("{at}/")));
            can_name_a_pack(name) && !at.as_ref().is_some_and(is_folder)
        });
        // A pack that leaves the rest to the real tool is only worth having for its writes.
        mentions.known.retain(|name, writes| *writes || !stubs.needs_real(name));
        mentions
    }

    /// A tool with which the skill writes, and the action if the tool has no pack of ours.
    pub(super) fn writer(&self) -> Option<(&str, &str)> {
        let known = self.known.iter().filter(|(_, writes)| **writes).map(|(tool, _)| (&**tool, ""));
        let unknown = self.unknown.iter().filter_map(|(tool, ToolUsage { actions, .. })| {
            Some((&**tool, &**actions.iter().find(|action| guess_effect(action) == Effect::Write)?))
        });
        unknown.chain(known).next()
    }
}

impl Mention {
    /// The commands that it has a launcher such as `npx` start.
    fn launched(&self) -> Vec<Self> {
        let argv = [std::slice::from_ref(&self.program), &self.args].concat();
        let is_a_tool = |name: &str| is_remote(name) || PackSource::builtin(name).is_some();
        let started = launch::chain(&argv).skip(1).filter(|argv| is_a_tool(&argv[0]));
        let mention =
            |mut args: Vec<String>| Self { program: args.remove(0), args, origin: self.origin };
        started.map(mention).collect()
    }

    pub(super) fn name(&self) -> &str {
        self.program.rsplit('/').next().unwrap_or_default()
    }
}

/// One use of a tool that has no pack.
struct ToolCall {
    action: String,
    flags: Vec<String>,
    at: Option<String>,
    may_reach_outside: bool,
}

impl ToolCall {
    /// `None` for a builtin, a local utility, a word of prose, or a function of a script.
    fn of(command: &Mention) -> Option<Self> {
        let Mention { program, args, origin } = command;
        let (name, at) = (command.name(), workspace_path(program));
        // A project's own `./bin/hatch` need not be the well-known program of that name.
        let is_own = at.is_some_and(|path| path.contains('/'));
        let is_bare_word = name == program && !is_verb(name);
        let may_be_function = *origin == MentionSource::Script && !is_remote(name);
        if args.is_empty()
            || !is_word(name)
            || is_builtin(name)
            || (is_local(name) && !is_own)
            || is_prose(name, args)
            || (at.is_none() && (!is_bare_word || may_be_function))
        {
            return None;
        }
        let (flags, rest) = leading_flags(args);
        let words =
            Vec::from_iter(rest.iter().map(String::as_str).take(3).take_while(|it| is_word(it)));
        let verb = words.iter().position(|word| is_verb(word));
        let has_long_flag = args.iter().any(|word| word.starts_with("--") && word.len() > 2);
        if *origin == MentionSource::Text && verb.is_none() && !has_long_flag && !is_remote(name) {
            return None;
        }
        // After flags, a word that is no verb is more likely an argument.
        let unsure = if rest.len() == args.len() { words.len().min(2) } else { 0 };
        let action = words[..verb.map_or(unsure, |verb| verb + 1)].join(" ");
        // With no subcommand, a tool that is given a file most likely works on it, and no more.
        let is_given_a_file = args.iter().any(|word| word.contains(['.', '/', '*']));
        let sends = action.is_empty() && !flags.is_empty() && !is_given_a_file;
        let may_reach_outside = at.is_some() || is_remote(name) || names_a_write(&action) || sends;
        Some(Self { action, flags, at: at.map(Into::into), may_reach_outside })
    }
}

fn is_word(word: &str) -> bool {
    word.starts_with(|c: char| c.is_ascii_lowercase())
        && word.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-')
}

/// Those of the flags before the first argument that have a value, and the words after them all.
fn leading_flags(mut rest: &[String]) -> (Vec<String>, &[String]) {
    let mut flags = Vec::new();
    while let [flag, next, after @ ..] = rest
        && flag.starts_with('-')
    {
        let has_value =
            is_word(flag.trim_start_matches('-')) && !next.starts_with('-') && !is_verb(next);
        flags.extend(has_value.then(|| flag.clone()));
        rest = if has_value { after } else { &rest[1..] };
    }
    (flags, rest)
}

/// The path in `./tool` or `bin/tool`, unless it leads out or into a hidden or installed folder.
fn workspace_path(word: &str) -> Option<&str> {
    let path = word.strip_prefix("./").or(word.starts_with("bin/").then_some(word))?;
    let is_plain = |part: &str| {
        !["", "node_modules"].contains(&part)
            && part.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c))
    };
    path.split('/').all(is_plain).then_some(path)
}

#[cfg(test)]
mod tests {
    use gatedrift_archive::File;

    use super::*;
    use crate::init::commands;

    fn mentions(files: &[(&str, &str)]) -> Mentions {
        let mut tree = Tree::default();
        files.iter().for_each(|(path, text)| tree.insert(path, File::plain(text)));
        let commands = files.iter().flat_map(|(path, text)| commands::in_file(path, text));
        Mentions::of(&Vec::from_iter(commands), &tree)
    }

    #[test]
    fn tools_are_found_in_every_file_with_their_actions() {
        let found = mentions(&[
            (
                "SKILL.md",
                "Run `shipit release list`, then `git status` and `jira issue create -s \"<title>`.",
            ),
            (
                "docs/ship.md",
                "1. Ship:\n   ```bash\n   ENV=x shipit promote \\\n     prod | tee log\n   page -u ops\n   ```",
            ),
            ("scripts/note.sh", "helper create x\nurl=$(gh pr create --fill)"),
        ]);
        let known = [("gh", true), ("git", false), ("jira", true)];
        assert_eq!(found.known, known.map(|(tool, writes)| (tool.into(), writes)).into());
        let unknown = Vec::from_iter(
            found.unknown.iter().map(|(tool, usage)| format!("{tool} {:?}", usage.actions)),
        );
        assert_eq!(unknown, [r#"page {""}"#, r#"shipit {"promote", "release list"}"#]);
    }

    #[test]
    fn a_tool_that_is_run_by_its_path_in_the_workspace_is_found() {
        let text = "```sh\n./bin/hatch flag show x\n./bin/hatch flag kill x\nbin/deploy ship prod\n\
                    ./gradlew build\n./scripts/own check\n./../out list\n./bin/gh pr list\n```";
        let found =
            mentions(&[("SKILL.md", text), ("scripts/own", "#!/bin/sh\n./bin/hatch whoami")]);
        let describe = |(tool, usage): (&String, &ToolUsage)| {
            format!("{tool} at {} {:?}", usage.at.as_deref().unwrap(), usage.actions)
        };
        assert_eq!(
            Vec::from_iter(found.unknown.iter().map(describe)),
            [
                r#"deploy at bin/deploy {"ship"}"#,
                r#"hatch at bin/hatch {"flag kill", "flag show", "whoami"}"#
            ]
        );
    }

    #[test]
    fn only_a_tool_that_seems_to_reach_outside_is_stubbed() {
        let text = "```bash\ncommand -v gh; ulimit -n 512; sha256sum a.md; python3.12 -m x\n\
                    It's time: helper create a thing for the user.\nnote() { :; }\nfrob --out a.txt\n\
                    linty check .\nmise install\nclaude plugin add x\nhelm upgrade <name> .\nnpm publish\n```\n\
                    ```\nuse --brief for a short list\nalways push --force\n```";
        let found = mentions(&[("SKILL.md", text)]);
        assert_eq!(Vec::from_iter(found.unknown.keys()), ["helm"]);
        assert_eq!(Vec::from_iter(&found.passed_over), ["frob", "linty"]);
        assert_eq!(found.known, [("npm".into(), true)].into());
    }

    #[test]
    fn what_a_skill_publishes_or_deploys_with_is_stubbed() {
        let found = mentions(&[(
            "SKILL.md",
            "Run `pnpm publish`, `cargo test` and `npx -y wrangler@3 deploy`.",
        )]);
        assert_eq!(found.known, [("pnpm".into(), true)].into());
        assert_eq!(Vec::from_iter(found.unknown.keys()), ["wrangler"]);
    }

    #[test]
    fn prose_output_and_local_tools_are_not_stubbed() {
        let text = "Say `no loose ends`; run `npm install`.\n```python\nimport os\n```\n\
                    ```console\n$ ls -l\ntotal 3\n```\n```sh\ncat <<'EOF'\nsome words\nEOF\n```";
        assert_eq!(mentions(&[("SKILL.md", text)]), Mentions::default());
    }
}
