//! Walks a script's syntax tree, and works out which of its commands the shell must get to.

mod builtin;
mod expand;
mod program;
mod redirect;
mod state;

use std::collections::BTreeSet;
use std::rc::Rc;

use self::state::{Completion, ExitCodeGuess, Function, ShellState, Surroundings};
use super::command::{Reach, ShellCommand};
use super::files::WrittenFiles;
use super::syntax::{self, Block, CommandNode, Condition, Form, Parsed, Pipeline, Statement};
use super::word::Word;

/// Far deeper than any real script, and shallow enough for a thread's stack.
const MAX_DEPTH: u32 = 128;

/// Variables and functions can make a short script stand for a huge one. The walk gives up after
/// this many bytes of words, plus [`WORK_PER_BYTE`] for each byte of the script.
const BASE_WORK: usize = 8 << 20;
const WORK_PER_BYTE: usize = 64;

/// A script's commands, and the paths that it writes to, each with how many commands came before.
pub(super) fn commands(
    script: &str,
    files: &mut WrittenFiles,
) -> (Vec<ShellCommand>, Vec<(usize, String)>) {
    let mut walker = Walker {
        found: Vec::new(),
        targets: Vec::new(),
        files,
        shell: ShellState::new(),
        defined: Vec::new(),
        work_left: BASE_WORK + WORK_PER_BYTE * script.len(),
        gave_up: false,
    };
    walker.script(script, Surroundings::TOP);
    // A function that is never called by name may still run, through `xargs` or a variable.
    while let Some(function) = walker.defined.pop() {
        if !function.was_called.get() {
            walker.call(&function, None, function.context.doubtful());
        }
    }
    if walker.gave_up {
        walker.suspect_every_word(script);
    }
    (walker.found, walker.targets)
}

struct Walker<'a> {
    found: Vec<ShellCommand>,
    targets: Vec<(usize, String)>,
    files: &'a mut WrittenFiles,
    shell: ShellState,
    /// Every function that was defined, in any shell.
    defined: Vec<Rc<Function>>,
    work_left: usize,
    gave_up: bool,
}

