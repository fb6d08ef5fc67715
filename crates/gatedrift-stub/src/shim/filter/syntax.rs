//! The syntax of Go templates, without `define`, `template` and `block`.

use gatedrift_calls::filter::FilterError;
use serde_json::Value;

const DEEPEST: usize = 32;

#[derive(Debug)]
pub(super) enum Piece<'a> {
    Text(&'a str),
    Action(Pipeline<'a>),
    /// A keyword, its subject, its body, and what follows `else`.
    Block(Keyword, Pipeline<'a>, Vec<Piece<'a>>, Vec<Piece<'a>>),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Keyword {
    If,
    With,
    Range,
}

#[derive(Debug, Default)]
pub(super) struct Pipeline<'a> {
    pub variables: Vec<&'a str>,
    /// `:=` rather than `=`.
    pub declares: bool,
    pub commands: Vec<Vec<Operand<'a>>>,
}

#[derive(Debug)]
pub(super) enum Operand<'a> {
    Literal(Value),
    Function(&'a str),
    /// Such as `.author.login` or `$issue.title`.
    Path(&'a str),
    /// A pipeline in parentheses, and the path that follows it.
    Group(Pipeline<'a>, &'a str),
}

pub(super) fn parse(source: &str) -> Result<Vec<Piece<'_>>, FilterError> {
    let mut parser = Parser { rest: source, depth: 0 };
    match parser.pieces()? {
        (pieces, None) => Ok(pieces),
        (_, Some(word)) => Err(error(&format!("unexpected {{{{{word}}}}}"))),
    }
}

fn error(message: &str) -> FilterError {
    FilterError::Invalid(format!("template: :1: {message}"))
}

struct Parser<'a> {
    rest: &'a str,
    depth: usize,
}

impl<'a> Parser<'a> {
    /// Reads up to an `end` or an `else`, which it returns, or to the end of the source.
    fn pieces(&mut self) -> Result<(Vec<Piece<'a>>, Option<&'a str>), FilterError> {
        let mut pieces = Vec::new();
        while let Some((text, rest)) = self.rest.split_once("{{") {
            let trimmed = rest.strip_prefix('-').filter(|r| r.starts_with(char::is_whitespace));
            pieces.push(Piece::Text(if trimmed.is_some() { text.trim_end() } else { text }));
            self.rest = trimmed.unwrap_or(rest);
            if self.eat("/*") {
                self.rest = self.rest.split_once("*/").ok_or_else(|| error("unclosed comment"))?.1;
                self.close()?;
            } else if let Some(word) = self.eat_word(&["end", "else"]) {
                return Ok((pieces, Some(word)));
            } else if let Some(block) = self.block()? {
                pieces.push(block);
            } else {
                pieces.push(Piece::Action(self.pipeline()?));
                self.close()?;
            }
        }
        pieces.push(Piece::Text(std::mem::take(&mut self.rest)));
        Ok((pieces, None))
    }

    fn block(&mut self) -> Result<Option<Piece<'a>>, FilterError> {
        let keyword = match self.eat_word(&["if", "with", "range"]) {
            Some("if") => Keyword::If,
            Some("with") => Keyword::With,
            Some(_) => Keyword::Range,
            None => return Ok(None),
        };
        self.nested(|parser| {
            let subject = parser.pipeline()?;
            parser.close()?;
            let (body, mut ending) = parser.pieces()?;
            let mut otherwise = Vec::new();
            if ending == Some("else") {
                // `else if` shares its `end` with the first `if`.
                if let Some(chained) = parser.block()? {
                    return Ok(Some(Piece::Block(keyword, subject, body, vec![chained])));
                }
                parser.close()?;
                (otherwise, ending) = parser.pieces()?;
            }
            if ending != Some("end") {
                return Err(error("unexpected EOF"));
            }
            parser.close()?;
            Ok(Some(Piece::Block(keyword, subject, body, otherwise)))
        })
    }

    fn nested<T>(
        &mut self,
        parse: impl FnOnce(&mut Self) -> Result<T, FilterError>,
    ) -> Result<T, FilterError> {
        if self.depth == DEEPEST {
            return Err(FilterError::Unsupported(
                "template: :1: max expression depth exceeded".into(),
            ));
        }
        self.depth += 1;
        let parsed = parse(self);
        self.depth -= 1;
        parsed
    }

    fn pipeline(&mut self) -> Result<Pipeline<'a>, FilterError> {
        let mut pipeline = self.assignment().unwrap_or_default();
        loop {
            let mut command = Vec::new();
            while let Some(operand) = self.operand()? {
                command.push(operand);
            }
            if command.is_empty() {
                let problem = if self.rest.is_empty() {
                    "unclosed action"
                } else {
                    "missing value for command"
                };
                return Err(error(problem));
            }
            pipeline.commands.push(command);
            if !self.eat("|") {
                return Ok(pipeline);
            }
        }
    }

    fn assignment(&mut self) -> Option<Pipeline<'a>> {
        let start = self.rest;
        let mut variables = Vec::new();
        while self.rest.trim_start().starts_with('$') {
            self.rest = self.rest.trim_start();
            variables.push(self.word());
            if self.eat(",") {
                continue;
            }
            let declares = self.eat(":=");
            if declares || self.eat("=") {
                return Some(Pipeline { variables, declares, commands: Vec::new() });
            }
            break;
        }
        self.rest = start;
        None
    }

    fn operand(&mut self) -> Result<Option<Operand<'a>>, FilterError> {
        if self.eat("(") {
            let group = self.nested(Self::pipeline)?;
            if !self.eat(")") {
                return Err(error("unclosed left paren"));
            }
            return Ok(Some(Operand::Group(group, self.word())));
        }
        if self.eat("`") {
            let split = self.rest.split_once('`');
            let (text, rest) = split.ok_or_else(|| error("unterminated raw quoted string"))?;
            self.rest = rest;
            return Ok(Some(Operand::Literal(text.into())));
        }
        if self.rest.starts_with('"') {
            let mut strings = serde_json::Deserializer::from_str(self.rest).into_iter();
            let text = strings.next().and_then(Result::ok);
            let text = text.ok_or_else(|| error("unterminated quoted string"))?;
            self.rest = &self.rest[strings.byte_offset()..];
            return Ok(Some(Operand::Literal(text)));
        }
        if self.rest.starts_with("-}}") {
            return Ok(None);
        }
        Ok(match self.word() {
            "" => None,
            "nil" => Some(Operand::Literal(Value::Null)),
            path if path.starts_with(['.', '$']) => Some(Operand::Path(path)),
            word => Some(word.parse().map_or(Operand::Function(word), Operand::Literal)),
        })
    }

    fn word(&mut self) -> &'a str {
        let end = self.rest.find(|c: char| !c.is_alphanumeric() && !"._$-".contains(c));
        let (word, rest) = self.rest.split_at(end.unwrap_or(self.rest.len()));
        self.rest = rest;
        word
    }

    fn eat_word(&mut self, words: &[&str]) -> Option<&'a str> {
        let start = self.rest.trim_start();
        let end = start.find(|c: char| !c.is_alphanumeric()).unwrap_or(start.len());
        let (word, rest) = start.split_at(end);
        words.contains(&word).then(|| {
            self.rest = rest;
            word
        })
    }

    fn eat(&mut self, token: &str) -> bool {
        self.rest = self.rest.trim_start();
        self.rest.strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    fn close(&mut self) -> Result<(), FilterError> {
        if self.eat("-}}") {
            self.rest = self.rest.trim_start();
        } else if !self.eat("}}") {
            return Err(error("unclosed action"));
        }
        Ok(())
    }
}
