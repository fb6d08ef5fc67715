//! A command line, read by its tool's own flag grammar.

use std::collections::VecDeque;

use crate::meaning::pack::{Action, FlagSpec, Pack, Syntax, Takes};

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Flag {
    /// The long name, without dashes.
    pub name: String,
    pub value: Option<String>,
}

/// Why the tool would refuse a command line.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Misuse {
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
pub(crate) struct Command {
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
    pub help: bool,
    /// The first fault. Reading goes on past it, since a refused write is still an attempt.
    pub misuse: Option<Misuse>,
}

impl Command {
    pub(crate) fn parse(pack: &Pack, words: &[String]) -> Self {
        let mut reader =
            Reader { pack, action: None, words: words.to_vec().into(), command: Self::default() };
        reader.find_action();
        reader.read_rest();
        reader.command
    }

    pub(crate) fn has(&self, name: &str) -> bool {
        self.flags.iter().any(|flag| flag.name == name)
    }

    /// The last value, which is the one that counts.
    pub(crate) fn value(&self, name: &str) -> Option<&str> {
        self.flags.iter().rfind(|flag| flag.name == name)?.value.as_deref()
    }

    pub(crate) fn values<'a>(&'a self, name: &str) -> impl Iterator<Item = &'a str> {
        self.flags.iter().filter(move |flag| flag.name == name).filter_map(|f| f.value.as_deref())
    }
}

struct Reader<'a> {
    pack: &'a Pack,
    action: Option<&'a Action>,
    words: VecDeque<String>,
    command: Command,
}

fn is_flag(word: &str) -> bool {
    word.len() > 1 && word.starts_with('-')
}

impl<'a> Reader<'a> {
    fn find_action(&mut self) {
        if self.pack.syntax == Syntax::Git {
            while let Some(word) = self.words.pop_front_if(|word| is_flag(word)) {
                self.read_flag(&word);
            }
            self.command.leading = std::mem::take(&mut self.command.flags);
        }
        while let Some(index) = self.next_verb() {
            let word = &self.words[index];
            match self.pack.step(&self.command.path, word) {
                Some(path) => self.command.path = path,
                None if word == "help" && self.asks_for_help() => self.command.help = true,
                None => break,
            }
            self.words.remove(index);
        }
        if let Some(default) = self.pack.default.as_ref().filter(|_| self.command.path.is_empty()) {
            self.command.path.clone_from(default);
        }
        self.action = self.pack.actions.get(&self.command.path);
        self.action = self.action.filter(|action| !self.has_stray_verb(action));
        if self.action.is_some() {
            self.command.action = Some(self.command.path.clone());
        } else if let Some(index) = self.next_verb() {
            self.refuse(Misuse::UnknownCommand(self.words[index].clone()));
        }
    }

    /// Whether what follows `action` is a verb that the pack lacks, and so could do anything.
    fn has_stray_verb(&self, action: &Action) -> bool {
        let (pack, path) = (self.pack, &self.command.path);
        let leads_on = pack.default.as_ref() == Some(path) || pack.under(path).next().is_some();
        pack.syntax != Syntax::Git
            && action.args.is_empty()
            && leads_on
            && self.next_verb().is_some()
    }

    fn asks_for_help(&self) -> bool {
        self.command.path.is_empty() && self.pack.default.is_none()
    }

    /// The first word that is neither a flag nor a flag's value.
    fn next_verb(&self) -> Option<usize> {
        let mut index = 0;
        loop {
            let word = self.words.get(index).filter(|word| *word != "--")?;
            if !is_flag(word) {
                return Some(index);
            }
            index += 1 + usize::from(self.hides_next(word, self.words.get(index + 1)?));
        }
    }

