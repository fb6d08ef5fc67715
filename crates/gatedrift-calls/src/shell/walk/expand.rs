//! Expands words, and walks the commands inside them.

use super::Walker;
use super::state::Surroundings;
use crate::shell::syntax::{Expansion, Piece, RawWord};
use crate::shell::word::{Certainty, Word};

impl Walker<'_> {
    /// The arguments that some words become. An unquoted expansion is split at its spaces.
    pub(super) fn arguments(&mut self, words: &[RawWord], context: Surroundings) -> Vec<Word> {
        let mut arguments = Arguments::default();
        for word in words {
            let (first, pattern) = (arguments.done.len(), pattern_certainty(word));
            for piece in word {
                match piece {
                    Piece::Text { text, .. } => arguments.push(&self.paid_for(Word::exact(text))),
                    Piece::Expansion { kind: Expansion::Variable(name), quoted: true, .. }
                        if name == "@"
                            && let Some(all) = self.shell.arguments.clone() =>
                    {
                        arguments.push_each(all.iter().map(|word| self.paid_for(word.clone())));
                    }
                    Piece::Expansion { kind, source, quoted } => {
                        let value = self.expansion(kind, source, context);
                        if *quoted || !value.is_exact() {
                            arguments.push(&value);
                        } else if self.shell.changed_ifs || value.text.contains(['*', '?', '[']) {
                            arguments.push_split(&value.text, Certainty::Likely);
                        } else {
                            arguments.push_split(&value.text, Certainty::Exact);
                        }
                    }
                }
            }
            arguments.end_word();
            for argument in &mut arguments.done[first..] {
                argument.certainty = argument.certainty.min(pattern);
            }
        }
        arguments.done
    }

    /// A word where the shell neither splits it nor matches it against files.
    pub(super) fn single_word(&mut self, word: &RawWord, context: Surroundings) -> Word {
        let mut whole = if starts_at_home(word) { Word::unknown("") } else { Word::exact("") };
        for piece in word {
            whole.push(&match piece {
                Piece::Text { text, .. } => self.paid_for(Word::exact(text)),
                Piece::Expansion { kind, source, .. } => self.expansion(kind, source, context),
            });
        }
        whole
    }

    fn expansion(&mut self, kind: &Expansion, source: &str, context: Surroundings) -> Word {
        let inside = Surroundings { shows_stdout: false, ..context.aside() };
        let value = match kind {
            _ if self.work_left == 0 => None,
            Expansion::Variable(name) => self.variable(name),
            Expansion::Commands(block) => {
                let printed = self.subshell(inside, |walker| walker.block(block, inside)).stdout;
                // Agents write nearly every long message as `"$(cat <<'EOF' …)"`.
                let is_known = printed.is_exact() && source.contains("<<");
                is_known.then(|| Word::exact(printed.text.trim_end_matches('\n')))
            }
            Expansion::Other { inner, can_abort } => {
                if let Some(inside) = self.deeper(context.doubtful()) {
                    self.single_word(inner, inside);
                }
                if *can_abort {
                    self.shell.hazard = self.shell.hazard.max(self.shell.hazard_at(context));
                }
                None
            }
        };
        self.paid_for(value.unwrap_or_else(|| Word::unknown(source)))
    }

    fn variable(&self, name: &str) -> Option<Word> {
        let arguments = self.shell.arguments.as_deref();
        match (name, name.parse::<usize>()) {
            ("@" | "*", _) => Some(Word::join(arguments?, " ")),
            // A word that is not known may be several, which would move those after it.
            (_, Ok(number @ 1..)) => {
                let words = arguments?.get(..number)?;
                words.last().filter(|_| words.iter().all(Word::is_exact)).cloned()
            }
            _ => self.shell.variables.get(name).map(|value| Word::exact(&**value)),
        }
    }

    fn paid_for(&mut self, word: Word) -> Word {
        if self.spend(word.text.len()) { word } else { Word::unknown("") }
    }
}

#[derive(Default)]
struct Arguments {
    done: Vec<Word>,
    current: Option<Word>,
}

impl Arguments {
    fn push(&mut self, more: &Word) {
        self.current.get_or_insert_with(|| Word::exact("")).push(more);
    }

    fn end_word(&mut self) {
        self.done.extend(self.current.take());
    }

    fn push_each(&mut self, words: impl Iterator<Item = Word>) {
        for (index, word) in words.enumerate() {
            if index > 0 {
                self.end_word();
            }
            self.push(&word);
        }
    }

    fn push_split(&mut self, text: &str, certainty: Certainty) {
        for (index, part) in text.split([' ', '\t', '\n']).enumerate() {
            if index > 0 {
                self.end_word();
            }
            if !part.is_empty() {
                self.push(&Word { text: part.into(), certainty });
            }
        }
    }
}

fn starts_at_home(word: &RawWord) -> bool {
    matches!(word.first(), Some(Piece::Text { text, quoted: false }) if text.starts_with('~'))
}

/// How far `~`, file patterns and `{a,b}` leave a word as it was written.
fn pattern_certainty(word: &RawWord) -> Certainty {
    let bare = String::from_iter(word.iter().filter_map(|piece| match piece {
        Piece::Text { text, quoted: false } => Some(text.as_str()),
        _ => None,
    }));
    let mut braced = bare.split('{').skip(1).filter_map(|after| Some(after.split_once('}')?.0));
    let has_list = braced.any(|inside| inside.contains(',') || inside.contains(".."));
    if has_list || bare.contains('*') || starts_at_home(word) {
        Certainty::Unknown
    } else if bare.contains(['?', '[']) || bare.contains("=~") {
        Certainty::Likely
    } else {
        Certainty::Exact
    }
}
