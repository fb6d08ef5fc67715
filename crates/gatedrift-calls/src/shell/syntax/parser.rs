//! The parser's place in the text, and its record of what it could not read.

use super::Block;
use super::PendingBody;

/// Far deeper than any real script, and shallow enough for a thread's stack.
const MAX_DEPTH: u32 = 64;

/// The characters that end a word, unless they are quoted.
pub(super) const WORD_ENDS: [char; 10] = [' ', '\t', '\n', ';', '&', '|', '<', '>', '(', ')'];

pub(in crate::shell) struct Parsed {
    pub block: Block,
    pub has_error: bool,
    /// It nests too deeply, so the rest of it was not read.
    pub is_cut: bool,
}

pub(in crate::shell) fn parse(script: &str) -> Parsed {
    let mut parser = Parser::new(script, 0);
    let block = parser.script();
    Parsed { block, has_error: parser.has_error, is_cut: parser.is_cut }
}

pub(super) struct Parser<'a> {
    /// The text that is still to be read.
    pub rest: &'a str,
    /// The here-documents whose bodies start after this line.
    pub pending: Vec<PendingBody>,
    pub has_error: bool,
    pub is_in_substitution: bool,
    is_cut: bool,
    depth: u32,
}

impl<'a> Parser<'a> {
    fn new(rest: &'a str, depth: u32) -> Self {
        Self {
            rest,
            pending: Vec::new(),
            has_error: false,
            is_in_substitution: false,
            is_cut: false,
            depth,
        }
    }

    /// Reads something that can contain another of its kind.
    pub(super) fn nested<T: Default>(&mut self, read: impl FnOnce(&mut Self) -> T) -> T {
        if self.depth >= MAX_DEPTH {
            (self.rest, self.is_cut) = ("", true);
            return T::default();
        }
        self.depth += 1;
        let value = read(self);
        self.depth -= 1;
        value
    }

    /// Reads text that was lifted out of the script, such as a here-document's body.
    pub(super) fn within<T>(&mut self, text: &str, read: impl FnOnce(&mut Parser) -> T) -> T {
        let mut inner = Parser::new(text, self.depth + 1);
        let value = read(&mut inner);
        self.has_error |= inner.has_error;
        self.is_cut |= inner.is_cut;
        value
    }

    pub(super) fn peek(&self) -> Option<char> {
        self.rest.chars().next()
    }

    pub(super) fn next_char(&mut self) -> Option<char> {
        let next = self.peek()?;
        self.take(next.len_utf8());
        Some(next)
    }

    pub(super) fn take(&mut self, length: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(length);
        self.rest = rest;
        taken
    }

    pub(super) fn take_while(&mut self, holds: impl Fn(char) -> bool) -> &'a str {
        self.take(self.rest.find(|c| !holds(c)).unwrap_or(self.rest.len()))
    }

    /// What was read since `start`, which is an earlier value of `rest`.
    pub(super) fn since(&self, start: &'a str) -> &'a str {
        &start[..start.len() - self.rest.len()]
    }

    pub(super) fn eat(&mut self, token: &str) -> bool {
        self.rest.strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    pub(super) fn expect(&mut self, token: &str) {
        self.has_error |= !self.eat(token);
    }

    pub(super) fn is_at_keyword(&self, keyword: &str) -> bool {
        let after = self.rest.strip_prefix(keyword);
        after.is_some_and(|after| after.is_empty() || after.starts_with(WORD_ENDS))
    }

    pub(super) fn eat_keyword(&mut self, keyword: &str) -> bool {
        self.skip_blanks();
        self.is_at_keyword(keyword) && self.eat(keyword)
    }

    pub(super) fn expect_keyword(&mut self, keyword: &str) {
        self.skip_lines();
        self.has_error |= !self.eat_keyword(keyword);
    }

    /// Skips spaces, escaped line ends and a comment.
    pub(super) fn skip_blanks(&mut self) {
        while self.eat(" ") || self.eat("\t") || self.eat("\\\n") {}
        if self.rest.starts_with('#') {
            self.take_while(|c| c != '\n');
        }
    }

    /// Skips line ends too, and reads the here-documents that start after them.
    pub(super) fn skip_lines(&mut self) {
        self.skip_blanks();
        while self.eat("\n") {
            self.here_document_bodies();
            self.skip_blanks();
        }
    }
}
