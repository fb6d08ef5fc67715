//! Redirections, and the bodies of here-documents.

use std::rc::Rc;

use super::parser::Parser;
use super::{Expansion, PendingBody, Piece, RawWord, Redirect, Stream, Target};

/// Longer ones come before their prefixes.
const OPERATORS: [&str; 12] =
    ["<<<", "<<-", "<<", "<&", "<>", "<", "&>>", "&>", ">>", ">&", ">|", ">"];

impl Parser<'_> {
    pub(super) fn redirect(&mut self) -> Option<Redirect> {
        self.skip_blanks();
        let start = self.rest;
        let number = self.take_while(|c| c.is_ascii_digit());
        let is_operator = |operator: &&str| {
            self.rest.starts_with(operator) && (number.is_empty() || !operator.starts_with('&'))
        };
        let operator = OPERATORS.into_iter().find(is_operator);
        let Some(operator) = operator.filter(|_| !self.is_at_process_substitution()) else {
            self.rest = start;
            return None;
        };
        self.eat(operator);
        let word = self.word().unwrap_or_else(|| {
            self.has_error = true;
            RawWord::new()
        });
        let names_file = matches!(&word[..], [Piece::Text { text, .. }]
            if text != "-" && text.parse::<u32>().is_err());
        let stream = match (number, operator) {
            ("", "&>" | "&>>") => Stream::Both,
            ("", ">&") if names_file => Stream::Both,
            ("", _) if operator.starts_with('<') => Stream::Stdin,
            ("0", _) => Stream::Stdin,
            ("" | "1", _) => Stream::Stdout,
            ("2", _) => Stream::Stderr,
            _ => Stream::Other,
        };
        let target = match operator {
            "<<<" => Target::HereString(word),
            "<<" | "<<-" => self.here_document(&word, operator == "<<-"),
            "<&" | ">&" if !names_file => Target::Descriptor(word),
            "<" | "<>" | "<&" => Target::Read(word),
            ">>" | "&>>" => Target::Append(word),
            _ => Target::Write(word),
        };
        Some(Redirect { stream, target })
    }

    fn here_document(&mut self, word: &RawWord, strips_tabs: bool) -> Target {
        let (mut delimiter, mut expands) = (String::new(), true);
        for piece in word {
            let (Piece::Text { text, quoted } | Piece::Expansion { source: text, quoted, .. }) =
                piece;
            delimiter.push_str(text);
            expands &= !quoted;
        }
        let body = Rc::default();
        self.pending.push(PendingBody { delimiter, expands, strips_tabs, body: Rc::clone(&body) });
        Target::HereDocument(body)
    }

    /// A body that is never closed runs to the end of the script, which bash only warns of.
    pub(super) fn here_document_bodies(&mut self) {
        for PendingBody { delimiter, expands, strips_tabs, body } in
            std::mem::take(&mut self.pending)
        {
            let mut text = String::new();
            while !self.rest.is_empty() {
                self.take_while(|c| strips_tabs && c == '\t');
                // In `$(cat <<EOF`, bash also takes `EOF)` for the end.
                if self.rest.strip_prefix(&delimiter).is_some_and(|after| after.starts_with(')'))
                    && self.is_in_substitution
                {
                    self.eat(&delimiter);
                    break;
                }
                let line = self.take_while(|c| c != '\n');
                self.eat("\n");
                if line == delimiter {
                    break;
                }
                text.extend([line, "\n"]);
            }
            body.get_or_init(|| match expands {
                true => self.here_document_text(&text),
                false => vec![Piece::Text { text, quoted: true }],
            });
        }
    }

    /// A stray backtick in a body fails only that command, and not the whole script.
    fn here_document_text(&mut self, text: &str) -> RawWord {
        let had_error = std::mem::take(&mut self.has_error);
        let mut pieces = self.within(text, |parser| parser.expanded_text());
        if std::mem::replace(&mut self.has_error, had_error) {
            let kind = Expansion::Other { inner: pieces, can_abort: true };
            pieces = vec![Piece::Expansion { kind, source: text.into(), quoted: true }];
        }
        pieces
    }
}
