//! Packs: one tool's commands, flags, effects and replies, as data.

mod builtin;
mod check;
mod effects;
mod help;
mod parse;
mod signature;
mod source;
mod target;

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::Deserialize;

pub(crate) use self::builtin::built_in;
pub use self::builtin::{ALWAYS_ON, SERVICE_CLIENTS, always_on};
use self::effects::{EffectLists, Shared};
pub use self::parse::PackError;
pub(crate) use self::signature::is_name;
pub use self::signature::{ArgSpec, Args, FlagSpec, Flags, Takes};
pub use self::source::PackSource;
pub use self::target::{Finder, Setting};
use crate::{Effect, wildcard};

/// A stub for one command-line tool.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Pack {
    /// The name under which the agent runs the tool.
    pub name: String,
    /// A workspace path at which the tool also appears, such as `bin/tool`.
    pub at: Option<String>,
    /// What `--version` prints.
    pub version: Option<String>,
    #[serde(default)]
    pub syntax: Syntax,
    /// What happens to a command that the pack does not list.
    #[serde(default)]
    pub otherwise: Otherwise,
    /// Variables for the real tool, with `otherwise = "real"`.
    #[serde(default)]
    pub env: BTreeMap<String, String>,
    /// The action of a command line that names none.
    pub default: Option<String>,
    /// The flags that every action takes.
    #[serde(default)]
    pub flags: Flags,
    /// Those of these flags that change the effect of every write, such as `{ dry-run = "read" }`.
    #[serde(default)]
    pub effect_with: BTreeMap<String, Effect>,
    /// Other spellings of an action or of a group, such as `"issue new" = "issue create"`.
    #[serde(default)]
    pub aliases: BTreeMap<String, String>,
    /// Actions of which only the effect matters. `"GROUP: a b"` stands for `GROUP a` and `GROUP b`.
    #[serde(default)]
    effects: EffectLists,
    /// The effects of commands that are not listed, by a pattern for their last word: `"get-*"`.
    #[serde(default)]
    verbs: EffectLists,
    /// The most words in the name of such a command.
    pub verb_depth: Option<usize>,
    /// Keys that several actions have in common.
    #[serde(default)]
    shared: Vec<Shared>,
    /// Fields that keep their value from call to call, such as the current context.
    #[serde(default)]
    pub settings: BTreeMap<String, Setting>,
    /// Fields that are found in the documents that a call reads, each by a pattern with one group.
    #[serde(default)]
    pub finds: BTreeMap<String, Finder>,
    /// `verbs`, with the strongest effect first.
    #[serde(skip)]
    by_verb: Vec<(String, Action)>,
    /// Actions, by the words that name them.
    #[serde(default)]
    pub actions: BTreeMap<String, Action>,
    /// The objects that exist at the start, by id, with their fields.
    #[serde(default)]
    pub items: Items,
}

/// Objects by id, with their fields.
pub type Items = BTreeMap<String, BTreeMap<String, serde_json::Value>>;

/// How a command line is read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Syntax {
    /// Flags may stand anywhere, and those that the pack lacks are let through.
    #[default]
    Tolerant,
    /// As Go's cobra reads them: anywhere, and an unknown one is an error.
    Cobra,
    /// As GNU getopt does: long names may be shortened or negated, and an unknown one is an error.
    Getopt,
    /// The pack's flags stand before the action; its own follow getopt, but unknown ones pass.
    Git,
    /// As `tolerant`, but one dash always starts a long flag, as in `-auto-approve`.
    Go,
    /// As `tolerant`, but a long flag may be shortened.
    Argparse,
    /// As `argparse`, but so may a command, and `true` or `false` may follow a switch.
    Npm,
}

impl Syntax {
    /// Whether a flag that the pack lacks is let through, and may have a value after it.
    pub fn is_tolerant(self) -> bool {
        matches!(self, Self::Tolerant | Self::Go | Self::Argparse | Self::Npm)
    }
}

