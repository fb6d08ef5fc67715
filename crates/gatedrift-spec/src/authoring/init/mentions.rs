//! The commands that a skill mentions, which decide the stubs that its scenarios need.

use std::collections::{BTreeMap, BTreeSet};

use gatedrift_archive::Tree;
use gatedrift_stub::{Effect, PackSource, Setup, Stubs};
use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag, TagEnd};

use crate::authoring::emit::{guess_effect, is_verb};
use crate::load::suggest;

const SHELLS: [&str; 7] = ["", "sh", "bash", "zsh", "shell", "console", "shell-session"];

/// Programs that do their work on this machine, and that an agent needs for real.
const LOCAL: &str = "alias awk bash basename bun bundle cargo case cat cd chmod cmake configure cp cut \
    date deno diff dirname do done dotnet echo elif else env esac eval exec exit export false fi find \
    for function go gradle gradlew grep head if java jq just kill less ln local ls make mkdir mktemp mv \
    mvn mvnw node npm npx open perl php pip pip3 pnpm poetry printf pwd pytest python python3 read \
    return rg rm rsync ruby rustc sed set sh sleep sort source sudo tail tar tee test then time \
    touch tr tree true tsc uniq unset until unzip uv uvx wc which while xargs yarn yq zip zsh";

#[derive(Debug, Default, PartialEq)]
pub(super) struct Mentions {
    /// Tools that have a pack, each with whether the skill makes it write.
    pub known: BTreeMap<String, bool>,
    /// Tools that have none.
    pub unknown: BTreeMap<String, Usage>,
}

#[derive(Debug, Default, PartialEq)]
pub(super) struct Usage {
    /// An empty one is the bare tool.
    pub actions: BTreeSet<String>,
    /// Flags that stand before an action with a value, which would otherwise be taken for it.
    pub flags: BTreeSet<String>,
    /// The workspace path by which the skill runs it, if it does so.
    pub at: Option<String>,
}

impl Usage {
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

/// Text that may be a command line.
struct Line {
    text: String,
    /// It stands in a block that is marked as shell, so its first word is a program.
    is_shell: bool,
    /// It is a script's, whose first words are as often its own functions.
    is_script: bool,
}

impl Mentions {
    pub(super) fn of(skill: &Tree) -> Self {
        let packs = Vec::from_iter(PackSource::builtin("jira"));
        let stubs =
            Stubs::new(&Setup { packs, ..Setup::default() }).expect("built-in packs are valid");
        let tools = Vec::from_iter(stubs.tools().into_iter().map(|tool| tool.name));
        let mut mentions = Self::default();
        for line in skill
            .files()
            .flat_map(|(path, file)| lines(path, &String::from_utf8_lossy(&file.bytes)))
        {
            for command in line.text.replace("$(", ";").split([';', '|', '&']) {
                let words = command
                    .split_whitespace()
                    .skip_while(|word| ["$", "sudo"].contains(word) || is_assignment(word));
                let words = Vec::from_iter(words);
                let Some((&tool, args)) = words.split_first() else { continue };
                if tools.iter().any(|known| known == tool) {
                    // A placeholder such as <title> or a line's end can leave a quote open.
                    let request = suggest::request(&words.join(" "))
                        .or_else(|| suggest::request(&words.join(" ").replace(['"', '\''], "")));
                    let meanings =
                        request.map(|request| stubs.classify(&request)).unwrap_or_default();
                    *mentions.known.entry(tool.into()).or_default() |=
                        meanings.iter().any(|meaning| meaning.effect == Effect::Write);
                    continue;
                }
                let at = workspace_path(tool).filter(|path| skill.get(path).is_none());
                let name = at.and_then(|path| path.rsplit('/').next()).unwrap_or(tool);
                // A path is no word of prose, and no function of a script.
                let is_program = at.is_some() || !(line.is_script || is_verb(name));
                if is_program
                    && !tools.iter().any(|known| known == name)
                    && let Some((flags, action)) = action(name, args, &line)
                {
                    let usage = mentions.unknown.entry(name.into()).or_default();
                    usage.actions.insert(action);
                    usage.flags.extend(flags);
                    usage.at = usage.at.take().or(at.map(Into::into));
                }
            }
        }
        mentions.unknown.values_mut().for_each(Usage::drop_arguments);
        mentions
    }

