//! One command of a script, and what the script's output shows about whether it started.

use std::sync::LazyLock;

use gatedrift_archive::{Bytes, Request};
use regex::Regex;

use super::base_name;
use super::word::{Certainty, Word};

/// Whether the shell gets to a command.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Reach {
    Possibly,
    /// It did if the script as a whole succeeded.
    IfSucceeded,
    Certainly,
}

/// Whether a step that usually works could have kept a command from starting: a `cd`, a
/// redirection, a wrapper, an expansion such as `${PR:?}`, or finding the program at a given path.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Hazard {
    None,
    /// Its error message would be in the script's output.
    Visible,
    /// It could fail without a trace, as under `2>/dev/null`.
    Hidden,
}

/// What a script's text and output show of one of its commands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ran {
    Certainly,
    Perhaps,
    /// The agent meant it to run, but the shell failed to start it, or may have failed unseen.
    NotStarted,
}

/// A simple command, without wrappers such as `env` or `bash -c`.
#[derive(Clone, Debug, PartialEq)]
pub struct ShellCommand {
    /// As it was written, which may be a path.
    pub(super) program: String,
    pub(super) args: Vec<Word>,
    pub(super) stdin: Option<Word>,
    pub(super) reach: Reach,
    pub(super) hazard: Hazard,
    /// The script cannot succeed unless this command does.
    pub(super) decides: bool,
    /// How many background jobs enclose it that the script does not wait for.
    pub(super) open_jobs: u32,
    pub(super) repeats: bool,
    pub(super) avoids_path: bool,
    pub(super) from_file: bool,
    pub(super) garbled: bool,
    pub(super) conditional: bool,
}

/// A line in which a shell or a wrapper says that it could not do something.
static COMPLAINT: LazyLock<Regex> = LazyLock::new(|| {
    let who = r"[^\s:]*(?:sh|cd|pushd|env|eval\)?|nice|nohup|setsid|stdbuf|sudo|timeout)";
    let what = "no such file|not found|denied|not permitted|read-only|a directory|can't|cannot";
    // A shell puts a line's number before its own messages, whose text `${NAME:?text}` chooses.
    let numbered = r"[^\s:]*(?:sh|eval\)?|environment|main): ?(?:line )?\d+: ";
    Regex::new(&format!(
        r"(?im)^(?:\w+: )?(?:{who}:.*(?:{what})|{numbered}|sudo: |\S*sh: \w+: ).*$"
    ))
    .expect("a valid regex")
});

/// A line in which a shell says that it could not read a command, or expand its words.
static MISREADING: LazyLock<Regex> = LazyLock::new(|| {
    let syntax = "syntax error|unexpected EOF|parse error|unmatched";
    let words = "bad substitution|bad pattern|no matches found|no match: |ambiguous redirect";
    let limits = "list too long|unbound variable|parameter not set";
    Regex::new(&format!(r"(?im)^(?:\w+: )?[^\s:]*(?:sh|eval\)?):.*(?:{syntax}|{words}|{limits})"))
        .expect("a valid regex")
});

impl ShellCommand {
    pub fn tool(&self) -> &str {
        base_name(&self.program)
    }

    /// Its first word as it was written, which may be a path.
    pub fn program(&self) -> &str {
        &self.program
    }

    /// Its tool and its arguments. A word that is not known is left as it was written.
    pub fn argv(&self) -> Vec<String> {
        let args = self.args.iter().map(|word| word.text.clone());
        [self.tool().into()].into_iter().chain(args).collect()
    }

    /// The request that it would make.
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
        let is_unknown = |word: &Word| word.certainty == Certainty::Unknown;
        self.garbled || self.args.iter().chain(&self.stdin).any(is_unknown)
    }

    /// Whether it may be skipped even if every command before it works, as after `||` or in an `if`.
    pub fn is_conditional(&self) -> bool {
        self.conditional
    }

    /// Whether the script can end before this command starts.
    pub fn in_background(&self) -> bool {
        self.open_jobs > 0
    }

    /// Whether it is in a loop that has no set end, such as `while`.
    pub fn repeats(&self) -> bool {
        self.repeats
    }

    /// Whether it is in a script file that the agent wrote, which may have changed since.
    pub fn is_from_file(&self) -> bool {
        self.from_file
    }

    /// Whether its program is given by a path, or looked up in a PATH that the script changed.
    pub fn avoids_path(&self) -> bool {
        self.avoids_path
    }

    /// Whether its script can exit 0 only if this command does.
    pub fn decides_exit_code(&self) -> bool {
        self.decides
    }

    /// Whether the shell could have expanded it to these arguments.
    pub fn fits(&self, args: &[Bytes]) -> bool {
        // Whether the words so far can stand for the first `n` arguments.
        let mut fits: Vec<bool> = (0..=args.len()).map(|n| n == 0).collect();
        for word in &self.args {
            let before = std::mem::replace(&mut fits, vec![false; args.len() + 1]);
            for n in 0..=args.len() {
                fits[n] = if word.is_exact() {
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
        // A syntax error whose message was hidden leaves the command in doubt, below.
        if self.garbled && MISREADING.is_match(output) {
            return Ran::NotStarted;
        }
        if self.reach < if succeeded { Reach::IfSucceeded } else { Reach::Certainly } {
            return Ran::Perhaps;
        }
        let may_have_failed = self.hazard == Hazard::Hidden && !(succeeded && self.decides);
        if may_have_failed || self.failure_is_shown(output) {
            Ran::NotStarted
        } else {
            Ran::Certainly
        }
    }

    /// Whether `output` has an error that would have kept the command from starting.
    pub fn failure_is_shown(&self, output: &str) -> bool {
        let is_about_it = |line: &str| {
            self.hazard != Hazard::None
                || line.split([':', ' ', '\'', '‘', '’']).any(|word| word.trim() == self.program)
        };
        COMPLAINT.find_iter(output).any(|line| is_about_it(line.as_str()))
            || MISREADING.is_match(output)
    }
}
