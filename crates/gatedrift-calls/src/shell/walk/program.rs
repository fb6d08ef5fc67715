//! Follows a simple command through functions, wrappers and shells to the program that it starts.

use super::Walker;
use super::state::{Completion, Surroundings};
use crate::shell::base_name;
use crate::shell::command::{Hazard, Reach, ShellCommand};
use crate::shell::syntax::Assignment;
use crate::shell::word::Word;
use crate::shell::wrapper::{self, ScriptSource, ShellCall, Unwrapped};
use gatedrift_archive::trace::SHELLS;

impl Walker<'_> {
    pub(super) fn simple_command(
        &mut self,
        assignments: &[Assignment],
        words: &[Word],
        stdin: Option<Word>,
        mut context: Surroundings,
    ) -> Completion {
        let before = self.found.len();
        for Assignment { name, is_partial, value } in assignments {
            let value = self.single_word(value, context);
            // Before a command, it sets the variable for that command alone.
            if words.is_empty() {
                let is_known = !is_partial && context.reach > Reach::Possibly;
                self.shell.set(name, is_known.then_some(&value));
            }
            context.avoids_path |= name == "PATH";
        }
        let Some((program, args)) = words.split_first() else {
            // An assignment has the exit code of the last command inside it.
            let has_commands = self.found.len() > before;
            return if has_commands {
                Completion::unknown()
            } else {
                Completion::printing(Word::exact(""))
            };
        };
        if let Some(function) = self.shell.functions.get(&program.text).cloned() {
            self.call(&function, Some(args), context);
            if function.context.reach > Reach::Possibly {
                return Completion::unknown();
            }
            context = context.doubtful();
        }
        let completion = self.builtin(&program.text, args, stdin.as_ref(), context);
        let started = self.program(words, stdin, context);
        self.note_leaving(&program.text, args);
        completion.unwrap_or(started)
    }

    fn program(
        &mut self,
        words: &[Word],
        stdin: Option<Word>,
        context: Surroundings,
    ) -> Completion {
        let (Some((program, args)), Some(context)) = (words.split_first(), self.deeper(context))
        else {
            return Completion::unknown();
        };
        // A wrapper can fail before it starts the command.
        let wrapped = context.with_hazard(self.shell.hazard_at(context));
        match wrapper::unwrap(&program.text, args) {
            Unwrapped::NoWrapper => {
                self.record(&program.text, args, stdin, context);
                if program.text.contains('/') {
                    self.executable_file(&program.text, args, context);
                }
            }
            Unwrapped::Command(words) => {
                let flags = &args[..args.len() - words.len()];
                let context = behind_wrapper(base_name(&program.text), flags, words, wrapped);
                self.program(words, stdin, context);
            }
            Unwrapped::PerInput(words) => drop(self.program(&words, None, context.doubtful())),
            Unwrapped::Shell(call) => {
                if matches!(call.script, ScriptSource::File(_)) {
                    self.record(&program.text, args, stdin.clone(), context);
                }
                // Unlike the stubs, a shell such as zsh may not be installed.
                let is_usual = ["sh", "bash"].contains(&program.text.as_str());
                self.new_shell(&call, stdin, if is_usual { context } else { wrapped });
            }
            Unwrapped::Nothing => {}
        }
        Completion::unknown()
    }

    fn executable_file(&mut self, path: &str, arguments: &[Word], context: Surroundings) {
        let first_line = self.files.text(path).and_then(|text| text.lines().next());
        let is_shell = |line: &str| line.split([' ', '/']).any(|word| SHELLS.contains(&word));
        if first_line.is_some_and(|line| !line.starts_with("#!") || is_shell(line)) {
            let script = ScriptSource::File(&Word::exact(path));
            self.new_shell(&ShellCall { script, arguments, stops_on_error: false }, None, context);
        }
    }

    fn new_shell(&mut self, call: &ShellCall, stdin: Option<Word>, context: Surroundings) {
        let (script, from_file) = match call.script {
            ScriptSource::Inline(script) => (Some(script.clone()), false),
            ScriptSource::File(path) => (self.file_text(&path.text), true),
            ScriptSource::Stdin => (stdin, false),
        };
        let Some(script) = script else { return };
        let mut context = Surroundings { from_file: context.from_file || from_file, ..context };
        if !script.is_exact() {
            // What is filled in may break the script's syntax, or a file's text may be stale.
            context = context.with_hazard(Hazard::Hidden);
        }
        self.subshell(context, |walker| {
            // Only exported variables reach it, but a denied command is best read with all of them.
            walker.shell.functions.clear();
            walker.shell.arguments = Some(call.arguments.into());
            if call.stops_on_error {
                walker.shell.may_leave_by_failing();
            }
            walker.script(&script.text, context)
        });
    }

    pub(super) fn record(
        &mut self,
        program: &str,
        args: &[Word],
        stdin: Option<Word>,
        context: Surroundings,
    ) {
        let avoids_path = context.avoids_path || self.shell.changed_path || program.contains('/');
        let lookup = if avoids_path { self.shell.hazard_at(context) } else { Hazard::None };
        // A visible complaint about a missing program names it, so it needs no hazard.
        let lookup = if lookup == Hazard::Hidden { lookup } else { Hazard::None };
        self.found.push(ShellCommand {
            program: program.into(),
            args: args.to_vec(),
            stdin: stdin.filter(|_| context.has_inline_stdin),
            reach: context.reach.min(self.shell.ceiling),
            hazard: context.hazard.max(self.shell.hazard).max(lookup),
            decides: context.decides,
            open_jobs: context.open_jobs,
            repeats: context.repeats,
            avoids_path,
            from_file: context.from_file,
            garbled: context.garbled,
            conditional: context.conditional,
        });
    }
}

/// What a wrapper and its `flags` change for the `command` behind it.
fn behind_wrapper(
    wrapper: &str,
    flags: &[Word],
    command: &[Word],
    context: Surroundings,
) -> Surroundings {
    let has = |names: &[&str]| flags.iter().any(|flag| names.contains(&flag.text.as_str()));
    let runs_script = command.first().is_some_and(|it| SHELLS.contains(&base_name(&it.text)));
    match wrapper {
        "sudo" | "doas" => Surroundings { avoids_path: true, ..context },
        "command" if has(&["-p"]) => Surroundings { avoids_path: true, ..context },
        "env"
            if has(&["-", "-i", "--ignore-environment", "PATH"])
                || flags.iter().any(|flag| flag.text.starts_with("PATH=")) =>
        {
            Surroundings { avoids_path: true, ..context }
        }
        "setsid" if has(&["-f", "--fork"]) => {
            Surroundings { open_jobs: context.open_jobs + 1, ..context.aside() }
        }
        // Both can fail without printing anything.
        "timeout" if runs_script => context.with_hazard(Hazard::Hidden),
        "flock" => context.with_hazard(Hazard::Hidden),
        _ => context,
    }
}
