//! Finds the words of a command line that name its action.

use super::{LineReader, Misuse, is_flag};
use crate::pack::{Action, FlagSpec, Syntax};

/// The most words that may name an action that the pack knows only by its verb.
const LONGEST_NAME: usize = 8;

impl LineReader<'_> {
    pub(super) fn find_action(&mut self) {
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
            (self.command.path, self.command.is_default) = (default.clone(), true);
        }
        self.action = self.pack.actions.get(&self.command.path);
        self.action = self.action.filter(|action| !self.has_stray_verb(action));
        if self.action.is_none() && self.pack.has_verb_patterns() {
            self.find_by_verb();
        }
        if self.action.is_some() {
            self.command.action = Some(self.command.path.clone());
        } else if let Some(index) = self.next_verb() {
            self.refuse(Misuse::UnknownCommand(self.words[index].clone()));
        }
    }

    /// Reads on to a word that matches one of the pack's `verbs`, if there is one. A group can have a
    /// verb for its name, as in `az postgres restore list`, so the last of a run of words counts.
    fn find_by_verb(&mut self) {
        let (mut best, mut found) = ((self.words.clone(), self.command.path.clone()), None);
        let known = self.command.path.split_whitespace().count();
        for _ in known..self.pack.verb_depth.unwrap_or(LONGEST_NAME) {
            let next = self.next_verb().filter(|&index| found.is_none() || index == 0);
            let Some(word) = next.and_then(|index| self.words.remove(index)) else { break };
            self.command.path = format!("{} {word}", self.command.path).trim_start().into();
            if let Some(action) = self.pack.action(&self.command.path) {
                (best, found) = ((self.words.clone(), self.command.path.clone()), Some(action));
            }
        }
        ((self.words, self.command.path), self.action) = (best, found);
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
            let word = self.words.get(index)?;
            if word == "--" {
                // npm's command may come after the end of its flags.
                let has_next = self.pack.syntax == Syntax::Npm && index + 1 < self.words.len();
                return has_next.then_some(index + 1);
            }
            if !is_flag(word) {
                return Some(index);
            }
            index += 1 + usize::from(self.hides_next(word, self.words.get(index + 1)?));
        }
    }

    /// Whether a flag that stands before the verb takes `next` as its value.
    pub(super) fn hides_next(&self, word: &str, next: &str) -> bool {
        let (pack, path) = (self.pack, &self.command.path);
        let long = self.as_long(word);
        let is_single = long.is_some() || word.chars().count() == 2;
        if word.contains('=') || !is_single || matches!(long, Some("help" | "version")) {
            return false;
        }
        let spelt = |flag: &&FlagSpec| match long {
            Some(long) => flag.long == long,
            None => flag.short == word.chars().nth(1),
        };
        match pack.flags_of(pack.actions.get(path)).find(spelt) {
            Some(flag) => flag.needs_value() || self.is_boolean_word(next),
            // cobra takes every flag that it does not know yet for one with a value.
            None => pack.syntax == Syntax::Cobra || pack.step(path, next).is_none(),
        }
    }
}
