//! Words: quotes, escapes and expansions.

use super::parser::{Parser, WORD_ENDS};
use super::{Block, Expansion, Piece, RawWord, in_name, is_name};

/// The parameters whose names are one sign or digit.
const SPECIAL: &str = "@*#?$!-0123456789";

impl Parser<'_> {
    /// `None` if an operator or the end of the line comes next.
    pub(super) fn word(&mut self) -> Option<RawWord> {
        self.skip_blanks();
        let start = self.rest;
        let mut word = self.pieces();
        // An argument of `local` or `declare`.
        if self.rest.starts_with('(') && self.since(start).strip_suffix('=').is_some_and(is_name) {
            word.push(self.array());
        }
        Some(word).filter(|word| !word.is_empty())
    }

    pub(super) fn pieces(&mut self) -> RawWord {
        let mut word = RawWord::new();
        while let Some(next) = self.peek() {
            if self.is_at_process_substitution() {
                let start = self.rest;
                self.take(2);
                let kind = Expansion::Commands(self.substitution());
                word.push(Piece::Expansion {
                    kind,
                    source: self.since(start).into(),
                    quoted: true,
                });
            } else if WORD_ENDS.contains(&next) {
                break;
            } else {
                self.unquoted_piece(&mut word);
            }
        }
        word
    }

    pub(super) fn is_at_process_substitution(&self) -> bool {
        self.rest.starts_with("<(") || self.rest.starts_with(">(")
    }

    pub(super) fn array(&mut self) -> Piece {
        let (start, mut inner) = (self.rest, RawWord::new());
        self.expect("(");
        loop {
            self.skip_lines();
            match self.pieces() {
                element if element.is_empty() => break,
                element => inner.extend(element),
            }
        }
        self.expect(")");
        let kind = Expansion::Other { inner, can_abort: false };
        Piece::Expansion { kind, source: self.since(start).into(), quoted: true }
    }

    fn unquoted_piece(&mut self, word: &mut RawWord) {
        if self.eat("\\\n") {
        } else if self.eat("\\") {
            push_char(word, self.next_char().unwrap_or('\\'), true);
        } else if self.eat("'") {
            let text = self.take_while(|c| c != '\'').into();
            self.close_quote("'", vec![Piece::Text { text, quoted: true }], word);
        } else if self.eat("\"") || self.eat("$\"") {
            let mut inside = RawWord::new();
            self.quoted_text(&mut inside, Some('"'));
            self.close_quote("\"", inside, word);
        } else if self.rest.starts_with("$'") {
            word.push(self.ansi_c());
        } else {
            self.expansion_or_char(word, false);
        }
    }

    /// Without its closing quote, nothing says where the word was meant to end.
    fn close_quote(&mut self, quote: &str, inside: RawWord, word: &mut RawWord) {
        if self.eat(quote) {
            return word.extend(inside);
        }
        self.has_error = true;
        let kind = Expansion::Other { inner: inside, can_abort: false };
        word.push(Piece::Expansion { kind, source: String::new(), quoted: true });
    }

    /// Text in which only expansions and their escapes are special, as in a here-document.
    pub(super) fn expanded_text(&mut self) -> RawWord {
        let mut word = RawWord::new();
        self.nested(|parser| parser.quoted_text(&mut word, None));
        word
    }

    fn quoted_text(&mut self, word: &mut RawWord, closer: Option<char>) {
        if self.peek() == closer {
            // Even an empty pair of quotes makes an argument.
            push_text(word, "", true);
        }
        while self.peek().is_some_and(|next| Some(next) != closer) {
            let escaped = self.rest.strip_prefix('\\').and_then(|after| after.chars().next());
            match escaped.filter(|&c| "$`\\\n".contains(c) || Some(c) == closer) {
                Some('\n') => drop(self.take(2)),
                Some(_) => push_text(word, &self.take(2)[1..], true),
                None => self.expansion_or_char(word, true),
            }
        }
    }

    fn expansion_or_char(&mut self, word: &mut RawWord, quoted: bool) {
        let start = self.rest;
        let Some(first) = self.next_char() else { return };
        let kind = match first {
            '`' => Some(Expansion::Commands(self.backticks(quoted))),
            '$' => self.after_dollar(),
            _ => None,
        };
        match kind {
            Some(kind) => {
                word.push(Piece::Expansion { kind, source: self.since(start).into(), quoted });
            }
            None => push_char(word, first, quoted),
        }
    }

    /// `None` if the dollar sign is only itself.
    fn after_dollar(&mut self) -> Option<Expansion> {
        if let Some(inner) = self.arithmetic() {
            return Some(Expansion::Other { inner, can_abort: true });
        }
        match self.peek()? {
            '(' => self.eat("(").then(|| Expansion::Commands(self.substitution())),
            '{' => self.nested(|parser| Some(parser.braced_parameter())),
            sign if SPECIAL.contains(sign) => Some(Expansion::Variable(self.take(1).into())),
            letter if in_name(letter) => Some(Expansion::Variable(self.take_while(in_name).into())),
            _ => None,
        }
    }

    /// The rest of `$(…)`. A here-document that is open outside it starts after its last line.
    fn substitution(&mut self) -> Block {
        let outer = std::mem::take(&mut self.pending);
        let was_inside = std::mem::replace(&mut self.is_in_substitution, true);
        let block = self.parenthesised();
        self.is_in_substitution = was_inside;
        let unread = std::mem::replace(&mut self.pending, outer);
        self.pending.extend(unread);
        block
    }

    fn braced_parameter(&mut self) -> Expansion {
        self.eat("{");
        let name = match self.take_while(in_name) {
            "" if self.peek().is_some_and(|sign| SPECIAL.contains(sign)) => self.take(1),
            name => name,
        };
        if !name.is_empty() && self.eat("}") {
            return Expansion::Variable(name.into());
        }
        // A default or a trimming always works. `:?` aborts on purpose, and the rest may be typos.
        let safe = [":-", ":+", ":=", "-", "+", "=", "#", "%", "/"];
        let can_abort = name.is_empty() || !safe.iter().any(|sign| self.rest.starts_with(sign));
        let mut inner = RawWord::new();
        while self.peek().is_some_and(|next| next != '}') {
            self.unquoted_piece(&mut inner);
        }
        self.expect("}");
        Expansion::Other { inner, can_abort }
    }

    fn backticks(&mut self, quoted: bool) -> Block {
        let mut script = String::new();
        while let Some(next) = self.peek().filter(|&next| next != '`') {
            self.next_char();
            let is_escaped =
                |c: &char| next == '\\' && ("$`\\".contains(*c) || quoted && *c == '"');
            let escaped = self.peek().filter(is_escaped).and_then(|_| self.next_char());
            script.push(escaped.unwrap_or(next));
        }
        self.expect("`");
        // bash parses this part only when it runs it, and an error then fails nothing else.
        let had_error = self.has_error;
        let block = self.within(&script, |parser| parser.script());
        self.has_error = had_error;
        block
    }

    /// `$'…'`, with only the common escapes understood.
    fn ansi_c(&mut self) -> Piece {
        let (start, mut text, mut is_understood) = (self.rest, String::new(), true);
        self.take(2);
        while self.peek().is_some_and(|next| next != '\'') {
            match (self.eat("\\"), self.next_char()) {
                (true, Some('n')) => text.push('\n'),
                (true, Some('r')) => text.push('\r'),
                (true, Some('t')) => text.push('\t'),
                (true, Some(c @ ('\\' | '\'' | '"'))) | (false, Some(c)) => text.push(c),
                _ => is_understood = false,
            }
        }
        self.expect("'");
        if is_understood {
            return Piece::Text { text, quoted: true };
        }
        let kind = Expansion::Other { inner: RawWord::new(), can_abort: false };
        Piece::Expansion { kind, source: self.since(start).into(), quoted: true }
    }
}

fn push_char(word: &mut RawWord, c: char, quoted: bool) {
    push_text(word, c.encode_utf8(&mut [0; 4]), quoted);
}

fn push_text(word: &mut RawWord, more: &str, quoted: bool) {
    match word.last_mut() {
        Some(Piece::Text { text, quoted: last }) if *last == quoted => text.push_str(more),
        _ => word.push(Piece::Text { text: more.into(), quoted }),
    }
}
