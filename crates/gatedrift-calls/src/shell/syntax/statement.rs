//! Blocks, `&&` chains, pipelines and simple commands.

use super::parser::Parser;
use super::{
    Assignment, Block, CommandNode, Condition, Form, Piece, Pipeline, Redirect, Statement, Stream,
    Target, in_name, is_name,
};

const CLOSING_KEYWORDS: [&str; 8] = ["}", "then", "elif", "else", "fi", "do", "done", "esac"];

impl Parser<'_> {
    /// Reads to the end of the text, past anything that closes a block that was never opened.
    pub(super) fn script(&mut self) -> Block {
        let mut block = self.block();
        while !self.rest.is_empty() {
            self.has_error = true;
            if self.take_while(char::is_alphabetic).is_empty() {
                self.next_char();
            }
            block.extend(self.block());
        }
        block
    }

    pub(super) fn block(&mut self) -> Block {
        self.nested(|parser| {
            let mut block = Block::new();
            loop {
                parser.skip_lines();
                if parser.is_at_block_end() {
                    return block;
                }
                let before = parser.rest.len();
                block.push(parser.statement());
                if parser.rest.len() == before {
                    parser.next_char();
                }
            }
        })
    }

    fn is_at_block_end(&self) -> bool {
        self.rest.is_empty()
            || [")", ";;", ";&"].iter().any(|token| self.rest.starts_with(token))
            || CLOSING_KEYWORDS.iter().any(|keyword| self.is_at_keyword(keyword))
    }

    fn statement(&mut self) -> Statement {
        let mut pipelines = vec![self.pipeline(Condition::Always)];
        loop {
            let condition = match () {
                () if self.eat("&&") => Condition::AfterSuccess,
                () if self.eat("||") => Condition::AfterFailure,
                () => break,
            };
            self.skip_lines();
            pipelines.push(self.pipeline(condition));
        }
        let in_background = self.eat("&");
        if !in_background && !self.is_at_block_end() && !self.rest.starts_with('\n') {
            self.expect(";");
        }
        Statement { pipelines, in_background }
    }

    fn pipeline(&mut self, condition: Condition) -> Pipeline {
        let mut negated = false;
        loop {
            if self.eat_keyword("!") {
                negated = !negated;
            } else if self.eat_keyword("time") {
                self.eat_keyword("-p");
            } else {
                break;
            }
        }
        let mut commands = Vec::new();
        loop {
            let mut command = self.command();
            let is_piped = !self.rest.starts_with("||") && self.eat("|");
            if is_piped && self.eat("&") {
                let stdout = vec![Piece::Text { text: "1".into(), quoted: false }];
                let target = Target::Descriptor(stdout);
                command.redirects.push(Redirect { stream: Stream::Stderr, target });
            }
            commands.push(command);
            if !is_piped {
                return Pipeline { condition, negated, commands };
            }
            self.skip_lines();
        }
    }

    pub(super) fn command(&mut self) -> CommandNode {
        let Some(form) = self.compound() else { return self.simple_command() };
        let redirects = std::iter::from_fn(|| self.redirect()).collect();
        CommandNode { form, redirects }
    }

    fn simple_command(&mut self) -> CommandNode {
        let (mut assignments, mut words, mut redirects) = (Vec::new(), Vec::new(), Vec::new());
        loop {
            if let Some(redirect) = self.redirect() {
                redirects.push(redirect);
            } else if let Some(assignment) = words.is_empty().then(|| self.assignment()).flatten() {
                assignments.push(assignment);
            } else if let Some(word) = self.word() {
                words.push(word);
            } else {
                break;
            }
        }
        self.has_error |= assignments.is_empty() && words.is_empty() && redirects.is_empty();
        CommandNode { form: Form::Simple { assignments, words }, redirects }
    }

    fn assignment(&mut self) -> Option<Assignment> {
        let start = self.rest;
        let name = self.take_while(in_name);
        let has_index = self.eat("[");
        if has_index {
            self.take_while(|c| c != ']' && !c.is_whitespace());
            self.eat("]");
        }
        let appends = self.eat("+");
        if !is_name(name) || !self.eat("=") {
            self.rest = start;
            return None;
        }
        let value = if self.rest.starts_with('(') { vec![self.array()] } else { self.pieces() };
        Some(Assignment { name: name.into(), is_partial: has_index || appends, value })
    }
}
