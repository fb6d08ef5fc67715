//! What the walk knows at one point of a script.

use std::cell::Cell;
use std::collections::HashMap;
use std::ops::Range;
use std::rc::Rc;

use crate::shell::command::{Hazard, Reach};
use crate::shell::syntax::CommandNode;
use crate::shell::word::Word;

/// What a command inherits from the constructs around it.
#[derive(Clone, Copy)]
pub(super) struct Surroundings {
    pub reach: Reach,
    /// The script cannot succeed unless this command does.
    pub decides: bool,
    pub hazard: Hazard,
    /// Whether each of these streams ends up in the script's output.
    pub shows_stdout: bool,
    pub shows_stderr: bool,
    /// Its stdin is written in the command itself, as a here-document or a here-string.
    pub has_inline_stdin: bool,
    pub open_jobs: u32,
    pub repeats: bool,
    pub avoids_path: bool,
    pub from_file: bool,
    pub garbled: bool,
    /// It may be skipped even if every command before it works.
    pub conditional: bool,
    pub depth: u32,
}

impl Surroundings {
    pub(super) const TOP: Self = Self {
        reach: Reach::Certainly,
        decides: true,
        hazard: Hazard::None,
        shows_stdout: true,
        shows_stderr: true,
        has_inline_stdin: false,
        open_jobs: 0,
        repeats: false,
        avoids_path: false,
        from_file: false,
        garbled: false,
        conditional: false,
        depth: 0,
    };

    /// For a command whose failure the script's exit code would not show.
    pub(super) fn aside(self) -> Self {
        Self { decides: false, ..self }
    }

    /// For a command that may be skipped.
    pub(super) fn doubtful(self) -> Self {
        Self { reach: Reach::Possibly, conditional: true, ..self.aside() }
    }

    pub(super) fn with_hazard(self, hazard: Hazard) -> Self {
        Self { hazard: self.hazard.max(hazard), ..self }
    }

    /// For what follows `&&`.
    pub(super) fn after(self, left: ExitCodeGuess) -> Self {
        match left {
            ExitCodeGuess::SucceedsBarring(hazard) => self.with_hazard(hazard),
            ExitCodeGuess::Unknown if self.decides => {
                Self { reach: self.reach.min(Reach::IfSucceeded), ..self }
            }
            ExitCodeGuess::Unknown => Self { reach: Reach::Possibly, ..self.aside() },
        }
    }
}

/// What is known of a command's exit code. A later variant is a weaker claim.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum ExitCodeGuess {
    SucceedsBarring(Hazard),
    Unknown,
}

/// What is known of a command once it has run.
pub(super) struct Completion {
    pub status: ExitCodeGuess,
    pub stdout: Word,
}

impl Completion {
    pub(super) fn unknown() -> Self {
        Self { status: ExitCodeGuess::Unknown, stdout: Word::unknown("") }
    }

    pub(super) fn printing(stdout: Word) -> Self {
        Self { status: ExitCodeGuess::SucceedsBarring(Hazard::None), stdout }
    }
}

/// What a subshell inherits, and cannot change for its parent.
#[derive(Clone)]
pub(super) struct ShellState {
    /// Only those whose values are known.
    pub variables: HashMap<String, Rc<str>>,
    /// `$1` and those after it, if they are known.
    pub arguments: Option<Rc<[Word]>>,
    pub functions: HashMap<String, Rc<Function>>,
    /// The most that can be said of any later command, since the shell may have left by then.
    pub ceiling: Reach,
    /// The script cannot succeed unless this shell does.
    pub decides: bool,
    /// From an earlier expansion that may have ended the shell.
    pub hazard: Hazard,
    /// After `exec 2>/dev/null`.
    pub hides_stderr: bool,
    pub changed_path: bool,
    pub changed_ifs: bool,
    /// The commands of each background job, by their places among those found.
    pub jobs: Vec<Range<usize>>,
}

impl ShellState {
    pub(super) fn new() -> Self {
        Self {
            variables: HashMap::new(),
            arguments: None,
            functions: HashMap::new(),
            ceiling: Reach::Certainly,
            decides: true,
            hazard: Hazard::None,
            hides_stderr: false,
            changed_path: false,
            changed_ifs: false,
            jobs: Vec::new(),
        }
    }

    /// Gives a variable its value, or else forgets the one that it had.
    pub(super) fn set(&mut self, name: &str, value: Option<&Word>) {
        self.changed_path |= name == "PATH";
        self.changed_ifs |= name == "IFS";
        match value.filter(|value| value.is_exact()) {
            Some(value) => self.variables.insert(name.into(), value.text.as_str().into()),
            None => self.variables.remove(name),
        };
    }

    /// From here on, the shell leaves if a command fails, so only success shows that it stayed.
    pub(super) fn may_leave_by_failing(&mut self) {
        let reach = if self.decides { Reach::IfSucceeded } else { Reach::Possibly };
        self.ceiling = self.ceiling.min(reach);
    }

    /// The hazard of a step that prints an error when it fails.
    pub(super) fn hazard_at(&self, context: Surroundings) -> Hazard {
        if context.shows_stderr && !self.hides_stderr { Hazard::Visible } else { Hazard::Hidden }
    }
}

pub(super) struct Function {
    pub body: Rc<CommandNode>,
    /// Where it was defined.
    pub context: Surroundings,
    pub was_called: Cell<bool>,
    pub is_running: Cell<bool>,
}