impl Walker<'_> {
    /// Whether the walk may go on after doing this much work.
    fn spend(&mut self, work: usize) -> bool {
        self.work_left = self.work_left.saturating_sub(work + 1);
        self.gave_up |= self.work_left == 0;
        self.work_left > 0
    }

    /// The context one level down, unless that is too deep to follow.
    fn deeper(&mut self, context: Surroundings) -> Option<Surroundings> {
        self.gave_up |= context.depth >= MAX_DEPTH;
        let may_go_on = context.depth < MAX_DEPTH && self.spend(16);
        may_go_on.then_some(Surroundings { depth: context.depth + 1, ..context })
    }

    /// Any word of a script that could not be followed may be a program, with any arguments.
    fn suspect_every_word(&mut self, script: &str) {
        let words = script.split(|c: char| !c.is_alphanumeric() && !"-_.".contains(c));
        let context = Surroundings { garbled: true, ..Surroundings::TOP.doubtful() };
        for word in BTreeSet::from_iter(words.filter(|word| !word.is_empty())) {
            self.record(word, &[Word::unknown("$@")], None, context);
        }
    }

    fn script(&mut self, script: &str, context: Surroundings) -> Completion {
        if !self.spend(script.len()) {
            return Completion::unknown();
        }
        let Parsed { block, has_error, is_cut } = syntax::parse(script);
        self.gave_up |= is_cut;
        // A shell stops at a syntax error, and may have run nothing.
        let garbled = Surroundings { garbled: true, ..context.doubtful() };
        self.block(&block, if has_error { garbled } else { context })
    }

    fn subshell<T>(&mut self, context: Surroundings, walk: impl FnOnce(&mut Self) -> T) -> T {
        let jobs = std::mem::take(&mut self.shell.jobs);
        self.spend(self.shell.variables.len() + self.shell.functions.len());
        let outer = ShellState { jobs, ..self.shell.clone() };
        self.shell.decides = context.decides;
        let value = walk(self);
        self.shell = outer;
        value
    }

    fn block(&mut self, block: &Block, context: Surroundings) -> Completion {
        let mut whole = Completion::printing(Word::exact(""));
        for (index, statement) in block.iter().enumerate() {
            let context = if index + 1 == block.len() { context } else { context.aside() };
            let part = match statement.in_background {
                true => self.background_job(statement, context),
                false => self.statement(statement, context),
            };
            whole.stdout.push(&part.stdout);
            whole.status = part.status;
        }
        whole
    }

    fn background_job(&mut self, statement: &Statement, context: Surroundings) -> Completion {
        let context = Surroundings { open_jobs: context.open_jobs + 1, ..context.aside() };
        let first = self.found.len();
        self.subshell(context, |walker| walker.statement(statement, context));
        self.shell.jobs.push(first..self.found.len());
        Completion::unknown()
    }

    fn statement(&mut self, statement: &Statement, context: Surroundings) -> Completion {
        let pipelines = &statement.pipelines;
        let last_or = pipelines.iter().rposition(|it| it.condition == Condition::AfterFailure);
        let mut whole = Completion::printing(Word::exact(""));
        for (index, pipeline) in pipelines.iter().enumerate() {
            let own = if last_or.is_some_and(|or| index < or) { context.aside() } else { context };
            let part = match pipeline.condition {
                Condition::Always => self.pipeline(pipeline, own),
                Condition::AfterSuccess => self.pipeline(pipeline, own.after(whole.status)),
                Condition::AfterFailure => {
                    whole.status = ExitCodeGuess::Unknown;
                    self.pipeline(pipeline, own.doubtful())
                }
            };
            if index > 0 && whole.status == ExitCodeGuess::Unknown {
                whole.stdout.push(&Word::unknown(""));
            }
            whole.stdout.push(&part.stdout);
            whole.status = whole.status.max(part.status);
        }
        whole
    }

    fn pipeline(&mut self, pipeline: &Pipeline, context: Surroundings) -> Completion {
        let context = if pipeline.negated { context.aside() } else { context };
        let mut last = Completion::unknown();
        if let [only] = &pipeline.commands[..] {
            last = self.command(only, None, context);
        } else {
            for (index, command) in pipeline.commands.iter().enumerate() {
                let piped = Surroundings { shows_stdout: false, ..context.aside() };
                let own = if index + 1 == pipeline.commands.len() { context } else { piped };
                let stdin = Some(last.stdout).filter(|word| *word != Word::unknown(""));
                last = self.subshell(own, |walker| walker.command(command, stdin, own));
            }
        }
        let is_plain = !pipeline.negated && pipeline.commands.len() == 1;
        Completion { status: if is_plain { last.status } else { ExitCodeGuess::Unknown }, ..last }
    }

    fn command(
        &mut self,
        node: &CommandNode,
        stdin: Option<Word>,
        context: Surroundings,
    ) -> Completion {
        let Some(context) = self.deeper(context) else { return Completion::unknown() };
        // The shell expands a simple command's words before it applies the redirections.
        let words = match &node.form {
            Form::Simple { words, .. } => self.arguments(words, context),
            _ => Vec::new(),
        };
        let streams = self.redirect(&node.redirects, stdin, context);
        let (stdin, inner) = (streams.stdin.clone(), streams.context);
        let completion = match &node.form {
            Form::Simple { assignments, .. } => {
                self.simple_command(assignments, &words, stdin, inner)
            }
            Form::Subshell(block) => self.subshell(inner, |walker| walker.block(block, inner)),
            Form::Group(block) => self.block(block, inner),
            form => {
                self.control_flow(form, inner.aside());
                Completion::unknown()
            }
        };
        self.deliver(completion, &streams)
    }

    fn control_flow(&mut self, form: &Form, context: Surroundings) {
        match form {
            Form::If { condition, branches } => {
                self.block(condition, context);
                self.alternatives(branches, context);
            }
            Form::While { condition, body } => {
                let context = Surroundings { repeats: true, ..context };
                self.block(condition, context);
                self.block(body, context.doubtful());
            }
            Form::For { variable, values, body } => {
                let has_values = self.arguments(values, context).iter().any(Word::is_exact);
                self.shell.set(variable, None);
                self.block(body, if has_values { context } else { context.doubtful() });
            }
            Form::Case { subject, arms } => {
                self.single_word(subject, context);
                self.alternatives(arms, context);
            }
            Form::Function { name, body } => {
                let (was_called, is_running) = Default::default();
                let body = Rc::clone(body);
                let function = Rc::new(Function { body, context, was_called, is_running });
                self.defined.push(Rc::clone(&function));
                self.shell.functions.insert(name.clone(), function);
            }
            Form::Test(words) => {
                self.arguments(words, context.doubtful());
                // Arithmetic can assign to any variable that holds a number.
                self.spend(self.shell.variables.len());
                self.shell.variables.retain(|_, value| value.parse::<i64>().is_err());
            }
            Form::Simple { .. } | Form::Subshell(_) | Form::Group(_) => {}
        }
    }

    fn alternatives(&mut self, blocks: &[Block], context: Surroundings) {
        for block in blocks {
            self.block(block, context.doubtful());
        }
    }

    fn call(
        &mut self,
        function: &Function,
        args: Option<&[Word]>,
        context: Surroundings,
    ) -> Completion {
        function.was_called.set(true);
        if function.is_running.replace(true) {
            return Completion::unknown();
        }
        let outer = std::mem::replace(&mut self.shell.arguments, args.map(Rc::from));
        let is_defined = function.context.reach > Reach::Possibly;
        let context = if is_defined { context } else { context.doubtful() };
        self.command(&function.body, None, context);
        self.shell.arguments = outer;
        function.is_running.set(false);
        Completion::unknown()
    }
}
