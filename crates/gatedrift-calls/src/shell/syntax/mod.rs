//! A parser for the bash that agents write.
//!
//! It is our own because it must do two things at once: agree with bash on every word, here-documents
//! included, and read on past a syntax error, since a command with a broken quote is still an
//! attempt. The tests hold it against the real bash.

mod compound;
mod parser;
mod redirect;
mod statement;
mod word;

use std::cell::OnceCell;
use std::rc::Rc;

pub(super) use self::parser::{Parsed, parse};

/// Statements that run one after another.
pub(super) type Block = Vec<Statement>;

/// Pipelines joined by `&&` and `||`.
pub(super) struct Statement {
    /// The first one's condition is `Always`.
    pub pipelines: Vec<Pipeline>,
    pub in_background: bool,
}

pub(super) struct Pipeline {
    pub condition: Condition,
    pub negated: bool,
    pub commands: Vec<CommandNode>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Condition {
    Always,
    AfterSuccess,
    AfterFailure,
}

pub(super) struct CommandNode {
    pub form: Form,
    pub redirects: Vec<Redirect>,
}

pub(super) enum Form {
    Simple {
        assignments: Vec<Assignment>,
        words: Vec<RawWord>,
    },
    Subshell(Block),
    Group(Block),
    /// `branches` holds the later conditions too.
    If {
        condition: Block,
        branches: Vec<Block>,
    },
    /// `while`, `until` and `for ((…))`.
    While {
        condition: Block,
        body: Block,
    },
    For {
        variable: String,
        values: Vec<RawWord>,
        body: Block,
    },
    Case {
        subject: RawWord,
        arms: Vec<Block>,
    },
    Function {
        name: String,
        body: Rc<CommandNode>,
    },
    /// `[[ … ]]` or `(( … ))`, which may skip any of its words.
    Test(Vec<RawWord>),
}

pub(super) struct Assignment {
    pub name: String,
    /// It sets only a part of the variable, as `A+=b` and `A[0]=b` do.
    pub is_partial: bool,
    pub value: RawWord,
}

/// A word before expansion.
pub(super) type RawWord = Vec<Piece>;

pub(super) enum Piece {
    Text { text: String, quoted: bool },
    Expansion { kind: Expansion, source: String, quoted: bool },
}

pub(super) enum Expansion {
    /// `$NAME` or `${NAME}`.
    Variable(String),
    /// `$(…)`, the same in backticks, `<(…)` or `>(…)`.
    Commands(Block),
    /// Any other, with the expansions inside it. One that `can_abort` ends the shell if it fails.
    Other { inner: RawWord, can_abort: bool },
}

pub(super) struct Redirect {
    pub stream: Stream,
    pub target: Target,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Stream {
    Stdin,
    Stdout,
    Stderr,
    /// stdout and stderr, as in `&>`.
    Both,
    Other,
}

pub(super) enum Target {
    Read(RawWord),
    Write(RawWord),
    Append(RawWord),
    /// Another descriptor's number, or `-` to close it.
    Descriptor(RawWord),
    HereString(RawWord),
    /// Its body comes after the end of the line, and is filled in then.
    HereDocument(Rc<OnceCell<RawWord>>),
}

pub(super) fn is_name(text: &str) -> bool {
    !text.starts_with(|c: char| c.is_ascii_digit()) && !text.is_empty() && text.chars().all(in_name)
}

fn in_name(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

/// A here-document whose body has not been reached yet.
struct PendingBody {
    delimiter: String,
    /// Its delimiter was not quoted.
    expands: bool,
    strips_tabs: bool,
    body: Rc<OnceCell<RawWord>>,
}
