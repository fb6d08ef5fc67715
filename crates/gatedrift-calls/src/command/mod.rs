//! A command line, read by its tool's own flag grammar.

mod action;
mod flags;

use std::collections::{BTreeMap, VecDeque};

use crate::pack::{Action, FlagSpec, Pack, Syntax};

#[derive(Clone, Debug, PartialEq)]
pub struct Flag {
    /// The long name, without dashes.
    pub name: String,
    pub value: Option<String>,
}

/// Why the tool would refuse a command line.
#[derive(Clone, Debug, PartialEq)]
pub enum Misuse {
    UnknownCommand(String),
    UnknownFlag(String),
    UnknownShorthand {
        letter: char,
        cluster: String,
    },
    /// The flag, as it was spelt.
    MissingValue(String),
    BadValue {
        flag: FlagSpec,
        value: String,
    },
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct CommandLine {
    /// The canonical words that were recognised: an action, a group of actions, or nothing.
    pub path: String,
    pub action: Option<String>,
    /// In the order given. A switch that was turned off again is left out.
    pub flags: Vec<Flag>,
    pub args: Vec<String>,
    /// For each argument, how many flags came before it.
    pub places: Vec<usize>,
    /// git's own flags, which stand before the action.
    pub leading: Vec<Flag>,
    /// The settings that have left their defaults, and that the command line does not give.
    pub settings: BTreeMap<String, String>,
    /// Its action is the pack's default, which no word names.
    pub is_default: bool,
    pub help: bool,
    /// The first mistake. Reading goes on past it, since a refused write is still an attempt.
    pub misuse: Option<Misuse>,
}

impl CommandLine {
    pub fn parse(pack: &Pack, words: &[String]) -> Self {
        let mut reader = LineReader {
            pack,
            action: None,
            words: words.to_vec().into(),
            command: Self::default(),
        };
        reader.find_action();
        reader.read_rest();
        reader.command
    }

    pub fn has(&self, name: &str) -> bool {
        self.flags.iter().any(|flag| flag.name == name)
    }

    /// Whether it asks for help or a version, or names a group without a verb.
    pub fn is_inert(&self) -> bool {
        let asks_version = (self.path.is_empty() || self.is_default)
            && self.has("version")
            && self.value("version").is_none();
        self.help || asks_version || (self.action.is_none() && self.misuse.is_none())
    }

    pub(crate) fn is_unknown(&self) -> bool {
        matches!(self.misuse, Some(Misuse::UnknownCommand(_)))
    }

    /// The last value, which is the one that counts.
    pub fn value(&self, name: &str) -> Option<&str> {
        self.flags.iter().rfind(|flag| flag.name == name)?.value.as_deref()
    }

    pub fn values<'a>(&'a self, name: &str) -> impl Iterator<Item = &'a str> {
        self.flags.iter().filter(move |flag| flag.name == name).filter_map(|f| f.value.as_deref())
    }
}

struct LineReader<'a> {
    pack: &'a Pack,
    action: Option<&'a Action>,
    words: VecDeque<String>,
    command: CommandLine,
}

fn is_flag(word: &str) -> bool {
    word.len() > 1 && word.starts_with('-')
}

impl LineReader<'_> {
    fn read_rest(&mut self) {
        let mut flags_ended = false;
        while let Some(word) = self.words.pop_front() {
            if flags_ended || !is_flag(&word) {
                self.command.places.push(self.command.flags.len());
                self.command.args.push(word);
                flags_ended |= self.action.is_some_and(|action| action.takes_command);
            } else if word == "--" {
                flags_ended = true;
            } else {
                self.read_flag(&word);
            }
        }
    }

    fn is_getopt(&self) -> bool {
        matches!(self.pack.syntax, Syntax::Getopt | Syntax::Git)
    }

    /// Whether a switch would take `word` for its value, as in npm's `--dry-run false`.
    fn is_boolean_word(&self, word: &str) -> bool {
        self.pack.syntax == Syntax::Npm && ["true", "false"].contains(&word)
    }

    /// The name and any `=value` of a long flag, or `None` for a cluster of short ones.
    fn as_long<'w>(&self, word: &'w str) -> Option<&'w str> {
        let bare = word.strip_prefix('-')?;
        let name = bare.split('=').next().unwrap_or(bare);
        let is_declared = || self.pack.flags_of(self.action).any(|flag| flag.long == name);
        let takes_one_dash = match self.pack.syntax {
            Syntax::Go => true,
            Syntax::Tolerant | Syntax::Argparse | Syntax::Npm => is_declared(),
            Syntax::Cobra | Syntax::Getopt | Syntax::Git => false,
        };
        bare.strip_prefix('-').or((takes_one_dash && name.chars().count() > 1).then_some(bare))
    }

    fn refuse(&mut self, misuse: Misuse) {
        self.command.misuse.get_or_insert(misuse);
    }
}
