//! Reads the flags of a command line, and their values.

use super::{CommandLine, Flag, LineReader, Misuse, is_flag};
use crate::pack::{FlagSpec, Syntax, Takes};

impl<'a> LineReader<'a> {
    pub(super) fn read_flag(&mut self, word: &str) {
        match self.as_long(word) {
            Some(long) => match long.split_once('=') {
                Some((name, value)) => self.read_long(name, Some(value)),
                None => self.read_long(long, None),
            },
            None => self.read_cluster(&word[1..]),
        }
    }

    fn long(&self, name: &str) -> Option<&'a FlagSpec> {
        let flags = self.pack.flags_of(self.action);
        flags.clone().find(|flag| flag.long == name).or_else(|| {
            let may_shorten =
                self.is_getopt() || matches!(self.pack.syntax, Syntax::Argparse | Syntax::Npm);
            // A pack that lists only some flags cannot tell one that was shortened from one that it
            // lacks, so it completes only those that decide an effect.
            let decides = |flag: &FlagSpec| {
                let mut keys = self.action.iter().flat_map(|action| action.effect_with.keys());
                self.is_getopt() || keys.any(|key| key.split('=').next() == Some(&flag.long))
            };
            let mut longer =
                flags.filter(|flag| may_shorten && flag.long.starts_with(name) && decides(flag));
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
            None if self.words.front().is_some_and(|next| self.is_boolean_word(next)) => {
                self.words.pop_front()
            }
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
        } else if value.is_none() && self.pack.syntax.is_tolerant() && self.has_spare_word() {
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
        let CommandLine { flags, places, .. } = &mut self.command;
        // What curl was told before `--next` holds for the requests before it.
        let section = flags.iter().rposition(|flag| flag.name == "next").unwrap_or(0);
        while let Some(index) = flags.iter().rposition(|f| f.name == name).filter(|i| *i >= section)
        {
            flags.remove(index);
            places.iter_mut().filter(|place| **place > index).for_each(|place| *place -= 1);
        }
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
