//! The uses of stubbed tools in a shell script, read from its text alone.

mod walk;
mod word;
mod wrapper;

#[cfg(test)]
mod tests;

use std::sync::LazyLock;

use gatedrift_archive::{Bytes, Request};
use regex::Regex;

pub(crate) use self::walk::commands;
use self::word::Word;
use crate::Stubs;

/// Whether the shell gets to a command.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Reach {
    Possibly,
    /// It did if the script as a whole succeeded.
    IfSucceeded,
    Certainly,
}

/// What a script's text and output show of one of its commands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ran {
    Certainly,
    Perhaps,
    /// The agent meant it to, but the shell could not find the program or read the script.
    NotStarted,
}

/// A simple command, without wrappers such as `env` or `bash -c`.
#[derive(Clone, Debug, PartialEq)]
pub struct ShellCommand {
    /// As it was written, which may be a path.
    program: String,
    args: Vec<Word>,
    stdin: Option<Word>,
    reach: Reach,
    /// A failed `cd` or redirection would have kept it from running.
    fragile: bool,
    /// Its script has a syntax error.
    garbled: bool,
}

/// A line in which a shell or a wrapper says that it could not do something.
static COMPLAINT: LazyLock<Regex> = LazyLock::new(|| {
    let who = r"[^\s:]*(?:sh|cd|env|eval\)?|nohup|sudo|timeout)";
    let what = "no such file|not found|denied|not permitted|read-only|a directory|can't|cannot";
    Regex::new(&format!(r"(?im)^(?:\w+: )?{who}:.*(?:{what}).*$")).expect("a valid regex")
});

/// A line in which a shell says that it could not read a command, or expand its words.
static MISREADING: LazyLock<Regex> = LazyLock::new(|| {
    let syntax = "syntax error|unexpected EOF|parse error|unmatched";
    let words = "bad substitution|bad pattern|no matches found|ambiguous redirect|list too long";
    Regex::new(&format!(r"(?im)^(?:\w+: )?[^\s:]*(?:sh|eval\)?):.*(?:{syntax}|{words})"))
        .expect("a valid regex")
});

impl ShellCommand {
    pub fn tool(&self) -> &str {
        base_name(&self.program)
    }

    /// The request that it would make. A word that is not known is left as it was written.
    pub fn request(&self) -> Request {
        Request {
            tool: self.tool().into(),
            args: self.args.iter().map(|word| word.text.as_str().into()).collect(),
            stdin: self.stdin.as_ref().map(|word| word.text.as_str().into()),
            ..Request::default()
        }
    }

    /// Whether its script has a syntax error.
    pub fn is_garbled(&self) -> bool {
        self.garbled
    }

    /// Whether some of its words are only known once it runs, or were lost to a syntax error.
    pub fn is_partial(&self) -> bool {
        self.garbled || self.args.iter().chain(&self.stdin).any(|word| !word.known)
    }

    /// Whether the shell could have expanded it to these arguments.
    pub fn fits(&self, args: &[Bytes]) -> bool {
        // Whether the words so far can stand for the first `n` arguments.
        let mut fits: Vec<bool> = (0..=args.len()).map(|n| n == 0).collect();
        for word in &self.args {
            let before = std::mem::replace(&mut fits, vec![false; args.len() + 1]);
            for n in 0..=args.len() {
                fits[n] = if word.known {
                    n > 0 && before[n - 1] && args[n - 1].0 == word.text.as_bytes()
                } else {
                    before[n] || (n > 0 && fits[n - 1])
                };
            }
        }
        fits[args.len()]
    }

    /// `output` is the whole script's, and `succeeded` says that it is known to have exited 0.
    pub fn ran(&self, output: &str, succeeded: bool) -> Ran {
        if self.garbled && MISREADING.is_match(output) {
            return Ran::NotStarted;
        }
        if self.reach < if succeeded { Reach::IfSucceeded } else { Reach::Certainly } {
            return Ran::Perhaps;
        }
        let complaints: Vec<&str> = COMPLAINT.find_iter(output).map(|line| line.as_str()).collect();
        let names_it = |line: &&str| {
            line.split([':', ' ', '\'', '‘', '’']).any(|word| word.trim() == self.program)
        };
        let was_stopped = self.fragile && !complaints.is_empty();
        if was_stopped || complaints.iter().any(names_it) || MISREADING.is_match(output) {
            Ran::NotStarted
        } else {
            Ran::Certainly
        }
    }
}

fn base_name(program: &str) -> &str {
    program.rsplit('/').next().unwrap_or(program)
}

impl Stubs {
    /// The commands of `script` that would run one of these tools, whatever path they give it.
    pub fn shell_commands(&self, script: &str) -> Vec<ShellCommand> {
        let tools = self.tools();
        // Parsing is the slow part, and many scripts name no tool.
        let unquoted = script.replace(['\'', '"', '\\'], "");
        if !tools.iter().any(|tool| unquoted.contains(&tool.name)) {
            return Vec::new();
        }
        let mut commands = walk::commands(script);
        commands.retain(|command| tools.iter().any(|tool| tool.name == command.tool()));
        commands
    }
}
