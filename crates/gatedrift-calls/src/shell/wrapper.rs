//! Programs that run another command: `env`, `sudo`, `xargs`, a shell, and their kin.

use super::base_name;
use super::word::Word;
use gatedrift_archive::trace::SHELLS;

/// What a command line comes to, with one wrapper taken off.
pub(super) enum Unwrapped<'a> {
    NoWrapper,
    Command(&'a [Word]),
    /// A command that runs for each of some inputs, of which there may be none.
    PerInput(Vec<Word>),
    Shell(ShellCall<'a>),
    /// It only looks a command up, or checks a script's syntax.
    Nothing,
}

/// A new shell, and the script that it is given.
pub(super) struct ShellCall<'a> {
    pub script: ScriptSource<'a>,
    /// `$1` and those after it.
    pub arguments: &'a [Word],
    pub stops_on_error: bool,
}

pub(super) enum ScriptSource<'a> {
    Inline(&'a Word),
    File(&'a Word),
    Stdin,
}

/// Each wrapper, its flags that take a value, and how many operands precede the command.
const WRAPPERS: &[(&str, &[&str], usize)] = &[
    ("builtin", &[], 0),
    ("command", &[], 0),
    ("doas", &["-u"], 0),
    ("env", &["-u", "--unset", "-C", "--chdir"], 0),
    ("exec", &["-a"], 0),
    ("flock", &["-w", "--timeout", "-E", "--conflict-exit-code"], 1),
    ("ionice", &["-c", "--class", "-n", "--classdata"], 0),
    ("nice", &["-n", "--adjustment"], 0),
    ("nohup", &[], 0),
    ("setsid", &[], 0),
    ("stdbuf", &["-i", "-o", "-e"], 0),
    ("sudo", &["-u", "--user", "-g", "--group", "-D", "--chdir"], 0),
    ("time", &["-f", "--format", "-o", "--output"], 0),
    ("timeout", &["-s", "--signal", "-k", "--kill-after"], 1),
    ("watch", &["-n", "--interval"], 0),
    ("xargs", &["-a", "-d", "-E", "-I", "-L", "-n", "-P", "-s"], 0),
];

pub(super) fn unwrap<'a>(program: &str, args: &'a [Word]) -> Unwrapped<'a> {
    let name = base_name(program);
    if SHELLS.contains(&name) {
        return shell(args);
    }
    if name == "find" {
        return executed(args);
    }
    let Some((_, valued, operands)) = WRAPPERS.iter().find(|(wrapper, ..)| *wrapper == name) else {
        return Unwrapped::NoWrapper;
    };
    let mut rest = args;
    while let [Word { text, .. }, after @ ..] = rest
        && (text.starts_with('-') || text.contains('='))
    {
        if name == "command" && text.contains(['v', 'V']) {
            return Unwrapped::Nothing;
        }
        rest = after.get(usize::from(valued.contains(&text.as_str()))..).unwrap_or_default();
    }
    let command = rest.get(*operands..).unwrap_or_default();
    match name {
        "xargs" if command.is_empty() => Unwrapped::Nothing,
        "xargs" => Unwrapped::PerInput([command, &[Word::unknown("{}")]].concat()),
        "watch" => Unwrapped::PerInput(vec![
            Word::exact("sh"),
            Word::exact("-c"),
            Word::join(command, " "),
        ]),
        _ => Unwrapped::Command(command),
    }
}

fn shell(mut args: &[Word]) -> Unwrapped<'_> {
    let mut options = String::new();
    while let [Word { text, .. }, after @ ..] = args
        && text.starts_with(['-', '+'])
    {
        let letters = text.strip_prefix('-').filter(|letters| !letters.starts_with('-'));
        options.push_str(letters.unwrap_or_default());
        let has_value = match text.as_str() {
            "--rcfile" | "--init-file" => true,
            _ => !text.starts_with("--") && text.ends_with(['o', 'O']),
        };
        if has_value && after.first().is_some_and(|option| option.text == "errexit") {
            options.push('e');
        }
        args = after.get(usize::from(has_value)..).unwrap_or_default();
    }
    let (script, arguments) = match args {
        _ if options.contains('n') => return Unwrapped::Nothing,
        // The word after an inline script is `$0`.
        [script, rest @ ..] if options.contains('c') => {
            (ScriptSource::Inline(script), rest.get(1..).unwrap_or_default())
        }
        [file, rest @ ..] if !options.contains('s') => (ScriptSource::File(file), rest),
        _ => (ScriptSource::Stdin, args),
    };
    Unwrapped::Shell(ShellCall { script, arguments, stops_on_error: options.contains(['e', 'u']) })
}

fn executed(args: &[Word]) -> Unwrapped<'_> {
    let Some(start) = args.iter().position(|word| word.text.starts_with("-exec")) else {
        return Unwrapped::NoWrapper;
    };
    let command = args[start + 1..].iter().take_while(|word| word.text != ";" && word.text != "+");
    let filled = |word: &Word| match word.text.contains("{}") {
        true => Word::unknown(&word.text),
        false => word.clone(),
    };
    Unwrapped::PerInput(command.map(filled).collect())
}
