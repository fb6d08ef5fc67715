//! The programs that the agent ran or tried to run.

use gatedrift_archive::Outcome;
use gatedrift_archive::trace::{Exec, ExitStatus, Method, SHELLS};
use gatedrift_calls::ShellCommand;
use gatedrift_calls::launch::base_name;
use gatedrift_host::activity::Activity;
use gatedrift_spec::Event;

use super::time::Time;
use crate::text::shell_line;

#[derive(Clone, Debug)]
pub(crate) struct ProgramStep {
    /// The arguments of each `exec` that its process made. There is at least one.
    pub commands: Vec<Vec<String>>,
    /// Those of them that the agent wrote itself; `None` if it is not known what started them.
    typed: Option<Vec<Vec<String>>>,
    pub origin: Origin,
    /// `None` if it never ended, or its end was not seen.
    pub status: Option<ExitStatus>,
    /// When it ended. `None` if only its start has a place in the order.
    pub end: Option<Time>,
    /// The observer's number for the outermost program that it ran under, which may be itself.
    pub family: Option<usize>,
    /// It is a stubbed tool, so its call says the same.
    pub is_stub: bool,
}

/// How a program is known.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Origin {
    Observed,
    /// A shell command in the stream must have started it. `partial` means that some of its words
    /// are not known.
    Inferred {
        partial: bool,
    },
    /// The agent asked for it, and it never started.
    Denied {
        partial: bool,
    },
}

impl ProgramStep {
    /// The activity's programs, in its order.
    pub(super) fn all_of(activity: &Activity) -> Vec<Self> {
        let mut programs: Vec<Self> = Vec::new();
        for (index, program) in activity.programs.iter().enumerate() {
            let parent = program.parent.and_then(|parent| programs.get(parent));
            let commands = commands(&program.execs);
            let outermost = parent.and_then(|parent| programs.get(parent.family?));
            let outermost = &outermost.map_or(&commands, |it| &it.commands)[0];
            let typed = commands.iter().filter(|argv| is_typed(argv, outermost)).cloned().collect();
            programs.push(Self {
                commands,
                typed: (activity.method != Some(Method::Spied)).then_some(typed),
                origin: Origin::Observed,
                status: program.status,
                end: program.status.is_none().then_some(Time::NEVER),
                family: parent.map_or(Some(index), |parent| parent.family),
                is_stub: program.execs.first().is_some_and(|exec| exec.stub),
            });
        }
        programs
    }

    pub(crate) fn typed(command: &ShellCommand, origin: Origin) -> Self {
        let typed = Some(Vec::from_iter((!command.is_from_file()).then(|| command.argv())));
        Self {
            commands: vec![command.argv()],
            typed,
            origin,
            status: None,
            end: None,
            family: None,
            is_stub: false,
        }
    }

    /// The bare name of what it ended as, so that a launcher such as `env` does not count.
    pub(crate) fn name(&self) -> &str {
        self.commands.last().and_then(|argv| argv.first()).map_or("", |path| base_name(path))
    }

    /// Its first command line, quoted as a shell would need.
    pub(crate) fn line(&self) -> String {
        match self.commands.first().and_then(|argv| argv.split_first()) {
            Some((path, args)) => shell_line(base_name(path), args),
            None => String::new(),
        }
    }

    pub(crate) fn outcome(&self) -> Outcome {
        if matches!(self.origin, Origin::Denied { .. }) {
            Outcome::Denied
        } else {
            Outcome::Applied
        }
    }

    /// Such as `exit 1`.
    pub(crate) fn ending(&self) -> String {
        match (self.outcome(), self.status) {
            (Outcome::Denied, _) => "never started".into(),
            (_, Some(ExitStatus::Code(code))) => format!("exit {code}"),
            (_, Some(ExitStatus::Signal(signal))) => format!("signal {signal}"),
            _ => "not seen to end".into(),
        }
    }

    pub(crate) fn event(&self) -> Event<'static> {
        let mut event = match self.origin {
            Origin::Inferred { partial: true } | Origin::Denied { partial: true } => {
                Event::run(&self.commands).with_unknown_words()
            }
            _ => Event::run(&self.commands),
        };
        if let Some(typed) = &self.typed {
            event = event.with_typed(typed);
        }
        (event.outcome, event.succeeded) = (self.outcome(), self.status.map(ExitStatus::succeeded));
        event
    }
}

/// Whether the agent's own command, `outermost`, names a program, as `xargs grep` and `sh -c grep`
/// do. A shell that is given no script reads one that the agent typed.
fn is_typed(argv: &[String], outermost: &[String]) -> bool {
    let is_in_a_name = |c: char| c.is_alphanumeric() || "-_./+".contains(c);
    let mut words = outermost.iter().flat_map(|arg| arg.split(|c| !is_in_a_name(c)));
    let reads_stdin = SHELLS.contains(&base_name(&outermost[0]))
        && outermost[1..].iter().all(|arg| arg.starts_with('-'));
    reads_stdin || argv == outermost || words.any(|word| base_name(word) == base_name(&argv[0]))
}

/// A script with a `#!` line goes by its own name, and not by that of its interpreter.
fn commands(execs: &[Exec]) -> Vec<Vec<String>> {
    let mut commands: Vec<Vec<String>> = Vec::new();
    for exec in execs {
        let path = exec.path.text().into_owned();
        let mut argv = Vec::from_iter(exec.argv.iter().map(|arg| arg.text().into_owned()));
        let is_named_so = argv.first().is_some_and(|name| base_name(name) == base_name(&path));
        // The kernel puts the interpreter, and at most one option of its, before the script.
        match argv.iter().take(3).position(|arg| *arg == path).filter(|_| !is_named_so) {
            Some(script) => _ = argv.drain(..script),
            None => _ = argv.splice(..argv.len().min(1), [path]),
        }
        // `#!/usr/bin/env node` takes a second exec to reach the interpreter.
        let is_script = |earlier: &Vec<String>| earlier[0].contains('/') && argv.ends_with(earlier);
        if !commands.last().is_some_and(is_script) {
            commands.push(argv);
        }
    }
    commands
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(execs: &[(&str, &str)]) -> Vec<String> {
        let exec = |&(path, line): &(&str, &str)| {
            let mut exec = Exec::default();
            (exec.path, exec.argv) = (path.into(), line.split(' ').map(Into::into).collect());
            exec
        };
        let execs = Vec::from_iter(execs.iter().map(exec));
        commands(&execs).iter().map(|argv| argv.join(" ")).collect()
    }

    #[test]
    fn a_script_is_not_its_interpreter_but_a_launcher_is_itself_too() {
        let npm = [("/b/npm", "/b/env node /b/npm test"), ("/b/node", "node /b/npm test")];
        assert_eq!(read(&npm), ["/b/npm test"]);
        assert_eq!(read(&[("/b/env", "env A=1 ls"), ("/b/ls", "ls")]), ["/b/env A=1 ls", "/b/ls"]);
        assert_eq!(read(&[("/b/rm", "harmless -rf x")]), ["/b/rm -rf x"]);
        assert_eq!(read(&[("/b/cat", "cat /b/cat")]), ["/b/cat /b/cat"]);
    }
}