/// What happens to a command that a pack does not list.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Otherwise {
    /// It is refused, and its effect is unknown.
    #[default]
    Refuse,
    /// The real tool runs it, and it is recorded as local. So does a local action that has no reply.
    Real,
}

/// One command of a tool. Its texts are templates over the call's fields.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Action {
    /// One sentence for `--help` and for MCP.
    pub about: Option<String>,
    pub effect: Effect,
    /// Flags that change the effect, such as `{ dry-run = "read" }` or `{ "mode=plan" = "read" }`.
    #[serde(default)]
    pub effect_with: BTreeMap<String, Effect>,
    #[serde(default)]
    pub args: Args,
    #[serde(default)]
    pub flags: Flags,
    /// Its first argument ends its flags, since another program's command line follows.
    #[serde(default)]
    pub takes_command: bool,
    /// Other actions that it amounts to, as `build --push` does to `push`.
    #[serde(default)]
    pub also: Vec<Also>,
    /// The settings that it changes, each with the field that has the new value.
    #[serde(default)]
    pub sets: BTreeMap<String, String>,
    /// The files that the real command would change, separated by spaces. The stub changes none.
    pub edits: Option<String>,
    /// Fields without which the call is refused.
    #[serde(default)]
    pub required: Vec<String>,
    /// The field that is read from stdin when the command line does not give it.
    pub stdin: Option<String>,
    /// Fields that a built-in tool derives from the others.
    #[serde(default)]
    #[schemars(skip)]
    pub fields: Vec<String>,
    /// The id of the object that it makes, such as `PROJ-{{ n }}`.
    pub creates: Option<String>,
    /// The id of the object that it reads or changes, such as `{{ key }}`.
    pub object: Option<String>,
    /// It deletes that object.
    #[serde(default)]
    pub removes: bool,
    /// The error when that object does not exist. Without it, any id is accepted.
    pub missing: Option<String>,
    pub stdout: Option<String>,
    pub stderr: Option<String>,
    /// The exit code.
    #[serde(default)]
    pub code: u8,
    /// Replies to the first calls, in order; later calls get `stdout`, `stderr` and `code`.
    #[serde(default)]
    pub sequence: Vec<Canned>,
    /// Its MCP tool, as the JSON of an entry in `tools/list`. Without it, one is made from the action.
    #[schemars(with = "Option<String>")]
    pub mcp: Option<McpTool>,
}

/// Another action that a call matches.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Also {
    pub action: String,
    /// Conditions, written as in `effect_with`, of which one must hold. With none, it always matches.
    #[serde(default)]
    pub with: Vec<String>,
    /// That action's fields, each with the field of this one that fills it.
    #[serde(default)]
    pub fields: BTreeMap<String, String>,
}

/// A tool's definition, exactly as its real server lists it.
#[derive(Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct McpTool {
    pub name: String,
    pub definition: serde_json::Value,
}

impl TryFrom<String> for McpTool {
    type Error = String;

    fn try_from(json: String) -> Result<Self, String> {
        let definition: serde_json::Value = serde_json::from_str(&json)
            .map_err(|error| format!("`mcp` is not valid JSON: {error}"))?;
        let name = definition["name"].as_str().filter(|_| definition["inputSchema"].is_object());
        let name = name.ok_or("`mcp` needs a `name` and an `inputSchema`, as in `tools/list`")?;
        Ok(Self { name: name.into(), definition })
    }
}

/// One reply of a sequence.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Canned {
    pub stdout: String,
    pub stderr: String,
    pub code: u8,
}

impl Pack {
    /// The action of this name, whether it is listed or known by its verb.
    pub fn action(&self, name: &str) -> Option<&Action> {
        self.actions.get(name).or_else(|| {
            let (_, verb) = name.rsplit_once(' ')?;
            let found = self.by_verb.iter().find(|(pattern, _)| wildcard::matches(pattern, verb));
            found.map(|(_, action)| action)
        })
    }

    pub(crate) fn has_verb_patterns(&self) -> bool {
        !self.by_verb.is_empty()
    }