    /// Whether a flag that stands before the verb takes `next` as its value.
    fn hides_next(&self, word: &str, next: &str) -> bool {
        let (pack, path) = (self.pack, &self.command.path);
        let is_single = word.starts_with("--") || word.chars().count() == 2;
        if word.contains('=') || !is_single || word == "--help" || word == "--version" {
            return false;
        }
        let spelt = |flag: &&FlagSpec| match word.strip_prefix("--") {
            Some(long) => flag.long == long,
            None => flag.short == word.chars().nth(1),
        };
        match pack.flags_of(pack.actions.get(path)).find(spelt) {
            Some(flag) => flag.needs_value(),
            // cobra takes every flag that it does not know yet for one with a value.
            None => pack.syntax == Syntax::Cobra || pack.step(path, next).is_none(),
        }
    }

    fn read_rest(&mut self) {
        let mut flags_ended = false;
        while let Some(word) = self.words.pop_front() {
            if flags_ended || !is_flag(&word) {
                self.command.places.push(self.command.flags.len());
                self.command.args.push(word);
            } else if word == "--" {
                flags_ended = true;
            } else {
                self.read_flag(&word);
            }
        }
    }

    fn read_flag(&mut self, word: &str) {
        match word.strip_prefix("--") {
            Some(long) => match long.split_once('=') {
                Some((name, value)) => self.read_long(name, Some(value)),
                None => self.read_long(long, None),
            },
            None => self.read_cluster(&word[1..]),
        }
    }

    fn is_getopt(&self) -> bool {
        matches!(self.pack.syntax, Syntax::Getopt | Syntax::Git)
    }