    /// A tool that the skill has write, with the action if the tool has no pack of ours.
    pub(super) fn writer(&self) -> Option<(&str, &str)> {
        let known = self.known.iter().filter(|(_, writes)| **writes).map(|(tool, _)| (&**tool, ""));
        let unknown = self.unknown.iter().filter_map(|(tool, Usage { actions, .. })| {
            Some((&**tool, &**actions.iter().find(|action| guess_effect(action) == Effect::Write)?))
        });
        unknown.chain(known).next()
    }
}

fn lines(path: &str, text: &str) -> Vec<Line> {
    let split = |text: &str, is_shell, is_script| {
        let mut heredoc: Option<String> = None;
        let joined = text.replace("\r\n", "\n").replace("\\\n", " ");
        let commands = joined.lines().filter(|line| {
            let is_inside = heredoc.is_some();
            heredoc = match heredoc.take() {
                Some(end) => Some(end).filter(|end| end != line.trim()),
                None => line
                    .split_once("<<")
                    .and_then(|(_, rest)| rest.split_whitespace().next())
                    .map(|end| end.trim_matches(['-', '\'', '"']).into()),
            };
            !is_inside && !line.trim_start().starts_with('#')
        });
        Vec::from_iter(commands.map(|line| Line { text: line.into(), is_shell, is_script }))
    };
    if !path.to_lowercase().ends_with(".md") {
        return if path.ends_with(".sh") || text.starts_with("#!") {
            split(text, true, true)
        } else {
            Vec::new()
        };
    }
    let (mut lines, mut block) = (Vec::new(), None);
    for event in Parser::new(text) {
        match event {
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(language))) => {
                block = Some((language.to_string(), String::new()))
            }
            Event::Start(Tag::CodeBlock(CodeBlockKind::Indented)) => {
                block = Some(Default::default())
            }
            Event::Text(text) => {
                block.iter_mut().for_each(|(_, code): &mut (String, String)| code.push_str(&text))
            }
            Event::End(TagEnd::CodeBlock) => {
                if let Some((language, code)) =
                    block.take().filter(|(language, _)| SHELLS.contains(&&**language))
                {
                    // A transcript's other lines are output.
                    let is_shell = !(language.is_empty() || code.contains("$ "));
                    lines.extend(split(&code, is_shell, false));
                }
            }
            Event::Code(code) => lines.extend(split(&code, false, false)),
            _ => {}
        }
    }
    lines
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

/// The leading flags and the subcommand of a tool that has no pack; `None` if these words are no
/// use of such a tool.
fn action(tool: &str, args: &[&str], line: &Line) -> Option<(Vec<String>, String)> {
    let is_word = |word: &str| {
        word.starts_with(|c: char| c.is_ascii_lowercase())
            && word.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-')
    };
    if args.is_empty() || !is_word(tool) || LOCAL.split_whitespace().any(|local| local == tool) {
        return None;
    }
    let (mut flags, mut rest) = (Vec::new(), args);
    while let [flag, next, after @ ..] = rest
        && flag.starts_with('-')
    {
        let has_value =
            is_word(flag.trim_start_matches('-')) && !next.starts_with('-') && !is_verb(next);
        flags.extend(has_value.then(|| (*flag).to_owned()));
        rest = if has_value { after } else { &rest[1..] };
    }
    let words = Vec::from_iter(rest.iter().copied().take(3).take_while(|word| is_word(word)));
    let verb = words.iter().position(|word| is_verb(word));
    let has_flag = args.iter().any(|word| word.starts_with("--") && word.len() > 2);
    let is_command = line.is_shell || line.text.starts_with("$ ") || verb.is_some() || has_flag;
    // After flags, a word that is no verb is more likely an argument.
    let length = verb.map_or(if rest == args { words.len().min(2) } else { 0 }, |verb| verb + 1);
    is_command.then(|| (flags, words[..length].join(" ")))
}

fn is_assignment(word: &str) -> bool {
    word.split_once('=')
        .is_some_and(|(name, _)| name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_'))
}

#[cfg(test)]
mod tests {
    use gatedrift_archive::File;

    use super::*;

    fn mentions(files: &[(&str, &str)]) -> Mentions {
        let mut tree = Tree::default();
        files.iter().for_each(|(path, text)| tree.insert(path, File::plain(text)));
        Mentions::of(&tree)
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
        let describe = |(tool, usage): (&String, &Usage)| {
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
    fn prose_output_and_local_tools_are_not_stubbed() {
        let text = "Say `no loose ends`; run `npm install`.\n```python\nimport os\n```\n\
                    ```console\n$ ls -l\ntotal 3\n```\n```sh\ncat <<'EOF'\nsome words\nEOF\n```";
        assert_eq!(mentions(&[("SKILL.md", text)]), Mentions::default());
    }
}
