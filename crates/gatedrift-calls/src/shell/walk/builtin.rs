//! The few commands whose effect on the shell, exit code or output can be told from their words.

use super::Walker;
use super::state::{Completion, ExitCodeGuess, Surroundings};
use crate::shell::command::Reach;
use crate::shell::syntax::is_name;
use crate::shell::word::Word;

impl Walker<'_> {
    /// `None` if nothing is known of how the command ends.
    pub(super) fn builtin(
        &mut self,
        name: &str,
        args: &[Word],
        stdin: Option<&Word>,
        context: Surroundings,
    ) -> Option<Completion> {
        let texts = Vec::from_iter(args.iter().map(|word| word.text.as_str()));
        let prints = |stdout| Some(Completion { stdout, ..Completion::unknown() });
        match (name, &texts[..]) {
            (":" | "true", _) => return Some(Completion::printing(Word::exact(""))),
            ("echo", _) => return Some(Completion::printing(echo(args))),
            ("printf", ["-v", variable, ..]) => self.shell.set(variable, None),
            ("printf", _) => return prints(printf(args)),
            ("cat", [] | ["-"]) => return prints(stdin?.clone()),
            ("cat", [path]) => return prints(self.file_text(path)?),
            ("tee", _) => {
                let text = stdin.map_or("", |stdin| &stdin.text);
                for path in texts.iter().filter(|word| !word.starts_with('-')) {
                    self.write_file(path, text, texts.contains(&"-a"), context);
                }
                return prints(stdin?.clone());
            }
            ("cp" | "mv", [.., from, to]) => {
                let text = self.file_text(from).map(|word| word.text).unwrap_or_default();
                self.write_file(to, &text, false, context);
            }
            ("cd" | "pushd", _) => {
                let status = ExitCodeGuess::SucceedsBarring(self.shell.hazard_at(context));
                return Some(Completion { status, ..Completion::unknown() });
            }
            ("export" | "declare" | "typeset" | "local" | "readonly", _) => {
                self.declare(name, args, context);
                return Some(Completion::printing(Word::unknown("")));
            }
            ("read" | "unset" | "mapfile" | "readarray" | "getopts" | "let", _) => {
                for text in texts {
                    let mut names = text.split(|c: char| !c.is_alphanumeric() && c != '_');
                    self.shell.set(names.next().unwrap_or(text), None);
                }
            }
            ("shift", _) => self.shell.arguments = None,
            ("set", _) if texts.contains(&"--") => self.shell.arguments = None,
            ("exec", []) => self.shell.hides_stderr |= !context.shows_stderr,
            ("wait", _) if context.reach > Reach::Possibly => self.wait(&texts),
            ("eval", _) => drop(self.script(&Word::join(args, " ").text, context)),
            ("trap", [script, _, ..]) => {
                let context = context.doubtful();
                self.subshell(context, |walker| walker.script(script, context));
            }
            ("source" | ".", [path, ..]) => {
                let script = self.file_text(path)?.text;
                self.script(&script, Surroundings { from_file: true, ..context });
            }
            _ => {}
        }
        None
    }

    /// Notes a command after which the shell may not go on to the next.
    pub(super) fn note_leaving(&mut self, name: &str, args: &[Word]) {
        let texts = Vec::from_iter(args.iter().map(|word| word.text.as_str()));
        let stops_on_error = |option: &&str| {
            ["errexit", "nounset"].contains(option)
                || (option.starts_with('-') && option.contains(['e', 'u']))
        };
        match (name, &texts[..]) {
            ("set", options) if options.iter().any(stops_on_error) => {
                self.shell.may_leave_by_failing();
            }
            ("exit", [code]) if code.parse().is_ok_and(|code: u8| code != 0) => {
                self.shell.may_leave_by_failing();
            }
            ("exit" | "return" | "break" | "continue", _)
            | ("exec", [_, ..])
            | ("kill", [.., "$$" | "0"]) => self.shell.ceiling = Reach::Possibly,
            _ => {}
        }
    }

    fn declare(&mut self, builtin: &str, args: &[Word], context: Surroundings) {
        // A flag can change the value, and a local variable ends with its function.
        let is_known = context.reach > Reach::Possibly
            && ["export", "readonly"].contains(&builtin)
            && !args.iter().any(|word| word.text.starts_with('-'));
        for Word { text, certainty } in args {
            if let Some((name, value)) = text.split_once('=') {
                let value = Word { text: value.into(), certainty: *certainty };
                let is_known = is_known && is_name(name);
                self.shell.set(name.trim_end_matches('+'), is_known.then_some(&value));
            }
        }
    }

    /// With several jobs, a process id does not say which of them is waited for.
    fn wait(&mut self, ids: &[&str]) {
        if ids.is_empty() || self.shell.jobs.len() == 1 {
            for job in std::mem::take(&mut self.shell.jobs) {
                for command in &mut self.found[job] {
                    command.open_jobs = command.open_jobs.saturating_sub(1);
                }
            }
        }
    }
}

fn echo(args: &[Word]) -> Word {
    let flags = args.iter().take_while(|word| ["-n", "-e", "-ne"].contains(&&*word.text)).count();
    let mut line = Word::join(&args[flags..], " ");
    // Shells differ on flags and backslashes.
    if flags > 0 || line.text.contains('\\') || line.text.starts_with('-') {
        line = Word::unknown(line.text.replace("\\n", "\n"));
    }
    line.text.push('\n');
    line
}

/// Only `%s` and `\n` are understood, which is how scripts and bodies are usually written.
fn printf(args: &[Word]) -> Word {
    let Some((format, values)) = args.split_first() else { return Word::unknown("") };
    let template = format.text.replace("\\n", "\n");
    let parts = Vec::from_iter(template.split("%s"));
    // The format is used again for as long as there are values, which could multiply its length.
    let rounds = values.len().div_ceil((parts.len() - 1).max(1)).max(1);
    if rounds.saturating_mul(template.len()) > 1 << 20 {
        return Word::unknown("");
    }
    let is_understood = format.is_exact() && !parts.concat().contains(['%', '\\']);
    let mut output = if is_understood { Word::exact("") } else { Word::unknown("") };
    let mut values = values.iter();
    for _ in 0..if parts.len() == 1 { 1 } else { rounds } {
        for (index, part) in parts.iter().enumerate() {
            if index > 0
                && let Some(value) = values.next()
            {
                output.push(value);
            }
            output.text.push_str(part);
        }
    }
    output
}