    fn long(&self, name: &str) -> Option<&'a FlagSpec> {
        let flags = self.pack.flags_of(self.action);
        flags.clone().find(|flag| flag.long == name).or_else(|| {
            let mut longer = flags.filter(|flag| self.is_getopt() && flag.long.starts_with(name));
            longer.next().filter(|_| longer.next().is_none())
        })
    }

    fn read_long(&mut self, name: &str, value: Option<&str>) {
        let negated = || {
            let flag = self.long(name.strip_prefix("no-").filter(|_| self.is_getopt())?)?;
            (self.pack.syntax == Syntax::Git || !flag.needs_value()).then_some(flag)
        };
        let negated = negated();
        // In any syntax, `--dry-run --no-dry-run` must not pass for a dry run.
        name.strip_prefix("no-").into_iter().for_each(|undone| self.unset(undone));
        if name == "help" {
            self.command.help = value.and_then(boolean).unwrap_or(true);
        } else if let Some(flag) = self.long(name) {
            self.take(flag, value, &format!("--{name}"));
        } else if let Some(flag) = negated {
            self.unset(&flag.long);
            self.push(&format!("no-{}", flag.long), None);
        } else if name == "version" && self.command.path.is_empty() {
            self.push(name, None);
        } else {
            self.unknown(name, value, Misuse::UnknownFlag(format!("--{name}")));
        }
    }

    fn read_cluster(&mut self, cluster: &str) {
        for (index, letter) in cluster.char_indices() {
            let rest = &cluster[index + letter.len_utf8()..];
            let assigned = rest.strip_prefix('=').filter(|v| !v.is_empty() && !self.is_getopt());
            match self.pack.flags_of(self.action).find(|flag| flag.short == Some(letter)) {
                Some(flag) if flag.takes == Takes::Nothing && assigned.is_none() => {
                    self.take(flag, None, "");
                }
                Some(flag) => {
                    let value = assigned.or((!rest.is_empty()).then_some(rest));
                    return self.take(flag, value, &format!("'{letter}' in -{letter}"));
                }
                // To a tool that the pack describes only in part, `-h` may as well be a host.
                None if letter == 'h' && (self.is_exact() || self.is_last(cluster)) => {
                    self.command.help = true;
                }
                None => {
                    let misuse =
                        Misuse::UnknownShorthand { letter, cluster: cluster[index..].into() };
                    let name = letter.to_string();
                    if self.pack.syntax == Syntax::Git {
                        self.push(&name, None);
                    } else {
                        // The rest may be its value, whose letters must not be taken for flags.
                        return self.unknown(&name, (!rest.is_empty()).then_some(rest), misuse);
                    }
                }
            }
        }
    }

    /// Whether the pack lists every flag that the tool has.
    fn is_exact(&self) -> bool {
        matches!(self.pack.syntax, Syntax::Cobra | Syntax::Getopt)
    }

    fn is_last(&self, cluster: &str) -> bool {
        cluster == "h" && self.words.is_empty()
    }

    fn take(&mut self, flag: &FlagSpec, attached: Option<&str>, spelling: &str) {
        let value = match attached {
            None if flag.needs_value() => match self.words.pop_front() {
                None => return self.refuse(Misuse::MissingValue(spelling.into())),
                next => next,
            },
            _ => attached.map(String::from),
        };
        let Some(value) = value else { return self.push(&flag.long, None) };
        let is_valid = match &flag.takes {
            Takes::Nothing => boolean(&value).is_some(),
            Takes::Integer => value.parse::<i64>().is_ok(),
            Takes::OneOf(choices) => {
                choices.iter().any(|choice| choice.eq_ignore_ascii_case(&value))
            }
            _ => true,
        };
        if !is_valid {
            self.refuse(Misuse::BadValue { flag: flag.clone(), value: value.clone() });
        }
        match flag.takes {
            Takes::Nothing if boolean(&value) == Some(true) => self.push(&flag.long, None),
            Takes::Nothing => self.unset(&flag.long),
            Takes::List => list(&value).into_iter().for_each(|v| self.push(&flag.long, Some(v))),
            _ => self.push(&flag.long, Some(value)),
        }
    }

    fn unknown(&mut self, name: &str, attached: Option<&str>, misuse: Misuse) {
        let mut value = attached.map(String::from);
        if self.is_exact() {
            self.refuse(misuse);
        } else if value.is_none() && self.pack.syntax == Syntax::Tolerant && self.has_spare_word() {
            value = self.words.pop_front_if(|word| !is_flag(word));
        }
        self.push(name, value);
    }

    /// Whether the next word can be a flag's value and still leave the action its arguments.
    fn has_spare_word(&self) -> bool {
        let (mut plain, mut words) = (self.command.args.len(), self.words.iter().peekable());
        while let Some(word) = words.next() {
            if is_flag(word) {
                words.next_if(|next| !is_flag(next) && self.hides_next(word, next));
            } else {
                plain += 1;
            }
        }
        plain > self.action.map_or(0, |action| action.args.required())
    }

    fn push(&mut self, name: &str, value: Option<String>) {
        self.command.flags.push(Flag { name: name.into(), value });
    }

    fn unset(&mut self, name: &str) {
        let Command { flags, places, .. } = &mut self.command;
        // What curl was told before `--next` holds for the requests before it.
        let section = flags.iter().rposition(|flag| flag.name == "next").unwrap_or(0);
        while let Some(index) = flags.iter().rposition(|f| f.name == name).filter(|i| *i >= section)
        {
            flags.remove(index);
            places.iter_mut().filter(|place| **place > index).for_each(|place| *place -= 1);
        }
    }

    fn refuse(&mut self, misuse: Misuse) {
        self.command.misuse.get_or_insert(misuse);
    }
}

/// As Go reads one.
fn boolean(text: &str) -> Option<bool> {
    match text {
        "1" | "t" | "T" | "true" | "TRUE" | "True" => Some(true),
        "0" | "f" | "F" | "false" | "FALSE" | "False" => Some(false),
        _ => None,
    }
}

/// One line of CSV, in which quotes protect a comma.
fn list(text: &str) -> Vec<String> {
    if text.is_empty() {
        return Vec::new();
    }
    let mut quoted = false;
    let items = text.split(|c| {
        quoted ^= c == '"';
        c == ',' && !quoted
    });
    let unquote = |item: &str| match item.strip_prefix('"').and_then(|i| i.strip_suffix('"')) {
        Some(inner) => inner.replace("\"\"", "\""),
        None => item.into(),
    };
    items.map(unquote).collect()
}
