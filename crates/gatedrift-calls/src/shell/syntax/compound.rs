//! Commands that hold other commands: groups, branches, loops and functions.

use std::rc::Rc;

use super::parser::{Parser, WORD_ENDS};
use super::{Block, Form, Piece};

/// How far to look for the end of `((`, so that many unclosed ones stay cheap.
const LONGEST_SUM: usize = 1024;

impl Parser<'_> {
    /// `None` if a simple command starts here.
    pub(super) fn compound(&mut self) -> Option<Form> {
        self.skip_blanks();
        if let Some(sum) = self.arithmetic() {
            return Some(Form::Test(vec![sum]));
        }
        Some(match () {
            () if self.eat("(") => Form::Subshell(self.parenthesised()),
            () if self.eat_keyword("{") => Form::Group(self.block_until("}")),
            () if self.eat_keyword("[[") => self.test(),
            () if self.eat_keyword("if") => self.branches(),
            () if self.eat_keyword("while") || self.eat_keyword("until") => {
                Form::While { condition: self.block(), body: self.loop_body() }
            }
            () if self.eat_keyword("for") || self.eat_keyword("select") => self.for_loop(),
            () if self.eat_keyword("case") => self.case(),
            () => return self.function(),
        })
    }

    /// The rest of something that began with `(`.
    pub(super) fn parenthesised(&mut self) -> Block {
        let block = self.block();
        self.expect(")");
        block
    }

    fn block_until(&mut self, keyword: &str) -> Block {
        let block = self.block();
        self.expect_keyword(keyword);
        block
    }

    fn test(&mut self) -> Form {
        let mut words = Vec::new();
        while !self.eat_keyword("]]") {
            match self.word() {
                Some(word) => words.push(word),
                // An operator, or a part of a regular expression.
                None if self.next_char().is_some() => {}
                None => {
                    self.has_error = true;
                    break;
                }
            }
        }
        Form::Test(words)
    }

    fn branches(&mut self) -> Form {
        let condition = self.block_until("then");
        let mut branches = vec![self.block()];
        while self.eat_keyword("elif") {
            branches.extend([self.block_until("then"), self.block()]);
        }
        if self.eat_keyword("else") {
            branches.push(self.block());
        }
        self.expect_keyword("fi");
        Form::If { condition, branches }
    }

    fn loop_body(&mut self) -> Block {
        self.skip_blanks();
        self.eat(";");
        self.expect_keyword("do");
        self.block_until("done")
    }

    fn for_loop(&mut self) -> Form {
        self.skip_blanks();
        if self.arithmetic().is_some() {
            return Form::While { condition: Block::new(), body: self.loop_body() };
        }
        let variable = self.take_while(|c| !WORD_ENDS.contains(&c)).into();
        self.skip_lines();
        let has_values = self.eat_keyword("in");
        let values = std::iter::from_fn(|| self.word().filter(|_| has_values));
        let values = if has_values { values.collect() } else { Vec::new() };
        Form::For { variable, values, body: self.loop_body() }
    }

    fn case(&mut self) -> Form {
        let (subject, mut arms) = (self.word().unwrap_or_default(), Vec::new());
        self.expect_keyword("in");
        loop {
            self.skip_lines();
            if self.is_at_keyword("esac") {
                break;
            }
            self.eat("(");
            while self.word().is_some() || self.eat("|") {}
            self.expect(")");
            arms.push(self.block());
            if !(self.eat(";;&") || self.eat(";;") || self.eat(";&")) {
                break;
            }
        }
        self.expect_keyword("esac");
        Form::Case { subject, arms }
    }

    fn function(&mut self) -> Option<Form> {
        let start = self.rest;
        let has_keyword = self.eat_keyword("function");
        self.skip_blanks();
        let name = self.take_while(|c| c.is_alphanumeric() || "_-.:".contains(c));
        self.skip_blanks();
        let has_parentheses = self.eat("(") && {
            self.skip_blanks();
            self.eat(")")
        };
        if name.is_empty() || !(has_keyword || has_parentheses) {
            self.rest = start;
            return None;
        }
        self.skip_lines();
        let body = self.nested(|parser| Some(Rc::new(parser.command())))?;
        Some(Form::Function { name: name.into(), body })
    }

    /// The inside of `((…))`. `None` if these are two subshells, as in `((a; b) | c)`.
    pub(super) fn arithmetic(&mut self) -> Option<Vec<Piece>> {
        let inside = self.rest.strip_prefix("((")?;
        let mut open = 0;
        let length = inside[..inside.floor_char_boundary(LONGEST_SUM)].find(|c| {
            open += i32::from(c == '(') - i32::from(c == ')');
            open < 0
        })?;
        self.rest = inside[length..].strip_prefix("))")?;
        Some(self.within(&inside[..length], |parser| parser.expanded_text()))
    }
}