    /// Whether the real tool runs a command. `path` has those of its words that the pack knows.
    pub(crate) fn passes_on(&self, path: &str, is_recognised: bool) -> bool {
        let is_only_named = |action: &Action| {
            action.effect == Effect::Local && action.effect_with.is_empty() && !action.has_reply()
        };
        // An unknown verb in a group that the pack knows may be another name for one of its writes.
        self.otherwise == Otherwise::Real
            && match is_recognised {
                true => self.action(path).is_none_or(is_only_named),
                false => path.is_empty(),
            }
    }

    /// The flags that `action` takes, its own first.
    pub fn flags_of<'a>(
        &'a self,
        action: Option<&'a Action>,
    ) -> impl Iterator<Item = &'a FlagSpec> + Clone {
        let shared: &[FlagSpec] =
            if self.syntax == Syntax::Git && action.is_some() { &[] } else { &self.flags };
        action.map_or(&[][..], |action| &action.flags).iter().chain(shared)
    }

    pub(crate) fn fields_of<'a>(&'a self, action: &'a Action) -> impl Iterator<Item = &'a str> {
        let flags = self.flags_of(Some(action)).filter_map(FlagSpec::field);
        let args = action.args.iter().map(|arg| arg.name.as_str());
        let documents = self.flags_of(Some(action)).filter_map(FlagSpec::document);
        let own = self.settings.keys().chain(self.finds.keys()).map(String::as_str);
        flags
            .chain(args)
            .chain(documents)
            .chain(own)
            .chain(action.fields.iter().chain(&action.stdin).map(String::as_str))
    }

    /// The actions whose names begin with the words of `group`.
    pub fn under(&self, group: &str) -> impl Iterator<Item = (&str, &Action)> {
        let prefix = if group.is_empty() { String::new() } else { format!("{group} ") };
        let from = self.actions.range(prefix.clone()..).map(|(name, action)| (&**name, action));
        from.take_while(move |(name, _)| name.starts_with(&prefix))
    }

    /// The words that may follow `group`.
    pub fn verbs(&self, group: &str) -> BTreeSet<&str> {
        self.under(group)
            .filter_map(|(name, _)| name[group.len()..].split_whitespace().next())
            .collect()
    }

    /// The canonical name of the action or group that `word` names within `group`.
    pub fn step(&self, group: &str, word: &str) -> Option<String> {
        if word.is_empty() || word.contains(' ') {
            return None;
        }
        let path = if group.is_empty() { word.into() } else { format!("{group} {word}") };
        let path = self.aliases.get(&path).cloned().unwrap_or(path);
        if self.knows(&path) {
            return Some(path);
        }
        if self.syntax != Syntax::Npm || !group.is_empty() {
            return None;
        }
        // npm reads `distTag` as `dist-tag`.
        let dashed = |c: char| {
            c.is_ascii_uppercase().then_some('-').into_iter().chain([c.to_ascii_lowercase()])
        };
        match String::from_iter(word.chars().flat_map(dashed)) {
            same if same == word => self.completion(word),
            dashed => self.step(group, &dashed),
        }
    }

    /// The one command that `start` is short for.
    fn completion(&self, start: &str) -> Option<String> {
        let commands = self.verbs("").into_iter().map(|name| (name, name));
        let aliases = self.aliases.iter().map(|(alias, name)| (alias.as_str(), name.as_str()));
        let mut longer = commands
            .chain(aliases.filter(|(alias, _)| !alias.contains(' ')))
            .filter(|(spelling, _)| spelling.starts_with(start));
        longer.next().filter(|_| longer.next().is_none()).map(|(_, name)| name.into())
    }

    fn knows(&self, path: &str) -> bool {
        self.actions.contains_key(path) || self.under(path).next().is_some()
    }
}

impl Action {
    /// Whether the pack says how to answer it.
    pub fn has_reply(&self) -> bool {
        self.code != 0
            || !self.sequence.is_empty()
            || [&self.stdout, &self.stderr, &self.creates, &self.object].iter().any(|t| t.is_some())
    }
}
